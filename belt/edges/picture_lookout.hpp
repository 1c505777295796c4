// The way from a camera's picture to its edges, on the CPU and without a pipeline.
#pragma once

#include "belt/edges/lookout.hpp"
#include "kernels/warp/warp.hpp"

namespace beltvision {

class PictureLookout {
 public:
  // For pictures of the calibration's size.
  explicit PictureLookout(const Calibration& calibration);
  PictureLookout(const PictureLookout&) = delete;
  PictureLookout& operator=(const PictureLookout&) = delete;

  // `elapsed` is as for a Lookout.
  Sighting sight(ConstPlane luma, std::optional<Duration> elapsed = std::nullopt);

 private:
  View view_;
  DevicePtr cpu_ = open_cpu();
  Warp warp_;
  ImageBuffer rectified_, bins_, strength_;
  std::unique_ptr<Hough> hough_;
  Lookout lookout_;
};

}  // namespace beltvision
