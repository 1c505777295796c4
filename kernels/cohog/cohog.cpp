#include "kernels/cohog/cohog.hpp"

#include "kernels/core/dispatch.hpp"
#include "kernels/core/error.hpp"

namespace beltvision {

void gradient(Device& device, ConstPlane luma, int min_gradient, Plane bins, Plane strength) {
  orient(device, luma, {{}, static_cast<double>(at_least(min_gradient, 0))}, bins, strength);
}

Shrink::Shrink(const DevicePtr& device, Size input, double scale) : column_sums_(device, input.width) {
  if (!(scale >= kMinScale && scale <= kMaxScale)) {
    throw InputError(
        "The model would have to see this picture at {:.3g} times its size, and the limits are 1/{} and {}. "
        "Use pictures nearer in size to those that taught it.",
        1 / scale, kMaxScale, 1 / kMinScale);
  }
  rule_ = {static_cast<int>(std::lround(scale * 65536)),
           static_cast<int>(std::lround(at_least(scale, 1.0) * cohog::kSubpixels))};
  const auto scaled = [&](int side) { return at_least(static_cast<int>(std::lround(side / scale)), 1); };
  output_ = {scaled(input.width), scaled(input.height)};
  check_size(output_, "The picture, scaled for the model,");
}

void Shrink::run(ConstPlane input, Plane output) const {
  if (static_cast<size_t>(input.width) != column_sums_.size() || output.size() != output_) {
    throw std::invalid_argument("a shrink was given pictures of another size than it was made for");
  }
  Device& device = *column_sums_.device();
  BV_DISPATCH(device, shrink(device, rule_, input, output, column_sums_.data()));
}

std::unique_ptr<Scorer> make_scorer(const DevicePtr& device, Size bins, std::span<const int8_t> weights) {
  if (weights.empty() || weights.size() % (size_t{cohog::kRotations} * cohog::kTemplateWeights) != 0) {
    throw std::invalid_argument("a scorer needs the templates of a whole number of classes");
  }
  return BV_DISPATCH(*device, make_scorer(device, bins, weights));
}

void find_candidates(Device& device, const cohog::CandidateJob& job, int32_t* counters,
                     const DetectionList& list) {
  if (list.capacity() < max_candidates({job.map.width, job.map.height}, job.class_count)) {
    throw std::invalid_argument("the list is too short for the candidates that may be found");
  }
  BV_DISPATCH(device, find_candidates(device, job, counters, list));
}

}  // namespace beltvision
