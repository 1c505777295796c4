// Points and projective maps of the plane, in double precision on the host.
#pragma once

#include <array>
#include <cmath>
#include <span>

#include "kernels/core/arguments.hpp"

namespace beltvision {

struct Point {
  double x = 0, y = 0;
};
inline Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
inline Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
inline Point operator*(double factor, Point p) { return {factor * p.x, factor * p.y}; }
inline double cross(Point a, Point b) { return a.x * b.y - a.y * b.x; }
inline double length(Point p) { return std::sqrt(p.x * p.x + p.y * p.y); }

using Quad = std::array<Point, 4>;

// From x and y of each corner in turn.
inline Quad quad_of(std::span<const double> n) {
  check_argument(n.size() >= 8, "four corners take eight numbers");
  return {{{n[0], n[1]}, {n[2], n[3]}, {n[4], n[5]}, {n[6], n[7]}}};
}

// Row-major, acting on (x, y, 1).
struct Homography {
  std::array<double, 9> m{1, 0, 0, 0, 1, 0, 0, 0, 1};

  static Homography translation(Point shift) { return {{1, 0, shift.x, 0, 1, shift.y, 0, 0, 1}}; }
  static Homography scaling(double x, double y) { return {{x, 0, 0, 0, y, 0, 0, 0, 1}}; }
  // What resizing a picture does to its pixels: a scaling about its corner, half a pixel from the origin.
  static Homography resizing(double x, double y);
  // Clockwise on screen, about the origin.
  static Homography rotation(double radians);
  // From 6 or 9 numbers, row by row. Throws an InputError for others.
  static Homography from_numbers(std::span<const double> numbers);
  // Takes (0, 0), (1, 0), (1, 1) and (0, 1) to the corners of a convex quadrilateral, with positive depth.
  static Homography from_unit_square(const Quad& corners);

  // The denominator at a point. It changes sign at the horizon.
  [[nodiscard]] double depth(Point p) const { return m[6] * p.x + m[7] * p.y + m[8]; }
  [[nodiscard]] Point operator()(Point p) const {
    const double w = depth(p);
    return {(m[0] * p.x + m[1] * p.y + m[2]) / w, (m[3] * p.x + m[4] * p.y + m[5]) / w};
  }
  [[nodiscard]] Quad operator()(const Quad& q) const {
    return {(*this)(q[0]), (*this)(q[1]), (*this)(q[2]), (*this)(q[3])};
  }

  // Keeps the sign of the depth. Throws an InputError if there is no inverse.
  [[nodiscard]] Homography inverse() const;
};

// The map that applies `first`, then `second`.
Homography operator*(const Homography& second, const Homography& first);

}  // namespace beltvision
