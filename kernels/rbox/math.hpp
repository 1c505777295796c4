// Rotated boxes and their intersection over union.
#pragma once

#include "kernels/core/portable.hpp"

namespace beltvision {

// The w axis lies along (cos, sin) of the angle, in radians: clockwise on screen. A side <= 0 makes it empty.
struct Box {
  float x, y, w, h, angle;
};

struct alignas(16) Detection {
  Box box;
  float score;
  int32_t label;
  int32_t index;  // unique in its list; the lower index wins a tie, wherever the two stand
};

namespace rbox {

// The centre and w axis of one box in the frame of another.
struct Pose {
  float x, y, cos, sin;
};

BV_PORTABLE Pose pose(Box a, Box b) {
  const float dx = b.x - a.x;
  const float dy = b.y - a.y;
  const auto axis = axis_of(a.angle);
  // The difference and its rounding error, so that parallel boxes stay parallel.
  const float turn = b.angle - a.angle;
  const float taken = turn - b.angle;
  const auto turned = axis_of(turn, (b.angle - (turn - taken)) - (a.angle + taken));
  return {fmaf(dx, axis.cos, dy * axis.sin), fmaf(dy, axis.cos, -dx * axis.sin), turned.cos, turned.sin};
}

BV_PORTABLE Pose precise_pose(Box a, Box b) {
  const double dx = static_cast<double>(b.x) - a.x;
  const double dy = static_cast<double>(b.y) - a.y;
  const auto axis = precise_axis_of(a.angle);
  const auto turned = precise_axis_of(static_cast<double>(b.angle) - a.angle);
  return {static_cast<float>(fma(dx, axis.cos, dy * axis.sin)),
          static_cast<float>(fma(dy, axis.cos, -dx * axis.sin)), static_cast<float>(turned.cos),
          static_cast<float>(turned.sin)};
}

// A float32 pose is off by about 1e-7 of a box's length, which is too much for a needle's width.
BV_PORTABLE bool needs_precision(Box b) {
  return at_least(b.w, b.h) > 128 * at_most(b.w, b.h) || fabsf(b.angle) > 1000.F;
}

// The integral of clamp(x, -half_width, half_width) dy from y0 to y1, along the rising line through (x, y).
BV_PORTABLE float edge_integral(float x, float y, float y0, float y1, float dy_dx, float dx_dy,
                                float half_width) {
  const float enters = clamped(fmaf(-half_width - x, dy_dx, y), y0, y1);
  const float leaves = clamped(fmaf(half_width - x, dy_dx, y), y0, y1);
  const float middle = clamped(fmaf(fmaf(0.5F, enters + leaves, -y), dx_dy, x), -half_width, half_width);
  return fmaf(leaves - enters, middle, half_width * ((y1 - leaves) - (enters - y0)));
}

// Slightly more than half the diagonal, so that rounding never parts two boxes that overlap.
BV_PORTABLE float radius(Box b) { return 0.501F * sqrtf(fmaf(b.w, b.w, b.h * b.h)); }

BV_PORTABLE bool circles_touch(float dx, float dy, float radii) { return dx * dx + dy * dy <= radii * radii; }

BV_PORTABLE bool is_valid(const Detection& d) {
  const auto finite = [](float value) { return fabsf(value) < INFINITY; };
  return finite(d.box.x) && finite(d.box.y) && finite(d.box.w) && finite(d.box.h) && finite(d.box.angle) &&
         fabsf(d.score) <= INFINITY;
}

BV_PORTABLE bool ranks_before(float score, int index, float other_score, int other_index) {
  return score > other_score || (score == other_score && index < other_index);
}

}  // namespace rbox

// In a's frame, the overlap is the area inside b's outline after clamping that outline to a. This is
// continuous in its inputs, so it has no special cases. iou(b, a) may differ in the last bits.
BV_PORTABLE float iou(Box a, Box b) {
  using namespace rbox;
  const Pose p = needs_precision(a) || needs_precision(b) ? precise_pose(a, b) : pose(a, b);
  const float x = p.x;
  const float y = (p.cos < 0) != (p.sin < 0) ? -p.y : p.y;  // mirrored, so that cos and sin are >= 0
  float cos = fabsf(p.cos);
  float sin = fabsf(p.sin);
  const float ax = 0.5F * a.w, ay = 0.5F * a.h, bx = 0.5F * b.w, by = 0.5F * b.h;
  const float ux = bx * cos, uy = bx * sin, vx = by * sin, vy = by * cos;
  // Separating axes: boxes that are apart, empty or NaN give exactly 0.
  const bool meet = ax > 0 && ay > 0 && bx > 0 && by > 0 && fabsf(x) < ax + (ux + vx) &&
                    fabsf(y) < ay + (uy + vy) &&
                    fabsf(fmaf(x, cos, y * sin)) < bx + fmaf(ax, cos, ay * sin) &&
                    fabsf(fmaf(y, cos, -x * sin)) < by + fmaf(ax, sin, ay * cos);
  if (!meet) return 0;

  cos = at_least(cos, 1e-18F);
  sin = at_least(sin, 1e-18F);
  const float inverse = 1.F / (cos * sin);
  const float tan = sin * inverse * sin, cot = cos * inverse * cos;
  // b's corners: 0 has the least y, 1 is on the right, 2 has the most y, 3 is on the left.
  const float x0 = x + vx - ux, x1 = x + vx + ux, x3 = x - vx - ux;
  const float y0 = y - vy - uy, y1 = y - vy + uy, y2 = y + vy + uy, y3 = y + vy - uy;
  const float k0 = clamped(y0, -ay, ay), k1 = clamped(y1, -ay, ay), k2 = clamped(y2, -ay, ay),
              k3 = clamped(y3, -ay, ay);
  const float shared =
      (edge_integral(x0, y0, k0, k1, tan, cot, ax) - edge_integral(x3, y3, k3, k2, tan, cot, ax)) +
      (edge_integral(-x0, y0, k0, k3, cot, tan, ax) - edge_integral(-x1, y1, k1, k2, cot, tan, ax));
  return clamped(shared / (a.w * a.h + b.w * b.h - shared), 0.F, 1.F);
}

}  // namespace beltvision
