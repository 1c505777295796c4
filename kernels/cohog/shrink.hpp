#pragma once

#include "kernels/cohog/math.hpp"

namespace beltvision {

// Resamples by area. Output pixel i is centred on input (i + 0.5) * scale - 0.5; the edge pixels are
// repeated.
class Shrink {
 public:
  static constexpr double kMinScale = 0.25, kMaxScale = 128;

  // `scale` is input pixels per output pixel.
  Shrink(const DevicePtr& device, Size input, double scale);

  [[nodiscard]] Size output_size() const { return output_; }
  void run(ConstPlane input, Plane output) const;

 private:
  DevicePtr device_;
  cohog::ShrinkRule rule_{};
  Size input_, output_;
};

}  // namespace beltvision
