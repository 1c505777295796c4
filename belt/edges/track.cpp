#include "belt/edges/track.hpp"

#include <algorithm>

namespace beltvision {
namespace {

// Distances are fractions of the belt's width, and times are seconds.
constexpr double kMemory = 0.9;
constexpr double kJitter = 0.008;
constexpr double kWidthSpread = 0.0003;  // from one frame to the next
constexpr double kWidthWander = 0.001;   // in a second
constexpr double kErrorInDoubt = 0.02;   // of an edge with no confidence at all
constexpr double kWidthJump = 0.005, kWidthJumpPixels = 1.5, kWidthJumpTime = 1, kJitterTime = 0.4;
constexpr double kHabitTime = 5, kHiddenTime = 30;

double squared(double value) { return value * value; }

}  // namespace

Expectation EdgeTrack::expectation(double time) const {
  const double elapsed = time - last_time_;
  if (elapsed > kMemory) return {};
  Expectation expected{last_, (kJitter + kMaxDriftSpeed * elapsed) * calibrated_width_, width_,
                       width_jitter_};
  for (int side = 0; side < probe::kSides; ++side) {
    const std::optional<Edge>& other = last_.on(1 - side);
    if (!last_.on(side) && other && width_)
      expected.edges.on(side) = {other->offset + (side == 0 ? -*width_ : *width_), other->slope};
  }
  return expected;
}

Edges EdgeTrack::update(Edges edges, double time) {
  if (!edges.left && !edges.right) return edges;
  const double elapsed = time - last_time_;
  if (elapsed > kMemory) *this = EdgeTrack(calibrated_width_);
  if (edges.left && edges.right) drop_ragged_edge(edges, elapsed);
  width_variance_ += squared(kWidthWander * calibrated_width_) * elapsed;
  // The lines are followed where they were seen. A probe at a steadied place could settle on another.
  last_ = edges;
  if (edges.left && edges.right) steady(*edges.left, *edges.right, elapsed);
  last_time_ = time;
  return edges;
}

// A change of width that the edges' own errors explain is put down to them. The few steps of a faint edge can
// line up well by chance, so its error is taken to grow with the doubt.
void EdgeTrack::steady(Edge& left, Edge& right, double elapsed) {
  const auto variance_of = [&](const Edge& edge) {
    return edge.variance + squared(kErrorInDoubt * calibrated_width_ * squared(1 - edge.confidence));
  };
  const double width = right.offset - left.offset;
  const double variance = variance_of(left) + variance_of(right) + squared(kWidthSpread * calibrated_width_);
  const double change = width - width_.value_or(width);
  if (squared(change) < 25 * (variance + width_variance_)) {
    left.offset += change * variance_of(left) / (variance + width_variance_);
    right.offset -= change * variance_of(right) / (variance + width_variance_);
  }
  learn_width(width, variance, elapsed);
}

// A ragged line at another width is not the edge that was straight until now, but the outline of a load.
void EdgeTrack::drop_ragged_edge(Edges& edges, double elapsed) {
  const double width = edges.right->offset - edges.left->offset;
  const bool changed =
      std::abs(width - width_.value_or(width)) > std::max(kWidthJump * calibrated_width_, kWidthJumpPixels);
  const bool one_is_crisp = edges.left->crisp != edges.right->crisp;
  for (int side = 0; side < probe::kSides; ++side) {
    const double crisp = edges.on(side)->crisp ? 1 : 0;
    const double usual = crispness_[side].value_or(crisp);
    const bool hidden = changed && one_is_crisp && crisp == 0 && usual > 0.5;
    if (hidden) edges.on(side).reset();
    const double time = hidden ? kHiddenTime : crisp > usual ? kWidthJumpTime : kHabitTime;
    crispness_[side] = usual + (crisp - usual) * std::min(elapsed / time, 1.0);
  }
}

void EdgeTrack::learn_width(double width, double variance, double elapsed) {
  if (!width_) {
    width_ = width;
    width_variance_ = variance;
    width_jitter_ = kJitter * calibrated_width_;
    return;
  }
  const double change = width - *width_;
  width_jitter_ += (std::abs(change) - width_jitter_) * std::min(elapsed / kJitterTime, 0.3);
  if (squared(change) >= 25 * (variance + width_variance_)) {
    *width_ += change * std::min(elapsed / kWidthJumpTime, 1.0);
    return;
  }
  const double gain = width_variance_ / (width_variance_ + variance);
  *width_ += gain * change;
  width_variance_ *= 1 - gain;
}

}  // namespace beltvision
