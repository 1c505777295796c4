// Rotated boxes and their intersection over union, in float or double.
#pragma once

#include <type_traits>

#include "kernels/core/portable.hpp"

namespace beltvision {

// The w axis lies along (cos, sin) of the angle, in radians: clockwise on screen. A side <= 0 makes it empty.
template <class Real>
struct BoxOf {
  Real x, y, w, h, angle;
};
using Box = BoxOf<float>;

// About its centre, with dx along the heading.
template <class Real>
struct CuboidOf {
  Real x, y, z, dx, dy, dz, heading;
};

template <class Real>
struct alignas(16) DetectionOf {
  BoxOf<Real> box;
  Real score;
  int32_t label;
  int32_t index;  // unique in its list; the lower index wins a tie, wherever the two stand
};
using Detection = DetectionOf<float>;

namespace rbox {

template <class Real>
BV_PORTABLE BoxOf<Real> footprint(BoxOf<Real> box) {
  return box;
}
template <class Real>
BV_PORTABLE BoxOf<Real> footprint(CuboidOf<Real> c) {
  return {c.x, c.y, c.dx, c.dy, c.heading};
}

// The centre and w axis of one box in the frame of another.
template <class Real>
struct Pose {
  Real x, y, cos, sin;
};

template <class Real>
BV_PORTABLE Pose<Real> precise_pose(BoxOf<Real> a, BoxOf<Real> b) {
  const double dx = static_cast<double>(b.x) - a.x;
  const double dy = static_cast<double>(b.y) - a.y;
  const auto axis = precise_axis_of(a.angle);
  const auto turned = precise_axis_of(static_cast<double>(b.angle) - a.angle);
  return {static_cast<Real>(fma(dx, axis.cos, dy * axis.sin)),
          static_cast<Real>(fma(dy, axis.cos, -dx * axis.sin)), static_cast<Real>(turned.cos),
          static_cast<Real>(turned.sin)};
}

// A float32 pose is off by about 1e-7 of a box's length, which is too much for a needle's width.
BV_PORTABLE bool needs_precision(Box b) {
  return at_least(b.w, b.h) > 128 * at_most(b.w, b.h) || fabsf(b.angle) > 1000.F;
}

BV_PORTABLE Pose<double> pose(BoxOf<double> a, BoxOf<double> b) { return precise_pose(a, b); }

BV_PORTABLE Pose<float> pose(Box a, Box b) {
  if (needs_precision(a) || needs_precision(b)) return precise_pose(a, b);
  const float dx = b.x - a.x;
  const float dy = b.y - a.y;
  const auto axis = axis_of(a.angle);
  // The difference and its rounding error, so that parallel boxes stay parallel.
  const float turn = b.angle - a.angle;
  const float taken = turn - b.angle;
  const auto turned = axis_of(turn, (b.angle - (turn - taken)) - (a.angle + taken));
  return {fmaf(dx, axis.cos, dy * axis.sin), fmaf(dy, axis.cos, -dx * axis.sin), turned.cos, turned.sin};
}

// The integral of clamp(x, -half_width, half_width) dy from y0 to y1, along the rising line through (x, y).
template <class Real>
BV_PORTABLE Real edge_integral(Real x, Real y, Real y0, Real y1, Real dy_dx, Real dx_dy, Real half_width) {
  const Real enters = clamped(fused(-half_width - x, dy_dx, y), y0, y1);
  const Real leaves = clamped(fused(half_width - x, dy_dx, y), y0, y1);
  const Real middle =
      clamped(fused(fused(Real{0.5}, enters + leaves, -y), dx_dy, x), -half_width, half_width);
  return fused(leaves - enters, middle, half_width * ((y1 - leaves) - (enters - y0)));
}

// In a's frame, the overlap is the area inside b's outline after clamping that outline to a. This is
// continuous in its inputs, so it has no special cases.
template <class Real>
BV_PORTABLE Real overlap_in_frame(BoxOf<Real> a, BoxOf<Real> b) {
  const Pose<Real> p = pose(a, b);
  const Real x = p.x;
  const Real y = (p.cos < 0) != (p.sin < 0) ? -p.y : p.y;  // mirrored, so that cos and sin are >= 0
  Real cos = absolute(p.cos);
  Real sin = absolute(p.sin);
  const Real ax = a.w / 2, ay = a.h / 2, bx = b.w / 2, by = b.h / 2;
  const Real ux = bx * cos, uy = bx * sin, vx = by * sin, vy = by * cos;
  // Separating axes: boxes that are apart, empty or NaN give exactly 0.
  const bool meet = ax > 0 && ay > 0 && bx > 0 && by > 0 && absolute(x) < ax + (ux + vx) &&
                    absolute(y) < ay + (uy + vy) &&
                    absolute(fused(x, cos, y * sin)) < bx + fused(ax, cos, ay * sin) &&
                    absolute(fused(y, cos, -x * sin)) < by + fused(ax, sin, ay * cos);
  if (!meet) return 0;

  constexpr auto kTiny = static_cast<Real>(std::is_same_v<Real, float> ? 1e-18 : 1e-100);
  cos = at_least(cos, kTiny);
  sin = at_least(sin, kTiny);
  const Real inverse = 1 / (cos * sin);
  const Real tan = sin * inverse * sin, cot = cos * inverse * cos;
  // b's corners: 0 has the least y, 1 is on the right, 2 has the most y, 3 is on the left.
  const Real x0 = x + vx - ux, x1 = x + vx + ux, x3 = x - vx - ux;
  const Real y0 = y - vy - uy, y1 = y - vy + uy, y2 = y + vy + uy, y3 = y + vy - uy;
  const Real k0 = clamped(y0, -ay, ay), k1 = clamped(y1, -ay, ay), k2 = clamped(y2, -ay, ay),
             k3 = clamped(y3, -ay, ay);
  return (edge_integral(x0, y0, k0, k1, tan, cot, ax) - edge_integral(x3, y3, k3, k2, tan, cot, ax)) +
         (edge_integral(-x0, y0, k0, k3, cot, tan, ax) - edge_integral(-x1, y1, k1, k2, cot, tan, ax));
}

// The boxes are put in an order of their own, so that swapping them changes no bit.
template <class Real>
BV_PORTABLE Real overlap(BoxOf<Real> a, BoxOf<Real> b) {
  const bool in_order = a.w != b.w   ? a.w < b.w
                        : a.h != b.h ? a.h < b.h
                        : a.x != b.x ? a.x < b.x
                        : a.y != b.y ? a.y < b.y
                                     : a.angle < b.angle;
  return overlap_in_frame(in_order ? a : b, in_order ? b : a);
}

template <class Real>
BV_PORTABLE Real ratio_of(Real shared, Real both) {
  return clamped<Real>(shared / (both - shared), 0, 1);
}

// Slightly more than half the diagonal, so that rounding never parts two boxes that overlap.
template <class Real>
BV_PORTABLE Real radius(BoxOf<Real> b) {
  return static_cast<Real>(0.501) * root(fused(b.w, b.w, b.h * b.h));
}

template <class Real>
BV_PORTABLE bool circles_touch(Real dx, Real dy, Real radii) {
  return dx * dx + dy * dy <= radii * radii;
}
template <class Real>
BV_PORTABLE bool circles_touch(BoxOf<Real> a, BoxOf<Real> b) {
  return circles_touch(a.x - b.x, a.y - b.y, radius(a) + radius(b));
}

template <class Real>
BV_PORTABLE bool is_valid(const DetectionOf<Real>& d) {
  return is_finite(d.box.x) && is_finite(d.box.y) && is_finite(d.box.w) && is_finite(d.box.h) &&
         is_finite(d.box.angle) && absolute(d.score) <= INFINITY;
}

template <class Real>
BV_PORTABLE bool ranks_before(Real score, int index, Real other_score, int other_index) {
  return score > other_score || (score == other_score && index < other_index);
}

}  // namespace rbox

// From 0 to 1. A box that is empty or not finite overlaps nothing.
template <class Real = float>
BV_PORTABLE Real iou(BoxOf<Real> a, BoxOf<Real> b) {
  return rbox::ratio_of(rbox::overlap(a, b), a.w * a.h + b.w * b.h);
}

template <class Real>
BV_PORTABLE Real iou(CuboidOf<Real> a, CuboidOf<Real> b) {
  const Real height = at_most((a.dz + b.dz) / 2 - absolute(a.z - b.z), at_most(a.dz, b.dz));
  if (!(height > 0 && is_finite(a.z - b.z))) return 0;
  return rbox::ratio_of(rbox::overlap(rbox::footprint(a), rbox::footprint(b)) * height,
                        a.dx * a.dy * a.dz + b.dx * b.dy * b.dz);
}

}  // namespace beltvision
