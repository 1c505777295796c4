#pragma once

#include "belt/files.hpp"

namespace beltvision {

// Whether the configuration's format is a later one than this beltvision reads.
bool is_newer_config(const Path& path);

}  // namespace beltvision
