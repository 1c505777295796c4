#include "belt/edges/camera_check.hpp"

#include <algorithm>

#include "belt/edges/columns.hpp"

namespace beltvision {
namespace {

// Times are seconds, and distances are fractions of the belt's width.
constexpr double kLookEvery = 0.25, kLookAgain = 0.09, kRenewEvery = 5;
constexpr double kLastingDoubt = 0.29;  // a shake is over sooner
constexpr double kJump = 0.03;
constexpr float kClearMatch = 0.75F, kMatch = 0.45F, kBetterMatch = 0.08F, kNoMatch = 0.25F;

double jump_between(const Edges& a, const Edges& b) {
  double least = INFINITY;
  for (int side = 0; side < probe::kSides; ++side) {
    if (a.on(side) && b.on(side)) least = std::min(least, std::abs(a.on(side)->offset - b.on(side)->offset));
  }
  return least;
}

}  // namespace

void CameraCheck::rescale(const View& view) {
  for (int side = 0; side < probe::kSides; ++side) {
    if (std::optional<Edge>& edge = settled_.on(side))
      edge->offset *= view.belt->width_px / view_->belt->width_px;
  }
  view_ = &view;
}

bool CameraCheck::update(const Thumbnail& thumbnail, const Edges& edges, double time) {
  const bool sees_belt = edges.left || edges.right;
  if (time >= next_look_ && (sees_belt || first_)) {
    look(Surroundings(thumbnail, belt_columns(sees_belt ? edges : settled_)), edges, time);
    next_look_ = time + (doubted_since_ && !moved_ ? kLookAgain : kLookEvery);
  }
  return moved_;
}

Span CameraCheck::belt_columns(const Edges& edges) const {
  constexpr double kClearance = 0.02;
  const BeltFrame& belt = *view_->belt;
  const Edge& known = edges.left ? *edges.left : *edges.right;
  const auto [left, right] = both_offsets(belt, edges);
  const double clearance = kClearance * belt.width_px + std::abs(known.slope) * belt.length_px / 2;
  return {column_at(*view_, left - clearance), column_at(*view_, right + clearance) + 1};
}

bool CameraCheck::has_jumped(const Edges& edges) const {
  return jump_between(edges, settled_) > kJump * view_->belt->width_px;
}

CameraCheck::Verdict CameraCheck::compare(const Surroundings& now, const Surroundings& before,
                                          int reach) const {
  const std::optional<float> in_place = now.likeness(before, {});
  if (!in_place) return Verdict::unknown;
  if (*in_place + kBetterMatch > 1) return Verdict::in_place;
  // Rails and rollers look the same after a move along them, so even a clear match is tried against the next.
  if (*in_place >= kClearMatch) reach = 1;
  float best = *in_place;
  for (int along = -ceil_div(reach, 2); along <= ceil_div(reach, 2); ++along) {
    for (int across = -reach; across <= reach; ++across)
      best = std::max(best, now.likeness(before, {across, along}).value_or(0));
  }
  if (best >= kMatch && best >= *in_place + kBetterMatch) return Verdict::shifted;
  return *in_place >= (moved_ ? kMatch : kNoMatch) ? Verdict::in_place : Verdict::different;
}

void CameraCheck::look(const Surroundings& now, const Edges& edges, double time) {
  const bool sees_belt = edges.left || edges.right;
  if (!first_) return settle(now, edges, time);
  Verdict verdict = compare(now, recent_->pattern, Surroundings::kMaxShift);
  const bool renewing = time - recent_->time >= kRenewEvery;
  if (verdict == Verdict::in_place && renewing && compare(now, first_->pattern, 2) == Verdict::shifted)
    verdict = Verdict::shifted;
  // Other surroundings around the same edges are a change of light. Around other edges, they are another
  // view.
  const bool elsewhere = verdict == Verdict::different && sees_belt && has_jumped(edges);
  if (verdict == Verdict::shifted || elsewhere) {
    if (!doubted_since_) doubted_since_ = time;
    moved_ = moved_ || time - *doubted_since_ >= kLastingDoubt;
    return;
  }
  if (moved_ && verdict != Verdict::in_place) return;
  moved_ = false;
  doubted_since_.reset();
  if (sees_belt) settle(now, edges, time);
}

void CameraCheck::settle(const Surroundings& now, const Edges& edges, double time) {
  settled_ = edges;
  if (!first_ || !first_->pattern.likeness(first_->pattern, {})) first_ = recent_ = {now, time};
  if (time - recent_->time >= kRenewEvery) recent_ = {now, time};
}

}  // namespace beltvision
