// What a connection gives, and the short queue in which frames wait for the analysis.
#pragma once

#include <array>
#include <optional>

#include "cli/live/clock.hpp"
#include "elements/base/ref.hpp"

namespace beltvision::cli {

// A frame, decoded or compressed.
struct Arrival {
  Ref<GstBuffer> buffer;
  Ref<GstCaps> caps;
  Clock::time_point time;
  int64_t connection = 0;
};

// It never makes the source wait. If the analysis falls behind, it goes on with the newest frame.
class FrameQueue {
 public:
  static constexpr Clock::duration kLongestWait = 500ms;

  // Returns how many frames were dropped for it.
  size_t put(Arrival frame) {
    const std::lock_guard lock(mutex_);
    const size_t dropped = size_ == ring_.size() ? keep_newest(0) : 0;
    ring_.at((first_ + size_++) % ring_.size()) = std::move(frame);
    filled_.notify_one();
    return dropped;
  }

  // Waits for a frame or the stop. Adds the frames that were too late to `dropped`.
  std::optional<Arrival> take(const std::stop_token& stop, size_t& dropped) {
    std::unique_lock lock(mutex_);
    if (!filled_.wait(lock, stop, [&] { return size_ > 0; }) || stop.stop_requested()) return std::nullopt;
    if (Clock::now() - ring_.at(first_).time > kLongestWait) dropped += keep_newest(1);
    return pop();
  }

 private:
  Arrival pop() {
    --size_;
    return std::move(ring_.at(std::exchange(first_, (first_ + 1) % ring_.size())));
  }

  size_t keep_newest(size_t count) {
    const size_t dropped = size_ - count;
    while (size_ > count) pop();
    return dropped;
  }

  std::mutex mutex_;
  std::condition_variable_any filled_;
  std::array<Arrival, 16> ring_;
  size_t first_ = 0, size_ = 0;
};

}  // namespace beltvision::cli
