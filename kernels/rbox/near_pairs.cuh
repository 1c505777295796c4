// Circles rule out nearly every pair of boxes. The few that are left are packed across a warp for their IoU.
#pragma once

#include "kernels/core/cuda_device.cuh"
#include "kernels/rbox/math.hpp"

namespace beltvision::cuda {

template <class Real>
struct alignas(16) Circle {
  Real x, y, radius;

  __device__ static Circle of(BoxOf<Real> box) { return {box.x, box.y, rbox::radius(box)}; }
  __device__ bool touches(Circle other) const {
    return rbox::circles_touch(other.x - x, other.y - y, other.radius + radius);
  }
};

// One warp's, in shared memory.
struct BitQueue {
  static constexpr int kLength = 256;
  unsigned short places[kLength];
};

// Calls work(lane, bit) for each set bit of each lane, spread evenly over the warp.
template <class Work>
__device__ void for_each_bit(unsigned bits, int lane, BitQueue& queue, Work work) {
  const int end = running_sum(__popc(bits), lane);
  const int total = __shfl_sync(kWholeWarp, end, 31);
  int at = end - __popc(bits);
  for (int first = 0; first < total; first += BitQueue::kLength) {
    for (; bits != 0 && at < first + BitQueue::kLength; bits &= bits - 1)
      queue.places[at++ - first] = lane * 32 + __ffs(bits) - 1;
    __syncwarp();
    for (int k = lane; k < min(BitQueue::kLength, total - first); k += 32)
      work(queue.places[k] / 32, queue.places[k] % 32);
    __syncwarp();
  }
}

}  // namespace beltvision::cuda
