// OpenCV's two lens models, on rays (x, y, 1).
#pragma once

#include <array>

#include "kernels/core/portable.hpp"

namespace beltvision::warping {

template <class Real>
struct Spot2 {
  Real x, y;
};

// atan(r) / r from r squared. The maths libraries of host and device differ in their last bits; this does
// not.
template <class Real>
BV_PORTABLE Real atan_ratio(Real squared) {
  Real ratio = 8;
  for (int halving = 0; halving < 3; ++halving) {
    const Real factor = 1 / (1 + root(1 + squared));
    ratio *= factor;
    squared *= factor * factor;
  }
  Real series = 0;
  for (int k = sizeof(Real) == 4 ? 9 : 23; k > 0; k -= 2) series = fused(-squared, series, Real{1} / k);
  return ratio * series;
}

template <class Real>
struct Distortion {
  std::array<Real, 12> k;  // k1, k2, p1, p2, k3 to k6 and s1 to s4; for a fisheye, k1 to k4
  bool fisheye;
  Real max_squared;  // past this radius the model folds back on itself, and would show a ghost

  [[nodiscard]] BV_PORTABLE Real stretch(Real r2) const {
    if (!fisheye)
      return (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) / (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])));
    const Real ratio = atan_ratio(r2);
    const Real a2 = ratio * ratio * r2;
    return ratio * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3]))));
  }

  [[nodiscard]] BV_PORTABLE bool covers(Spot2<Real> ray) const {
    return ray.x * ray.x + ray.y * ray.y <= max_squared;
  }

  BV_PORTABLE Spot2<Real> operator()(Spot2<Real> ray) const {
    const Real x = ray.x, y = ray.y, r2 = x * x + y * y;
    const Real radial = stretch(r2);
    if (fisheye) return {x * radial, y * radial};
    return {x * radial + 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x) + r2 * (k[8] + r2 * k[9]),
            y * radial + 2 * k[3] * x * y + k[2] * (r2 + 2 * y * y) + r2 * (k[10] + r2 * k[11])};
  }
};

}  // namespace beltvision::warping
