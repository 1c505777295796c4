// Measures a lens from pictures of a chessboard. This is a module of its own, so that only this job loads
// OpenCV.
#pragma once

#include <span>
#include <string>

#include "kernels/core/image.hpp"

namespace beltvision::cli {

struct LensMeasurement {
  int boards = 0;       // pictures in which the whole board was found
  double error_px = 0;  // root mean square, between the corners and the model
  double reach = 0;     // of the corners, from 0 in the picture's middle to 1 in its corners
  std::string file;     // OpenCV's YAML
};

}  // namespace beltvision::cli

// `board` counts the inner corners. Throws an InputError if the pictures do not fix the lens.
extern "C" void beltvision_measure_lens(std::span<const beltvision::ConstPlane> pictures,
                                        beltvision::Size board, bool fisheye,
                                        beltvision::cli::LensMeasurement& result);
