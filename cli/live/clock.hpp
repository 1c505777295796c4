#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <utility>

namespace beltvision::cli {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

inline int64_t utc_now_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

// Sleeps, and returns false as soon as a stop is asked for.
inline bool rest(const std::stop_token& stop, Clock::duration time) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return !std::condition_variable_any().wait_for(lock, stop, time, [&] { return stop.stop_requested(); });
}

// When something that was due, and is done now, is due again. It keeps the rate, and makes up for nothing.
inline Clock::time_point next_beat(Clock::time_point due, Clock::time_point now, Clock::duration interval) {
  return due + interval > now ? due + interval : now + interval;
}

// The waits between tries. They end short, because a belt is unwatched for as long as one lasts.
class BackOff {
 public:
  Clock::duration next() { return std::exchange(wait_, std::min(2 * wait_, kLongest)); }

 private:
  static constexpr Clock::duration kLongest = 2s;
  Clock::duration wait_ = 250ms;
};

}  // namespace beltvision::cli
