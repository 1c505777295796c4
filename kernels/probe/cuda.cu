#include "kernels/core/cuda_device.cuh"
#include "kernels/probe/probe.hpp"

namespace beltvision::cuda {
namespace {

using namespace probe;

constexpr int kWarps = 8, kThreads = 32 * kWarps;
constexpr int kRowsAtOnce = 9;  // for each warp: a stretch of a 1080p picture in one go
// A row of the thumbnail takes this many blocks, so that each thread has one row of one cell.
constexpr int kCellsPerBlock = kThreads / kRowsPerCell, kBlocksPerRow = kThumbnailColumns / kCellsPerBlock;
static_assert(kTaps == 32 && kThumbnailColumns % kCellsPerBlock == 0);

// The readings cross the bus, where each store is a packet. So a warp writes a whole value at once.
template <class Value>
__device__ void store_by_lanes(Value& to, const Value& value, int lane) {
  constexpr int kWords = sizeof(Value) / sizeof(uint32_t);
  uint32_t words[kWords];
  memcpy(words, &value, sizeof words);
  uint32_t own = 0;
#pragma unroll
  for (int i = 0; i < kWords; ++i) own = lane == i ? words[i] : own;
  if (lane < kWords) reinterpret_cast<uint32_t*>(&to)[lane] = own;
}

// One stretch of one line. Warps are rows, and lanes are taps.
template <int Pitch>
__device__ void cross(const Job& job, int index, int stretch) {
  __shared__ uint32_t sums[kTaps], rows, row_sum;
  __shared__ int profile[kTaps];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const Line line = job.line(index);
  LineReading& out = job.out->lines[index];
  if (warp == 1 && stretch == 0) store_by_lanes(out.line, line, lane);
  if (line.votes == 0) {
    if (warp == 0) store_by_lanes(out.stretches[stretch], {}, lane);
    return;
  }
  if (warp == 0) sums[lane] = 0;
  if (threadIdx.x == 0) rows = row_sum = 0;
  __syncthreads();

  const Span span = part_of(job.rows, stretch, kStretches);
  uint32_t sum = 0, own_rows = 0, own_row_sum = 0;
  for (int first = span.begin + warp; first < span.end; first += kWarps * kRowsAtOnce) {
    // Each of the first lanes places the line in one row. Then nothing branches, so all the loads overlap.
    const int y = first + lane * kWarps;
    const bool mine = lane < kRowsAtOnce && y < span.end;
    const Span visible = job.visible[mine ? y : first];
    const int position = mine ? position_in_row(job, line, y) : -1;
    own_rows += position >= 0 ? 1 : 0;
    own_row_sum += position >= 0 ? y : 0;
#pragma unroll
    for (int i = 0; i < kRowsAtOnce; ++i) {
      const int at = __shfl_sync(kWholeWarp, position, i);
      const Span seen{__shfl_sync(kWholeWarp, visible.begin, i), __shfl_sync(kWholeWarp, visible.end, i)};
      const uint32_t value = tap_value(job.luma.row(at < 0 ? 0 : first + i * kWarps),
                                       at < 0 ? Span{0, 1} : seen, comb_at(at, Pitch), Pitch, lane);
      sum += at < 0 ? 0 : value;
    }
  }
  atomicAdd(&sums[lane], sum);
  if (lane < kRowsAtOnce) {
    atomicAdd(&rows, own_rows);
    atomicAdd(&row_sum, own_row_sum);
  }
  __syncthreads();
  if (warp != 0) return;

  profile[lane] = tap_mean(sums[lane], rows, Pitch);
  __syncwarp();
  int best = appeal_of(profile, lane, sign_of(line), job.reach);
  for (int distance = 16; distance > 0; distance /= 2)
    best = at_least(best, __shfl_xor_sync(kWholeWarp, best, distance));
  Crossing crossing = crossing_at(profile, gap_of(best), job.pitch);
  crossing.middle_row = middle_row_of(span, rows, row_sum);
  store_by_lanes(out.stretches[stretch], crossing, lane);
}

// Neighbouring lanes take the rows of one cell.
__device__ void shrink(const Job& job, int stretch, int first_cell) {
  __shared__ Cell cells[kCellsPerBlock];
  constexpr int kAtOnce = 8;  // pixels whose loads overlap
  const int cell = first_cell + threadIdx.x / kRowsPerCell, sample = threadIdx.x % kRowsPerCell;
  const Span columns = part_of(job.columns, cell, kThumbnailColumns);
  const int y = sampled_row(job, stretch, sample);
  const uint8_t* row = job.luma.row(y);
  const Channel& channel = job.colours.channels[sample % 2];
  const uint8_t* colours = channel.first != nullptr ? channel.row(y) : row;
  const Span in_view = in_view_of_cells(job, stretch);
  uint32_t luma = 0, colour = 0;
#pragma unroll kAtOnce
  for (int i = 0; i < round_up(columns.end - columns.begin, kAtOnce); ++i) {
    const int x = min(columns.begin + i, columns.end - 1);
    const uint32_t level = row[x], tint = colours[(x >> channel.column_shift) * channel.step];
    luma += columns.begin + i < columns.end ? level : 0;
    colour += columns.begin + i < columns.end ? tint : 0;
  }
  for (int distance = 1; distance < kRowsPerCell / 2; distance *= 2) {
    luma += __shfl_xor_sync(kWholeWarp, luma, distance);
    colour += __shfl_xor_sync(kWholeWarp, colour, 2 * distance);
  }
  const CellSums sums{luma, __shfl_xor_sync(kWholeWarp, luma, kRowsPerCell / 2), colour,
                      __shfl_xor_sync(kWholeWarp, colour, 1)};
  if (sample == 0) cells[cell - first_cell] = cell_of(job, sums, columns, in_view);
  __syncthreads();
  if (threadIdx.x < kCellsPerBlock)
    job.out->thumbnail[stretch][first_cell + threadIdx.x] = cells[threadIdx.x];
}

template <int Pitch>
__global__ void __launch_bounds__(kThreads, 4) probe_kernel(const __grid_constant__ Job job) {
  begin_kernel();
  const int block = job.lines().begin * kStretches + blockIdx.x,
            crossing_blocks = job.lines().end * kStretches;
  if (block < crossing_blocks) {
    cross<Pitch>(job, block / kStretches, block % kStretches);
  } else {
    const int part = block - crossing_blocks;
    shrink(job, part / kBlocksPerRow, part % kBlocksPerRow * kCellsPerBlock);
  }
}

}  // namespace

void probe_frame(Device& device, const Job& job) {
  constexpr std::array<void (*)(Job), kMaxPitch> kKernels{probe_kernel<1>, probe_kernel<2>, probe_kernel<3>,
                                                          probe_kernel<4>, probe_kernel<5>, probe_kernel<6>,
                                                          probe_kernel<7>, probe_kernel<8>};
  const int blocks_per_stretch =
      job.lines().end - job.lines().begin + (job.reads_thumbnail() ? kBlocksPerRow : 0);
  launch(device, kKernels.at(job.pitch - 1), {dim3(kStretches * blocks_per_stretch), dim3(kThreads)}, job);
}

}  // namespace beltvision::cuda
