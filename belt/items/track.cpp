#include "belt/items/track.hpp"

#include <algorithm>
#include <utility>

namespace beltvision {
namespace {

constexpr double kNewAngle = radians(5);
// Misfits: that of a change of gait, and the most that is still the detector's jitter.
constexpr double kChangeOfGait = 0.3, kJitter = 0.1;
// An item that was unseen for longer than a frame may have changed its gait over this many of its lengths.
constexpr double kLengthsOfLeeway = 2;
constexpr double kSlipShare = 0.4;  // of a leg, by which an item that rides may be off
// The side of the square that has the area of the disc in a square of side 1. The corners of an upright box
// are mostly empty.
constexpr float kUprightFill = 0.886F;

void widen(Track::Area& area, Point point) {
  area = {{at_most(area.low.x, point.x), at_most(area.low.y, point.y)},
          {at_least(area.high.x, point.x), at_least(area.high.y, point.y)}};
}

}  // namespace

Track::Track(int64_t its_id, const ItemRecord& item, bool on_belt)
    : id(its_id), place_(pixel_centre(item)), on_belt_(on_belt), range_{place_, place_}, label_(item.label) {
  take_shape(item);
  label_lead_ = item.score * least_reach();
}

void Track::take_shape(const ItemRecord& item) {
  const Box& box = box_ = item.box_px;
  const auto [cos, sin] = axis_of(box.angle);
  // A thin item is allowed the error that its length brings.
  axes_ = {1.0 / at_least(box.w / 2, box.h / 5) * Point{cos, sin},
           1.0 / at_least(box.h / 2, box.w / 5) * Point{-sin, cos}};
  oriented_ = item.angle_deg.has_value();
}

// It may have stopped or started, and so lie anywhere along these steps from its place.
std::array<Point, 2> Track::leeway(Point flow) const {
  const Point ride = ridden_ + flow;
  // Twice its own step, since a frame may have been dropped.
  if (just_seen()) return {ride, 2 * stride_};
  const double most = established() ? 2 * at_least(kLengthsOfLeeway * reach(), length(flow)) : 0;
  const auto limited = [&](Point way) { return length(way) <= most ? way : most / length(way) * way; };
  return {limited(ride), limited((unseen_frames_ + 1.0) * stride_)};
}

double Track::squared_from_way(Point step, Point way) const {
  const double whole = squared(way);
  return squared(whole > 0 ? step - clamped(product(step, way) / whole, 0.0, 1.0) * way : step);
}

double Track::misfit(Point find, Point flow) const {
  double as_expected = squared(find - expected(flow));
  // After a surprise, it is as likely that a rider has ridden on, or that another has started to ride.
  if (surprised_) as_expected = at_most(as_expected, kJitter + squared(find - surely_carried(flow)));
  if (as_expected <= kChangeOfGait) return as_expected;
  double otherwise = squared(find - carried(flow));
  for (const Point way : leeway(flow))
    otherwise = at_most(otherwise, 2 * squared_from_way(find - place_, way));
  // Of several finds along the way, the one nearest to what was expected fits best.
  return at_most(as_expected, kChangeOfGait + otherwise + kJitter * as_expected / (1 + as_expected));
}

bool Track::is_surprise(Point find) const { return squared(find - position()) > kChangeOfGait; }

Track::Area Track::gate(Point flow) const {
  Area area{place_, place_};
  widen(area, carried(flow));
  widen(area, surely_carried(flow));
  widen(area, place_ + at_least(unseen_frames_ + 1.0, 2.0) * stride_);
  const Point margin = kSlack * Point{reach(), reach()};
  return {area.low - margin, area.high + margin};
}

void Track::pass(Point flow, double seconds) {
  ridden_ = ridden_ + flow;
  ++unseen_frames_;
  unseen_seconds_ += seconds;
}

void Track::choose_gait(Point step, bool surprise) {
  leg_ = {leg_.made + step, leg_.ridden + ridden_, leg_.frames + unseen_frames_};
  const auto square = [](Point way) { return dot(way, way); };
  const double longest = std::max({square(leg_.made), square(leg_.ridden), square(leg_.frames * own_step())});
  // One surprise could be a false find.
  const bool first_surprise = !std::exchange(surprised_, surprise) && surprise && established();
  if (longest < least_reach() * least_reach() || first_surprise) return;
  const double slack = kSlipShare * kSlipShare * longest;
  gait_ = square(leg_.made - leg_.ridden) <= slack ? Gait::rides
          : square(leg_.made) <= slack             ? Gait::stands
                                                   : Gait::own;
  if (square(leg_.made) > slack) stride_ = 1.0 / leg_.frames * leg_.made;
  leg_ = {};
}

double Track::extent() const {
  const Point sides = range_.high - range_.low;
  return on_belt_ ? sides.y : at_least(sides.x, sides.y);
}

// Only new ground is evidence, and of a gap only one frame's share. Two false finds can look like one leap.
double Track::new_way(Point centre, bool foreseen) {
  const double before = extent();
  widen(range_, centre);
  const double way = (extent() - before) / unseen_frames_;
  const Point step = centre - place_;
  if (unseen_frames_ == 1 && squared(step - leap_) < 1) return way + std::exchange(leap_way_, 0);
  if (foreseen) return way;
  leap_ = step;
  leap_way_ = way;
  return 0;
}

void Track::sight(const ItemRecord& item, Point guess) {
  const Point centre = pixel_centre(item);
  const Point miss = centre - position();
  const double way = new_way(centre, squared(gait_ == Gait::rides ? miss + guess : miss) < 1);
  const bool surprise = is_surprise(centre);
  surprise_ = gait_ == Gait::rides && surprise ? miss : Point{};
  const Point place = established() && squared(miss) < kJitter ? centre - 0.5 * miss : centre;
  choose_gait(place - place_, surprise);
  place_ = place;
  // An item keeps its angle and size, so the sine is not needed in every frame.
  if (item.box_px.w != box_.w || std::abs(item.box_px.angle - box_.angle) > kNewAngle) take_shape(item);

  seen_way_ += way;
  evidence_ += item.score * way;
  // A vote by way, not by frame: a stop where an item looks wrong must not decide its class.
  label_lead_ += (item.label == label_ ? 1 : -1) * item.score * at_most(way, least_reach());
  if (label_lead_ < 0) {
    label_ = item.label;
    label_lead_ = -label_lead_;
  }
  ridden_ = {};
  unseen_frames_ = 0;
  unseen_seconds_ = 0;
  sightings_ = at_most(sightings_ + 1, 1000);
}

void Track::bring_back(Point to) {
  gait_ = Gait::rides;
  stride_ = {};
  place_ = to;
  ridden_ = surprise_ = {};
  leg_ = {};
}

void Track::start_over(int64_t new_id) {
  id = new_id;
  range_ = {place_, place_};
  seen_way_ = evidence_ = leap_way_ = 0;
}

Box Track::body() const {
  const Point at = position();
  const float fill = oriented_ ? 1 : kUprightFill;
  return {static_cast<float>(at.x), static_cast<float>(at.y), fill * box_.w, fill * box_.h, box_.angle};
}

double Track::mean_score(double stretch_before) const {
  return evidence_ / (stretch_before + extent() + length(position() - place_));
}

}  // namespace beltvision
