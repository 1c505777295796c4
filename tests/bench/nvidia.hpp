// NVIDIA's driver and NPP. They are loaded when they are needed, so that the benchmark can be built without
// them.
#pragma once

#include <functional>

#include "kernels/core/homography.hpp"
#include "kernels/core/image.hpp"

namespace beltvision::bench {

// Of the whole card, in bytes. It needs a DeviceScope.
size_t used_device_memory();

// Queues NPP's bilinear perspective warp, for 1 or 4 channels, on CUDA's default stream. Null without NPP.
using NppWarp = std::function<void(ConstPlane source, Plane target, const Homography& forward)>;
NppWarp load_npp_warp(int channels);

void wait_for_all_streams();

}  // namespace beltvision::bench
