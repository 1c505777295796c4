#include "belt/edges/picture_lookout.hpp"

#include "kernels/cohog/orientation.hpp"
#include "kernels/probe/probe.hpp"

namespace beltvision {

PictureLookout::PictureLookout(const Calibration& calibration)
    : view_(View::rectified(calibration, calibration.image_size)),
      warp_(WarpParams{view_.to_camera}),
      rectified_(cpu_, view_.size),
      bins_(cpu_, view_.size),
      strength_(cpu_, view_.size),
      hough_(make_hough(cpu_, edge_search(view_))),
      lookout_(view_) {}

Sighting PictureLookout::sight(ConstPlane luma, std::optional<Duration> elapsed) {
  warp_.run(*cpu_, gray_image(luma), rectified_.image());
  orient(*cpu_, rectified_.luma(), {}, bins_.luma(), strength_.luma());
  std::array<Line, size_t{probe::kSides} * probe::kFoundLines> lines{};
  hough_->run(bins_.luma(), strength_.luma(), lines.data());
  Readings readings{};
  probe::Job job = lookout_.next_job(elapsed);
  job.luma = rectified_.luma();
  job.visible = view_.visible.data();
  job.found = lines.data();
  job.bands = probe::kSides;
  job.band_length = probe::kFoundLines;
  job.out = &readings;
  probe_frame(*cpu_, job);
  return lookout_.sight(readings);
}

}  // namespace beltvision
