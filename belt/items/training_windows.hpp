// Cuts turned and jittered windows out of the teaching pictures, and says what each should score.
#pragma once

#include <vector>

#include "kernels/cohog/scanner.hpp"
#include "kernels/core/homography.hpp"

namespace beltvision::training {

// A picture as the model will see it, with its items. Detection::label is the class.
struct Lesson {
  ImageBuffer luma;
  std::vector<Detection> items;
};

struct Window {
  std::vector<uint8_t> counts;  // cohog::kTemplateWeights of them
  std::vector<float> targets;   // [class][rotation]
};

// `scale` is the lessons' pixels per template pixel. `shapes` needs its classes and its minimum gradient.
std::vector<Window> cut_windows(std::span<const Lesson> lessons, double scale, const Templates& shapes);

}  // namespace beltvision::training
