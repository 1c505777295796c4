#include "kernels/core/cuda_device.cuh"
#include "kernels/probe/probe.hpp"

namespace beltvision::cuda {
namespace {

using namespace probe;

constexpr int kWarps = 32;
constexpr int kRowsLane = kTaps, kRowSumLane = kTaps + 1;  // the lanes after the taps count the rows

// A block takes one stretch of one line. Warps are rows, and lanes are taps.
__global__ void __launch_bounds__(32 * kWarps) probe_kernel(const __grid_constant__ Job job) {
  __shared__ uint32_t sums[32];
  const int lane = threadIdx.x, warp = threadIdx.y, stretch = blockIdx.x;
  if (warp == 0) sums[lane] = 0;
  __syncthreads();
  const Line line = job.line(blockIdx.y);
  const Span rows = job.rows(stretch);
  uint32_t sum = 0;
  for (int y = rows.begin + warp; y < rows.end; y += kWarps) {
    const int first = first_tap(job, line, y);
    if (first >= 0) sum += lane < kTaps ? tap_value(job.luma.row(y), first, lane) : lane == kRowsLane ? 1 : y;
  }
  atomicAdd(&sums[lane], sum);
  __syncthreads();
  if (warp != 0) return;

  LineProfiles& out = job.out[blockIdx.y];
  Profile& profile = out.stretches[stretch];
  const uint32_t seen = sums[kRowsLane];
  if (lane < kTaps) profile.luma[lane] = mean_of(sums[lane], kLumaScale / kSubpixels, seen);
  if (lane == kRowsLane) profile.rows = seen;
  if (lane == kRowSumLane) profile.middle_row = mean_of(sums[lane], 2, seen);
  if (lane == 0 && stretch == 0) out.line = line;
}

}  // namespace

void probe_lines(Device& device, const Job& job) {
  launch(device, probe_kernel, {dim3(kStretches, job.bands * job.lines_per_band), dim3(32, kWarps)}, job);
}

}  // namespace beltvision::cuda
