// The Deep Hough transform: each pixel adds its value to one bin at every angle. Backward is its transpose.
// Results are the same from run to run, and the same on both back ends up to rounding.
#pragma once

#include "kernels/hough/deep_math.hpp"

namespace beltvision {

class DeepHough {
 public:
  enum class Store { replace, add };

  // Throws an InputError for a shape that is empty or too large.
  DeepHough(const DevicePtr& device, DeepHoughShape shape);

  // Real is float or double. The planes lie on the device, packed, one after the other.
  template <class Real>
  void forward(const Real* pixels, int planes, Real* bins, Store store = Store::replace) const;
  template <class Real>
  void backward(const Real* bins, int planes, Real* pixels, Store store = Store::replace) const;

 private:
  DeepHoughShape shape_;
  Array<deep_hough::Normal> normals_;
};

namespace cpu {
template <class Real>
void deep_hough_forward(Device& device, const deep_hough::Job<Real>& job);
template <class Real>
void deep_hough_backward(Device& device, const deep_hough::Job<Real>& job);
}  // namespace cpu

namespace cuda {
template <class Real>
void deep_hough_forward(Device& device, const deep_hough::Job<Real>& job);
template <class Real>
void deep_hough_backward(Device& device, const deep_hough::Job<Real>& job);
}  // namespace cuda

}  // namespace beltvision
