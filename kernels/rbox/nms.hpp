// Exact greedy non-maximum suppression of rotated boxes.
#pragma once

#include <limits>

#include "kernels/rbox/detections.hpp"

namespace beltvision {

struct NmsParams {
  float iou_threshold = 0.5F;  // from 0 to 1; a box goes if its IoU with a kept box is above it
  float score_threshold = -std::numeric_limits<float>::infinity();  // lower scores are dropped first
  bool class_agnostic = false;
};

// Goes by falling score, ties to the lower index. A NaN score or a box that is not finite is dropped.
class Nms {
 public:
  virtual ~Nms() = default;

  // `kept` gets the best survivors that it has room for, in order.
  virtual void run(const DetectionList& candidates, const NmsParams& params, const DetectionList& kept) = 0;
};

// For lists of up to `capacity` candidates.
std::unique_ptr<Nms> make_nms(const DevicePtr& device, int capacity);

namespace cpu {
std::unique_ptr<Nms> make_nms(const DevicePtr& device, int capacity);
}
namespace cuda {
std::unique_ptr<Nms> make_nms(const DevicePtr& device, int capacity);
}

}  // namespace beltvision
