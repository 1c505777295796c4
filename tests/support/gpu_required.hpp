#pragma once

#include <cstdlib>

namespace beltvision::test {

inline bool gpu_is_required() {
  const char* value = std::getenv("BELTVISION_REQUIRE_GPU");
  return value != nullptr && *value != '\0' && *value != '0';
}

}  // namespace beltvision::test
