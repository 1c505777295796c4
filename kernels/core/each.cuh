#pragma once

#include "kernels/core/cuda_device.cuh"
#include "kernels/core/each.hpp"

namespace beltvision::cuda {

template <class Job>
__global__ void __launch_bounds__(128) each_kernel(Extent extent, const __grid_constant__ Job job) {
  begin_kernel();
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  if (x >= static_cast<unsigned>(extent.x)) return;
  for (int z = blockIdx.z; z < extent.z; z += gridDim.z) {
    for (int y = blockIdx.y * blockDim.y + threadIdx.y; y < extent.y; y += gridDim.y * blockDim.y)
      job(x, y, z);
  }
}

template <class Job>
void each(Device& device, Extent extent, const Job& job) {
  const dim3 threads = extent.y < 4 ? dim3(128) : dim3(32, 4);
  const dim3 blocks((extent.x - 1) / threads.x + 1, at_most(ceil_div(extent.y, threads.y), kMaxGridRows),
                    at_most(extent.z, kMaxGridRows));
  launch(device, each_kernel<Job>, {blocks, threads}, extent, job);
}

}  // namespace beltvision::cuda

#define BV_EACH_ON_GPU(...) template void beltvision::cuda::each(Device&, Extent, const __VA_ARGS__&)
