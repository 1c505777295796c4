#include "kernels/cohog/scanner.hpp"

#include <algorithm>

namespace beltvision {
namespace {

// `size` is a scale over the middle one.
std::vector<cohog::ClassRule> weighted_classes(const Templates& templates, double size) {
  constexpr double kStep = 1.25, kLargeShare = 1.0 / 3;
  const double steps = clamped(std::log(size) / std::log(kStep), -1.0, 1.0);
  const auto weight =
      static_cast<float>(1 - (1 - templates.small_weight) * (steps < 0 ? -steps : kLargeShare * steps));
  std::vector<cohog::ClassRule> classes = templates.classes;
  for (cohog::ClassRule& rule : classes) {
    rule.gain *= weight;
    for (float& bias : rule.bias) bias *= weight;
  }
  return classes;
}

}  // namespace

ItemScanner::ItemScanner(const DevicePtr& device, Size picture, std::span<const double> picture_scales,
                         const Templates& templates)
    : gradient_{.min_gradient = static_cast<double>(templates.min_gradient)},
      class_count_(static_cast<int>(templates.classes.size())),
      tally_(device, 1) {
  check_argument(
      !picture_scales.empty() &&
          templates.weights.size() == templates.classes.size() * cohog::kRotations * cohog::kTemplateWeights,
      "a scanner needs a scale, and the templates of each class");
  std::vector<double> in_order(picture_scales.begin(), picture_scales.end());
  std::ranges::sort(in_order);
  std::vector<Size> sizes;
  for (const double scale : picture_scales) {
    Shrink shrink(device, picture, scale);
    const Size size = sizes.emplace_back(shrink.output_size());
    levels_.push_back({static_cast<float>(scale),
                       {device, weighted_classes(templates, scale / in_order[in_order.size() / 2])},
                       std::move(shrink),
                       {device, size},
                       {device, size},
                       {device, size}});
    bins_.emplace_back(levels_.back().bins.luma());
    capacity_ += max_candidates(cells_of(size), class_count_);
  }
  scorer_ = make_scorer(device, sizes, templates.weights);
}

void ItemScanner::run(ConstPlane luma, float threshold, const DetectionList& candidates) {
  check_argument(candidates.capacity() >= capacity_, "the list is too short for the candidates");
  Device& device = *tally_.device();
  const auto orient_level = [&](const Level& level, Overlap overlap) {
    orient(device, level.small.luma(), gradient_, level.bins.luma(), level.strength.luma(), 1, overlap);
  };
  for (size_t i = 0; i < levels_.size(); ++i) {
    levels_[i].shrink.run(luma, levels_[i].small.luma());
    if (i > 0) orient_level(levels_[i - 1], Overlap::previous);
  }
  orient_level(levels_.back(), Overlap::none);
  const std::span<const cohog::ScoreMap> maps = scorer_->run(bins_);
  int first_index = 0;
  for (size_t i = 0; i < levels_.size(); ++i) {
    const Level& level = levels_[i];
    const cohog::ScoreMap map = maps[i];
    find_candidates(device,
                    {map, level.classes.data(), class_count_, threshold, level.picture_scale, first_index},
                    tally_.data(), candidates);
    first_index += class_count_ * map.width * map.height;
  }
}

}  // namespace beltvision
