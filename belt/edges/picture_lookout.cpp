#include "belt/edges/picture_lookout.hpp"

#include "kernels/cohog/orientation.hpp"
#include "kernels/probe/probe.hpp"

namespace beltvision {

PictureProbe::PictureProbe(const Calibration& calibration)
    : view_(View::rectified(calibration, calibration.image_size)),
      warp_(WarpParams{view_.to_camera}),
      bins_(cpu_, view_.size),
      strength_(cpu_, view_.size),
      hough_(make_hough(cpu_, edge_search(view_))) {}

const Readings& PictureProbe::read(const ConstImage& picture, probe::Job job) {
  if (!rectified_.device() || rectified_.image().format != picture.format)
    rectified_ = ImageBuffer(cpu_, view_.size, picture.format);
  warp_.run(*cpu_, picture, rectified_.image());
  orient(*cpu_, rectified_.luma(), {.stripes = edge_bands(*view_.belt)}, bins_.luma(), strength_.luma());
  std::array<Line, probe::kFirstGuess> lines{};
  hough_->run(bins_.luma(), strength_.luma(), lines.data());
  job.luma = rectified_.luma();
  job.colours = probe::Colours::of(rectified_.image());
  job.visible = view_.visible.data();
  job.found = lines.data();
  job.bands = probe::kSides;
  job.band_length = probe::kFoundLines;
  job.out = &readings_;
  probe_frame(*cpu_, job);
  return readings_;
}

}  // namespace beltvision
