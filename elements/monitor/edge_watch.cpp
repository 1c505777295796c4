#include "elements/monitor/edge_watch.hpp"

#include <algorithm>

#include "kernels/probe/probe.hpp"

namespace beltvision {
namespace {

bool show_the_same(const View& a, const View& b) {
  return a.size == b.size && a.camera == b.camera && a.to_camera.homography.m == b.to_camera.homography.m;
}

// Where a corner of the calibrated stretch lies, in parts of the camera's picture.
Point corner_of(const View& view, Point side) {
  const BeltFrame& belt = *view.belt;
  const Point seen =
      view.to_camera.homography(belt.origin + Point{side.x * belt.width_px, side.y * belt.length_px});
  return {(seen.x + 0.5) / view.camera.width, (seen.y + 0.5) / view.camera.height};
}

bool differ_only_in_resolution(const View& a, const View& b) {
  constexpr double kRounding = 1e-3;
  const auto stays = [&](Point side) {
    const Point move = corner_of(a, side) - corner_of(b, side);
    return std::hypot(move.x, move.y) < kRounding;
  };
  return a.camera != b.camera && same_shape(a.size, b.size) &&
         std::ranges::all_of(Quad{{{-0.5, 0}, {0.5, 0}, {0.5, 1}, {-0.5, 1}}}, stays);
}

}  // namespace

void EdgeWatch::configure(const Stream& stream) {
  stream_ = &stream;
  // Neither a new alarm level nor a new resolution may make a knocked camera's aim the right one.
  if (view_ && differ_only_in_resolution(*view_, stream.view())) {
    lookout_->rescale(stream.view());
    view_ = stream.geometry.view;
  } else if (!view_ || !show_the_same(*view_, stream.view())) {
    view_ = stream.geometry.view;
    lookout_.emplace(*view_);
  }
  visible_ = Array<Span>(stream.device(), stream.view().visible);
  readings_ = Array<Readings>(stream.device(), 1);
  host_readings_ = Array<Readings>(stream.device(), 1, Place::host);
}

Parcel EdgeWatch::start(Frame& frame, std::optional<Duration> elapsed) {
  const auto* found = frame.find<LinesMeta>();
  if (found == nullptr)
    throw InputError("beltmonitor got frames without lines. Put cudahough before it and after cudawarp.");
  const Array<Line>& lines = staged_lines_.on(stream_->device(), *found->lines);
  probe::Job job = lookout_->next_job(elapsed);
  job.luma = frame.luma();
  job.visible = visible_.data();
  job.found = lines.data();
  job.bands = found->bands;
  job.band_length = static_cast<int>(lines.size()) / found->bands;
  job.out = readings_.data();
  probe_frame(frame.queue(), job);
  return {host_readings_.data(), readings_.data(), readings_.bytes()};
}

Sighting EdgeWatch::finish() { return lookout_->sight(*host_readings_.data()); }

}  // namespace beltvision
