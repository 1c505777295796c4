#include "kernels/cohog/scanner.hpp"

namespace beltvision {

ItemScanner::ItemScanner(const DevicePtr& device, Size picture, std::span<const double> picture_scales,
                         const Templates& templates)
    : gradient_{.min_gradient = static_cast<double>(templates.min_gradient)},
      classes_(device, templates.classes),
      tally_(device, 1) {
  check_argument(!picture_scales.empty() && templates.weights.size() ==
                                                classes_.size() * cohog::kRotations * cohog::kTemplateWeights,
                 "a scanner needs a scale, and the templates of each class");
  for (const double scale : picture_scales) {
    Shrink shrink(device, picture, scale);
    const Size size = shrink.output_size();
    levels_.push_back({static_cast<float>(scale),
                       std::move(shrink),
                       {device, size},
                       {device, size},
                       {device, size},
                       make_scorer(device, size, templates.weights)});
    capacity_ += max_candidates(cells_of(size), class_count());
  }
}

void ItemScanner::run(ConstPlane luma, float threshold, const DetectionList& candidates) {
  check_argument(candidates.capacity() >= capacity_, "the list is too short for the candidates");
  Device& device = *classes_.device();
  int first_index = 0;
  for (const Level& level : levels_) {
    level.shrink.run(luma, level.small.luma());
    orient(device, level.small.luma(), gradient_, level.bins.luma(), level.strength.luma());
    const cohog::ScoreMap map = level.scorer->run(level.bins.luma());
    find_candidates(device,
                    {map, classes_.data(), class_count(), threshold, level.picture_scale, first_index},
                    tally_.data(), candidates);
    first_index += class_count() * map.width * map.height;
  }
}

}  // namespace beltvision
