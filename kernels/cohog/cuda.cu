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
    if (y >= luma.height) return;
    const uint32_t border = y == 0 || y == luma.height - 1 ? ~0U : sides;
    *reinterpret_cast<uint32_t*>(bins.row(y) + x) = four_bins | border;
    *reinterpret_cast<uint32_t*>(strength.row(y) + x) = four_strengths & ~border;
  }
}

// A block makes one row: first the sums down each column, four columns a thread, and then the sums across.
__global__ void shrink_kernel(ShrinkRule rule, ConstPlane input, Plane output) {
  constexpr int kAtOnce = 5;  // rows whose loads overlap
  extern __shared__ uint4 column_sums[];
  begin_kernel();
  const int top = rule.start(blockIdx.x);
  const Span rows = rule.pixels(top);
  for (int word = threadIdx.x; word * 4 < input.width; word += blockDim.x) {
    uint4 sums{};
    for (int first = rows.begin; first < rows.end; first += kAtOnce) {
#pragma unroll
      for (int row = first; row < first + kAtOnce; ++row) {
        const uint32_t pixels =
            __ldg(reinterpret_cast<const uint32_t*>(input.row(clamped(row, 0, input.height - 1))) + word);
        const uint32_t weight = max(rule.cover(top, row), 0);
        sums = {__dp4a(pixels, weight, sums.x), __dp4a(pixels, weight << 8, sums.y),
                __dp4a(pixels, weight << 16, sums.z), __dp4a(pixels, weight << 24, sums.w)};
      }
    }
    column_sums[word] = sums;
  }
  __syncthreads();
  for (int x = threadIdx.x; x < output.width; x += blockDim.x) {
    const int left = rule.start(x);
    uint32_t sum = 0;
    for (int column = rule.pixels(left).begin; column < rule.pixels(left).end; ++column)
      sum += (&column_sums->x)[clamped(column, 0, input.width - 1)] * rule.cover(left, column);
    output.row(blockIdx.x)[x] = rule.mean(sum);
  }
}

constexpr int kCandidateColumns = 32, kCandidateRows = 8;  // of a block, with a frame of neighbours

// The tally counts the blocks that are done in its high half, and their candidates in its low half. The last
// block publishes the count and zeroes the tally, which saves a launch.
__global__ void candidates_kernel(const __grid_constant__ CandidateJob job, unsigned long long* tally,
                                  Detection* list, int* count) {
  __shared__ float best[kCandidateRows][kCandidateColumns];
  __shared__ int listed, start;
  begin_kernel();
  const int label = blockIdx.z, column = threadIdx.x, row = threadIdx.y;
  const int left = blockIdx.x * (kCandidateColumns - 2) - 1, top = blockIdx.y * (kCandidateRows - 2) - 1;
  const int x = left + column, y = top + row;
  const int earlier = job.first_index > 0 && column + row == 0 ? *count : 0;
  best[row][column] =
      best_score_at(job, label, clamped(x, 0, job.map.width - 1), clamped(y, 0, job.map.height - 1));
  if (column + row == 0) listed = earlier;
  __syncthreads();

  const bool own = column > 0 && column < kCandidateColumns - 1 && row > 0 && row < kCandidateRows - 1 &&
                   x < job.map.width && y < job.map.height;
  Detection found;
  const auto best_at = [&](int near_x, int near_y) { return best[near_y - top][near_x - left]; };
  const int place = own && find_candidate(job, label, x, y, best_at, found) ? atomicAdd(&listed, 1) : -1;
  __syncthreads();
  if (column + row == 0) {
    const unsigned long long before = atomicAdd(tally, 1ULL << 32 | (listed - earlier));
    start = static_cast<int>(before);
    if ((before >> 32) + 1 == gridDim.x * gridDim.y * gridDim.z) {
      *count = start + listed;
      *tally = 0;
    }
  }
  __syncthreads();
  if (place >= 0) list[start + place] = found;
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

void shrink(Device& device, ShrinkRule rule, ConstPlane input, Plane output) {
  require_aligned(input);
  const int words = ceil_div(input.width, 4);
  launch(device, shrink_kernel,
         {dim3(output.height), dim3(clamped(round_up(words, 32), 128, 512)), words * sizeof(uint4)}, rule,
         input, output);
}

void find_candidates(Device& device, const CandidateJob& job, uint64_t* tally, const DetectionList& list) {
  const dim3 blocks(ceil_div(job.map.width, kCandidateColumns - 2),
                    ceil_div(job.map.height, kCandidateRows - 2), job.class_count);
  launch(device, candidates_kernel, {blocks, dim3(kCandidateColumns, kCandidateRows)}, job,
         reinterpret_cast<unsigned long long*>(tally), list.items(), list.count());
}

}  // namespace beltvision::cuda
