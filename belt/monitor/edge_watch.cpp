#include "belt/monitor/edge_watch.hpp"

#include <algorithm>

#include "kernels/core/prefetch.hpp"
#include "kernels/probe/probe.hpp"

namespace beltvision {
namespace {

bool fits(const std::shared_ptr<const Reference>& reference, const View& view) {
  return reference && is_same_stretch(reference->corners, stretch_of(view));
}

}  // namespace

std::string EdgeWatch::warning_about(const EdgeSettings& settings, const View& view) {
  if (!settings.watched || settings.reference_file.empty() || fits(settings.reference, view)) return "";
  return fmt::format(
      "The reference {} {}, so the belt and the camera's aim are learned from the first seconds. {}",
      settings.reference_file.string(), settings.reference ? "was made for other corners" : "does not exist",
      settings.reference ? "Calibrate again." : "Copy it with the configuration, or calibrate again.");
}

void EdgeWatch::configure(const DevicePtr& device, const std::shared_ptr<const View>& view,
                          const EdgeSettings& settings) {
  if (view_ && is_same_stretch(stretch_of(*view_), stretch_of(*view)) &&
      settings.has_reference_of(settings_)) {
    lookout_->use(*view, settings.guards);
  } else {
    const bool has_own = fits(settings.reference, *view);
    if (has_own || !fits(inherited_, *view)) inherited_ = nullptr;
    lookout_.emplace(*view, (has_own ? settings.reference : inherited_).get(), settings.guards);
  }
  view_ = view;
  settings_ = settings;
  memory_ = {{device, view->visible}, {device, 1, Place::host}};
}

void EdgeWatch::start(Device& queue, ConstPlane luma, const probe::Colours& colours, const Array<Line>& lines,
                      int bands, std::optional<Duration> elapsed) {
  probe::Job job = lookout_->next_job(elapsed);
  job.luma = luma;
  job.colours = colours;
  job.visible = memory_.visible.data();
  job.found = lines.data();
  job.bands = bands;
  job.band_length = static_cast<int>(lines.size()) / bands;
  job.out = memory_.readings.data();
  probe_frame(queue, job);
}

// What a GPU has written is in no cache of this core.
Sighting EdgeWatch::finish(Log log) {
  prefetch(memory_.readings.data(), sizeof(Readings));
  return lookout_->sight(*memory_.readings.data(), log);
}

}  // namespace beltvision
