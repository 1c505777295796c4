#include "belt/items/rivals.hpp"
#include "belt/items/tracker.hpp"
#include "belt/measure.hpp"
#include "elements/base/origin.hpp"
#include "elements/base/transform.hpp"
#include "elements/elements.hpp"
#include "elements/memory/staging.hpp"
#include "elements/meta/standard_metas.hpp"
#include "elements/monitor/edge_watch.hpp"
#include "elements/monitor/frame_clock.hpp"
#include "elements/monitor/motion_watch.hpp"
#include "elements/monitor/reporter.hpp"
#include "elements/monitor/video_timer.hpp"

namespace beltvision {
namespace {

class BeltMonitor final : public Processor {
 public:
  static constexpr ElementInfo kInfo{
      "beltmonitor", "BeltvisionMonitor", "Belt monitor", "Filter/Analyzer/Video",
      "Measures the belt's drift and speed, counts its items, and raises alarms"};
  static constexpr const char* kAction = "reset-trip";

  struct Settings : DeviceSettings, MessageSettings<true> {
    std::string config, location, camera;
    Overridable<double> warning_percent{AlarmSettings::kWarningPercent},
        trip_percent{AlarmSettings::kTripPercent};
    Overridable<double> on_delay{AlarmSettings::kOnDelay}, off_delay{AlarmSettings::kOffDelay};
    Overridable<bool> latch;
    bool export_metas = false;
    Overridable<double> no_video_timeout{1};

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
    return Settings::MessageSettings::with_properties<Settings>({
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
        {"export-metas",
         "Also publish the items as ROI metas and GstAnalytics detections",
         &Settings::export_metas,
         {.live = true}},
        {"no-video-timeout",
         "The seconds without a frame that make a no-video record (0: never; unset: only for live sources)",
         &Settings::no_video_timeout,
         {.max = AlarmSettings::kMaxDelay}},
    });
  }

  explicit BeltMonitor(const Settings& settings) : settings_(settings) {
    if (!settings.config.empty()) own_config_ = load_config(settings.config);
  }

  void start(GstElement* element, std::atomic<bool>& reset) override {
    reporter_.emplace(element, reset, settings_.location, Reporter::Options{settings_.camera, {}, settings_});
    const Overridable<double> timeout = settings_.no_video_timeout;
    if (timeout.value == 0) return;
    video_timer_.emplace(element, VideoTimer::Options{from_seconds(timeout.value), !timeout.is_set},
                         [this](Duration silence) { reporter_->report_no_video(silence); });
  }

  void configure(const Stream& stream) override {
    const View& view = stream.view();
    if (own_config_ && !view.belt) {
      throw InputError(
          "beltmonitor has a configuration, but its frames are not rectified. Put cudawarp config=... before "
          "it.");
    }
    stream_ = &stream;
    origin_.emplace(stream.element);
    const Config config = own_config_.value_or(stream.geometry.config ? *stream.geometry.config : Config{});
    const AlarmRules rules =
        AlarmRules::from(settings_.over(config.alarms), view.belt ? view.belt->width_mm : std::nullopt);
    reporter_->configure({settings_.camera, view.belt ? std::optional(rules) : std::nullopt, settings_});
    if (view.belt) warn_once(rules.out_of_reach());
    const GstVideoInfo& info = stream.input.info;
    frame_period_ = info.fps_n > 0 ? from_seconds(1.0 * info.fps_d / info.fps_n) : Duration{};
    if (video_timer_) video_timer_->expect_every(frame_period_);
    if (view.belt) edge_watch_.configure(stream);
    // A new setting must not lose the items in view.
    const Following following{view.size, view.to_camera.homography.m, view.belt.has_value(), stream.device()};
    if (std::exchange(following_, following) != following) follow_afresh();
  }

  void process(Frame& frame) override {
    if (video_timer_) video_timer_->frame_came();
    const View& view = stream_->view();
    const auto* boxes = frame.find<BoxesMeta>();
    if (boxes == nullptr && frame.find<CandidatesMeta>() != nullptr) {
      throw InputError("beltmonitor got item candidates with their duplicates. Put rboxnms before it.");
    }
    const bool in_video = frame.find<StillMeta>() == nullptr;
    const auto [elapsed, jumped] = clock_.tick(frame.stream_time(), frame_period_);
    if (in_video && jumped) {
      follow_afresh();
      if (view.belt) edge_watch_.lose_track();
    }
    const std::optional<Duration> since_last = in_video ? std::optional(elapsed) : std::nullopt;
    const bool with_motion = in_video && motion_watch_;

    const Parcels results = start_work(frame, since_last, boxes);
    frame.queue().deliver(results);
    frame.wait();

    const auto record = records_.acquire([] { return Record{}; });
    describe_frame(frame, *record);
    const Sighting sighting = view.belt ? edge_watch_.finish() : Sighting{};
    record->belt = sighting.belt;
    const Measure shift = with_motion ? motion_watch_->finish(record->belt.drift_percent) : std::nullopt;
    // What moves or rests in the picture need not be the belt, if that is not seen.
    if (with_motion && record->belt.drift_percent) record->belt.speed_mm_s = motion_watch_->speed_mm_s();
    describe_items(boxes, sighting.edges, *record);
    if (in_video) count_items(*record, boxes != nullptr, shift, elapsed);

    reporter_->report(*record, since_last);
    frame.attach(RecordMeta{record});
    if (settings_.export_metas) export_items(*record, frame);
  }

  void new_segment() override { clock_.new_segment(); }

  void end_of_stream() override {
    if (video_timer_) video_timer_->stream_ended();
    reporter_->finish();
  }

 private:
  // What motion and tracks hold for.
  struct Following {
    Size size;
    std::array<double, 9> to_camera;
    bool rectified;
    DevicePtr device;
    bool operator==(const Following&) const = default;
  };

  // Since the last frame that was searched for items.
  struct Travel {
    Measure shift = 0.0;
    Duration elapsed{};
  };

  // Each new setting configures the element again.
  void warn_once(const std::string& warning) {
    if (std::exchange(warning_, warning) != warning && !warning.empty())
      post_warning(stream_->element, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, warning);
  }

  void follow_afresh() {
    travel_ = {};
    tracker_.restart(stream_->view());
    motion_watch_.reset();
    if (stream_->view().belt) motion_watch_.emplace(stream_->device(), stream_->view());
  }

  Parcels start_work(Frame& frame, std::optional<Duration> elapsed, const BoxesMeta* boxes) {
    Parcel edges;
    Parcel motion;
    if (stream_->view().belt) {
      edges = edge_watch_.start(frame, elapsed);
      // Both only read the picture, so the GPU may run this beside the edges' probe.
      if (elapsed && motion_watch_) motion = motion_watch_->start(frame, *elapsed, Overlap::previous);
    }
    return {edges, motion,
            boxes != nullptr ? reader_.start(staged_boxes_.on(stream_->device(), *boxes->list)) : Parcel{}};
  }

  void describe_frame(const Frame& frame, Record& record) {
    const auto* still = frame.find<StillMeta>();
    const bool timed = still == nullptr && GST_CLOCK_TIME_IS_VALID(frame.stream_time());
    record.source = still != nullptr ? still->name : origin_->name();
    record.frame = frames_++;
    record.stream_time_ns = timed ? std::optional<int64_t>(frame.stream_time()) : std::nullopt;
    record.utc_ns = origin_->utc_of(frame.buffer());
  }

  void describe_items(const BoxesMeta* boxes, const Edges& edges, Record& record) {
    record.classes = boxes != nullptr ? boxes->classes.names : nullptr;
    record.items.clear();
    record.counted.clear();
    record.counts.clear();
    if (boxes == nullptr) return;
    const View& view = stream_->view();
    for (const Detection& box : reader_.finish(*stream_->device())) {
      if (view.belt && !on_belt(*view.belt, edges, {box.box.x, box.box.y})) continue;
      if (record.classes->size() > 1 && has_rival(record.items, box)) continue;
      record.items.push_back(measure_item(view, box, boxes->classes.is_oriented(box.label)));
    }
  }

  // A network may skip frames, on which the counts stand and the belt runs on.
  void count_items(Record& record, bool searched, Measure shift, Duration elapsed) {
    travel_.shift = travel_.shift && shift ? Measure(*travel_.shift + *shift) : std::nullopt;
    travel_.elapsed += elapsed;
    if (!searched) return tracker_.repeat_counts(record);
    tracker_.follow(record, travel_.shift, travel_.elapsed);
    travel_ = {};
  }

  void export_items(const Record& record, const Frame& frame) {
    for (const ItemRecord& item : record.items)
      exporter_.add(
          {item.box_px, static_cast<float>(item.score), record.classes->at(item.label).c_str(), item.id});
    exporter_.publish(frame.buffer(), stream_->input.size());
  }

  const Settings& settings_;
  const Stream* stream_ = nullptr;
  std::optional<Config> own_config_;
  std::optional<Origin> origin_;
  std::string warning_;
  int64_t frames_ = 0;
  Duration frame_period_{};
  FrameClock clock_;
  EdgeWatch edge_watch_;
  Following following_{};
  std::optional<MotionWatch> motion_watch_;
  Tracker tracker_;
  Travel travel_;
  Staging<DetectionList> staged_boxes_;
  DetectionReader reader_;
  Recycler<Record> records_;
  MetaExporter exporter_;
  std::optional<Reporter> reporter_;
  std::optional<VideoTimer> video_timer_;  // after the reporter, which its thread uses
};

}  // namespace

bool register_beltmonitor(GstPlugin* plugin) { return register_processor<BeltMonitor>(plugin); }

}  // namespace beltvision
