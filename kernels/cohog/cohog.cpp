#include "kernels/cohog/cohog.hpp"

#include <algorithm>
#include <vector>

#include "kernels/core/dispatch.hpp"
#include "kernels/core/error.hpp"

namespace beltvision {

void gradient(Device& device, ConstPlane luma, int min_gradient, Plane bins, Plane strength) {
  orient(device, luma, {{}, static_cast<double>(at_least(min_gradient, 0))}, bins, strength);
}

Shrink::Shrink(const DevicePtr& device, Size input, double scale) : device_(device), input_(input) {
  check_size(input, "The picture to scale");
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
  if (input.size() != input_ || output.size() != output_) {
    throw std::invalid_argument("a shrink was given pictures of another size than it was made for");
  }
  BV_DISPATCH(*device_, shrink(*device_, rule_, input, output));
}

std::unique_ptr<Scorer> make_scorer(const DevicePtr& device, Size bins, std::span<const int8_t> weights,
                                    Size window) {
  using namespace cohog;
  if (window.width < 1 || window.height < 1 || window.width > kWindow || window.height > kWindow)
    throw InputError("A window cannot have {}x{} cells. Give from 1 to {} each way.", window.width,
                     window.height, kWindow);
  const size_t row_length = size_t{kCellCounts} * window.width;
  if (weights.empty() || weights.size() % (row_length * window.height) != 0)
    throw std::invalid_argument("a scorer needs the weights of a whole number of templates");

  // Both back ends know one window. A smaller one lies in its middle, among zeros.
  const size_t rows = weights.size() / row_length;
  const size_t corner = (kWindow / 2 - window.height / 2) * kWindow + kWindow / 2 - window.width / 2;
  std::vector<int8_t> padded(rows / window.height * kTemplateWeights);
  for (size_t row = 0; row < rows; ++row) {
    std::copy_n(&weights[row * row_length], row_length,
                &padded[row / window.height * kTemplateWeights +
                        (corner + row % window.height * kWindow) * kCellCounts]);
  }
  return BV_DISPATCH(*device, make_scorer(device, bins, padded));
}

void find_candidates(Device& device, const cohog::CandidateJob& job, uint64_t* tally,
                     const DetectionList& list) {
  if (list.capacity() < max_candidates({job.map.width, job.map.height}, job.class_count)) {
    throw std::invalid_argument("the list is too short for the candidates that may be found");
  }
  BV_DISPATCH(device, find_candidates(device, job, tally, list));
}

}  // namespace beltvision
