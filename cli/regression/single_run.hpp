// What a page shows of one camera's records.
#pragma once

#include <map>

#include "cli/regression/evidence.hpp"

namespace beltvision::cli::regression {

class SingleRun {
 public:
  void add(const Json& record);
  [[nodiscard]] Outcome outcome(std::string name) const;

 private:
  void add_alarms(const Json& record);
  [[nodiscard]] Table summary() const;

  int64_t records_ = 0, alarm_changes_ = 0;
  TimeAxis axis_;
  Curves curves_;
  Series warning_, trip_, blind_;
  std::map<std::string, int64_t> states_, levels_;
  Json counts_;
  Table alarms_{"Alarms", {"When", "Frame", "Level", "Side", "Cause"}};
  WorstFrames<Exhibit> worst_;
};

}  // namespace beltvision::cli::regression
