// What the two kernels of the warp share.
#pragma once

#include "kernels/warp/backends.hpp"

namespace beltvision::cuda {

// Whether the pixels of both pictures are their channels' bytes, in one order.
inline bool is_packed(const warping::Setup<float>& part) {
  const auto offsets = part.source.offsets.begin();
  return warping::is_packed(part.target, part.channels, 1) &&
         (part.source.width == 0 ||
          (part.source.pixel_step == part.channels &&
           std::equal(offsets, offsets + part.channels, part.target.offsets.begin())));
}

// False, with nothing done, unless all the parts suit that kernel.
bool warp_tiles(Device& device, std::span<const warping::Setup<float>> parts);

}  // namespace beltvision::cuda
