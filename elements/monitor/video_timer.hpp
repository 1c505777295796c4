// Notices, on a thread of its own, that frames have stopped coming.
#pragma once

#include <gst/gst.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "belt/duration.hpp"

namespace beltvision {

class VideoTimer {
 public:
  struct Options {
    Duration timeout;
    bool live_only;  // a file that is slow to read has lost no video
  };

  // While the element plays and no frames come, `on_silence` gets the time since the last frame or call.
  VideoTimer(GstElement* element, Options options, std::function<void(Duration)> on_silence);

  // A slow camera is given three of its frames' time.
  void expect_every(Duration frame_period) { timeout_ = std::max(options_.timeout, 3 * frame_period); }
  void frame_came() {
    frames_.fetch_add(1, std::memory_order_relaxed);
    ended_.store(false, std::memory_order_relaxed);
  }
  void stream_ended() { ended_ = true; }

 private:
  void watch(const std::stop_token& stop);
  [[nodiscard]] bool playing() const;
  [[nodiscard]] bool known_not_live() const;

  GstElement* element_;
  Options options_;
  std::function<void(Duration)> on_silence_;
  std::atomic<Duration> timeout_;
  std::atomic<int64_t> frames_ = 0;
  std::atomic<bool> ended_ = false;
  std::jthread thread_;  // the last member: it uses the others
};

}  // namespace beltvision
