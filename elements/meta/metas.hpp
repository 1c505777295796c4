// What travels with a frame. Elements share nothing else.
//
// Results stay on the device that made them, and never change once they are attached. While a frame is passed
// between our own elements, their work on it may still be queued; when it leaves them, that work is done.
// The metas have no tags, because NVIDIA's elements drop tagged ones.
#pragma once

#include "belt/config.hpp"
#include "belt/record.hpp"
#include "belt/view.hpp"
#include "elements/memory/gst_cuda.hpp"
#include "kernels/cohog/orientation.hpp"
#include "kernels/hough/math.hpp"
#include "kernels/rbox/nms.hpp"

namespace beltvision {

// Where an element works.
struct Placement {
  DevicePtr device;
  Ref<gst_cuda::Context> context;  // null on the CPU
};

// Kept by the element base, so that a chain shares one stream, uploads once and waits once.
struct ChainMeta {
  static constexpr const char* kName = "BeltvisionChain";
  Placement placement;
  Size size;                                // of the frame that all the other metas refer to
  bool queued = false;                      // work on this frame may not have finished
  Ref<GstBuffer> source;                    // what that work reads, held back from its pool
  std::shared_ptr<const ImageBuffer> luma;  // the device's copy, if the frame's own will not do
};

struct ViewMeta {
  static constexpr const char* kName = "BeltvisionView";
  std::shared_ptr<const View> view;
  std::shared_ptr<const Config> config;  // may be null
};

struct Features {
  ImageBuffer bins, strength;
  GradientParams made_with;  // on a belt, only the bands around its edges are filled
};

struct FeaturesMeta {
  static constexpr const char* kName = "BeltvisionFeatures";
  std::shared_ptr<const Features> features;
};

struct ItemClasses {
  ClassNames names;
  uint32_t upright = 0;  // bit n: class n has no angles

  [[nodiscard]] bool is_oriented(int label) const { return label >= 32 || (upright >> label & 1U) == 0; }
};

struct CandidatesMeta {
  static constexpr const char* kName = "BeltvisionCandidates";
  std::shared_ptr<const DetectionList> list;
  ItemClasses classes;
  Crowding crowding = Crowding::full;
};

struct BoxesMeta {
  static constexpr const char* kName = "BeltvisionBoxes";
  std::shared_ptr<const DetectionList> list;
  ItemClasses classes;
};

struct LinesMeta {
  static constexpr const char* kName = "BeltvisionLines";
  std::shared_ptr<const Array<Line>> lines;  // a list of the same length for each band
  int bands = 1;
};

struct RecordMeta {
  static constexpr const char* kName = "BeltvisionRecord";
  std::shared_ptr<const Record> record;
};

// From belttestsrc: the record of a perfect monitor.
struct TruthMeta {
  static constexpr const char* kName = "BeltvisionTruth";
  std::shared_ptr<const Record> record;
};

// The frame is a picture of its own, unrelated to the one before.
struct StillMeta {
  static constexpr const char* kName = "BeltvisionStill";
  std::string name;
};

template <class T>
struct Meta {
  // Null if the buffer has none.
  static T* find(GstBuffer* buffer);
  // Replaces an earlier one. The buffer must be writable.
  static T& attach(GstBuffer* buffer, T value);
};

enum class Pixels { same, moved };

// Copies flags, times and metas to a new buffer, except the metas that its memory or moved pixels would make
// wrong.
void copy_metadata(GstBuffer* to, GstBuffer* from, Pixels pixels);

}  // namespace beltvision
