// How a rendered belt runs, stops and reverses.
#pragma once

#include "belt/scene/scenario.hpp"

namespace beltvision {

struct Progress {
  double seconds;  // that a belt at full speed would have needed to get here
  double rate;     // 1 at full speed, and negative in reverse
};

Progress progress_at(const Scenario& scenario, uint32_t seed, double seconds);

}  // namespace beltvision
