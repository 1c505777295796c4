// The part of beltmonitor that sees the belt's edges.
#pragma once

#include "belt/duration.hpp"
#include "belt/edges/lookout.hpp"
#include "elements/base/frame.hpp"
#include "elements/memory/staging.hpp"

namespace beltvision {

// Lives as long as the stream, across changes of its settings. The view must have a belt.
class EdgeWatch {
 public:
  void configure(const Stream& stream);
  void lose_track() { lookout_->lose_track(); }
  // Queues the work on a frame, and returns its results for the device to deliver. A still has no `elapsed`.
  [[nodiscard]] Parcel start(Frame& frame, std::optional<Duration> elapsed);
  // After the frame was waited for.
  [[nodiscard]] Sighting finish();

 private:
  const Stream* stream_ = nullptr;
  std::shared_ptr<const View> view_;
  std::optional<Lookout> lookout_;
  Array<Span> visible_;
  Array<Readings> readings_, host_readings_;
  Staging<Array<Line>> staged_lines_;
};

}  // namespace beltvision
