// The Deep Hough transform: each pixel adds its value to one bin at every angle. Backward is its transpose.
// Results are the same from run to run, and the same on both back ends up to rounding.
#pragma once

#include "kernels/hough/deep_math.hpp"

namespace beltvision {

namespace deep_hough {
class Tables;
}

// The first call of forward() may take a second to make its tables, so keep the object.
class DeepHough {
 public:
  enum class Store { replace, add };

  // Throws an InputError for a shape that is empty or too large.
  DeepHough(const DevicePtr& device, DeepHoughShape shape);

  // The same transform for another stream or thread of the same GPU. The two share their tables.
  [[nodiscard]] DeepHough on(DevicePtr device) const;

  // Real is float or double. The planes lie on the device, packed, one after the other.
  template <class Real>
  void forward(const Real* pixels, int planes, Real* bins, Store store = Store::replace) const;
  template <class Real>
  void backward(const Real* bins, int planes, Real* pixels, Store store = Store::replace) const;

 private:
  DeepHough(DevicePtr device, std::shared_ptr<deep_hough::Tables> tables)
      : device_(std::move(device)), tables_(std::move(tables)) {}

  DevicePtr device_;
  std::shared_ptr<deep_hough::Tables> tables_;
  mutable Array<float> scratch_;
};

}  // namespace beltvision
