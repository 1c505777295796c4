// Keeps a decoder that is too slow from falling ever further behind a live stream.
#pragma once

#include <algorithm>
#include <optional>

#include "belt/alarms/settings.hpp"

namespace beltvision::cli {

class LateGate {
 public:
  static constexpr Duration kMostLate = std::chrono::seconds(1);

  // For each compressed frame, with its timestamp and the time now. Once one is late, none passes until a
  // key frame that is on time.
  bool admits(Duration stamp, Duration now, bool key_frame) {
    const Duration lag = now - stamp;
    // The camera's clock runs at a rate of its own, so the lag of a frame that is on time may creep up.
    on_time_ = on_time_ ? std::min(lag, *on_time_ + (now - last_) / 1000) : lag;
    last_ = now;
    if (!closed_at_ && lag - *on_time_ > kMostLate) closed_at_ = now;
    if (!closed_at_) return true;
    // A backlog is thrown away in no time. A lag that stays is a jump of the timestamps.
    if (now - *closed_at_ > kMostLate / 2) on_time_ = lag;
    if (key_frame && lag - *on_time_ < kMostLate / 2) closed_at_.reset();
    return !closed_at_;
  }

 private:
  std::optional<Duration> on_time_, closed_at_;
  Duration last_{};
};

}  // namespace beltvision::cli
