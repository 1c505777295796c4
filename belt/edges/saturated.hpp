#pragma once

#include <type_traits>

namespace beltvision {

// From 0 toward 1, and a half at `half`.
template <class Real>
Real saturated(Real value, std::type_identity_t<Real> half) {
  static_assert(std::is_floating_point_v<Real>);
  return value / (value + half);
}

}  // namespace beltvision
