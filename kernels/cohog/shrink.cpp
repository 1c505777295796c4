#include "kernels/cohog/shrink.hpp"

#include "kernels/cohog/backends.hpp"
#include "kernels/core/dispatch.hpp"
#include "kernels/core/error.hpp"

namespace beltvision {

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
  check_argument(input.size() == input_ && output.size() == output_,
                 "a shrink was given pictures of another size than it was made for");
  BV_DISPATCH(*device_, shrink(*device_, rule_, input, output));
}

}  // namespace beltvision
