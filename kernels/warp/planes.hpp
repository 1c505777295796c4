// The quick way for the commonest warp: packed 8-bit planes, bilinear, with a constant border.
#pragma once

#include <span>

#include "kernels/warp/math.hpp"

namespace beltvision {

namespace cpu {
void warp_planes(Device& device, std::span<const warping::PlaneJob> jobs);
}
namespace cuda {
// At most kMaxPlanes, all aligned.
void warp_planes(Device& device, std::span<const warping::PlaneJob> jobs);
void warp_four_channels(Device& device, const warping::PlaneJob& job);
}  // namespace cuda

}  // namespace beltvision
