#include "belt/monitor/monitor.hpp"

#include "belt/record/measure.hpp"

namespace beltvision {

Monitor::Monitor(Listener listener, const Memory& memory)
    : edge_watch_(memory.learned),
      listener_(std::move(listener)),
      counts_(memory.counts),
      learned_(memory.learned) {
  if (memory.latched) alarms_.resume_latched(*memory.latched);
}

void Monitor::set_terms(Terms terms) {
  const std::lock_guard lock(mutex_);
  terms_ = std::move(terms);
}

void Monitor::expect_classes(const ClassNames& classes) {
  const std::lock_guard lock(mutex_);
  counts_.list(classes);
}

CountsByName Monitor::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_.by_name();
}

std::shared_ptr<const Reference> Monitor::learned() const {
  const std::lock_guard lock(mutex_);
  return learned_;
}

Duration Monitor::until_no_video(const Patience& patience) const {
  const Duration limit = patience.limit(period_);
  const Duration allowed = !last_state_                         ? patience.at_start * limit
                           : last_state_ == BeltState::no_video ? patience.interval.value_or(limit)
                                                                : limit;
  return heard_ + allowed - Clock::now();
}

Duration Monitor::patience_left(const Patience& patience) const {
  const std::lock_guard lock(mutex_);
  return until_no_video(patience);
}

void Monitor::check_video(const Patience& patience) {
  const std::lock_guard lock(mutex_);
  if (until_no_video(patience) > Duration{}) return;
  publish(std::make_shared<Record>(
              Record{.source = source_, .utc_ns = utc_now_ns(), .belt = {BeltState::no_video}}),
          Clock::now() - heard_);
}

void Monitor::excuse_silence() {
  const std::lock_guard lock(mutex_);
  heard_ = Clock::now();
}

void Monitor::configure(const DevicePtr& device, const std::shared_ptr<const View>& view,
                        const EdgeSettings& edges, double counting_line) {
  tracker_.place_line(counting_line);
  // A new setting must not lose the items in view.
  const bool goes_on = device == device_ && view->size == view_->size &&
                       view->to_camera.homography.m == view_->to_camera.homography.m &&
                       view->belt.has_value() == has_belt();
  device_ = device;
  view_ = view;
  edges_wanted_ = edges.watched;
  if (watches_edges()) edge_watch_.configure(device, view, edges);
  if (goes_on) return;
  restart_motion();
  restart_items();
}

void Monitor::release_device() {
  edge_watch_.release_device();
  motion_watch_.reset();
  device_ = nullptr;
  view_ = nullptr;
}

// Its new memory is cleared in the device's own queue, which a branch may not follow.
void Monitor::restart_motion() {
  motion_watch_.reset();
  if (has_belt()) motion_watch_.emplace(device_, *view_);
  const DeviceScope scope(*device_);
  device_->wait();
}

void Monitor::restart_items() {
  travel_ = {};
  tracker_.restart(*view_);
}

void Monitor::start_ahead(Device& queue, const Observation& frame) const {
  if (watches_edges() && !frame.is_damaged) edge_watch_.start_ahead(queue, frame.luma, frame.edges);
}

void Monitor::read_ahead(const Observation& frame) const {
  if (watches_edges() && !frame.is_damaged) edge_watch_.finish_ahead(frame.edges);
}

Monitor::Progress Monitor::start_edges(Device& queue, const Observation& frame) {
  const auto [step, jumped] = clock_.tick(frame.stream_time, frame.period, frame.is_live);
  Progress progress{step, since_whole_frame_ += step, jumped && view_ && !frame.is_still, clock_.assumed()};
  if (progress.jumped) {
    frame.log("the time has jumped, so edges and items are followed afresh");
    if (watches_edges()) edge_watch_.lose_track();
  }
  if (frame.is_damaged) return progress;
  since_whole_frame_ = {};
  if (watches_edges()) {
    edge_watch_.start(queue, frame.luma, frame.edges,
                      frame.is_still ? std::nullopt : std::optional(progress.since_whole_frame));
  }
  return progress;
}

void Monitor::read_edges(const Observation& frame, Progress& progress) {
  if (frame.is_damaged) {
    progress.sighting.belt.state = BeltState::damaged;
  } else if (watches_edges()) {
    progress.sighting = edge_watch_.finish(frame.edges, frame.log);
  }
  progress.learned = edge_watch_.learned();
}

Parcel Monitor::start_motion(Device& queue, const Observation& frame, const Progress& progress) {
  if (progress.jumped) restart_motion();
  if (!has_belt() || frame.is_damaged || frame.is_still) return {};
  return motion_watch_->start(queue, frame.luma, progress.since_whole_frame);
}

void Monitor::read_motion(const Observation& frame, Progress& progress) {
  if (frame.is_damaged) progress.shift = 0;  // the next whole frame tells the rest
  if (!has_belt() || frame.is_damaged || frame.is_still) return;
  BeltRecord& belt = progress.sighting.belt;
  progress.shift = motion_watch_->finish(belt.drift_percent);
  // What moves or rests in the picture need not be the belt, if that is not seen.
  if ((belt.drift_percent || !watches_edges()) && !progress.assumed_time)
    belt.speed_mm_s = motion_watch_->speed_mm_s();
}

void Monitor::follow(const Observation& frame, Progress& progress) {
  if (progress.jumped) restart_items();
  progress.record = records_.acquire([] { return Record{}; });
  Record& record = *progress.record;
  record.belt = progress.sighting.belt;
  record.source = frame.source;
  record.frame = frames_++;
  record.stream_time_ns =
      frame.stream_time && !frame.is_still ? std::optional(frame.stream_time->count()) : std::nullopt;
  record.utc_ns = frame.utc_ns;
  describe_items(frame, progress.sighting.edges, record);
  if (!frame.is_still) track_items(frame, progress.shift, progress.elapsed, record);
}

std::shared_ptr<const Record> Monitor::conclude(const Observation& frame, Progress& progress) {
  const std::lock_guard lock(mutex_);
  source_ = frame.source;
  period_ = frame.period;
  learned_ = progress.learned;
  // The time without video was already counted by its own records.
  const Duration elapsed = last_state_ == BeltState::no_video ? Duration{} : progress.elapsed;
  publish(progress.record, frame.is_still && !terms_.plays_stills ? std::nullopt : std::optional(elapsed));
  return std::move(progress.record);
}

void Monitor::finish(const Observation& frame) {
  Progress progress;
  read_edges(frame, progress);
  read_motion(frame, progress);
  follow(frame, progress);
  conclude(frame, progress);
}

void Monitor::describe_items(const Observation& frame, const Edges& edges, Record& record) {
  record.classes = frame.classes != nullptr ? frame.classes->names : nullptr;
  record.items.clear();
  record.counted.clear();
  record.counts.clear();
  if (!frame.boxes) return;
  for (const Detection& found : *frame.boxes) {
    const Point centre{found.box.x, found.box.y};
    if (has_belt() && !on_belt(*view_->belt, edges, centre)) {
      frame.log("the box at {:.0f}, {:.0f} is no item: it lies beside the belt", centre.x, centre.y);
    } else {
      record.items.push_back(measure_item(*view_, found, frame.classes->is_oriented(found.label)));
    }
  }
  rivals_.remove(record.items, view_->size, frame.log);
}

// A network may skip frames, on which the counts stand and the belt runs on.
void Monitor::track_items(const Observation& frame, Measure shift, Duration elapsed, Record& record) {
  travel_.shift = travel_.shift && shift ? Measure(*travel_.shift + *shift) : std::nullopt;
  travel_.elapsed += elapsed;
  if (!frame.boxes) return;
  tracker_.follow(record, travel_.shift, travel_.elapsed, frame.log);
  travel_ = {};
}

void Monitor::publish(const std::shared_ptr<Record>& record, std::optional<Duration> elapsed) {
  heard_ = Clock::now();
  last_state_ = record->belt.state;
  record->camera = terms_.camera;
  if (elapsed) counts_.update(*record);
  record->alarm.reset();
  record->alarm_change.reset();
  // No video is blindness under any rules, and also before they are known.
  const bool judged = terms_.rules || record->belt.state == BeltState::no_video;
  if (judged) {
    const AlarmRules rules = terms_.rules.value_or(AlarmRules{});
    const AlarmStep step = elapsed ? alarms_.step(rules, record->belt, *elapsed, reset_.exchange(false))
                                   : judge_still(rules, record->belt);
    record->alarm = step.alarm;
    record->alarm_change = step.change;
  } else {
    alarms_ = {};
  }
  listener_(record, {!judged || alarms_.is_blind(), counts_.by_name()});
}

}  // namespace beltvision
