#pragma once

#include <gst/gst.h>

#include <optional>
#include <utility>

#include "belt/duration.hpp"

namespace beltvision {

// The time from frame to frame: by their timestamps, or else by the frame rate, or else by the wall clock.
class FrameClock {
 public:
  struct Tick {
    Duration elapsed{};
    bool jumped = false;  // as after a seek; the frame does not follow from the last
  };

  // Within a segment, a leap forward is frames that were lost. Into a new one, it is time that never passed.
  void new_segment() { new_segment_ = true; }

  // `period` is zero if the frame rate is not known.
  Tick tick(GstClockTime stream_time, Duration period) {
    const bool stamped = GST_CLOCK_TIME_IS_VALID(stream_time);
    const Duration now(stamped ? stream_time : gst_util_get_timestamp());
    const std::optional<Duration> last = std::exchange(last_, now);
    const bool same_clock = std::exchange(stamped_, stamped) == stamped;
    const bool new_segment = std::exchange(new_segment_, false);
    if (!last) return {};
    if (new_segment && (!stamped || !same_clock || now - *last > 2 * period)) return {period, true};
    if (!same_clock || (!stamped && period > Duration{})) return {period};
    if (now >= *last) return {now - *last};
    const bool jumped = *last - now > 2 * period;
    if (jumped || new_segment) return {period, jumped};
    // A camera's timestamps may jitter backward by a little. The clock waits for them.
    last_ = last;
    return {};
  }

 private:
  std::optional<Duration> last_;
  bool stamped_ = false, new_segment_ = false;
};

}  // namespace beltvision
