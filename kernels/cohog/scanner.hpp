// Finds item candidates in a picture with linear CoHOG templates.
#pragma once

#include <vector>

#include "kernels/cohog/candidates.hpp"
#include "kernels/cohog/orientation.hpp"
#include "kernels/cohog/scorer.hpp"
#include "kernels/cohog/shrink.hpp"

namespace beltvision {

struct Templates {
  int min_gradient = 0;
  std::vector<cohog::ClassRule> classes;
  std::vector<int8_t> weights;  // [class][rotation][cell y][cell x][count]
  // What is left of a score at a scale of 0.8 times the middle one, or less. A part of an item, or a hole, is
  // easily mistaken for a small item. A larger scale loses a third as much, so that ties go to the middle.
  double small_weight = 1;
};

class ItemScanner {
 public:
  // A scale is picture pixels per template pixel. The picture is scanned once at each.
  ItemScanner(const DevicePtr& device, Size picture, std::span<const double> picture_scales,
              const Templates& templates);
  ItemScanner(const DevicePtr& device, Size picture, double picture_scale, const Templates& templates)
      : ItemScanner(device, picture, std::span(&picture_scale, 1), templates) {}

  // The capacity that a list needs.
  [[nodiscard]] int capacity() const { return capacity_; }

  void run(ConstPlane luma, float threshold, const DetectionList& candidates);

 private:
  struct Level {
    float picture_scale;
    Array<cohog::ClassRule> classes;
    Shrink shrink;
    ImageBuffer small, bins, strength;
  };

  GradientParams gradient_;
  int class_count_;
  Array<uint64_t> tally_;
  std::vector<Level> levels_;
  std::vector<ConstPlane> bins_;  // of each level
  std::unique_ptr<Scorer> scorer_;
  int capacity_ = 0;
};

}  // namespace beltvision
