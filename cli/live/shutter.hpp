// Hands a frame to those who wait for one, and costs the video nothing while nobody does.
#pragma once

#include "cli/live/camera.hpp"
#include "cli/live/frames.hpp"

namespace beltvision::cli {

class Shutter {
 public:
  // For the thread that has the frames. It does no work on the picture.
  void offer(const Arrival& frame, const std::shared_ptr<const Record>& record);
  // As Camera::shoot().
  std::optional<Shot> shoot(int max_width, Duration patience);

 private:
  struct Offer {
    Arrival frame;
    std::shared_ptr<const Record> record;
  };

  Picture develop(const Arrival& frame, const VideoFormat& format, int max_width);

  std::mutex mutex_;
  std::condition_variable offered_;
  std::atomic<int> waiting_ = 0;
  int64_t offers_ = 0;
  Offer latest_;

  std::mutex developing_;
  Ref<gst_cuda::Context> context_;
  DevicePtr device_ = open_cpu();
  ImageBuffer scaled_;  // kept, because freeing device memory makes every stream wait
};

}  // namespace beltvision::cli
