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
                         const Templates& templates, Scales order)
    : gradient_{.min_gradient = static_cast<double>(templates.min_gradient)},
      class_count_(static_cast<int>(templates.classes.size())),
      tally_(device, 1) {
  check_argument(
      !picture_scales.empty() &&
          templates.weights.size() == templates.classes.size() * cohog::kRotations * cohog::kTemplateWeights,
      "a scanner needs a scale, and the templates of each class");
  std::vector<double> in_order(picture_scales.begin(), picture_scales.end());
  std::ranges::sort(in_order);
  for (const double scale : picture_scales) {
    const bool is_last = levels_.size() + 1 == picture_scales.size();
    const DevicePtr queue = is_last || order == Scales::in_turn ? device : device->branch(Urgency::usual);
    Shrink shrink(queue, picture, scale);
    const Size size = shrink.output_size();
    levels_.push_back({queue,
                       static_cast<float>(scale),
                       {device, weighted_classes(templates, scale / in_order[in_order.size() / 2])},
                       std::move(shrink),
                       {queue, size},
                       {queue, size},
                       {queue, size},
                       make_scorer(queue, size, templates.weights)});
    capacity_ += max_candidates(cells_of(size), class_count_);
  }
}

void ItemScanner::run(ConstPlane luma, float threshold, const DetectionList& candidates) {
  check_argument(candidates.capacity() >= capacity_, "the list is too short for the candidates");
  Device& device = *tally_.device();
  for (Level& level : levels_) {
    Device& queue = *level.queue;
    if (&queue != &device) {
      queue.follow_queue(device);
      queue.hold_back();
    }
    level.shrink.run(luma, level.small.luma());
    orient(queue, level.small.luma(), gradient_, level.bins.luma(), level.strength.luma());
    level.map = level.scorer->run(level.bins.luma());
    if (&queue != &device) queue.submit();
  }
  for (const Level& level : levels_) {
    if (level.queue.get() != &device) device.follow_queue(*level.queue);
  }
  int first_index = 0;
  for (const Level& level : levels_) {
    find_candidates(
        device, {level.map, level.classes.data(), class_count_, threshold, level.picture_scale, first_index},
        tally_.data(), candidates);
    first_index += class_count_ * level.map.width * level.map.height;
  }
}

}  // namespace beltvision
