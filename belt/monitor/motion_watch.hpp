// The part of the monitor that sees the belt run.
#pragma once

#include "belt/line/view.hpp"
#include "belt/motion/odometer.hpp"

namespace beltvision {

// For one view, which must have a belt, and one device.
class MotionWatch {
 public:
  MotionWatch(const DevicePtr& device, const View& view);

  // Queues the work on a frame, and returns its results for the queue to deliver.
  [[nodiscard]] Parcel start(Device& queue, ConstPlane luma, Duration elapsed);
  // After the frame was waited for. How many pixels the belt has moved down since the last frame.
  [[nodiscard]] Measure finish(Measure drift_percent);

  [[nodiscard]] Measure speed_mm_s() const;
  // Whether the stretch is large enough for any speed to be read.
  [[nodiscard]] bool has_room() const { return layout_.lane_count > 0; }
  [[nodiscard]] const motion::Odometer& odometer() const { return odometer_; }

 private:
  BeltFrame belt_;
  motion::Layout layout_;
  motion::Odometer odometer_;
  Array<motion::Signs> pictures_;
  Array<motion::Traces> traces_, next_traces_;
  Array<motion::Totals> totals_, next_totals_, host_totals_;
  Measure drift_percent_;
};

}  // namespace beltvision
