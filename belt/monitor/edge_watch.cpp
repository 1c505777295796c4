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
  visible_ = Array<Span>(device, view->visible);
}

void EdgeWatch::read(Device& queue, probe::Job job, probe::Part part, ConstPlane luma,
                     const EdgeWork& work) const {
  job.part = part;
  job.luma = luma;
  job.colours = work.colours;
  job.visible = visible_.data();
  job.found = work.lines->data();
  job.bands = work.bands;
  job.band_length = static_cast<int>(work.lines->size()) / work.bands;
  job.out = work.readings;
  probe_frame(queue, job);
}

void EdgeWatch::start_ahead(Device& queue, ConstPlane luma, const EdgeWork& work) const {
  read(queue, probe_job(*view_->belt, view_->size), probe::Part::found_and_thumbnail, luma, work);
}

// What a GPU or another thread has written is in no cache of this core.
void EdgeWatch::finish_ahead(const EdgeWork& work) const {
  prefetch(work.readings, sizeof(Readings));
  find_candidates(*view_->belt, *work.readings, *work.found);
}

void EdgeWatch::start(Device& queue, ConstPlane luma, const EdgeWork& work, std::optional<Duration> elapsed) {
  const bool was_read_ahead = work.found != nullptr;
  read(queue, lookout_->next_job(elapsed), was_read_ahead ? probe::Part::guesses : probe::Part::all, luma,
       work);
  if (!was_read_ahead) return;
  queue.submit();
  prefetch(&work.readings->thumbnail, sizeof(Thumbnail));
  prefetch(work.found, sizeof(FoundCandidates));
}

Sighting EdgeWatch::finish(const EdgeWork& work, Log log) {
  prefetch(work.readings, sizeof(Readings));
  return lookout_->sight(*work.readings, log, work.found);
}

}  // namespace beltvision
