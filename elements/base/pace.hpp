// Tells whether frames in flight pay: frames come fast, and the context's lines leave cores for the stages.
#pragma once

#include <atomic>

#include "elements/memory/gst_cuda.hpp"
#include "support/clock.hpp"

namespace beltvision {

class Pace {
 public:
  // Each element of that type in the context counts as a line, while it has frames.
  Pace(gst_cuda::Context* context, GType element_type, int cores);

  [[nodiscard]] bool is_in(const gst_cuda::Context* context) const { return context_.get() == context; }
  // For each frame.
  bool pays(Clock::time_point now);

 private:
  using Turns = std::atomic<uint32_t>;  // it wraps

  Ref<gst_cuda::Context> context_;
  Turns* turns_;  // a count of all those lines' frames, which the context owns
  float most_lines_;
  Clock::time_point last_;
  uint32_t last_turn_ = 0;
  int credit_ = 0;
  float lines_ = 1;  // their frames for each of ours, lately
};

}  // namespace beltvision
