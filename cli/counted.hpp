#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>

namespace beltvision::cli {

// As in "1 frame" and "2 frames".
inline std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace beltvision::cli
