// Pictures in system memory, in other formats.
#pragma once

#include "cli/input.hpp"

namespace beltvision::cli {

// Always a copy.
Picture converted(const Picture& picture, GstVideoFormat format);

std::string png_of(const Picture& picture);
// To look at. A wider picture is scaled down.
std::string jpeg_of(const Picture& picture, int max_width);

}  // namespace beltvision::cli
