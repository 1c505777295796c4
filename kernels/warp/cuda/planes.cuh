// The commonest warp has kernels of its own: packed 8-bit planes, bilinear, with a constant border.
#pragma once

#include "kernels/warp/backends.hpp"

namespace beltvision::cuda {

struct PlaneJob {
  ConstPlane source;  // may be empty, which fills the target with the border
  Plane target;
  warping::PlaneMap map;
  int channels;
  uint32_t border;  // the border pixel, repeated to fill four bytes
};

// Whether the pixels of both pictures are their channels' bytes, in one order.
inline bool is_packed(const warping::Setup<float>& part) {
  const auto offsets = part.source.offsets.begin();
  return warping::is_packed(part.target, part.channels, 1) &&
         (part.source.width == 0 ||
          (part.source.pixel_step == part.channels &&
           std::equal(offsets, offsets + part.channels, part.target.offsets.begin())));
}

// False, with nothing done, unless all the parts suit those kernels.
bool warp_planes(Device& device, std::span<const warping::Setup<float>> parts);

void warp_four_channels(Device& device, const PlaneJob& job);

}  // namespace beltvision::cuda
