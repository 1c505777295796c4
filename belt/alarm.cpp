#include "belt/alarm.hpp"

#include "kernels/core/error.hpp"

namespace beltvision {

void AlarmLimits::check() const {
  if (warning_percent > trip_percent) {
    throw InputError(
        "The warning level, {}%, is above the trip level, {}%. Lower the one or raise the other.",
        warning_percent, trip_percent);
  }
}

Alarm alarm_for(const BeltRecord& belt, const AlarmLimits& limits) {
  if (!belt.drift_percent) return {AlarmLevel::blind};
  const double drift = *belt.drift_percent;
  if (std::abs(drift) < limits.warning_percent) return {};
  return {std::abs(drift) < limits.trip_percent ? AlarmLevel::warning : AlarmLevel::trip,
          drift < 0 ? Side::left : Side::right};
}

}  // namespace beltvision
