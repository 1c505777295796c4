// Makes one story of a camera's records, across connections and configurations: one alarm, counts that only
// rise, and ids that do not come again. The counts and a latched trip also outlast a restart.
#pragma once

#include <map>

#include "belt/alarms/alarm_logic.hpp"
#include "cli/live/camera.hpp"

namespace beltvision::cli {

// What outlasts the process. The last event tells whether a trip is latched.
struct CameraMemory {
  std::map<std::string, int64_t> counts;
  std::deque<AlarmEvent> events;
};

class Continuity {
 public:
  explicit Continuity(const CameraMemory& memory);

  void judge_by(const std::optional<AlarmRules>& rules) { rules_ = rules; }
  // The frames that follow come from a new analysis, whose ids start again.
  void start_afresh(const ClassNames& classes);
  // Frees a latched trip at the next record, unless its cause is still seen.
  void reset_trip() { reset_ = true; }

  // Gives the record its frame number, ids, counts and alarm. It may be one without video.
  void carry_on(Record& record, Duration elapsed);

  [[nodiscard]] const std::map<std::string, int64_t>& counts() const { return counts_; }
  [[nodiscard]] int64_t total() const;
  [[nodiscard]] bool is_blind() const { return !rules_ || alarms_.is_blind(); }

 private:
  std::optional<AlarmRules> rules_;
  ClassNames classes_;
  AlarmLogic alarms_;
  bool reset_ = false;
  std::map<std::string, int64_t> counts_;  // also of classes that the model no longer has
  int64_t frames_ = 0, id_offset_ = 0, highest_id_ = 0;
};

}  // namespace beltvision::cli
