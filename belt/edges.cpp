#include "belt/edges.hpp"

#include <algorithm>

namespace beltvision {
namespace {

using probe::kStretches;
using probe::kTaps;

// Distances are fractions of the belt's width, and contrasts are grey levels.
constexpr double kBand = 0.18;
constexpr double kMaxSkewDegrees = 6, kAngleStep = 0.4;
constexpr double kStraightness = 0.012;  // how far a stretch may lie from the line and still support it
constexpr double kFaintContrast = 2, kClearContrast = 8;
constexpr double kMinSideDifference = 5, kMaxSideDifference = 60;
constexpr double kMinConfidence = 0.3;
constexpr double kWidthSpread = 0.05, kMaxWidthError = 0.2;
constexpr int kMinStretches = 3;

// Where one stretch of a line steps from dark to bright, or the other way.
struct Step {
  Point at;           // across from the calibrated centre line, and along from halfway
  double weight = 0;  // 0 for a step that is lost in the profile's noise, up to 1
};

struct Candidate {
  Edge edge;
  double merit = 0;
};

// The step that noise alone would show, from the median bend of the profile.
double noise_of(const Profile& profile) {
  std::array<int, kTaps - 4> bends{};
  for (size_t i = 0; i < bends.size(); ++i)
    bends[i] = std::abs(profile.luma[i] - 2 * profile.luma[i + 2] + profile.luma[i + 4]);
  std::nth_element(bends.begin(), bends.begin() + bends.size() / 2, bends.end());
  return 2.0 * bends[bends.size() / 2] / probe::kLumaScale;
}

// An edge parts two different surfaces. A streak or a rip has the same one on both sides.
double side_difference(const Profile& profile) {
  constexpr int kFirst = 2, kCount = 6;
  int sum = 0;
  for (int tap = kFirst; tap < kFirst + kCount; ++tap)
    sum += profile.luma[tap] - profile.luma[kTaps - 1 - tap];
  return kMinSideDifference + std::min(1.0 * std::abs(sum) / kCount / probe::kLumaScale, kMaxSideDifference);
}

Step find_step(const BeltFrame& belt, const Line& line, const Profile& profile) {
  const double sign =
      (line.cos > 0 ? line.polarity : -line.polarity) / static_cast<double>(probe::kLumaScale);
  const auto rise = [&](int tap, int reach) {
    return sign * (profile.luma[tap + reach] - profile.luma[tap - reach]);
  };
  constexpr int kReach = 2;
  constexpr double kCentre = (kTaps - 1) / 2.0;
  // A neighbouring line must be much the stronger to draw the step away from this one.
  const auto appeal = [&](int tap) { return rise(tap, 1) * (1 - std::abs(tap - kCentre) / kCentre); };
  int best = kReach;
  for (int tap = kReach; tap < kTaps - kReach; ++tap) best = appeal(tap) > appeal(best) ? tap : best;
  while (best > kReach && rise(best - 1, 1) > rise(best, 1)) --best;
  while (best < kTaps - kReach - 1 && rise(best + 1, 1) > rise(best, 1)) ++best;

  const double tap =
      best + peak_offset(static_cast<float>(rise(best - 1, 1)), static_cast<float>(rise(best, 1)),
                         static_cast<float>(rise(best + 1, 1)));
  const double y = profile.middle_row / 2.0;
  const double x = (line.rho - y * line.sin) / line.cos + tap - kCentre;
  const double contrast = std::max(rise(best, kReach), rise(best, 1)) - noise_of(profile);
  return {Point{x, y - belt.length_px / 2} - belt.origin,
          clamped((contrast - kFaintContrast) / (kClearContrast - kFaintContrast), 0.0, 1.0)};
}

// 1 on the line, falling to 0 at `reach` from it.
double closeness(const Edge& edge, Point at, double reach) {
  const double miss = (at.x - edge.offset - edge.slope * at.y) / reach;
  return std::abs(miss) < 1 ? (1 - miss * miss) * (1 - miss * miss) : 0;
}

// Weighted least squares, without the steps that lie far from the line so far.
void refit(Edge& edge, std::span<const Step> steps, double reach) {
  double total = 0;
  Point mean;
  for (const Step& step : steps) {
    const double weight = step.weight * closeness(edge, step.at, reach);
    total += weight;
    mean = mean + weight * step.at;
  }
  if (total < 1) return;
  mean = 1 / total * mean;
  double along = 0;
  double across = 0;
  for (const Step& step : steps) {
    const double weight = step.weight * closeness(edge, step.at, reach);
    along += weight * (step.at.y - mean.y) * (step.at.y - mean.y);
    across += weight * (step.at.y - mean.y) * (step.at.x - mean.x);
  }
  if (total >= 2 && along > 0) edge.slope = across / along;
  edge.offset = mean.x - edge.slope * mean.y;
}

std::optional<Candidate> judge(const BeltFrame& belt, const LineProfiles& probed) {
  const Line& line = probed.line;
  std::array<Step, kStretches> all_steps;
  size_t count = 0;
  double rows = 0;
  double differences = 0;
  for (const Profile& profile : probed.stretches) {
    if (profile.rows == 0) continue;
    all_steps[count++] = find_step(belt, line, profile);
    rows += profile.rows;
    differences += side_difference(profile);
  }
  if (count < kMinStretches) return std::nullopt;
  const std::span<const Step> steps(all_steps.data(), count);

  const double middle = belt.origin.y + belt.length_px / 2;
  Edge edge{(line.rho - middle * line.sin) / line.cos - belt.origin.x, -line.sin / line.cos};
  const double reach = std::max(kStraightness * belt.width_px, 4.5);
  for (const double widening : {2.0, 1.0, 1.0}) refit(edge, steps, widening * reach);
  for (const Step& step : steps)
    edge.confidence += step.weight * closeness(edge, step.at, reach) / static_cast<double>(count);
  edge.seen = rows / belt.length_px;
  if (edge.confidence < kMinConfidence || std::abs(edge.slope) > std::tan(radians(2 * kMaxSkewDegrees)) ||
      std::abs(std::abs(edge.offset) / belt.width_px - 0.5) > kBand) {
    return std::nullopt;
  }
  return Candidate{edge, line.votes / rows * differences / static_cast<double>(count)};
}

// How well two lines do as a pair. The width may be well off, since edges tear and fold.
double pair_merit(const BeltFrame& belt, const Candidate& left, const Candidate& right) {
  const double error = (right.edge.offset - left.edge.offset) / belt.width_px - 1;
  if (std::abs(error) > kMaxWidthError) return 0;
  return left.merit * right.merit / (1 + error * error / (kWidthSpread * kWidthSpread));
}

}  // namespace

HoughParams edge_search(const View& view) {
  const BeltFrame& belt = view.belt.value();
  const auto band = [&](double edge) {
    return Span{static_cast<int>(belt.origin.x + (edge - kBand) * belt.width_px),
                static_cast<int>(belt.origin.x + (edge + kBand) * belt.width_px) + 1};
  };
  return {.size = view.size,
          .angle_min = -kMaxSkewDegrees,
          .angle_max = kMaxSkewDegrees,
          .angle_step = kAngleStep,
          .rho_step = std::max(1.0, std::round(belt.width_px / 700)),
          .threshold = static_cast<uint32_t>(2 * belt.length_px),
          .max_lines = kLinesPerEdge,
          .bands = {band(-0.5), band(0.5)},
          .visible = view.visible};
}

Edges choose_edges(const BeltFrame& belt, std::span<const LineProfiles> lines) {
  std::array<Candidate, 2 * size_t{kLinesPerEdge}> room;
  size_t count = 0;
  for (const LineProfiles& line : lines) {
    if (const auto candidate = judge(belt, line); candidate && count < room.size())
      room[count++] = *candidate;
  }
  const std::span<const Candidate> candidates(room.data(), count);

  Edges edges;
  double best = 0;
  for (const Candidate& left : candidates) {
    for (const Candidate& right : candidates) {
      if (const double merit = pair_merit(belt, left, right); merit > best) {
        best = merit;
        edges = {left.edge, right.edge};
      }
    }
  }
  if (best > 0 || candidates.empty()) return edges;
  const Edge& alone =
      std::max_element(candidates.begin(), candidates.end(), [](const Candidate& a, const Candidate& b) {
        return a.merit < b.merit;
      })->edge;
  (alone.offset < 0 ? edges.left : edges.right) = alone;
  return edges;
}

bool on_belt(const BeltFrame& belt, const Edges& edges, Point point) {
  const Point at = point - belt.origin - Point{0, belt.length_px / 2};
  const auto past = [&](const Edge& edge) { return at.x - edge.offset - edge.slope * at.y; };
  return !(edges.left && past(*edges.left) < 0) && !(edges.right && past(*edges.right) > 0);
}

}  // namespace beltvision
