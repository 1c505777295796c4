#pragma once

#include "tests/bench/bench.hpp"

namespace beltvision::bench {

void time_python_calls(const Bench& bench);

}  // namespace beltvision::bench
