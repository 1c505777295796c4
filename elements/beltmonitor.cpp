#include "belt/alarm.hpp"
#include "belt/measure.hpp"
#include "belt/record_file.hpp"
#include "elements/base/origin.hpp"
#include "elements/base/transform.hpp"
#include "elements/elements.hpp"
#include "elements/memory/staging.hpp"
#include "elements/meta/record_message.hpp"
#include "elements/monitor/edge_watch.hpp"

namespace beltvision {
namespace {

class BeltMonitor final : public Processor {
 public:
  static constexpr ElementInfo kInfo{
      "beltmonitor", "BeltvisionMonitor", "Belt monitor", "Filter/Analyzer/Video",
      "Chooses the belt's two edges, and reports drift, skew, width and items"};

  struct Settings : DeviceSettings, MessageSettings<true> {
    std::string config, location, camera;
    Overridable<double> warning_percent{AlarmLimits{}.warning_percent},
        trip_percent{AlarmLimits{}.trip_percent};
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
    });
  }

  explicit BeltMonitor(const Settings& settings) : settings_(settings) {
    if (!settings.config.empty()) own_config_ = load_config(settings.config);
    if (!settings.location.empty()) file_.emplace(settings.location);
  }

  void configure(const Stream& stream) override {
    if (own_config_ && !stream.view().belt) {
      throw InputError(
          "beltmonitor has a configuration, but its frames are not rectified. Put cudawarp config=... before "
          "it.");
    }
    stream_ = &stream;
    origin_.emplace(stream.element);
    const Config config = own_config_.value_or(stream.geometry.config ? *stream.geometry.config : Config{});
    limits_ = {settings_.warning_percent.unless(config.warning_percent),
               settings_.trip_percent.unless(config.trip_percent)};
    limits_.check();
    if (stream.view().belt) edge_watch_.configure(stream);
  }

  void process(Frame& frame) override {
    const View& view = stream_->view();
    const auto* boxes = frame.find<BoxesMeta>();
    if (boxes == nullptr && frame.find<CandidatesMeta>() != nullptr) {
      throw InputError("beltmonitor got item candidates with their duplicates. Put rboxnms before it.");
    }
    if (view.belt) edge_watch_.start(frame);
    if (boxes != nullptr) reader_.start(frame.queue(), staged_boxes_.on(stream_->device(), *boxes->list));
    frame.wait();

    const auto record = records_.acquire([] { return Record{}; });
    describe_frame(frame, *record);
    const auto [edges, belt] = view.belt ? edge_watch_.finish(frame) : Sighting{};
    describe_belt(frame, belt, *record);
    record->classes = boxes != nullptr ? boxes->classes.names : nullptr;
    record->items.clear();
    if (boxes != nullptr) {
      for (const Detection& box : reader_.finish(*stream_->device())) {
        if (view.belt && !on_belt(*view.belt, edges, {box.box.x, box.box.y})) continue;
        record->items.push_back(measure_item(view, box, (boxes->classes.oriented >> box.label & 1U) != 0));
      }
    }

    frame.attach(RecordMeta{record});
    if (file_) file_->write(*record);
    if (settings_.post_messages &&
        (timer_.due(frame.stream_time(), settings_.message_interval) || record->alarm_changed)) {
      post_result(stream_->element, to_structure(*record));
    }
  }

  void end_of_stream() override {
    if (file_) file_->finish();
  }

 private:
  void describe_frame(const Frame& frame, Record& record) {
    const auto* still = frame.find<StillMeta>();
    const bool timed = still == nullptr && GST_CLOCK_TIME_IS_VALID(frame.stream_time());
    record.camera = settings_.camera;
    record.source = still != nullptr ? still->name : origin_->name();
    record.frame = frames_++;
    record.stream_time_ns = timed ? std::optional<int64_t>(frame.stream_time()) : std::nullopt;
    record.utc_ns = origin_->utc_of(frame.buffer());
  }

  void describe_belt(const Frame& frame, const BeltRecord& belt, Record& record) {
    const View& view = stream_->view();
    record.belt = belt;
    record.alarm = view.belt ? std::optional(alarm_for(record.belt, limits_)) : std::nullopt;
    if (frame.find<StillMeta>() != nullptr) last_alarm_ = {};
    record.alarm_changed = record.alarm.value_or(Alarm{}) != last_alarm_;
    last_alarm_ = record.alarm.value_or(Alarm{});
  }

  const Settings& settings_;
  const Stream* stream_ = nullptr;
  std::optional<Config> own_config_;
  std::optional<RecordFile> file_;
  std::optional<Origin> origin_;
  AlarmLimits limits_;
  Alarm last_alarm_;
  int64_t frames_ = 0;
  EdgeWatch edge_watch_;
  Staging<DetectionList> staged_boxes_;
  DetectionReader reader_;
  Recycler<Record> records_;
  MessageTimer timer_;
};

}  // namespace

bool register_beltmonitor(GstPlugin* plugin) { return register_processor<BeltMonitor>(plugin); }

}  // namespace beltvision
