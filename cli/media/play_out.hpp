// A reader that fails, be it a source, a demuxer or a parser, is ahead of the analysis. The end of its stream
// brings out the frames that lie in queues and decoders.
#pragma once

#include <vector>

#include "elements/base/ref.hpp"
#include "support/clock.hpp"

namespace beltvision::cli {

// Whether an error only repeats that another element has refused a buffer, or has failed to give one.
bool is_flow_error(GstMessage* error);

class PlayOut {
 public:
  // Whether this error is a reader's own, with a stream behind it.
  static bool follows(GstMessage* error);

  PlayOut(GstElement* pipeline, GstMessage* error);

  // For each tick. Whether the stream's end has reached the sinks, or that count has stood still for long.
  bool is_over(int64_t frames);

 private:
  Ref<GstElement> reader_;
  std::vector<Ref<GstElement>> sinks_;
  int64_t frames_ = 0;
  Clock::time_point last_frame_ = Clock::now();
};

}  // namespace beltvision::cli
