#include "belt/edges/runaway.hpp"

#include <algorithm>

namespace beltvision {
namespace {

// Distances are fractions of the belt's width, and times are seconds.
constexpr double kRim = 0.03;  // of the band: a belt that is lost here may have left it
constexpr double kStep = 0.02;
constexpr double kFar = 0.05;
constexpr double kSameWidth = 0.02, kShareOfConfidence = 0.75;
constexpr double kUsualTime = 10, kReturnTime = 1, kLeapTime = 0.2;

}  // namespace

bool Runaway::looks_usual(const Look& look) const {
  const Look usual = usual_.value_or(Look{1, 1});
  return std::abs(look.width - usual.width) < kSameWidth &&
         look.confidence >= kShareOfConfidence * usual.confidence;
}

bool Runaway::admits(const BeltFrame& belt, const Edges& edges, double time) {
  const std::optional<double> since = std::exchange(usual_since_, std::nullopt);
  if (!edges.left && !edges.right) return false;
  const double drift = drift_share(belt, edges);
  std::optional<Look> look;
  if (edges.left && edges.right)
    look = {(edges.right->offset - edges.left->offset) / belt.width_px,
            std::min(edges.left->confidence, edges.right->confidence)};

  // A belt comes back the way it left, unless it was put right while nothing could be seen.
  constexpr double kInner = kEdgeBand - kRim;
  const bool at_same_rim = std::copysign(1.0, drift_) * drift > kInner;
  if (std::abs(drift_) > kInner && !at_same_rim && std::abs(drift - drift_) > kStep) {
    if (!look || !looks_usual(*look)) return false;
    usual_since_ = since.value_or(time);
    if (time - *usual_since_ < kReturnTime) return false;
  }

  // The border of the bed that it has bared can look just like an edge, so only both bring it back.
  const bool leapt = std::abs(drift - drift_) > kStep + kMaxDriftSpeed * std::min(time - time_, kLeapTime);
  if (!look && usual_ && has_crept_off_ && leapt && drift / drift_ < 0.5) return false;
  has_crept_off_ = std::abs(drift) > kFar && !leapt && (has_crept_off_ || std::abs(drift_) <= kFar);

  if (look) {
    const Look usual = usual_.value_or(*look);
    const double gain = std::min(time - time_, kReturnTime) / kUsualTime;
    usual_ = {usual.width + gain * (look->width - usual.width),
              usual.confidence + gain * (look->confidence - usual.confidence)};
  }
  drift_ = drift;
  time_ = time;
  return true;
}

}  // namespace beltvision
