#include "kernels/hough/deep.hpp"

#include <vector>

#include "kernels/core/dispatch.hpp"
#include "kernels/core/error.hpp"

namespace beltvision {
namespace {

std::vector<deep_hough::Normal> normals_of(const DeepHoughShape& shape) {
  constexpr int kMaxAngles = 16384, kMaxRhos = 32768;
  check_size(shape.size, "The plane to transform");
  if (shape.angles < 1 || shape.rhos < 1 || shape.angles > kMaxAngles || shape.rhos > kMaxRhos) {
    throw InputError("There cannot be {} angles and {} rhos. Give from 1 to {} angles and from 1 to {} rhos.",
                     shape.angles, shape.rhos, kMaxAngles, kMaxRhos);
  }
  const auto [width, height] = shape.size;
  const float span = std::trunc(std::sqrt(static_cast<float>(width * width + height * height)) + 1);
  const float step = span / static_cast<float>(shape.rhos - 1);
  std::vector<deep_hough::Normal> normals;
  float angle = 0;  // it grows by adding, and its rounding errors are part of the definition
  for (int i = 0; i < shape.angles; ++i) {
    normals.push_back({static_cast<float>(std::cos(double{angle})) / step,
                       static_cast<float>(std::sin(double{angle})) / step});
    angle += static_cast<float>(kPi / shape.angles);
  }
  return normals;
}

}  // namespace

DeepHough::DeepHough(const DevicePtr& device, DeepHoughShape shape)
    : shape_(shape), normals_(device, normals_of(shape)) {}

template <class Real>
void DeepHough::forward(const Real* pixels, int planes, Real* bins, Store store) const {
  Device& device = *normals_.device();
  const deep_hough::Job<Real> job{shape_, normals_.data(), planes, pixels, bins, store == Store::add};
  if (planes > 0) BV_DISPATCH(device, deep_hough_forward(device, job));
}

template <class Real>
void DeepHough::backward(const Real* bins, int planes, Real* pixels, Store store) const {
  Device& device = *normals_.device();
  const deep_hough::Job<Real> job{shape_, normals_.data(), planes, bins, pixels, store == Store::add};
  if (planes > 0) BV_DISPATCH(device, deep_hough_backward(device, job));
}

template void DeepHough::forward(const float*, int, float*, Store) const;
template void DeepHough::forward(const double*, int, double*, Store) const;
template void DeepHough::backward(const float*, int, float*, Store) const;
template void DeepHough::backward(const double*, int, double*, Store) const;

}  // namespace beltvision
