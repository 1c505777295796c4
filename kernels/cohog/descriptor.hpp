// libcohog's descriptor. Each window is a picture of its own, so its border has no orientation.
#pragma once

#include "kernels/cohog/orientation.hpp"

namespace beltvision {

// A descriptor is [offset][block y][block x][bin][neighbour's bin].
struct DescriptorLayout {
  static constexpr int64_t kMaxLength = 1 << 26;

  GradientParams gradient{{Gradient::central}};
  int block_size = 6;
  Size blocks{3, 6};

  [[nodiscard]] BV_PORTABLE Size window() const {
    return {blocks.width * block_size, blocks.height * block_size};
  }
  [[nodiscard]] BV_PORTABLE int pairs() const {
    return gradient.orientations.bins * gradient.orientations.bins;
  }
  [[nodiscard]] BV_PORTABLE int offset_length() const { return blocks.width * blocks.height * pairs(); }
  [[nodiscard]] BV_PORTABLE int length() const { return cohog::kOffsets * offset_length(); }
  // Where the counts of a pixel's block and bin start, for the first offset.
  [[nodiscard]] BV_PORTABLE int start_of(int x, int y, int bin) const {
    return (y / block_size * blocks.width + x / block_size) * pairs() + bin * gradient.orientations.bins;
  }

  // Throws an InputError for an impossible layout.
  void check() const;
};

// `windows` holds `count` of them, one below the other. Each gives layout.length() counts. It frees memory,
// for which a GPU waits unless its stream is borrowed.
void describe(const DevicePtr& device, ConstPlane windows, int count, const DescriptorLayout& layout,
              float* descriptors);

namespace cohog {

// The counts are small whole numbers, so their order of adding does not matter.
struct DescriptorJob {
  static constexpr bool kThreadsShareOnlyZ = true;  // which spares the CPU an atomic for every pair

  ConstPlane bins;
  DescriptorLayout layout;
  float* descriptors;

  BV_PORTABLE void operator()(int x, int y, int z) const {
    const int bin = bins.row(z * bins.height + y)[x];
    if (bin == kNoBin) return;
    float* counts = descriptors + static_cast<ptrdiff_t>(z) * layout.length() + layout.start_of(x, y, bin);
    for (int i = 0; i < kOffsets; ++i, counts += layout.offset_length()) {
      const int near_x = x + offset(i).x;
      const int near_y = y + offset(i).y;
      if (near_x < 0 || near_x >= bins.width || near_y >= bins.height) continue;
      const int neighbour = bins.row(z * bins.height + near_y)[near_x];
      if (neighbour == kNoBin) continue;
#ifdef __CUDA_ARCH__
      atomicAdd(counts + neighbour, 1.F);
#else
      ++counts[neighbour];
#endif
    }
  }
};

}  // namespace cohog
}  // namespace beltvision
