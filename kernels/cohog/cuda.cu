// Gradient, shrinking and candidates on the GPU.
#include "kernels/cohog/cohog.hpp"
#include "kernels/core/cuda_device.cuh"

namespace beltvision::cuda {
namespace {

using namespace cohog;

// sum + the dot product of four unsigned pixels and four signed taps.
__device__ int dot(uint32_t pixels, int taps, int sum) {
  asm("dp4a.u32.s32 %0,%1,%2,%0;" : "+r"(sum) : "r"(pixels), "r"(taps));
  return sum;
}

// min(255, floor(sqrt(squared))) in the low byte.
__device__ uint32_t strength_of(int squared) {
  float root;  // sqrt(n + 0.5) is at least 9e-4 from a whole number, so the approximate root has the exact
               // floor
  asm("sqrt.approx.ftz.f32 %0,%1;" : "=f"(root) : "f"(min(squared, 65535) + 0.5F));
  return __float_as_uint(__fadd_rd(root, 8388608.F));
}

// A thread makes 4x2 pixels. A row's last word reaches into the padding that alignment guarantees.
__global__ void __launch_bounds__(128)
    gradient_kernel(ConstPlane luma, int min_squared, Plane bins, Plane strength) {
  const int x = (blockIdx.x * 32 + threadIdx.x) * 4, top = (blockIdx.y * 4 + threadIdx.y) * 2;
  if (x >= luma.width) return;
  uint32_t patch[4][4];  // [row][i]: pixels x + i - 1, x + i and x + i + 1 in the low bytes
#pragma unroll
  for (int r = 0; r < 4; ++r) {
    const auto* row =
        reinterpret_cast<const uint32_t*>(luma.row(clamped(top + r - 1, 0, luma.height - 1)) + x);
    const uint32_t left = x > 0 ? __ldg(row - 1) : 0, middle = __ldg(row),
                   right = x + 4 < luma.width ? __ldg(row + 1) : 0;
    patch[r][0] = __funnelshift_r(left, middle, 24);
    patch[r][1] = middle;
    patch[r][2] = middle >> 8;
    patch[r][3] = __funnelshift_r(middle, right, 16);
  }
  const uint32_t sides = (x == 0 ? 0xff : 0) | (luma.width - x <= 4 ? ~0U << 8 * (luma.width - x - 1) : 0);
#pragma unroll
  for (int r = 0; r < 2; ++r) {
    uint32_t four_bins = 0, four_strengths = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      constexpr int kRightMinusLeft = 0x0100ff, kPlus = 0x010101, kMinus = 0xffffff;
      const int shared_rows = dot(patch[1][i], kRightMinusLeft, dot(patch[2][i], kRightMinusLeft, 0));
      const int dx = dot(patch[r == 0 ? 0 : 3][i], kRightMinusLeft, shared_rows);
      const int dy = dot(patch[r][i], kPlus, dot(patch[r + 2][i], kMinus, 0));
      const int squared = dx * dx + dy * dy;
      four_bins = __funnelshift_r(four_bins, squared < min_squared ? kNoBin : orientation_bin(dx, dy), 8);
      four_strengths = __funnelshift_r(four_strengths, strength_of(squared), 8);
    }
    const int y = top + r;
    if (y >= luma.height) return;
    const uint32_t border = y == 0 || y == luma.height - 1 ? ~0U : sides;
    *reinterpret_cast<uint32_t*>(bins.row(y) + x) = four_bins | border;
    *reinterpret_cast<uint32_t*>(strength.row(y) + x) = four_strengths & ~border;
  }
}

__global__ void shrink_kernel(ShrinkRule rule, ConstPlane input, Plane output) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= output.width || y >= output.height) return;
  const int left = rule.start(x), top = rule.start(y);
  const Span columns = rule.pixels(left), rows = rule.pixels(top);
  uint32_t sum = 0;
  for (int row = rows.begin; row < rows.end; ++row) {
    const uint8_t* pixels = input.row(clamped(row, 0, input.height - 1));
    uint32_t row_sum = 0;
    for (int column = columns.begin; column < columns.end; ++column) {
      row_sum += __ldg(pixels + clamped(column, 0, input.width - 1)) * rule.cover(left, column);
    }
    sum += row_sum * rule.cover(top, row);
  }
  output.row(y)[x] = rule.mean(sum);
}

// The last block to finish publishes the count and zeroes the counters, which saves a launch.
__global__ void candidates_kernel(CandidateJob job, int* counters, Detection* list, int* count) {
  int* listed = counters;
  int* blocks_done = counters + 1;
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  const int earlier = job.first_index > 0 ? *count : 0;
  Detection found;
  if (index < job.class_count * job.map.width * job.map.height && find_candidate(job, index, found)) {
    list[earlier + atomicAdd(listed, 1)] = found;
  }
  __syncthreads();
  if (threadIdx.x != 0) return;
  __threadfence();
  if (atomicAdd(blocks_done, 1) + 1 == static_cast<int>(gridDim.x)) {
    *count = earlier + atomicExch(listed, 0);
    *blocks_done = 0;
  }
}

}  // namespace

void gradient(Device& device, ConstPlane luma, int min_squared, Plane bins, Plane strength) {
  for (const ConstPlane plane : {luma, ConstPlane(bins), ConstPlane(strength)}) require_aligned(plane);
  launch(device, gradient_kernel, {dim3(ceil_div(luma.width, 128), ceil_div(luma.height, 8)), dim3(32, 4)},
         luma, min_squared, bins, strength);
}

void shrink(Device& device, ShrinkRule rule, ConstPlane input, Plane output, uint32_t* /*column_sums*/) {
  launch(device, shrink_kernel, {dim3(ceil_div(output.width, 32), ceil_div(output.height, 4)), dim3(32, 4)},
         rule, input, output);
}

void find_candidates(Device& device, const CandidateJob& job, int32_t* counters, const DetectionList& list) {
  constexpr int kThreads = 64;
  launch(device, candidates_kernel,
         {dim3(ceil_div(job.class_count * job.map.width * job.map.height, kThreads)), kThreads}, job,
         counters, list.items(), list.count());
}

}  // namespace beltvision::cuda
