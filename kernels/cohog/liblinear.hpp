// LIBLINEAR's model text.
#pragma once

#include <string_view>

#include "kernels/cohog/window_scanner.hpp"

namespace beltvision {

// Takes a model of two classes, whose score is then positive for the greater label. Throws an InputError for
// others.
LinearModel parse_liblinear(std::string_view text);

}  // namespace beltvision
