// The way from a source to its frames, for an INPUT and for a camera's launch line alike: it sets up the
// elements that GStreamer picks, times the frames, and knows what else to try if none come.
#pragma once

#include "cli/media/frame_timer.hpp"
#include "cli/media/gop_dealer.hpp"
#include "cli/media/pipeline.hpp"
#include "cli/media/rtsp.hpp"
#include "cli/media/sample_depth.hpp"

namespace beltvision::cli {

struct Fallbacks {
  bool udp = false;          // for a camera that refuses TCP
  bool cpu_decoder = false;  // for a stream that NVDEC fails on
};

class Intake {
 public:
  struct Settings {
    std::optional<double> fps;  // of a stream that states none
    Fallbacks fallbacks;
    bool is_launch_line = false;
    Decoders decoders;  // more than one only for a file
  };

  // This must outlive the pipeline. `frames` names the videoconvert that the decoded frames leave.
  void attach(Pipeline& pipeline, const char* frames);

  // Whether frames have come from more than one decoder.
  [[nodiscard]] bool has_dealt() const { return has_dealt_; }
  // After a try that gave no frames. Each that was in use is dropped, since it did not help.
  [[nodiscard]] Fallbacks next_fallbacks() const;
  // Until then the source was still answering the requests that start it.
  [[nodiscard]] Clock::time_point last_request() const { return rtsp_.last_request(); }
  [[nodiscard]] FrameTimer::Basis time_basis() const { return timer_.basis(); }

  Settings settings;                                                     // they may change between two tries
  std::shared_ptr<SampleDepth> depth = std::make_shared<SampleDepth>();  // inputs may share one

 private:
  void prepare(GstElement* element, GstElement* reporter);

  RtspSession rtsp_;
  FrameTimer timer_;
  std::atomic<bool> chose_nvdec_ = false, has_dealt_ = false;
};

}  // namespace beltvision::cli
