#include "kernels/core/cuda_device.cuh"
#include "kernels/motion/motion.hpp"

namespace beltvision::cuda {
namespace {

using namespace motion;

static_assert(kLaneWidth == sizeof(uint4) && kMaxShifts <= kMaxSamples);

__device__ int32_t sample_of(const Job& job, int lane, int index) {
  const Layout& layout = job.layout;
  constexpr unsigned kOnes = 0x01010101;
  unsigned sum = 0;
  for (int y = 0; y < layout.sample_rows; ++y) {
    const uint8_t* row = job.luma.row(layout.top + index * layout.sample_rows + y);
    const uint4 pixels = *reinterpret_cast<const uint4*>(row + layout.left + lane * layout.lane_pitch);
    sum = __dp4a(pixels.x, kOnes,
                 __dp4a(pixels.y, kOnes, __dp4a(pixels.z, kOnes, __dp4a(pixels.w, kOnes, sum))));
  }
  return static_cast<int32_t>(sum);
}

// A block takes one lane. A thread is first a sample, and then a shift.
__global__ void __launch_bounds__(kMaxSamples) motion_kernel(const __grid_constant__ Job job) {
  __shared__ int32_t samples[kMaxSamples];
  __shared__ uint32_t sloped[2 * kWords + 2], rising[2 * kWords + 2];
  __shared__ Slopes now, before;
  begin_kernel(job.overlap);
  const int lane = blockIdx.x, i = threadIdx.x, count = job.layout.samples;
  if (lane == job.layout.lanes) return;
  if (lane == 0 && i < kMaxShifts) job.next_agreement[i] = 0;
  if (i <= kWords) {
    before.sloped[i] = job.reference[lane].sloped[i];
    before.rising[i] = job.reference[lane].rising[i];
  }
  if (i < 2) sloped[2 * kWords + i] = rising[2 * kWords + i] = 0;
  samples[i] = i < count ? sample_of(job, lane, i) : 0;
  __syncthreads();

  const int slope = i >= 2 && i < count - 2 ? slope_at(samples, i) : 0;
  const uint32_t warp_sloped = __ballot_sync(kWholeWarp, slope != 0);
  const uint32_t warp_rising = __ballot_sync(kWholeWarp, slope > 0);
  if (i % 32 == 0) {
    sloped[i / 32] = warp_sloped;
    rising[i / 32] = warp_rising;
  }
  __syncthreads();

  if (i <= kWords) {
    job.slopes[lane].sloped[i] = now.sloped[i] = uint64_t{sloped[2 * i + 1]} << 32 | sloped[2 * i];
    job.slopes[lane].rising[i] = now.rising[i] = uint64_t{rising[2 * i + 1]} << 32 | rising[2 * i];
  }
  __syncthreads();
  if (i <= 2 * job.reach) atomicAdd(&job.agreement[i], agreement_at(now, before, count, i - job.reach));
}

}  // namespace

void match_motion(Device& device, const Job& job) {
  require_aligned(job.luma);
  launch(device, motion_kernel, {dim3(columns_of_blocks(job.layout.lanes, job.overlap)), dim3(kMaxSamples)},
         job);
}

}  // namespace beltvision::cuda
