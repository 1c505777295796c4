// Scans a picture with a linear model of libcohog's descriptor, by libcohog's window rule, stride and
// pyramid.
#pragma once

#include <vector>

#include "kernels/cohog/window_math.hpp"
#include "kernels/rbox/detections.hpp"

namespace beltvision {

struct LinearModel {
  std::vector<double> weights;  // one for each value of the descriptor
  double bias = 0;
};

// The defaults are libcohog's. With both heights at the window's, only the picture itself is scanned.
struct WindowSearch {
  Size stride{2, 4};
  int min_height = 90, max_height = 300;  // of what is looked for, in the picture's pixels
  double scale_factor = 1.1;
};

class WindowScanner {
 public:
  // Throws an InputError if the parts do not fit each other.
  WindowScanner(const DevicePtr& device, Size picture, const DescriptorLayout& layout,
                const LinearModel& model, const WindowSearch& search);

  // The capacity that a list needs: the number of windows.
  [[nodiscard]] int capacity() const { return capacity_; }

  // Lists every window whose score reaches the threshold. Indices run by level, row and column.
  void run(ConstPlane luma, float threshold, const DetectionList& candidates);

 private:
  struct Level {
    float scale;
    Size size, windows;
    Array<cohog::ResizeJob::Taps> columns, rows;
  };

  void add_level(const DevicePtr& device, float scale);

  Size picture_;
  DescriptorLayout layout_;
  Size stride_;
  double unit_ = 1, bias_;  // a score is unit_ times its integer sum, plus bias_
  Array<int32_t> weights_;
  std::vector<Level> levels_;
  int capacity_ = 0;
  ImageBuffer small_, bins_;  // of the largest level
  Array<cohog::WindowSum> sums_;
};

}  // namespace beltvision
