// The ways to a Deep Hough transform. The general ones take any shape, and the GPU has quicker ones for
// floats.
#pragma once

#include <vector>

#include "kernels/hough/deep_math.hpp"

namespace beltvision {
namespace deep_hough {

// A forward transform by tables that were made for one shape, in which no bin is clamped.
class Shortcut {
 public:
  virtual ~Shortcut() = default;

  [[nodiscard]] virtual size_t scratch_length() const { return 0; }
  // The scratch was zero at first, and has served only this since.
  virtual void run(Device& device, const Job<float>& job, float* scratch) const = 0;
};

}  // namespace deep_hough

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

// Each is null if the shape does not suit it. One is for many planes, and one for a few large ones.
std::unique_ptr<deep_hough::Shortcut> make_pixel_lists(const DevicePtr& device, DeepHoughShape shape,
                                                       std::span<const deep_hough::Normal> normals);
std::unique_ptr<deep_hough::Shortcut> make_line_walks(const DevicePtr& device, DeepHoughShape shape,
                                                      std::span<const deep_hough::Normal> normals);
// For a shape in which no bin is clamped. False if it does not suit.
bool staged_deep_hough_backward(Device& device, const deep_hough::Job<float>& job);
}  // namespace cuda

}  // namespace beltvision
