// When alarms come and go: as the user gave it, and with the defaults filled in.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "belt/duration.hpp"

namespace beltvision {

// Across the belt.
struct Distance {
  enum class Unit { percent, mm };
  double value = 0;
  Unit unit = Unit::percent;
  bool operator==(const Distance&) const = default;
};

struct AlarmSettings {
  static constexpr double kWarningPercent = 5, kTripPercent = 10;
  static constexpr double kOnDelay = 0.5, kOffDelay = 1, kBlindDelay = 1, kMaxDelay = 1e6;

  struct Levels {
    std::optional<Distance> warning, trip;
    bool operator==(const Levels&) const = default;
  };

  Levels both;
  std::array<Levels, 2> sides;  // left and right; these go before `both`
  std::optional<Distance> dead_band;
  std::optional<double> on_delay_s, off_delay_s, blind_delay_s, still_delay_s;
  std::optional<bool> latch;

  bool operator==(const AlarmSettings&) const = default;
};

struct AlarmRules {
  // In percent of the belt's width.
  struct Levels {
    double warning, trip, dead_band;
  };

  std::array<Levels, 2> sides{};
  Duration on_delay{}, off_delay{}, blind_delay{};
  std::optional<Duration> still_delay;
  bool latch = false;

  // Throws an InputError if a level is 0, or the settings contradict each other or need a width that is not
  // known.
  static AlarmRules from(const AlarmSettings& settings, std::optional<double> width_mm);

  // A warning for the user if a level lies beyond any drift that can be measured, or else empty.
  [[nodiscard]] std::string out_of_reach() const;
};

}  // namespace beltvision
