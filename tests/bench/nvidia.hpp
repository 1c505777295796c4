// NVIDIA's driver and NPP. They are loaded when they are needed, so that the benchmark can be built without
// them.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "kernels/core/homography.hpp"
#include "kernels/core/image.hpp"
#include "kernels/warp/options.hpp"

namespace beltvision::bench {

// Of the whole card, in bytes. It needs a DeviceScope.
size_t used_device_memory();

// NPP's warps, which queue their work on CUDA's default stream.
struct Npp {
  // A picture of a batch, laid out as NppiWarpPerspectiveBatchCXR.
  struct Picture {
    const void* source;
    int source_pitch;
    void* target;
    int target_pitch;
    const double* forward;  // on the device
    std::array<double, 9> scratch;
  };

  // Nothing without NPP. `pixels` is as in its functions' names, such as "8u_C3".
  static std::optional<Npp> load(const std::string& pixels, Method method);

  std::function<void(ConstPlane source, Plane target, const Homography& forward)> warp;
  // The maps have a float for each pixel of the target.
  std::function<void(ConstPlane source, Plane target, const float* us, const float* vs)> remap;
  // The list lies on the device.
  std::function<void(Size source, Size target, Picture* list, int count)> warp_batch;
};

void wait_for_all_streams();

}  // namespace beltvision::bench
