#include "kernels/core/homography.hpp"

#include <algorithm>

#include "kernels/core/error.hpp"

namespace beltvision {

Homography Homography::resizing(double x, double y) {
  return translation({-0.5, -0.5}) * scaling(x, y) * translation({0.5, 0.5});
}

Homography Homography::rotation(double radians) {
  const double cos = std::cos(radians);
  const double sin = std::sin(radians);
  return {{cos, -sin, 0, sin, cos, 0, 0, 0, 1}};
}

Homography Homography::from_unit_square(const Quad& corners) {
  const auto& [a, b, c, d] = corners;
  const Point bend = (a - b) + (c - d);  // zero for a parallelogram
  const double area = cross(b - c, d - c);
  const double g = cross(bend, d - c) / area;
  const double h = cross(b - c, bend) / area;
  const Point across = (1 + g) * b - a;
  const Point down = (1 + h) * d - a;
  return {{across.x, down.x, a.x, across.y, down.y, a.y, g, h, 1}};
}

Homography Homography::from_numbers(std::span<const double> numbers) {
  if (numbers.size() != 6 && numbers.size() != 9) {
    throw InputError(
        "The matrix has {} numbers. Give 6 for an affine map or 9 for a perspective one, row by row.",
        numbers.size());
  }
  if (!std::all_of(numbers.begin(), numbers.end(), [](double value) { return std::isfinite(value); }))
    throw InputError("The matrix holds NaN or infinity. Give finite numbers.");
  Homography result;
  std::copy(numbers.begin(), numbers.end(), result.m.begin());
  return result;
}

Homography Homography::inverse() const {
  const auto at = [this](int row, int column) { return m[row % 3 * 3 + column % 3]; };
  Homography result;
  for (int r = 0; r < 3; ++r) {
    for (int c = 0; c < 3; ++c) {
      result.m[r * 3 + c] = at(c + 1, r + 1) * at(c + 2, r + 2) - at(c + 1, r + 2) * at(c + 2, r + 1);
    }
  }
  double determinant = 0;
  double terms = 0;  // a determinant within their rounding is zero
  for (int c = 0; c < 3; ++c) {
    determinant += m[c] * result.m[size_t{3} * c];
    terms += std::abs(m[c]) * (std::abs(at(1, c + 1) * at(2, c + 2)) + std::abs(at(1, c + 2) * at(2, c + 1)));
  }
  for (double& value : result.m) {
    value /= determinant;
    if (!std::isfinite(value) || std::abs(determinant) <= 1e-14 * terms) {
      throw InputError(
          "The matrix is singular: it has no inverse. Give finite numbers that do not flatten the picture to "
          "a line.");
    }
  }
  return result;
}

Homography operator*(const Homography& second, const Homography& first) {
  Homography result{{}};
  for (int r = 0; r < 3; ++r) {
    for (int c = 0; c < 3; ++c) {
      for (int k = 0; k < 3; ++k) result.m[r * 3 + c] += second.m[r * 3 + k] * first.m[k * 3 + c];
    }
  }
  return result;
}

}  // namespace beltvision
