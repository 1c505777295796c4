// The last seconds of a camera's compressed stream.
#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "cli/live/frames.hpp"

namespace beltvision::cli {

class PacketRing {
 public:
  static constexpr size_t kMostBytes = 128'000'000;

  // Keeps at least `span`, and the key frame that it needs.
  void add(Arrival packet, Clock::duration span) {
    if (!packets_.empty() && !continues(packets_.back(), packet)) *this = {};
    if (is_key(packet)) ++keys_;
    if (keys_ == 0) return;
    bytes_ += gst_buffer_get_size(packet.buffer.get());
    const Clock::time_point oldest = packet.time - span;
    packets_.push_back(std::move(packet));
    while (bytes_ > kMostBytes ||
           (keys_ > 1 && std::find_if(packets_.begin() + 1, packets_.end(), is_key)->time <= oldest))
      drop_to_next_key();
  }

  // From the last key frame at or before `from`. Empty if nothing has come since then.
  [[nodiscard]] std::vector<Arrival> cut(Clock::time_point from) const {
    if (packets_.empty() || packets_.back().time < from) return {};
    auto start = packets_.begin();
    for (auto packet = start; packet != packets_.end() && packet->time <= from; ++packet) {
      if (is_key(*packet)) start = packet;
    }
    return {start, packets_.end()};
  }

  // Whether both can be in one file.
  static bool continues(const Arrival& last, const Arrival& next) {
    return last.connection == next.connection &&
           (last.caps.get() == next.caps.get() || gst_caps_can_intersect(last.caps.get(), next.caps.get()));
  }

 private:
  static bool is_key(const Arrival& packet) {
    return !GST_BUFFER_FLAG_IS_SET(packet.buffer.get(), GST_BUFFER_FLAG_DELTA_UNIT);
  }

  void drop_to_next_key() {
    --keys_;
    do {
      bytes_ -= gst_buffer_get_size(packets_.front().buffer.get());
      packets_.pop_front();
    } while (!packets_.empty() && !is_key(packets_.front()));
  }

  std::deque<Arrival> packets_;
  size_t bytes_ = 0, keys_ = 0;
};

}  // namespace beltvision::cli
