#include "belt/monitor/motion_watch.hpp"

#include "kernels/motion/motion.hpp"

namespace beltvision {
namespace {

// Clear of the edges, even when the belt has drifted.
motion::Layout layout_for(const View& view) {
  const BeltFrame& belt = view.belt.value();
  const auto span = [](double from, double to, int side) {
    return Span{clamped(static_cast<int>(from), 0, side), clamped(static_cast<int>(to), 0, side)};
  };
  const auto columns = [&](double from, double to) {
    return span(belt.origin.x + from * belt.width_px, belt.origin.x + to * belt.width_px, view.size.width);
  };
  return motion_layout(columns(-0.42, 0.42), {columns(-0.71, -0.54), columns(0.54, 0.71)},
                       span(belt.origin.y + 1, belt.origin.y + belt.length_px, view.size.height),
                       view.visible);
}

}  // namespace

MotionWatch::MotionWatch(const DevicePtr& device, const View& view)
    : belt_(view.belt.value()),
      layout_(layout_for(view)),
      odometer_(layout_),
      pictures_(device, motion::Odometer::kSlots),
      traces_(device, 1),
      next_traces_(device, 1),
      totals_(device, 1),
      next_totals_(device, 1),
      host_totals_(device, 1, Place::host) {}

Parcel MotionWatch::start(Device& queue, ConstPlane luma, Duration elapsed) {
  if (!has_room()) return {};
  match_motion(queue, {luma, layout_, odometer_.plan(elapsed), pictures_.data(), traces_.data(),
                       next_traces_.data(), totals_.data(), next_totals_.data()});
  std::swap(totals_, next_totals_);
  return {host_totals_.data(), next_totals_.data(), sizeof(motion::Totals)};
}

Measure MotionWatch::finish(Measure drift_percent) {
  if (!has_room()) return std::nullopt;
  const Measure before = std::exchange(drift_percent_, drift_percent);
  const double sideways = before && drift_percent ? (*drift_percent - *before) / 100 * belt_.width_px : 0;
  const motion::Odometer::Reading reading = odometer_.read(*host_totals_.data(), sideways);
  if (reading.is_kept) std::swap(traces_, next_traces_);
  return reading.shift;
}

Measure MotionWatch::speed_mm_s() const {
  const Measure speed = odometer_.speed();
  if (!speed || !belt_.width_mm || !belt_.length_known) return std::nullopt;
  return *speed * *belt_.width_mm / belt_.width_px;
}

}  // namespace beltvision
