#include "elements/monitor/reporter.hpp"

#include "elements/meta/record_message.hpp"

namespace beltvision {

Reporter::Reporter(GstElement* element, std::atomic<bool>& reset, const std::string& location,
                   Options options)
    : element_(element), reset_(reset), options_(std::move(options)) {
  if (!location.empty()) file_.emplace(location);
}

void Reporter::configure(Options options) {
  const std::lock_guard lock(mutex_);
  options_ = std::move(options);
}

void Reporter::report(Record& record, std::optional<Duration> elapsed) {
  const std::lock_guard lock(mutex_);
  const bool video_back = std::exchange(video_lost_, false);
  if (!options_.rules) alarms_ = {};
  judge(record, elapsed);
  no_video_.source = record.source;
  no_video_.counts = record.counts;
  if (no_video_.classes != record.classes) no_video_.classes = record.classes;
  if (file_) file_->write(record);
  const GstClockTime time = record.stream_time_ns.value_or(GST_CLOCK_TIME_NONE);
  post(record, timer_.due(time, options_.messages.message_interval) || video_back);
}

void Reporter::report_no_video(Duration elapsed) {
  const std::lock_guard lock(mutex_);
  video_lost_ = true;
  no_video_.utc_ns = g_get_real_time() * 1000;
  judge(no_video_, elapsed);
  // Before the first frame, cudawarp's configuration has not come. No video is blindness under any rules.
  if (!no_video_.alarm) {
    const AlarmStep step = alarms_.step({}, no_video_.belt, elapsed);
    no_video_.alarm = step.alarm;
    no_video_.alarm_change = step.change;
  }
  if (file_) file_->write(no_video_);
  post(no_video_, true);
}

void Reporter::finish() {
  const std::lock_guard lock(mutex_);
  if (file_) file_->finish();
}

void Reporter::judge(Record& record, std::optional<Duration> elapsed) {
  record.camera = options_.camera;
  record.alarm.reset();
  record.alarm_change.reset();
  if (!options_.rules) return;
  const AlarmStep step = elapsed
                             ? alarms_.step(*options_.rules, record.belt, *elapsed, reset_.exchange(false))
                             : judge_still(*options_.rules, record.belt);
  record.alarm = step.alarm;
  record.alarm_change = step.change;
}

// Items may be counted in most frames, and a whole record costs as much as a third of a frame on the GPU.
void Reporter::post(const Record& record, bool due) const {
  if (!options_.messages.post_messages) return;
  if (due || record.alarm_change) post_result(element_, to_structure(record));
  for (const CountedItem& item : record.counted) post_result(element_, to_structure(record, item));
}

}  // namespace beltvision
