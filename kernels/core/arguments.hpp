#pragma once

#include <stdexcept>

namespace beltvision {

// For a mistake of the calling program. One that its user can put right is an InputError.
inline void check_argument(bool holds, const char* otherwise) {
  if (!holds) throw std::invalid_argument(otherwise);
}

}  // namespace beltvision
