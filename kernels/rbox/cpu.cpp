#include <algorithm>
#include <bit>
#include <vector>

#include "kernels/rbox/nms.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/rbox/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beltvision::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// `circles` has three rows of `pitch` floats, for the centres and radii of the kept boxes.
// Vectors of circles rule out nearly every pair, and the few that are left get an exact IoU.
HWY_FLATTEN int keep_greedily(std::span<const Detection> ranked, const NmsParams& params,
                              std::span<Detection> kept, float* circles, size_t pitch) {
  const hn::CappedTag<float, 16> floats;
  float* xs = circles;
  float* ys = circles + pitch;
  float* radii = circles + 2 * pitch;
  size_t count = 0;
  for (const Detection& next : ranked) {
    if (count == kept.size()) break;
    const float radius = rbox::radius(next.box);
    bool removed = false;
    for (size_t first = 0; first < count && !removed; first += hn::Lanes(floats)) {
      const auto dx = hn::Sub(hn::LoadU(floats, xs + first), hn::Set(floats, next.box.x));
      const auto dy = hn::Sub(hn::LoadU(floats, ys + first), hn::Set(floats, next.box.y));
      const auto reach = hn::Add(hn::LoadU(floats, radii + first), hn::Set(floats, radius));
      const auto touch = hn::Le(hn::Add(hn::Mul(dx, dx), hn::Mul(dy, dy)), hn::Mul(reach, reach));
      uint64_t lanes = 0;
      hn::StoreMaskBits(floats, hn::And(touch, hn::FirstN(floats, at_most<size_t>(count - first, 16))),
                        reinterpret_cast<uint8_t*>(&lanes));
      for (; lanes != 0 && !removed; lanes &= lanes - 1) {
        const Detection& other = kept[first + std::countr_zero(lanes)];
        removed = (params.class_agnostic || other.label == next.label) &&
                  iou(other.box, next.box) > params.iou_threshold;
      }
    }
    if (removed) continue;
    xs[count] = next.box.x;
    ys[count] = next.box.y;
    radii[count] = radius;
    kept[count++] = next;
  }
  return static_cast<int>(count);
}

}  // namespace beltvision::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beltvision::cpu {
HWY_EXPORT(keep_greedily);

namespace {

class CpuNms final : public Nms {
 public:
  explicit CpuNms(int capacity) : pitch_(round_up(capacity, 16)), circles_(3 * pitch_) {
    ranked_.reserve(capacity);
  }

  void run(const DetectionList& candidates, const NmsParams& params, const DetectionList& kept) override {
    ranked_.clear();
    for (const Detection& candidate : candidates.span()) {
      if (rbox::is_valid(candidate) && candidate.score >= params.score_threshold)
        ranked_.push_back(candidate);
    }
    std::sort(ranked_.begin(), ranked_.end(), [](const Detection& a, const Detection& b) {
      return rbox::ranks_before(a.score, a.index, b.score, b.index);
    });
    const std::span<Detection> room(kept.items(), kept.capacity());
    *kept.count() = HWY_DYNAMIC_DISPATCH(keep_greedily)(ranked_, params, room, circles_.data(), pitch_);
  }

 private:
  size_t pitch_;
  std::vector<float> circles_;
  std::vector<Detection> ranked_;
};

}  // namespace

std::unique_ptr<Nms> make_nms(const DevicePtr& /*device*/, int capacity) {
  return std::make_unique<CpuNms>(capacity);
}

}  // namespace beltvision::cpu
#endif
