// Exact greedy non-maximum suppression of rotated boxes.
#pragma once

#include <array>
#include <limits>

#include "kernels/rbox/detections.hpp"

namespace beltvision {

template <class Real>
struct NmsParamsOf {
  Real iou_threshold = 0.5;  // from 0 to 1; a box goes if its IoU with a kept box is above it
  Real score_threshold = -std::numeric_limits<Real>::infinity();  // lower scores are dropped first
  bool class_agnostic = false;
  // In place of padding, which would make equal launches differ.
  std::array<uint8_t, sizeof(Real) - 1> zeros{};

  [[nodiscard]] BV_PORTABLE bool admits(const DetectionOf<Real>& d) const {
    return rbox::is_valid(d) && d.score >= score_threshold;
  }
  [[nodiscard]] BV_PORTABLE bool removes(const DetectionOf<Real>& kept,
                                         const DetectionOf<Real>& other) const {
    return (class_agnostic || kept.label == other.label) && iou(kept.box, other.box) > iou_threshold;
  }
};
using NmsParams = NmsParamsOf<float>;

// Goes by falling score, ties to the lower index. A NaN score or a box that is not finite is dropped.
template <class Real>
class NmsOf {
 public:
  virtual ~NmsOf() = default;

  // `kept` gets the best survivors that it has room for, in order. The host does not wait.
  void run(const DetectionListOf<Real>& candidates, const NmsParamsOf<Real>& params,
           const DetectionListOf<Real>& kept) {
    check_argument(candidates.capacity() <= capacity_,
                   "a suppression was given a longer list than it was made for");
    keep_best(candidates, params, kept);
  }

 protected:
  explicit NmsOf(int capacity) : capacity_(capacity) {}

 private:
  virtual void keep_best(const DetectionListOf<Real>& candidates, const NmsParamsOf<Real>& params,
                         const DetectionListOf<Real>& kept) = 0;

  int capacity_;
};
using Nms = NmsOf<float>;

// How full the lists usually are. It only chooses the quicker way; the result is the same.
enum class Crowding { full, sparse };

// For lists of up to this capacity. Real is float or double. Throws an InputError past kMaxBoxes.
template <class Real = float>
std::unique_ptr<NmsOf<Real>> make_nms(const DevicePtr& device, int capacity,
                                      Crowding crowding = Crowding::full);

}  // namespace beltvision
