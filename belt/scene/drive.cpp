#include "belt/scene/drive.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace beltvision {
namespace {

constexpr double kRamp = 0.5, kCycle = 24;  // seconds

struct Change {
  double start, by;  // the rate changes evenly, over kRamp
};

Progress after(std::span<const Change> changes, double seconds) {
  Progress progress{seconds, 1};
  for (const Change& change : changes) {
    if (!(seconds > change.start)) continue;
    const double ramped = std::min(seconds - change.start, kRamp);
    progress.rate += change.by * ramped / kRamp;
    progress.seconds += change.by * (ramped * ramped / (2 * kRamp) + (seconds - change.start - ramped));
  }
  return progress;
}

// Each cycle has a stop, and a reversal that takes items from the middle of the view out of it again.
Progress with_stops(uint32_t seed, double seconds) {
  const double cycles = std::floor(seconds / kCycle);
  const double stop = 4 + chance(seed, 2 * static_cast<uint64_t>(cycles));
  const double reversal = 13 + 2 * chance(seed, 2 * static_cast<uint64_t>(cycles) + 1);
  const std::array<Change, 5> changes{
      {{stop, -1}, {stop + 1.5, 1}, {reversal, -1}, {reversal + 1, -0.75}, {reversal + 3, 1.75}}};
  Progress progress = after(changes, seconds - cycles * kCycle);
  progress.seconds += cycles * after(changes, kCycle).seconds;
  return progress;
}

}  // namespace

Progress progress_at(const Scenario& scenario, uint32_t seed, double seconds) {
  const Episode& stop = scenario.stop;
  const std::array<Change, 2> changes{{{stop.start - kRamp, -1}, {stop.start + stop.duration, 1}}};
  Progress outer = after(changes, seconds);
  // Rounding must not make a belt at rest tremble.
  if (stop.holds_at(seconds)) outer = {stop.start - kRamp / 2, 0};
  if (!scenario.nuisances.stops) return outer;
  const Progress inner = with_stops(seed, std::max(outer.seconds, 0.0));
  return {inner.seconds, inner.rate * outer.rate};
}

}  // namespace beltvision
