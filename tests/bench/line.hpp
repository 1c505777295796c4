#pragma once

#include "tests/bench/bench.hpp"

namespace beltvision::bench {

// The elements from cudawarp to beltmonitor, which gets the given name. With no threads they run on the GPU.
std::string reference_line(Size size, int threads, const std::string& monitor);

}  // namespace beltvision::bench
