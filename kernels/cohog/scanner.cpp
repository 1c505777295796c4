#include "kernels/cohog/scanner.hpp"

namespace beltvision {

ItemScanner::ItemScanner(const DevicePtr& device, Size picture, double picture_scale,
                         const Templates& templates)
    : picture_scale_(static_cast<float>(picture_scale)),
      min_gradient_(templates.min_gradient),
      shrink_(device, picture, picture_scale),
      small_(device, shrink_.output_size()),
      bins_(device, small_.size()),
      strength_(device, small_.size()),
      scorer_(make_scorer(device, small_.size(), templates.weights)),
      classes_(device, templates.classes),
      counters_(device, 2) {}

void ItemScanner::run(ConstPlane luma, float threshold, const DetectionList& candidates) {
  Device& device = *small_.device();
  shrink_.run(luma, small_.luma());
  gradient(device, small_.luma(), min_gradient_, bins_.luma(), strength_.luma());
  const cohog::ScoreMap map = scorer_->run(bins_.luma());
  find_candidates(device, {map, classes_.data(), class_count(), threshold, picture_scale_}, counters_.data(),
                  candidates);
}

}  // namespace beltvision
