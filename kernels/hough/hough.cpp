#include "kernels/hough/hough.hpp"

#include <algorithm>

#include "kernels/core/dispatch.hpp"
#include "kernels/core/error.hpp"
#include "kernels/hough/backends.hpp"

namespace beltvision {
namespace hough {
namespace {

constexpr double kMaxBins = 64e6;

// A gradient on a staircase of pixels strays from its line's normal, so a bin votes a little past its own
// range.
constexpr double kOrientationSlack = 11.25;

Angle angle_at(double angle, double rho_step, const std::optional<Orientations>& orientations) {
  const auto fixed = [&](double value) {
    return static_cast<int32_t>(std::lround(value / rho_step * (1 << kFractionBits)));
  };
  Angle result{fixed(std::cos(radians(angle))), fixed(std::sin(radians(angle))), 0};
  if (!orientations) return {result.cos, result.sin, 1};
  for (int bin = 0; bin < orientations->bins; ++bin) {
    const double apart = std::abs(std::remainder(angle - orientations->centre_of(bin), 360));
    const double reach = 180.0 / orientations->bins + kOrientationSlack;
    if (apart <= reach) result.bins |= 1U << bin;
    if (180 - apart <= reach) result.bins |= 1U << (kMaxOrientations + bin);
  }
  return result;
}

std::vector<Fan> fans_of(const std::vector<Angle>& angles) {
  std::vector<Fan> fans;
  for (int orientation = 0; orientation < kMaxOrientations; ++orientation) {
    std::vector<Fan::Ray> rays;
    std::vector<Fan::Ray> opposites;
    for (int a = 0; a < std::ssize(angles); ++a) {
      const int polarity = polarity_of(angles[a], orientation);
      if (polarity < 0) continue;
      rays.push_back({a, polarity});
      opposites.push_back({a, 1 - polarity});
    }
    const auto partner = std::ranges::find_if(
        fans, [&](const Fan& fan) { return fan.second == Fan::kNone && fan.rays == opposites; });
    if (partner != fans.end()) {
      partner->second = orientation;
    } else if (!rays.empty()) {
      fans.push_back({orientation, Fan::kNone, std::move(rays)});
    }
  }
  return fans;
}

void allow_for_echoes(const HoughParams& params, Space& space) {
  constexpr double kWidestDegrees = 5;
  constexpr int kMostSteps = 128;
  const double thickness = params.voters.cap == 1 ? 1.25 : 3;  // of a line of voters, in pixels
  space.echo_angles = at_most(static_cast<int>(kWidestDegrees / params.angle_step),
                              at_most(kMostSteps, (space.angles - 1) / 2));
  space.echo_votes =
      static_cast<float>(params.voters.cap * thickness * params.rho_step / radians(params.angle_step));
  space.echo_rhos = static_cast<float>(std::hypot(params.size.width, params.size.height) / 2 *
                                       radians(params.angle_step) / params.rho_step);
}

void check(const HoughParams& p) {
  if (p.voters.orientations) static_cast<void>(cohog::BinRule(p.voters.orientations->bins));
  check_size(p.size, "The picture to search for lines");
  if (!(p.angle_min >= -180 && p.angle_max <= 180 && p.angle_min <= p.angle_max &&
        p.angle_max - p.angle_min <= 180)) {
    throw InputError(
        "The angles from {} to {} cannot be searched. Give a rising range of at most 180 degrees.",
        p.angle_min, p.angle_max);
  }
  if (!(p.angle_step >= 0.01 && p.angle_step <= 90 && p.rho_step >= 0.5 && p.rho_step <= kMaxRhoStep &&
        p.max_lines >= 1)) {
    throw InputError(
        "The angle step must be from 0.01 to 90, the rho step from 0.5 to 1000, and max-lines at least 1.");
  }
  if ((std::hypot(p.size.width, p.size.height) + 1) * p.rho_step * p.voters.cap > UINT32_MAX)
    throw InputError("A line of so large a picture could get too many votes. Make the rho step smaller.");
  check_argument(p.visible.empty() || std::ssize(p.visible) == p.size.height,
                 "the visible columns must be given for every row");
}

}  // namespace

Plan::Plan(const HoughParams& params)
    : size(params.size),
      max_lines(params.max_lines),
      floor(params.voters.floor),
      cap(params.voters.cap),
      visible(params.visible) {
  check(params);
  HoughParams even = params;
  // Around a whole half turn the steps must be even, or the peaks at its seam would lean.
  if (even.angle_max - even.angle_min == 180)
    even.angle_step = 180 / at_least(std::round(180 / even.angle_step), 1.0);
  visible.resize(size.height, {0, size.width});

  const double range = even.angle_max - even.angle_min;
  int count = static_cast<int>(range / even.angle_step + 1e-6) + 1;
  if ((count - 1) * even.angle_step > 180 - 1e-6) --count;  // the last would repeat the first
  for (int i = 0; i < count; ++i) {
    angles.push_back(angle_at(even.angle_min + i * even.angle_step, even.rho_step, even.voters.orientations));
    const uint32_t bins = angles.back().bins;
    voting_bins |= (bins | bins >> kMaxOrientations) & ((1U << kMaxOrientations) - 1);
  }
  fans = fans_of(angles);

  int reach = 0;
  for (Span columns : even.bands.empty() ? std::vector<Span>{{0, size.width}} : even.bands) {
    columns.begin = clamped(columns.begin, 0, size.width);
    columns.end = clamped(columns.end, columns.begin, size.width);
    const Band& band = bands.emplace_back(Band{columns, (columns.begin + columns.end) / 2, size.height / 2});
    for (const Angle& angle : angles) {
      const Angle steepest{std::abs(angle.cos), std::abs(angle.sin), 0};
      reach = at_least(reach, rho_of(steepest, columns.end - band.centre_x, size.height - band.centre_y));
    }
  }

  space = {count,
           2 * reach + 1,
           count > 2 && count * even.angle_step > 180 - 1e-6,
           static_cast<float>(radians(even.angle_min)),
           static_cast<float>(radians(even.angle_step)),
           static_cast<float>(even.rho_step),
           even.threshold,
           even.voters.orientations ? 2 : 1};
  space.picture_scale = static_cast<float>(even.voters.picture_scale);
  space.vote_scale = static_cast<float>(even.voters.vote_scale);
  if (even.drop_echoes) allow_for_echoes(even, space);
  if (static_cast<double>(space.polarities) * space.angles * space.rhos > kMaxBins) {
    throw InputError(
        "{} angles by {} distances are too many to vote for. Make the angle step or the rho step larger.",
        space.angles, space.rhos);
  }
}

}  // namespace hough

std::array<Point, 2> end_points(const Line& line, Size picture) {
  const Point foot = line.rho * Point{line.cos, line.sin};
  const Point along{-line.sin, line.cos};
  double first = -INFINITY;
  double last = INFINITY;
  const auto keep_within = [&](double start, double step, int side) {
    if (std::abs(step) < 1e-6) return;
    first = at_least(first, at_most(-start / step, (side - 1 - start) / step));
    last = at_most(last, at_least(-start / step, (side - 1 - start) / step));
  };
  keep_within(foot.x, along.x, picture.width);
  keep_within(foot.y, along.y, picture.height);
  return {foot + first * along, foot + last * along};
}

std::unique_ptr<Hough> make_hough(const DevicePtr& device, const HoughParams& params) {
  return BV_DISPATCH(*device, make_hough(device, hough::Plan(params)));
}

}  // namespace beltvision
