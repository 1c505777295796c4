// Finds item candidates in a picture with linear CoHOG templates.
#pragma once

#include <vector>

#include "kernels/cohog/cohog.hpp"

namespace beltvision {

struct Templates {
  int min_gradient = 0;
  std::vector<cohog::ClassRule> classes;
  std::vector<int8_t> weights;  // [class][rotation][cell y][cell x][count]
};

class ItemScanner {
 public:
  // `picture_scale` is picture pixels per template pixel.
  ItemScanner(const DevicePtr& device, Size picture, double picture_scale, const Templates& templates);

  // The capacity that a list needs.
  [[nodiscard]] int capacity() const { return max_candidates(cells_of(small_.size()), class_count()); }

  void run(ConstPlane luma, float threshold, const DetectionList& candidates);

 private:
  [[nodiscard]] int class_count() const { return static_cast<int>(classes_.size()); }

  float picture_scale_;
  int min_gradient_;
  Shrink shrink_;
  ImageBuffer small_, bins_, strength_;
  std::unique_ptr<Scorer> scorer_;
  Array<cohog::ClassRule> classes_;
  Array<int32_t> counters_;
};

}  // namespace beltvision
