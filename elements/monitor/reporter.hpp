// The end of beltmonitor's work: adds the alarm to each record, and sends it to the file and the bus.
// Frames and the timer for lost video both lead here, from two threads.
#pragma once

#include <mutex>

#include "belt/alarms/alarm_logic.hpp"
#include "belt/record_file.hpp"
#include "elements/base/messages.hpp"

namespace beltvision {

class Reporter {
 public:
  struct Options {
    std::string camera;
    std::optional<AlarmRules> rules;  // none without a calibration
    MessageSettings<true> messages;
  };

  // `reset` is set when the application asks for that, and is cleared here.
  Reporter(GstElement* element, std::atomic<bool>& reset, const std::string& location, Options options);

  void configure(Options options);
  // `elapsed` is the time since the last frame, and none for a picture on its own.
  void report(Record& record, std::optional<Duration> elapsed);
  void report_no_video(Duration elapsed);
  void finish();

 private:
  void judge(Record& record, std::optional<Duration> elapsed);
  void post(const Record& record, bool due) const;

  GstElement* element_;
  std::atomic<bool>& reset_;
  std::mutex mutex_;  // contended only as the video comes back
  Options options_;
  std::optional<RecordFile> file_;
  AlarmLogic alarms_;
  MessageTimer timer_;
  Record no_video_{.belt = {BeltState::no_video}};  // with what outlasts the frames
  bool video_lost_ = false;
};

}  // namespace beltvision
