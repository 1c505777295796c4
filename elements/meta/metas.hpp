// What travels with a frame. Elements share nothing else.
//
// Results stay on the device that made them, and never change once they are attached. While a frame is passed
// between our own elements, their work on it may still be queued; when it leaves them, that work is done.
// The metas have no tags, because NVIDIA's elements drop tagged ones.
#pragma once

#include "elements/memory/gst_cuda.hpp"
#include "kernels/cohog/orientation.hpp"
#include "kernels/hough/hough.hpp"
#include "kernels/rbox/nms.hpp"
#include "support/classes.hpp"
#include "support/picture_scale.hpp"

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
  int bit_depth = 0;                        // as the chain's first element has it
  DevicePtr side;  // a branch of the device, with work on this frame that the device does not follow yet

  // A frame may be dropped between two elements, and its memory freed. No kernel must start after that.
  ~ChainMeta();
  // Starts the kernels that are held back.
  void submit() const;
};

class ModelFile;

// What the element that made a picture can tell those that search it. A property that was set goes before a
// hint.
struct SearchHints {
  virtual ~SearchHints() = default;

  PictureScale scale;
  std::vector<Span> visible;               // for each row, the columns that show the scene and no border
  Stripes stripes = kAllColumns;           // the columns whose gradients are wanted
  std::optional<HoughParams> lines;        // the search for the lines that are wanted
  std::shared_ptr<const ModelFile> model;  // of the things that are wanted
  std::vector<double> scales;              // their sizes, as factors of the taught one
  std::optional<double> score_threshold, iou_threshold;
};

struct HintsMeta {
  static constexpr const char* kName = "BeltvisionView";

  std::shared_ptr<const SearchHints> hints;
};

struct Features {
  ImageBuffer bins, strength;
  GradientParams made_with;  // only its stripes are filled
};

struct FeaturesMeta {
  static constexpr const char* kName = "BeltvisionFeatures";
  std::shared_ptr<const Features> features;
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

template <class T>
struct Meta {
  // Null if the buffer has none.
  static T* find(GstBuffer* buffer);
  // Replaces an earlier one. The buffer must be writable.
  static T& attach(GstBuffer* buffer, T value);
};

// Like gst_buffer_make_writable(), but it loses no tensor.
Ref<GstBuffer> made_writable(Ref<GstBuffer> buffer);

enum class Pixels { same, moved };

// Copies flags, times and metas to a new buffer, except the metas that its memory or moved pixels would make
// wrong.
void copy_metadata(GstBuffer* to, GstBuffer* from, Pixels pixels);

}  // namespace beltvision
