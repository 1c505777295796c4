#include "kernels/cohog/backends.hpp"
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
  // sqrt(n + 0.5) is at least 9e-4 from a whole number, so the approximate root has the exact floor.
  float root;
  asm("sqrt.approx.ftz.f32 %0,%1;" : "=f"(root) : "f"(min(squared, 65535) + 0.5F));
  return __float_as_uint(__fadd_rd(root, 8388608.F));
}

// A thread makes 4x2 pixels. It reads a row's last word whole, from the padding that alignment guarantees.
__global__ void __launch_bounds__(128) gradient_kernel(const __grid_constant__ GradientJob job) {
  begin_kernel(job.overlap);
  const auto& [luma, bins, strength, min_squared, stripes, overlap] = job;
  const Span stripe = blockIdx.z == 0 ? stripes[0] : stripes[1];
  const int x = (stripe.begin & ~3) + (blockIdx.x * 32 + threadIdx.x) * 4,
            top = (blockIdx.y * 4 + threadIdx.y) * 2;
  if (x >= stripe.end) return;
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
    const uint32_t border = y == 0 || y == luma.height - 1 ? ~0U : sides;
    store_word(bins, luma.width, x, y, four_bins | border);
    store_word(strength, luma.width, x, y, four_strengths & ~border);
  }
}

}  // namespace

void gradient(Device& device, const GradientJob& job) {
  for (const ConstPlane plane : {job.luma, ConstPlane(job.bins), ConstPlane(job.strength)})
    require_aligned(plane);
  int widest = 1;
  for (const Span stripe : job.stripes) widest = at_least(widest, stripe.end - (stripe.begin & ~3));
  const dim3 blocks(columns_of_blocks(ceil_div(widest, 128), job.overlap), ceil_div(job.luma.height, 8),
                    job.stripes[1].end > job.stripes[1].begin ? 2 : 1);
  launch(device, gradient_kernel, {blocks, dim3(32, 4)}, job);
}

}  // namespace beltvision::cuda
