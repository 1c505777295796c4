#include "cli/media/opening.hpp"

#include "belt/monitor/speed_check.hpp"

namespace beltvision::cli {

MappedPictures::MappedPictures(const std::vector<Picture>& pictures) {
  for (const Picture& picture : pictures)
    images.emplace_back(maps.emplace_back(picture.buffer.get(), picture.format, GST_MAP_READ).image());
}

Opening::Opening(Input& input, Speed speed) : several_stills(input.stills().size() > 1), speed_(speed) {
  pictures = input.first_pictures(
      kPictures, kSecondsApart, [this](const Picture& frame, double seconds) { add_frame(frame, seconds); });
}

void Opening::add_frame(const Picture& frame, double seconds) {
  constexpr size_t kMostFrames = 256, kMostBytes = size_t{1} << 29;
  const MappedFrame map(frame.buffer.get(), frame.format, GST_MAP_READ);
  const ConstPlane luma = map.image().luma();
  film_.offer(luma, seconds);
  if (speed_ == Speed::unchecked ||
      frames_.size() >= std::min(kMostFrames, kMostBytes / luma.width / luma.height))
    return;
  frames_.push_back({ImageBuffer(cpu_, luma.size()), from_seconds(seconds)});
  copy_image(*cpu_, frames_.back().luma.image(), gray_image(luma));
}

Remark Opening::speed_remark(const Calibration& calibration) const {
  const View view = View::rectified(calibration, calibration.image_size);
  Warp warp(WarpParams{view.to_camera});
  std::vector<ImageBuffer> rectified;
  std::vector<TimedLuma> timed;
  for (const auto& [luma, time] : frames_) {
    warp.run(*cpu_, luma.image(), rectified.emplace_back(cpu_, view.size).image());
    timed.push_back({rectified.back().luma(), time});
  }
  SpeedCheck check = check_speed(view, timed);
  return {"speed", std::move(check.finding), std::move(check.cure)};
}

Reference Opening::reference(const Calibration& calibration) const {
  return beltvision::commission(calibration, MappedPictures(pictures).images).reference;
}

Commissioning Opening::commission(const Calibration& calibration) const {
  Commissioning learned = beltvision::commission(calibration, MappedPictures(pictures).images);
  if (!frames_.empty()) learned.remarks.push_back(speed_remark(calibration));
  return learned;
}

}  // namespace beltvision::cli
