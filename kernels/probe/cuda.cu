#include "kernels/core/cuda_device.cuh"
#include "kernels/probe/probe.hpp"

namespace beltvision::cuda {
namespace {

using namespace probe;

constexpr int kWarps = 16, kThreads = 32 * kWarps;
constexpr int kCrossingBlocks = kLines * kStretches;
// A row of the thumbnail takes this many blocks, so that each thread has one row of one cell.
constexpr int kCellsPerBlock = kThreads / kRowsPerCell, kBlocksPerRow = kThumbnailColumns / kCellsPerBlock;
static_assert(kTaps == 32 && kThumbnailColumns % kCellsPerBlock == 0);

// One stretch of one line. Warps are rows, and lanes are taps.
__device__ void cross(const Job& job, int index, int stretch) {
  __shared__ uint32_t sums[kTaps], rows, row_sum;
  __shared__ int profile[kTaps];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const Line line = job.line(index);
  LineReading& out = job.out->lines[index];
  if (threadIdx.x == 0 && stretch == 0) out.line = line;
  if (line.votes == 0) {
    if (threadIdx.x == 0) out.stretches[stretch] = {};
    return;
  }
  if (warp == 0) sums[lane] = 0;
  if (threadIdx.x == 0) rows = row_sum = 0;
  __syncthreads();

  const Span span = part_of(job.luma.height, stretch, kStretches);
  uint32_t sum = 0, own_rows = 0, own_row_sum = 0;
  for (int y = span.begin + warp; y < span.end; y += kWarps) {
    const int position = position_in_row(job, line, y);
    if (position < 0) continue;
    sum += tap_value(job.luma.row(y), job.visible[y], comb_at(position, job.pitch), job.pitch, lane);
    ++own_rows;
    own_row_sum += y;
  }
  atomicAdd(&sums[lane], sum);
  if (lane == 0) {
    atomicAdd(&rows, own_rows);
    atomicAdd(&row_sum, own_row_sum);
  }
  __syncthreads();
  if (warp != 0) return;

  profile[lane] = tap_mean(sums[lane], rows, job.pitch);
  __syncwarp();
  int best = appeal_of(profile, lane, sign_of(line), job.reach);
  for (int distance = 16; distance > 0; distance /= 2)
    best = at_least(best, __shfl_xor_sync(kWholeWarp, best, distance));
  if (lane != 0) return;
  Crossing crossing = crossing_at(profile, gap_of(best), job.pitch);
  crossing.middle_row = middle_row_of(span, rows, row_sum);
  out.stretches[stretch] = crossing;
}

// Neighbouring lanes take the rows of one cell.
__device__ void shrink(const Job& job, int cell_row, int first_cell) {
  const int cell = first_cell + threadIdx.x / kRowsPerCell, sample = threadIdx.x % kRowsPerCell;
  const Span columns = part_of(job.luma.width, cell, kThumbnailColumns);
  const uint8_t* row = job.luma.row(sampled_row(job.luma.height, cell_row, sample));
  const Span in_view = in_view_of_cells(job, cell_row);
  uint32_t sum = 0;
#pragma unroll 8
  for (int x = columns.begin; x < columns.end; ++x) sum += row[x];
  for (int distance = kRowsPerCell / 2; distance > 0; distance /= 2)
    sum += __shfl_xor_sync(kWholeWarp, sum, distance);
  if (sample == 0) job.out->thumbnail[cell_row][cell] = cell_mean(sum, columns, in_view);
}

__global__ void __launch_bounds__(kThreads) probe_kernel(const __grid_constant__ Job job) {
  const int block = blockIdx.x;
  if (block < kCrossingBlocks) {
    cross(job, block / kStretches, block % kStretches);
  } else {
    const int part = block - kCrossingBlocks;
    shrink(job, part / kBlocksPerRow, part % kBlocksPerRow * kCellsPerBlock);
  }
}

}  // namespace

void probe_frame(Device& device, const Job& job) {
  launch(device, probe_kernel, {dim3(kCrossingBlocks + kThumbnailRows * kBlocksPerRow), dim3(kThreads)}, job);
}

}  // namespace beltvision::cuda
