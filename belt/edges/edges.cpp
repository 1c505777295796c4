#include "belt/edges/edges.hpp"

#include <algorithm>
#include <limits>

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
constexpr double kMaxSlope = 0.2, kMinReachPixels = 4.5;

// Where one stretch of a line steps from dark to bright, or the other way.
struct Step {
  Point at;           // across from the calibrated centre line, and along from halfway
  double weight = 0;  // 0 for a step that is lost in the profile's noise, up to 1
};

struct Candidate {
  const LineProfiles* probed = nullptr;
  Edge edge;         // as the votes gave it, until it is fitted
  double merit = 0;  // 0: ruled out
  bool fitted = false;
};

// The step that noise alone would show, from the median bend of the profile.
int noise_of(const Profile& profile) {
  std::array<int, kTaps - 4> bends{};
  for (size_t i = 0; i < bends.size(); ++i)
    bends[i] = std::abs(profile.luma[i] - 2 * profile.luma[i + 2] + profile.luma[i + 4]);
  // Counting, unlike sorting, has no branches to mispredict.
  int median = 0;
  for (const int bend : bends) {
    int smaller = 0;
    for (const int other : bends) smaller += other < bend ? 1 : 0;
    median = std::max(median, smaller <= static_cast<int>(bends.size() / 2) ? bend : 0);
  }
  return 2 * median;
}

// An edge parts two different surfaces. A streak or a rip has the same one on both sides.
double side_difference(const Profile& profile) {
  constexpr int kFirst = 2, kCount = 6;
  int sum = 0;
  for (int tap = kFirst; tap < kFirst + kCount; ++tap)
    sum += profile.luma[tap] - profile.luma[kTaps - 1 - tap];
  return kMinSideDifference +
         std::min(std::abs(sum) * (1.0 / kCount / probe::kLumaScale), kMaxSideDifference);
}

Step find_step(const BeltFrame& belt, const Line& line, const Profile& profile) {
  const int sign = line.cos > 0 ? line.polarity : -line.polarity;
  const auto rise = [&](int tap, int reach = 1) {
    return sign * (profile.luma[tap + reach] - profile.luma[tap - reach]);
  };
  constexpr int kReach = 2;
  // A neighbouring line must be much the stronger to draw the step away from this one.
  int best = kReach;
  int best_appeal = std::numeric_limits<int>::min();
  for (int tap = kReach; tap < kTaps - kReach; ++tap) {
    const int appeal = rise(tap) * std::min(tap, kTaps - 1 - tap);
    best = appeal > best_appeal ? tap : best;
    best_appeal = std::max(appeal, best_appeal);
  }
  while (best > kReach && rise(best - 1) > rise(best)) --best;
  while (best < kTaps - kReach - 1 && rise(best + 1) > rise(best)) ++best;

  const double tap = best + peak_offset(static_cast<float>(rise(best - 1)), static_cast<float>(rise(best)),
                                        static_cast<float>(rise(best + 1)));
  const double y = profile.middle_row / 2.0;
  const double x = (line.rho - y * line.sin) / line.cos + tap - (kTaps - 1) / 2.0;
  const double contrast =
      1.0 * (std::max(rise(best, kReach), rise(best)) - noise_of(profile)) / probe::kLumaScale;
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
  Point sum;
  Point moment;
  for (const Step& step : steps) {
    const double weight = step.weight * closeness(edge, step.at, reach);
    total += weight;
    sum = sum + weight * step.at;
    moment = moment + weight * step.at.y * step.at;
  }
  if (total < 1) return;
  const Point spread = moment - sum.y / total * sum;
  if (total >= 2 && spread.y > 0) edge.slope = spread.x / spread.y;
  edge.offset = (sum.x - edge.slope * sum.y) / total;
}

bool is_plausible(const BeltFrame& belt, const Edge& edge) {
  return std::abs(edge.slope) <= kMaxSlope && std::abs(std::abs(edge.offset) / belt.width_px - 0.5) <= kBand;
}

Candidate rate(const BeltFrame& belt, const LineProfiles& probed) {
  int stretches = 0;
  double rows = 0;
  double differences = 0;
  for (const Profile& profile : probed.stretches) {
    if (profile.rows == 0) continue;
    ++stretches;
    rows += profile.rows;
    differences += side_difference(profile);
  }
  if (stretches < kMinStretches) return {};
  const Line& line = probed.line;
  const double middle = belt.origin.y + belt.length_px / 2;
  const Edge edge{(line.rho - middle * line.sin) / line.cos - belt.origin.x, -line.sin / line.cos, 0,
                  rows / belt.length_px};
  return {&probed, edge, is_plausible(belt, edge) ? line.votes / rows * differences / stretches : 0};
}

// Places the edge to a fraction of a pixel, and rules it out if too little of it shows a step.
void fit(const BeltFrame& belt, Candidate& candidate) {
  std::array<Step, kStretches> room;
  size_t count = 0;
  for (const Profile& profile : candidate.probed->stretches) {
    if (profile.rows > 0) room[count++] = find_step(belt, candidate.probed->line, profile);
  }
  const std::span<const Step> steps(room.data(), count);
  Edge& edge = candidate.edge;
  const double reach = std::max(kStraightness * belt.width_px, kMinReachPixels);
  for (const double widening : {2.0, 1.0, 1.0}) refit(edge, steps, widening * reach);
  for (const Step& step : steps)
    edge.confidence += step.weight * closeness(edge, step.at, reach) / static_cast<double>(count);
  candidate.fitted = true;
  if (edge.confidence < kMinConfidence || !is_plausible(belt, edge)) candidate.merit = 0;
}

// How well two lines do as a pair. The width may be well off, since edges tear and fold.
double pair_merit(const BeltFrame& belt, const Candidate& left, const Candidate& right) {
  if (right.edge.offset <= left.edge.offset) return 0;
  const double error = (right.edge.offset - left.edge.offset) / belt.width_px - 1;
  if (std::abs(error) > kMaxWidthError) return 0;
  return left.merit * right.merit / (1 + error * error / (kWidthSpread * kWidthSpread));
}

// The best pair, left and right, or else the best line alone. Either may be null.
std::array<Candidate*, 2> front_runners(const BeltFrame& belt, std::span<Candidate> candidates) {
  std::array<Candidate*, 2> chosen{};
  double best = 0;
  for (Candidate& left : candidates) {
    for (Candidate& right : candidates) {
      if (const double merit = pair_merit(belt, left, right); merit > best) {
        best = merit;
        chosen = {&left, &right};
      }
    }
  }
  if (best > 0) return chosen;
  Candidate& alone =
      *std::max_element(candidates.begin(), candidates.end(),
                        [](const Candidate& a, const Candidate& b) { return a.merit < b.merit; });
  if (alone.merit > 0) chosen[alone.edge.offset < 0 ? 0 : 1] = &alone;
  return chosen;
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

Edges choose_edges(const BeltFrame& belt, std::span<const LineProfiles, kProbedLines> lines) {
  std::array<Candidate, kProbedLines> candidates;
  std::transform(lines.begin(), lines.end(), candidates.begin(),
                 [&](const LineProfiles& line) { return rate(belt, line); });
  // Fitting every line would take as long as the GPU's whole frame, so only those in front are fitted.
  for (;;) {
    const auto [left, right] = front_runners(belt, candidates);
    bool settled = true;
    for (Candidate* candidate : {left, right}) {
      if (candidate == nullptr || candidate->fitted) continue;
      fit(belt, *candidate);
      settled = false;
    }
    if (settled)
      return {left != nullptr ? std::optional(left->edge) : std::nullopt,
              right != nullptr ? std::optional(right->edge) : std::nullopt};
  }
}

bool on_belt(const BeltFrame& belt, const Edges& edges, Point point) {
  const Point at = point - belt.origin - Point{0, belt.length_px / 2};
  const auto past = [&](const Edge& edge) { return at.x - edge.offset - edge.slope * at.y; };
  return !(edges.left && past(*edges.left) < 0) && !(edges.right && past(*edges.right) > 0);
}

}  // namespace beltvision
