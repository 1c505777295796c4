#include "kernels/hough/tensor_weights.hpp"

#include "kernels/core/each.hpp"
#include "kernels/warp/warp.hpp"

namespace beltvision {

HoughParams search_of_tensor(HoughParams search, Size tensor) {
  constexpr uint8_t kFullWeight = 255;
  const Size picture = search.size;
  const double scale = at_most(1.0 * picture.width / tensor.width, 1.0 * picture.height / tensor.height);
  const auto smaller = [&](int pixels) { return static_cast<int>(std::lround(pixels / scale)); };
  search.size = {smaller(picture.width), smaller(picture.height)};
  search.rho_step = clamped(search.rho_step / scale, at_most(search.rho_step, 1.0), hough::kMaxRhoStep);
  search.threshold = static_cast<uint32_t>(at_most(search.threshold / scale * kFullWeight, 4e9));
  search.voters = {std::nullopt, 0, kFullWeight, scale, scale / kFullWeight};
  for (Span& band : search.bands) band = {smaller(band.begin), smaller(band.end)};
  const std::vector<Span> visible = std::exchange(search.visible, {});
  for (int y = 0; y < search.size.height && !visible.empty(); ++y) {
    const Span row = visible[at_most(static_cast<int>((y + 0.5) * scale), picture.height - 1)];
    search.visible.push_back({smaller(row.begin), smaller(row.end)});
  }
  return search;
}

TensorWeights::TensorWeights(const DevicePtr& device, Size tensor, Size size)
    : sums_(device, static_cast<size_t>(tensor.width) * tensor.height),
      greatest_(device, 1),
      weights_(device, tensor) {
  if (size != tensor) stretched_ = ImageBuffer(device, size);
}

ConstPlane TensorWeights::run(const TensorView& tensor) {
  const Size size = weights_.size();
  check_argument(size == Size{tensor.shape[2], tensor.shape[1]}, "the tensor has changed its size");
  Device& device = *sums_.device();
  device.clear(greatest_.data(), greatest_.bytes());
  each(device, {size.width, size.height}, hough::PlaneSumJob{tensor, sums_.data(), greatest_.data()});
  each(device, {size.width, size.height}, hough::WeightJob{sums_.data(), greatest_.data(), weights_.luma()});
  if (!stretched_.device()) return weights_.luma();
  const Homography stretch = Homography::resizing(1.0 * size.width / stretched_.size().width,
                                                  1.0 * size.height / stretched_.size().height);
  Warp({.to_source = stretch, .border = Border::replicate}).run(device, weights_.image(), stretched_.image());
  return stretched_.luma();
}

}  // namespace beltvision
