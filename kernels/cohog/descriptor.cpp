#include "kernels/cohog/descriptor.hpp"

#include "kernels/core/arguments.hpp"
#include "kernels/core/each.hpp"
#include "kernels/core/error.hpp"

namespace beltvision {

void DescriptorLayout::check() const {
  constexpr int kMaxBlockSize = 4096;  // a float counts its pixels exactly
  const cohog::BinRule valid_bins(gradient.orientations.bins);
  if (block_size < 1 || block_size > kMaxBlockSize || blocks.width < 1 || blocks.height < 1 ||
      int64_t{block_size} * at_least(blocks.width, blocks.height) > kMaxSide) {
    throw InputError(
        "{}x{} blocks of {} pixels make no window. Give blocks of 1 to {} pixels, and sides of 1 to {}.",
        blocks.width, blocks.height, block_size, kMaxBlockSize, kMaxSide);
  }
  if (int64_t{blocks.width} * blocks.height * pairs() * cohog::kOffsets > kMaxLength)
    throw InputError("The descriptor would have more than {} values. Use larger blocks or fewer bins.",
                     kMaxLength);
}

void describe(const DevicePtr& device, ConstPlane windows, int count, const DescriptorLayout& layout,
              float* descriptors) {
  layout.check();
  check_argument(count >= 0, "the number of windows is negative");
  if (windows.size() != layout.window()) {
    throw InputError("The window is {}x{} pixels, and its blocks cover {}x{}. Crop it to whole blocks.",
                     windows.width, windows.height, layout.window().width, layout.window().height);
  }
  const Array<uint8_t> memory(device, static_cast<size_t>(windows.width) * windows.height * count);
  const Plane bins{memory.data(), windows.width, windows.height, windows.width};
  orient(*device, windows, layout.gradient, bins, {}, count);
  device->clear(descriptors, sizeof(float) * layout.length() * count);
  each(*device, {bins.width, bins.height, count}, cohog::DescriptorJob{bins, layout, descriptors});
}

}  // namespace beltvision
