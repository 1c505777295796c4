#pragma once

#include "belt/record.hpp"

namespace beltvision {

// Drift, in percent of the belt's width.
struct AlarmLimits {
  double warning_percent = 5, trip_percent = 10;

  // Throws an InputError if they contradict each other.
  void check() const;
};

Alarm alarm_for(const BeltRecord& belt, const AlarmLimits& limits);

}  // namespace beltvision
