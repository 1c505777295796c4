#include "elements/monitor/edge_watch.hpp"

#include "kernels/probe/probe.hpp"

namespace beltvision {
namespace {

bool show_the_same(const View& a, const View& b) {
  return a.size == b.size && a.camera == b.camera && a.to_camera.homography.m == b.to_camera.homography.m;
}

}  // namespace

void EdgeWatch::configure(const Stream& stream) {
  stream_ = &stream;
  // A new alarm level must not make a knocked camera's aim the right one.
  if (!view_ || !show_the_same(*view_, stream.view())) {
    view_ = stream.geometry.view;
    lookout_.emplace(*view_);
  }
  visible_ = Array<Span>(stream.device(), stream.view().visible);
  readings_ = Array<Readings>(stream.device(), 1);
  host_readings_ = Array<Readings>(stream.device(), 1, Place::host);
}

Moment EdgeWatch::moment_of(const Frame& frame, Duration elapsed) {
  if (frame.find<StillMeta>() != nullptr) return std::nullopt;
  time_ = GST_CLOCK_TIME_IS_VALID(frame.stream_time()) ? Duration(frame.stream_time()) : time_ + elapsed;
  return static_cast<double>(time_.count()) / GST_SECOND;
}

Parcel EdgeWatch::start(Frame& frame, Duration elapsed) {
  const auto* found = frame.find<LinesMeta>();
  if (found == nullptr)
    throw InputError("beltmonitor got frames without lines. Put cudahough before it and after cudawarp.");
  const Array<Line>& lines = staged_lines_.on(stream_->device(), *found->lines);
  probe::Job job = lookout_->next_job(moment_of(frame, elapsed));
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
