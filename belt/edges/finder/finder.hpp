// Finds a belt in a camera's pictures, with no hint of where it is or which way it runs.
#pragma once

#include <optional>
#include <span>

#include "kernels/core/homography.hpp"
#include "kernels/core/image.hpp"

namespace beltvision {

// Which of the pictures that show the belt gives its place.
enum class Zero { earliest, typical };

struct Finding {
  std::optional<Quad> corners;  // as in a Calibration, to a tenth of a pixel
  double confidence = 0;        // from 0 to 1: the mean over the pictures of the chance that it is this belt
  bool leaves_picture = false;  // there are no corners, because one edge is out of view
  size_t picture = 0;           // the one that the corners were taken from
};

// The pictures are on the host, and of one size. There is at least one.
Finding find_belt(std::span<const ConstPlane> pictures, Zero zero);

}  // namespace beltvision
