// A value over any number of frames, in bounded memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

namespace beltvision::cli::regression {

struct Range {
  double low = std::numeric_limits<double>::infinity(), high = -low;

  [[nodiscard]] bool known() const { return low <= high; }
  [[nodiscard]] Range with(Range other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
};

inline Range range_of(const std::vector<Range>& ranges) {
  Range all;
  for (const Range range : ranges) all = all.with(range);
  return all;
}

// Keeps the range of each stretch of frames, so that a spike of one frame is never lost.
class Series {
 public:
  void add(std::optional<double> value) {
    if (frames_++ % stride_ == 0) {
      if (stretches_.size() == kMaxStretches) halve();
      stretches_.emplace_back();
    }
    if (value) stretches_.back() = stretches_.back().with({*value, *value});
  }

  [[nodiscard]] const std::vector<Range>& stretches() const { return stretches_; }
  [[nodiscard]] bool known() const { return range_of(stretches_).known(); }

 private:
  static constexpr size_t kMaxStretches = 1000;

  void halve() {
    for (size_t i = 0; i < kMaxStretches / 2; ++i)
      stretches_[i] = stretches_[2 * i].with(stretches_[2 * i + 1]);
    stretches_.resize(kMaxStretches / 2);
    stride_ *= 2;
  }

  std::vector<Range> stretches_;
  int64_t frames_ = 0, stride_ = 1;
};

}  // namespace beltvision::cli::regression
