// Suppression of boxes that come as plain arrays.
#pragma once

#include "kernels/rbox/nms.hpp"

namespace beltvision {

enum class BoxColumns {
  flat,            // cx, cy, w, h, angle
  cuboid,          // x, y, z, dx, dy, dz, heading; seen from above
  upright_cuboid,  // the same, with the heading ignored
};

// All on the device.
template <class Real>
struct ScoredBoxes {
  const Real* boxes;
  BoxColumns columns;
  const Real* scores;
  const int64_t* labels;  // may be null
  size_t count;
};

namespace rbox {
// All that the host learns, in one copy.
struct NmsOutcome {
  int32_t kept;
  uint32_t label_too_large;
};
}  // namespace rbox

// With this, a GPU suppresses a few boxes in one launch, and allocates nothing. It serves any stream of its
// GPU, and one call at a time.
struct SuppressionScratch {
  explicit SuppressionScratch(const DevicePtr& gpu);

  Array<DetectionOf<double>> lists;
  Array<rbox::NmsOutcome> outcome;  // on the host
};

// Writes the indices of the kept boxes, best first, to `kept`, which has room for all. It waits for the
// device, to return their number. Real is float or double. Throws an InputError for a label that does not fit
// 32 bits.
template <class Real>
int suppress(const DevicePtr& device, const ScoredBoxes<Real>& boxes, double iou_threshold, int64_t* kept,
             const SuppressionScratch* scratch = nullptr);

// Puts each listed detection's box and score at its index.
void spread_by_index(Device& device, const DetectionList& list, Box* boxes, float* scores);

namespace rbox {

struct SpreadJob {
  const Detection* list;
  const int32_t* count;
  Box* boxes;
  float* scores;

  BV_PORTABLE void operator()(int i, int /*y*/, int /*z*/) const {
    if (i >= *count) return;
    boxes[list[i].index] = list[i].box;
    scores[list[i].index] = list[i].score;
  }
};

template <class Real>
struct ListJob {
  ScoredBoxes<Real> from;
  DetectionOf<Real>* list;
  int32_t* count;
  NmsOutcome* outcome;

  BV_PORTABLE void operator()(int i, int /*y*/, int /*z*/) const {
    BoxOf<Real> box{};
    if (from.columns == BoxColumns::flat) {
      box = reinterpret_cast<const BoxOf<Real>*>(from.boxes)[i];
    } else {
      const CuboidOf<Real> cuboid = reinterpret_cast<const CuboidOf<Real>*>(from.boxes)[i];
      box = footprint(cuboid);
      if (from.columns == BoxColumns::upright_cuboid) box.angle = 0;
      if (cuboid.dz <= 0) box.h = -absolute(box.h);  // as empty as the cuboid
      if (!is_finite(cuboid.z) || !is_finite(cuboid.dz) || !is_finite(cuboid.heading)) box.x = NAN;
    }
    const int64_t label = from.labels != nullptr ? from.labels[i] : 0;
    if (label != static_cast<int32_t>(label)) raise_shared(&outcome->label_too_large, 1);
    list[i] = {box, from.scores[i], static_cast<int32_t>(label), i};
    if (i == 0) *count = static_cast<int32_t>(from.count);
  }
};

template <class Real>
struct IndexJob {
  const DetectionOf<Real>* list;
  const int32_t* count;
  int64_t* indices;
  NmsOutcome* outcome;

  BV_PORTABLE void operator()(int i, int /*y*/, int /*z*/) const {
    if (i < *count) indices[i] = list[i].index;
    if (i == 0) outcome->kept = *count;
  }
};

}  // namespace rbox
}  // namespace beltvision
