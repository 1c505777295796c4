#include "kernels/warp/lens.hpp"

#include <algorithm>

#include "kernels/core/error.hpp"

namespace beltvision {
namespace {

constexpr Point kNowhere{NAN, NAN};

// A sensor that is tilted against the lens, by these angles about x and y.
Homography tilt(double x, double y) {
  const Homography turn = Homography{{std::cos(y), 0, -std::sin(y), 0, 1, 0, std::sin(y), 0, std::cos(y)}} *
                          Homography{{1, 0, 0, 0, std::cos(x), std::sin(x), 0, -std::sin(x), std::cos(x)}};
  return Homography{{turn.m[8], 0, -turn.m[2], 0, turn.m[8], -turn.m[5], 0, 0, 1}} * turn;
}

double radius_of_fold(const warping::Distortion<double>& distortion) {
  constexpr double kFarthest = 1000;  // 89.9 degrees from the axis
  const auto reach = [&](double radius) { return radius * distortion.stretch(radius * radius); };
  double radius = 0.01;
  while (radius < kFarthest && reach(radius * 1.005) > reach(radius)) radius *= 1.005;
  return radius;
}

void check(const Homography& camera, std::span<const double> coefficients, LensModel model) {
  const auto& m = camera.m;
  if (!(m[0] > 0 && m[4] > 0 && m[3] == 0 && m[6] == 0 && m[7] == 0 && m[8] == 1)) {
    throw InputError(
        "The camera matrix must be fx, 0, cx, 0, fy, cy, 0, 0, 1, row by row, with fx and fy above 0.");
  }
  const size_t count = coefficients.size();
  if (count != 4 &&
      (model == LensModel::fisheye || (count != 5 && count != 8 && count != 12 && count != 14))) {
    throw InputError(
        "The lens has {} distortion coefficients. Give 4, 5, 8, 12 or 14 for a pinhole, or 4 for a fisheye.",
        count);
  }
  if (!std::all_of(coefficients.begin(), coefficients.end(), [](double k) { return std::isfinite(k); }))
    throw InputError("A distortion coefficient is NaN or infinite. Calibrate the lens again.");
}

}  // namespace

Lens::Lens(const Homography& camera_matrix, std::span<const double> coefficients, LensModel model)
    : to_pixels_(camera_matrix) {
  check(camera_matrix, coefficients, model);
  to_rays_ = camera_matrix.inverse();
  std::copy_n(coefficients.begin(), std::min(coefficients.size(), distortion_.k.size()),
              distortion_.k.begin());
  distortion_.fisheye = model == LensModel::fisheye;
  distortion_.max_squared = std::pow(radius_of_fold(distortion_), 2);
  if (coefficients.size() == 14) to_pixels_ = camera_matrix * tilt(coefficients[12], coefficients[13]);
}

Lens Lens::after(const Homography& change) const {
  Lens changed = *this;
  changed.to_rays_ = to_rays_ * change.inverse();
  changed.to_pixels_ = change * to_pixels_;
  return changed;
}

Point Lens::bend(Point ray) const {
  if (!distortion_.covers({ray.x, ray.y})) return kNowhere;
  const auto [x, y] = distortion_({ray.x, ray.y});
  return {x, y};
}

Point Lens::distort(Point corrected) const { return to_pixels_(bend(to_rays_(corrected))); }

// Newton's method from the axis, with shorter steps wherever a whole one does not come nearer.
Point Lens::correct(Point seen) const {
  constexpr double kNudge = 1e-7;
  const Point wanted = to_pixels_.inverse()(seen);
  Point ray;
  for (int round = 0; round < 100; ++round) {
    const Point miss = wanted - bend(ray);
    if (length(miss) < 1e-11) return to_rays_.inverse()(ray);
    const Point across = 1 / kNudge * (bend(ray + Point{kNudge, 0}) - bend(ray));
    const Point down = 1 / kNudge * (bend(ray + Point{0, kNudge}) - bend(ray));
    Point step = 1 / cross(across, down) * Point{cross(miss, down), cross(across, miss)};
    for (int i = 0; i < 30 && !(length(wanted - bend(ray + step)) < length(miss)); ++i) step = 0.5 * step;
    ray = ray + step;
  }
  return kNowhere;
}

}  // namespace beltvision
