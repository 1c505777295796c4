// The Deep Hough transform's bins, to the bit as its authors have them.
#pragma once

#include "kernels/core/image.hpp"

namespace beltvision {

// Planes of width x height give planes of angles x rhos.
struct DeepHoughShape {
  Size size;
  int angles, rhos;

  [[nodiscard]] BV_PORTABLE int pixels() const { return size.width * size.height; }
  [[nodiscard]] BV_PORTABLE int bins() const { return angles * rhos; }
};

namespace deep_hough {

// Cosine and sine, each divided by the rho step.
using Normal = Direction<float>;

// Both products and their sum are each rounded, and halves round away from zero.
BV_PORTABLE int bin_of(const DeepHoughShape& shape, Normal normal, int x, int y) {
  const int right = x - shape.size.width / 2;
  const int down = y - shape.size.height / 2;
  const float rho = static_cast<float>(right) * normal.cos + static_cast<float>(down) * normal.sin;
  return clamped(static_cast<int>(rho + copysignf(0.49999997F, rho)) + shape.rhos / 2, 0, shape.rhos - 1);
}

template <class Real>
struct Job {
  DeepHoughShape shape;
  const Normal* normals;
  int planes;
  const Real* from;
  Real* to;
  bool add;  // to what `to` holds, in place of replacing it
};

}  // namespace deep_hough
}  // namespace beltvision
