#include "belt/line/named_files.hpp"
#include "belt/monitor/monitor.hpp"
#include "elements/base/origin.hpp"
#include "elements/base/other_inputs.hpp"
#include "elements/base/transform.hpp"
#include "elements/coding/coding_watch.hpp"
#include "elements/elements.hpp"
#include "elements/memory/staging.hpp"
#include "elements/meta/belt_metas.hpp"
#include "elements/meta/standard_metas.hpp"
#include "elements/monitor/reporter.hpp"
#include "elements/monitor/timing.hpp"
#include "elements/monitor/video_timer.hpp"

namespace beltvision {
namespace {

class BeltMonitor final : public Processor {
 public:
  static constexpr ElementInfo kInfo{
      "beltmonitor", "BeltvisionMonitor", "Belt monitor", "Filter/Analyzer/Video",
      "Measures the belt's drift and speed, counts its items, and raises alarms"};
  static constexpr const char* kAction = "reset-trip";
  static constexpr int kStages = 4;

  struct Settings : DeviceSettings, FlightSettings, MessageSettings<true> {
    std::string config, location, camera;
    Overridable<double> warning_percent{AlarmSettings::kWarningPercent},
        trip_percent{AlarmSettings::kTripPercent};
    Overridable<double> on_delay{AlarmSettings::kOnDelay}, off_delay{AlarmSettings::kOffDelay};
    Overridable<bool> latch;
    Overridable<double> line{Tracker::kMiddle};
    bool export_metas = false;
    Overridable<double> no_video_timeout{1};
    std::shared_ptr<Monitor> monitor;

    [[nodiscard]] AlarmSettings over(AlarmSettings alarms) const {
      if (warning_percent.is_set) alarms.both.warning = Distance{warning_percent.value};
      if (trip_percent.is_set) alarms.both.trip = Distance{trip_percent.value};
      for (AlarmSettings::Levels& side : alarms.sides) {
        if (warning_percent.is_set) side.warning.reset();
        if (trip_percent.is_set) side.trip.reset();
      }
      alarms.on_delay_s = on_delay.unless(alarms.on_delay_s);
      alarms.off_delay_s = off_delay.unless(alarms.off_delay_s);
      alarms.latch = latch.unless(alarms.latch);
      return alarms;
    }
  };

  static PropertyTable<Settings> properties() {
    return FlightSettings::with_properties(Settings::MessageSettings::with_properties<Settings>({
        {"config", "A configuration file for the alarm levels (unset: cudawarp's)", &Settings::config},
        {"location", "The file for the records: CSV if it ends in .csv, or else JSON Lines",
         &Settings::location},
        {"camera", "The camera's name in the records", &Settings::camera, {.live = true}},
        {"warning-percent",
         "The drift that raises a warning, in percent of the belt's width",
         &Settings::warning_percent,
         {.max = 100, .live = true}},
        {"trip-percent",
         "The drift that raises a trip, in percent of the belt's width",
         &Settings::trip_percent,
         {.max = 100, .live = true}},
        {"on-delay",
         "The seconds that a drift must last to raise an alarm",
         &Settings::on_delay,
         {.max = AlarmSettings::kMaxDelay, .live = true}},
        {"off-delay",
         "The seconds that an alarm's cause must be gone to end it",
         &Settings::off_delay,
         {.max = AlarmSettings::kMaxDelay, .live = true}},
        {"latch", "Hold a trip until the signal reset-trip", &Settings::latch, {.live = true}},
        {"line",
         "Where items are counted, from 0 at the start of the stretch to 1 at its end",
         &Settings::line,
         {.max = 1}},
        {"export-metas",
         "Also publish the items as ROI metas and GstAnalytics detections",
         &Settings::export_metas,
         {.live = true}},
        {"no-video-timeout",
         "The seconds without a frame that make a no-video record (0: never; unset: only for live sources)",
         &Settings::no_video_timeout,
         {.max = AlarmSettings::kMaxDelay}},
    }));
  }

  explicit BeltMonitor(const Settings& settings) : settings_(settings), monitor_(settings.monitor) {
    if (!settings.config.empty()) own_config_ = std::make_shared<Config>(load_config(settings.config));
  }
  ~BeltMonitor() override {
    if (monitor_) monitor_->release_device();
  }

  void start(GstElement* element, std::atomic<bool>& reset) override {
    reset_ = &reset;
    reasons_.emplace(element);
    watch_coding(element);
    if (settings_.monitor) return;
    if (!settings_.location.empty()) {
      refuse_same_file(settings_.location, files_read_around(element));
      for (const Path& config : paths_around(element, "config"))
        refuse_same_file(settings_.location, files_named_by(config));
    }
    reporter_.emplace(element, settings_.location, settings_);
    monitor_ = std::make_shared<Monitor>(
        [this](const auto& record, const auto& /*standing*/) { reporter_->report(*record); },
        Monitor::Memory{});
    monitor_->set_terms({settings_.camera});
    const Overridable<double> timeout = settings_.no_video_timeout;
    if (timeout.value > 0)
      video_timer_.emplace(element, *monitor_, reset, from_seconds(timeout.value), !timeout.is_set);
  }

  void configure(const Stream& stream) override {
    const std::shared_ptr<const WarpHints> hints = WarpHints::from(stream.hints);
    const std::optional<BeltFrame>& belt = hints->view.belt;
    if (own_config_ && !belt) {
      throw InputError(
          "beltmonitor has a configuration, but its frames are not rectified. Put cudawarp config=... before "
          "it.");
    }
    stream_ = &stream;
    probed_ = stream.device()->make_milestone();
    origin_.emplace(stream.element);
    live_ = comes_live(GST_BASE_TRANSFORM_SINK_PAD(stream.element));
    const std::shared_ptr<const Config>& config = own_config_ ? own_config_ : hints->config;
    rules_ = AlarmRules::from(settings_.over(config ? config->alarms : AlarmSettings{}),
                              belt ? belt->width_mm : std::nullopt);
    rules_.needs_edges = !config || config->edges.watched;
    if (reporter_) {
      reporter_->configure(settings_);
      monitor_->set_terms({settings_.camera, belt ? std::optional(rules_) : std::nullopt});
    }
    const EdgeSettings edges = config ? config->edges : EdgeSettings{};
    watches_edges_ = belt && edges.watched;
    if (watches_edges_) {
      warn_once(rules_.out_of_reach(), warnings_[0]);
      warn_once(EdgeWatch::warning_about(edges, hints->view), warnings_[1]);
    }
    rectified_ = belt.has_value();
    line_ = settings_.line.unless(config ? config->items.line : std::nullopt);
    monitor_->configure(stream.device(), {hints, &hints->view}, edges, line_);
  }

  // Where the sides differ, it gives the lower level.
  void fill_in(Settings& in_force) const {
    in_force.warning_percent.value = std::min(rules_.sides[0].warning, rules_.sides[1].warning);
    in_force.trip_percent.value = std::min(rules_.sides[0].trip, rules_.sides[1].trip);
    in_force.on_delay.value = to_seconds(rules_.on_delay);
    in_force.off_delay.value = to_seconds(rules_.off_delay);
    in_force.latch.value = rules_.latch;
    in_force.line.value = line_;
  }

  void process(Frame& frame) override {
    if (video_timer_) video_timer_->set_ended(false);
    Visit& visit = visits_.at(frame.place());
    visit.resets_trip = reset_->exchange(false);
    visit.exports_metas = settings_.export_metas;
    observe(frame, visit);
    if (visit.boxes != nullptr)
      frame.queue_after(visit.boxes->device()).deliver({visit.reader.start(*visit.boxes)});
    frame.defer();
  }

  void resume(Frame& frame, int stage) override {
    constexpr std::array<void (BeltMonitor::*)(Frame&, Visit&), kStages> kSteps{
        &BeltMonitor::read_ahead, &BeltMonitor::find_edges, &BeltMonitor::find_motion, &BeltMonitor::report};
    (this->*kSteps.at(stage))(frame, visits_.at(frame.place()));
  }

  // Whoever hands a monitor in feeds the frames, and expects each record on return.
  [[nodiscard]] FlightSettings flight_settings() const override {
    return settings_.monitor ? Processor::flight_settings() : FlightSettings(settings_);
  }

  void new_segment() override { monitor_->new_segment(); }

  void end_of_stream() override {
    if (video_timer_) video_timer_->set_ended(true);
    if (reporter_) reporter_->finish();
  }

 private:
  // All that belongs to one frame.
  struct Visit {
    Observation seen;
    Monitor::Progress progress;
    const DetectionList* boxes = nullptr;
    bool resets_trip = false, exports_metas = false;
    Staging<DetectionList> staged_boxes;
    Staging<Array<Line>> staged_lines;
    Array<Readings> readings;
    FoundCandidates found;
    DetectionReader reader;
  };

  // Each new setting configures the element again.
  void warn_once(const std::string& warning, std::string& last) {
    if (std::exchange(last, warning) != warning && !warning.empty())
      post_warning(stream_->element, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, warning);
  }

  void observe(Frame& frame, Visit& visit) {
    const auto* still = frame.find<StillMeta>();
    const GstVideoInfo& info = stream_->input.info;
    Observation& seen = visit.seen;
    seen = {.source = still != nullptr ? still->name : origin_->name(),
            .period = info.fps_n > 0 ? from_seconds(1.0 * info.fps_d / info.fps_n) : Duration{},
            .utc_ns = origin_->utc_of(frame.buffer()),
            .is_still = still != nullptr,
            .is_live = live_,
            .is_damaged = is_damaged(frame.buffer()),
            .log = reasons_->log()};
    if (GST_CLOCK_TIME_IS_VALID(frame.stream_time())) seen.stream_time = Duration(frame.stream_time());
    if (!seen.is_still && has_made_up_time(frame.buffer())) {
      seen.stream_time.reset();
      seen.period = {};
    }
    visit.boxes = nullptr;
    if (const auto* boxes = frame.find<BoxesMeta>()) {
      if (!seen.is_damaged) visit.boxes = &visit.staged_boxes.on(stream_->device(), *boxes->list);
      seen.classes = &boxes->classes;
    } else if (frame.find<CandidatesMeta>() != nullptr) {
      throw InputError("beltmonitor got item candidates with their duplicates. Put rboxnms before it.");
    }
    if (rectified_) seen.luma = frame.luma();
    if (!watches_edges_) return;
    const auto* lines = frame.find<LinesMeta>();
    if (lines == nullptr)
      throw InputError("beltmonitor got frames without lines. Put cudahough before it and after cudawarp.");
    if (visit.readings.device() != stream_->device()) visit.readings = {stream_->device(), 1, Place::host};
    seen.edges = {.lines = &visit.staged_lines.on(stream_->device(), *lines->lines),
                  .bands = lines->bands,
                  .readings = visit.readings.data()};
    if (layout_of(stream_->input.pixel_format()).count > 1)
      seen.edges.colours = probe::Colours::of(frame.pixels());
  }

  void read_ahead(Frame& frame, Visit& visit) {
    if (!frame.is_in_flight()) return;
    visit.seen.edges.found = &visit.found;
    monitor_->start_ahead(frame.queue(), visit.seen);
    frame.wait();
    monitor_->read_ahead(visit.seen);
  }

  // A frame that has the element to itself gives the device all its work at once. Its edges are then judged
  // while the items are still sought.
  void find_edges(Frame& frame, Visit& visit) {
    visit.progress = monitor_->start_edges(frame.queue(), visit.seen);
    if (frame.is_in_flight()) {
      frame.wait();
    } else {
      if (watches_edges_) probed_->set(frame.queue());
      frame.submit();
      start_motion(frame, visit);
      if (watches_edges_) probed_->wait(*frame.device());
    }
    monitor_->read_edges(visit.seen, visit.progress);
  }

  void start_motion(Frame& frame, Visit& visit) {
    Device& queue = frame.queue();
    queue.deliver({monitor_->start_motion(queue, visit.seen, visit.progress)});
    frame.join();
    queue.submit();
  }

  void find_motion(Frame& frame, Visit& visit) {
    if (frame.is_in_flight()) start_motion(frame, visit);
    frame.wait();
    if (visit.boxes != nullptr) visit.seen.boxes = visit.reader.finish(*frame.device());
    monitor_->read_motion(visit.seen, visit.progress);
  }

  void report(Frame& frame, Visit& visit) {
    monitor_->follow(visit.seen, visit.progress);
    if (visit.resets_trip) monitor_->reset_trip();
    const std::shared_ptr<const Record> record = monitor_->conclude(visit.seen, visit.progress);
    if (visit.progress.assumed_time && !visit.seen.is_still && !std::exchange(told_of_time_, true))
      post_warning(stream_->element, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
                   untimed_warning(origin_->name()));
    frame.attach(RecordMeta{record});
    if (visit.exports_metas) export_items(*record, frame);
  }

  void export_items(const Record& record, const Frame& frame) {
    for (const ItemRecord& item : record.items)
      exporter_.add(
          {item.box_px, static_cast<float>(item.score), record.classes->at(item.label).c_str(), item.id});
    exporter_.publish(frame.buffer(), stream_->input.size());
  }

  const Settings& settings_;
  const Stream* stream_ = nullptr;
  std::atomic<bool>* reset_ = nullptr;
  std::shared_ptr<const Config> own_config_;
  AlarmRules rules_;
  double line_ = 0;
  bool rectified_ = false, watches_edges_ = false, live_ = false, told_of_time_ = false;
  std::array<std::string, 2> warnings_;
  std::optional<Origin> origin_;
  std::optional<Reasons> reasons_;
  std::array<Visit, kMaxFramesInFlight> visits_;
  std::unique_ptr<Milestone> probed_;
  MetaExporter exporter_;
  std::optional<Reporter> reporter_;  // none if the monitor was handed in
  std::shared_ptr<Monitor> monitor_;
  std::optional<VideoTimer> video_timer_;  // the last member: its thread uses the others
};

}  // namespace

void give_monitor(GstElement* beltmonitor, std::shared_ptr<Monitor> monitor) {
  object_of<TransformOf<BeltMonitor>>(beltmonitor)
      .shared_settings.hand_in(&BeltMonitor::Settings::monitor, std::move(monitor));
}

bool register_beltmonitor(GstPlugin* plugin) { return register_processor<BeltMonitor>(plugin); }

}  // namespace beltvision
