#include "cli/live/live_camera.hpp"

namespace beltvision::cli {
namespace {

constexpr size_t kHistorySeconds = 3600, kMostEvents = 100;
constexpr Duration kNoVideoInterval = 1s;
constexpr Duration kLongestStep = 90s;
constexpr Duration kAfterRefusedLogin = 30s;  // cameras lock an account that fails often

Duration period_of(GstCaps* caps) {
  gint frames = 0;
  gint seconds = 1;
  gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &frames, &seconds);
  return frames > 0 ? from_seconds(1.0 * seconds / frames) : Duration{};
}

}  // namespace

LiveCamera::LiveCamera(const CameraSettings& settings, std::shared_ptr<const Recipe> recipe,
                       std::shared_ptr<Gpu> gpu, const CameraMemory& memory, CameraOutputs outputs)
    : settings_(settings),
      source_(settings),
      gpu_(std::move(gpu)),
      outputs_(std::move(outputs)),
      recipe_(std::move(recipe)),
      continuity_(memory),
      last_record_(Clock::now()),
      events_(memory.events) {
  continuity_.judge_by(recipe_->rules);
  continuity_.start_afresh(recipe_->classes);
  publish_no_video();
  threads_ = {std::jthread([this](const std::stop_token& stop) { keep_connecting(stop); }),
              std::jthread([this](const std::stop_token& stop) { keep_analysing(stop); }),
              std::jthread([this](const std::stop_token& stop) { keep_time(stop); })};
}

CameraSettings LiveCamera::settings() const {
  CameraSettings now = settings_;
  const std::lock_guard lock(mutex_);
  now.config = recipe_->path;
  return now;
}

CameraStatus LiveCamera::status() const {
  const std::lock_guard lock(mutex_);
  CameraStatus now = status_;
  now.config = recipe_->config;
  now.dropped = dropped_;
  now.age = Clock::now() - last_record_;
  return now;
}

std::deque<DriftSpan> LiveCamera::history() const {
  const std::lock_guard lock(mutex_);
  return history_;
}

std::deque<AlarmEvent> LiveCamera::events() const {
  const std::lock_guard lock(mutex_);
  return events_;
}

CameraMemory LiveCamera::memory() const {
  const std::lock_guard lock(mutex_);
  return {continuity_.counts(), events_};
}

void LiveCamera::reset_trip() {
  const std::lock_guard lock(mutex_);
  continuity_.reset_trip();
}

void LiveCamera::use(std::shared_ptr<const Recipe> recipe) {
  const std::lock_guard lock(mutex_);
  if (recipe->path == recipe_->path && recipe->files == recipe_->files) return;
  recipe_ = std::move(recipe);
  continuity_.judge_by(recipe_->rules);
}

bool LiveCamera::hangs() const {
  const Clock::time_point long_ago = Clock::now() - kLongestStep;
  const bool has_video = status().record->belt.state != BeltState::no_video;
  return analysing_since_.load() < long_ago || (!has_video && connection_seen_.load() < long_ago) ||
         (gpu_ && gpu_->failing_since() < long_ago);
}

void LiveCamera::request_stop() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

void LiveCamera::wait_for_stop() {
  request_stop();
  for (std::jthread& thread : threads_) {
    if (thread.joinable()) thread.join();
  }
}

Duration LiveCamera::silence_limit() const {
  return std::max(from_seconds(settings_.no_video_s), 3 * frame_period_.load());
}

void LiveCamera::keep_connecting(const std::stop_token& stop) {
  const Connection::Receiver receiver{
      [this](Arrival frame) { dropped_ += static_cast<int64_t>(frames_.put(std::move(frame))); },
      outputs_.packet, [this] { ++dropped_; }};
  BackOff back_off;
  for (int64_t number = 1;; ++number) {
    const Connection::Ending ending = Connection(source_, gpu_.get(), number, receiver).play(stop, [this] {
      connection_seen_ = Clock::now();
      return silence_limit() + 1s;
    });
    connection_seen_ = Clock::now();
    if (stop.stop_requested()) return;
    if (ending.gave_frames) back_off = {};
    if (ending.problem.empty()) continue;
    {
      const std::lock_guard lock(mutex_);
      status_.problem = ending.problem;
    }
    if (!rest(stop, ending.login_refused ? kAfterRefusedLogin : back_off.next())) return;
  }
}

void LiveCamera::keep_analysing(const std::stop_token& stop) {
  std::optional<Analysis> analysis;
  BackOff back_off;
  Clock::time_point next_try;
  size_t late = 0;
  while (const std::optional<Arrival> frame = frames_.take(stop, late)) {
    dropped_ += static_cast<int64_t>(std::exchange(late, 0));
    analysing_since_ = Clock::now();
    try {
      if (frame->time >= next_try) {
        analyse(*frame, analysis);
        back_off = {};
        if (gpu_ && analysis) gpu_->note_success();
      }
    } catch (const std::exception& error) {
      analysis.reset();
      const auto* on_bus = dynamic_cast<const BusError*>(&error);
      if (gpu_ && on_bus != nullptr && on_bus->domain == GST_LIBRARY_ERROR) gpu_->renew();
      next_try = Clock::now() + back_off.next();
      const std::lock_guard lock(mutex_);
      status_.problem = error.what();
    }
    analysing_since_ = Clock::time_point::max();
    // Also a picture that does not fit its configuration must be seen, to calibrate it again.
    const std::lock_guard lock(mutex_);
    shutter_.offer(*frame, status_.record);
  }
}

// A new analysis takes the camera's aim for the right one, so a new model waits while the camera is off it.
bool LiveCamera::recipe_must_wait() const { return knocked_ && recipe_->aims_like(*analysed_with_); }

void LiveCamera::analyse(const Arrival& frame, std::optional<Analysis>& analysis) {
  std::unique_lock lock(mutex_);
  const bool changed = !analysis || (analysed_with_ != recipe_ && !recipe_must_wait());
  const bool afresh = !analysis || (changed && !recipe_->measures_like(*analysed_with_));
  if (changed) analysed_with_ = recipe_;
  if (afresh) continuity_.start_afresh(recipe_->classes);
  lock.unlock();
  if (afresh) analysis.reset();
  if (afresh && analysed_with_->config) analysis.emplace(*analysed_with_, gpu_.get(), settings_.threads);
  if (std::exchange(caps_, frame.caps).get() != frame.caps.get()) frame_period_ = period_of(frame.caps.get());
  const bool reconnected = std::exchange(connection_, frame.connection) != frame.connection;
  const std::shared_ptr<const Record> measured = analysis ? analysis->analyse(frame) : nullptr;
  knocked_ = measured && measured->belt.state == BeltState::camera_moved;

  lock.lock();
  // The time without video was already counted by its own records.
  if (reconnected || status_.record->belt.state == BeltState::no_video) frame_clock_ = {};
  const Duration elapsed = frame_clock_.tick(GST_BUFFER_PTS(frame.buffer.get()), frame_period_).elapsed;
  status_.connections += reconnected ? 1 : 0;
  ++status_.frames;
  status_.problem.clear();
  if (analysis) status_.device = analysis->device();
  status_.latency = Clock::now() - frame.time;
  const Record unmeasured;
  publish(measured ? *measured : unmeasured, elapsed, frame.time);
}

void LiveCamera::keep_time(const std::stop_token& stop) {
  for (Duration left = kNoVideoInterval; rest(stop, std::min<Duration>(left, kNoVideoInterval));) {
    const std::lock_guard lock(mutex_);
    const bool lost = status_.record->belt.state == BeltState::no_video;
    left = last_record_ + (lost ? kNoVideoInterval : silence_limit()) - Clock::now();
    if (left <= Duration{}) publish_no_video();
  }
}

void LiveCamera::publish_no_video() {
  const Clock::time_point now = Clock::now();
  publish({.belt = {BeltState::no_video}}, now - last_record_, now);
}

void LiveCamera::publish(const Record& measured, Duration elapsed, Clock::time_point taken) {
  const std::shared_ptr<Record> record = records_.acquire([] { return Record{}; });
  *record = measured;
  record->camera = settings_.name;
  record->source = source_.name();
  last_record_ = Clock::now();
  record->utc_ns = utc_now_ns() - Duration(last_record_ - taken).count();
  continuity_.carry_on(*record, elapsed);
  status_.record = record;
  status_.blind = continuity_.is_blind();
  status_.items = continuity_.total();
  ++status_.records;
  note_drift(*record);
  const Path clip = outputs_.record ? outputs_.record(status_.record) : Path();
  if (!record->alarm_change) return;
  events_.push_back({*record->utc_ns, *record->alarm, *record->alarm_change, clip});
  if (events_.size() > kMostEvents) events_.pop_front();
}

void LiveCamera::note_drift(const Record& record) {
  const int64_t second = record.utc_ns.value() / std::nano::den;
  if (history_.empty() || history_.back().utc_s != second) history_.push_back({second});
  if (history_.size() > kHistorySeconds) history_.pop_front();
  if (const Measure drift = record.belt.drift_percent) {
    DriftSpan& span = history_.back();
    span = {second, std::min(*drift, span.least.value_or(*drift)),
            std::max(*drift, span.most.value_or(*drift))};
  }
}

std::shared_ptr<Camera> open_camera(const CameraSettings& settings) {
  const Gpus gpus(settings.backend);
  gpus.rank_decoders();
  return std::make_shared<LiveCamera>(settings, Recipe::load(settings.config), gpus.take(settings.gpu));
}

}  // namespace beltvision::cli
