#include "belt/edges/camera_check.hpp"

#include <algorithm>

#include "belt/edges/columns.hpp"

namespace beltvision {
namespace {

// Times are seconds, and distances are fractions of the belt's width.
constexpr double kLookEvery = 0.25, kLookAgain = 0.09, kRenewEvery = 5;
constexpr double kLastingDoubt = 0.29;  // a shake is over sooner
constexpr double kJump = 0.03;
constexpr double kSamePlace = 0.004, kLastingReturn = 3;
constexpr int kCourseLooks = 40;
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
    next_look_ = time + (doubted_since_ && !knocked_ ? kLookAgain : kLookEvery);
  }
  return knocked_ || crept_;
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

// As before the camera left its aim.
bool CameraCheck::lie_as_before(const Edges& edges) const {
  if (!edges.left && !edges.right) return false;
  const BeltFrame& belt = *view_->belt;
  if (crept_) return std::abs(drift_share(belt, edges) - first_drift_) < kSamePlace;
  bool compared = false;
  for (int side = 0; side < probe::kSides; ++side) {
    if (!edges.on(side) || !settled_.on(side)) continue;
    if (std::abs(edges.on(side)->offset - settled_.on(side)->offset) >= kSamePlace * belt.width_px)
      return false;
    compared = true;
  }
  return compared;
}

// `least` is the likeness that it takes to be in place.
CameraCheck::Match CameraCheck::compare(const Surroundings& now, const Surroundings& before, float least) {
  const std::optional<float> in_place = now.likeness(before, {});
  if (!in_place) return {Verdict::unknown};
  if (*in_place + kBetterMatch > 1) return {Verdict::in_place};
  // Rails and rollers look the same after a move along them, so even a clear match is tried against the next.
  const int reach = *in_place >= kClearMatch ? 1 : Surroundings::kMaxShift;
  float best = *in_place;
  int best_across = 0;
  for (int along = -ceil_div(reach, 2); along <= ceil_div(reach, 2); ++along) {
    for (int across = -reach; across <= reach; ++across) {
      const float likeness = now.likeness(before, {across, along}).value_or(0);
      if (likeness <= best) continue;
      best = likeness;
      best_across = across;
    }
  }
  if (best >= kMatch && best >= *in_place + kBetterMatch) return {Verdict::shifted, best_across};
  return {*in_place >= least ? Verdict::in_place : Verdict::different};
}

// `verdict` is against the recent pattern. If the light has changed meanwhile, only the edges can tell.
bool CameraCheck::is_put_back(const Surroundings& now, Verdict verdict, const Edges& edges, double time) {
  const std::optional<double> since = std::exchange(as_before_since_, std::nullopt);
  if ((!knocked_ && !crept_) || verdict == Verdict::in_place) return false;
  const Verdict by_first = compare(now, first_->pattern, kMatch).verdict;
  if (by_first == Verdict::in_place) return true;
  if ((crept_ ? by_first : verdict) == Verdict::shifted || !lie_as_before(edges)) return false;
  as_before_since_ = since.value_or(time);
  return time - *as_before_since_ >= kLastingReturn;
}

void CameraCheck::look(const Surroundings& now, const Edges& edges, double time) {
  const bool sees_belt = edges.left || edges.right;
  if (!first_) return settle(now, edges, time);
  Verdict verdict = compare(now, recent_->pattern, knocked_ ? kMatch : kNoMatch).verdict;
  if (is_put_back(now, verdict, edges, time)) {
    verdict = Verdict::in_place;
    recent_ = {now, time};
    if (std::exchange(crept_, false)) course_ = {};
  }
  // Other surroundings around the same edges are a change of light. Around other edges, they are another
  // view.
  const bool elsewhere = verdict == Verdict::different && sees_belt && has_jumped(edges);
  if (verdict == Verdict::shifted || elsewhere) {
    if (!doubted_since_) doubted_since_ = time;
    knocked_ = knocked_ || time - *doubted_since_ >= kLastingDoubt;
    return;
  }
  if (knocked_ && verdict != Verdict::in_place) return;
  knocked_ = false;
  doubted_since_.reset();
  if (sees_belt) settle(now, edges, time);
}

// Shadows creep too, but they do not take the edges with them. Where the belt's own wander leaves that in
// doubt, the last answer stands.
void CameraCheck::look_for_creep(const Surroundings& now) {
  constexpr double kFollows = 0.6, kStays = 0.75;  // by what share of the shift the edges miss it
  const auto [verdict, across] = compare(now, first_->pattern, kMatch);
  const double moved = course_.drift - first_drift_;
  const double doubt = course_.wander / 2;
  if (verdict == Verdict::in_place) crept_ = false;
  if (verdict != Verdict::shifted) {
    crept_ = crept_ && std::abs(moved) + doubt >= kSamePlace;
    return;
  }
  const double shift = across * view_->size.width / (probe::kThumbnailColumns * view_->belt->width_px);
  const double miss = std::abs(moved - shift);
  crept_ = crept_ ? miss - doubt < kStays * std::abs(shift) : miss + doubt < kFollows * std::abs(shift);
}

void CameraCheck::settle(const Surroundings& now, const Edges& edges, double time) {
  settled_ = edges;
  const double drift = drift_share(*view_->belt, edges);
  course_.looks = std::min(course_.looks + 1, kCourseLooks);
  course_.drift += (drift - course_.drift) / course_.looks;
  course_.wander += (std::abs(drift - course_.drift) - course_.wander) / course_.looks;
  if (!first_ || !first_->pattern.likeness(first_->pattern, {})) first_ = recent_ = {now, time};
  if (time - first_->time < kRenewEvery) first_drift_ = course_.drift;
  if (time - recent_->time < kRenewEvery) return;
  recent_ = {now, time};
  look_for_creep(now);
}

}  // namespace beltvision
