#include "kernels/cohog/orientation.hpp"

#include "kernels/cohog/backends.hpp"
#include "kernels/core/each.hpp"
#include "kernels/core/error.hpp"

namespace beltvision {

cohog::BinRule::BinRule(int bin_count) : bins(bin_count) {
  if (bins < Orientations::kMinBins || bins > Orientations::kMaxBins) {
    throw InputError("Orientations cannot have {} bins. Give from {} to {}.", bins, Orientations::kMinBins,
                     Orientations::kMaxBins);
  }
  const auto fixed = [](double value) { return static_cast<int32_t>(std::lround(value * (1 << 30))); };
  for (const int sign : {1, -1}) {
    Half& half = halves[sign > 0 ? 0 : 1];
    const int last = sign > 0 ? 180 : 179;
    for (int k = 0; k < Orientations::kMaxBins / 2; ++k) {
      // The first degree that rounds to more than k bins from zero. Halves round up, so the two signs differ.
      const int degree = ceil_div(360 * k + (sign > 0 ? 180 : 181), bins);
      if (degree <= last)
        half.borders[half.count++] = {fixed(std::cos(radians(degree))), fixed(std::sin(radians(degree)))};
    }
  }
}

void orient(Device& device, ConstPlane luma, const GradientParams& params, Plane bins, Plane strength,
            int count, Overlap overlap) {
  check_argument(bins.size() == luma.size() && (strength.data == nullptr || strength.size() == luma.size()),
                 "a gradient has the size of its picture");
  if (!(params.min_gradient >= 0 && std::isfinite(params.min_gradient)))
    throw InputError("The minimum gradient is {}. Give a finite number, 0 or more.", params.min_gradient);
  if (luma.width == 0 || luma.height == 0) return;
  const double limit = at_most(params.min_gradient, 2000.0);  // no gradient reaches 1082
  const int min_squared = static_cast<int>(std::ceil(limit * limit));
  constexpr int kRowsOfALaunch = 1 << 18;
  const bool suits_device =
      device.backend() == Backend::cpu ||
      (luma.aligned() && bins.aligned() && strength.aligned() && luma.height <= kRowsOfALaunch);
  if (params.orientations == Orientations{} && count == 1 && strength.data != nullptr && suits_device &&
      limit <= 255) {
    cohog::GradientJob job{luma, bins, strength, min_squared, params.stripes, overlap};
    for (Span& stripe : job.stripes) {
      stripe.end = clamped(stripe.end, 0, luma.width);
      stripe.begin = clamped(stripe.begin, 0, stripe.end);
    }
    return BV_DISPATCH(device, gradient(device, job));
  }
  each(device, {luma.width, luma.height, count},
       cohog::OrientationJob{luma, bins, strength, params.orientations.gradient,
                             cohog::BinRule(params.orientations.bins), min_squared});
}

}  // namespace beltvision
