// Scores on the tensor cores. A block takes a tile of 16 x Rows cells, and twelve templates or one. Each
// stage counts four offsets into shared memory and multiplies them with the weights, so counts never reach
// device memory.
//
// Counting: a lane owns one (cell, offset): 64 byte counters in 16 words, all in the lane's own bank. The 32
// words of a line are 8 cells x 4 offsets, which is already the layout of mma's A operand.
//
// Product: a warp owns a template, or some of its bins. M is the 16 cells of a row, and N the window's
// column. The window's row only picks the accumulator, so one load of A feeds seven products.
//
// Sum: shuffles add the window's columns, and integer atomics join tiles and stages, exactly in any order.
// Blocks also share out the stages, so that a small picture still fills the card. One launch takes all levels
// of a pyramid, since each block has a fixed cost.
#include <vector>

#include "kernels/cohog/backends.hpp"
#include "kernels/core/cuda_device.cuh"

namespace beltvision::cuda {
namespace {

using namespace cohog;

constexpr int kTileColumns = 16;
constexpr int kStageOffsets = 4,
              kStages = ceil_div(kOffsets, kStageOffsets);  // the 32nd offset has zero weights

constexpr int kHalfRowBytes = 8 * kStageOffsets * kPairs;  // the counters of 8 cells

template <int Rows, int Templates, int WarpsEach, int BlocksAtOnce>
struct Tile {
  static constexpr int kRows = Rows, kTemplates = Templates, kBlocksAtOnce = BlocksAtOnce;
  static constexpr int kWarps = Templates * WarpsEach, kThreads = 32 * kWarps, kBinsEach = kBins / WarpsEach;
  static constexpr int kPixelRows = kCell * Rows + kReach;
  static constexpr int kCounterBytes = Rows * 2 * kHalfRowBytes;
  static constexpr int kSharedBytes = kCounterBytes + kPixelRows * kTileColumns * sizeof(uint2);
};
using TallTile = Tile<15, kRotations, 1, 1>;
using ShortTile = Tile<8, kRotations, 1, 1>;  // fits a card with 64 KB of shared memory
using OneTemplateTile = Tile<7, 1, 4, 4>;

struct Level {
  ConstPlane bins;
  Size cells;
  int first_tile, tiles_across, first_sum;
};

struct Job {
  const uint2* weights;
  int parts;           // blocks that share a tile's stages
  int32_t* sums;       // zero on entry
  int32_t* next_sums;  // cleared for the next frame, which saves a memset
  int sum_count, level_count;
  std::array<Level, Scorer::kMaxLevels> levels;
};

// [template][stage][bin][window row][lane]: the order in which lanes load mma's B operand.
std::vector<int8_t> pack(std::span<const int8_t> weights) {
  constexpr size_t kStepBytes = 32 * sizeof(uint2);
  std::vector<int8_t> packed(weights.size() / kTemplateWeights * kStages * kBins * kWindow * kStepBytes);
  for (size_t i = 0; i < weights.size(); ++i) {
    const size_t neighbour = i % kBins, bin = i / kBins % kBins, offset = i / kPairs % kOffsets;
    const size_t column = i / kCellCounts % kWindow, row = i / kCellCounts / kWindow % kWindow;
    const size_t step =
        ((i / kTemplateWeights * kStages + offset / kStageOffsets) * kBins + bin) * kWindow + row;
    packed[step * kStepBytes + (column * kStageOffsets + offset % kStageOffsets) * kBins + neighbour] =
        weights[i];
  }
  return packed;
}

// Four bins from column x, which is a multiple of 4. Outside the picture they are kNoBin.
__device__ uint32_t four_bins(ConstPlane bins, int x, int y) {
  if (x < 0 || x >= bins.width || y >= bins.height) return ~0U;
  return __ldg(reinterpret_cast<const uint32_t*>(bins.row(y) + x)) |
         __funnelshift_lc(0, ~0U, 8 * (bins.width - x));
}

// pixels[half of the tile][pixel row][cell of 8] holds columns -4 to 9 of that cell as nibbles, 15 where
// invalid.
template <class Tile>
__device__ void load_pixels(ConstPlane bins, int cell_x, int cell_y, uint2* pixels) {
  constexpr int kThreads = Tile::kThreads, kPixelRows = Tile::kPixelRows,
                kTurns = ceil_div(kPixelRows * kTileColumns, kThreads);
  const int cell = threadIdx.x % kTileColumns, x = (cell_x + cell) * kCell - kReach;
  uint32_t words[kTurns][4];
#pragma unroll
  for (int turn = 0; turn < kTurns; ++turn) {
    const int row = (threadIdx.x + turn * kThreads) / kTileColumns;
#pragma unroll
    for (int j = 0; j < 4; ++j) words[turn][j] = four_bins(bins, (x & ~3) + 4 * j, cell_y * kCell + row);
  }
#pragma unroll
  for (int turn = 0; turn < kTurns; ++turn) {
    uint32_t(&w)[4] = words[turn];
#pragma unroll
    for (int j = 0; j < 4; ++j) w[j] = (w[j] & 0x0f0f0f0f) | (w[j] >> 4 & 0xf0f0f0f0);
    const uint32_t low = __byte_perm(w[0], w[1], 0x6420), high = __byte_perm(w[2], w[3], 0x6420);
    const int row = (threadIdx.x + turn * kThreads) / kTileColumns, skip = (x & 3) * 4;
    if (row < kPixelRows)
      pixels[(cell / 8 * kPixelRows + row) * 8 + cell % 8] = {__funnelshift_r(low, high, skip), high >> skip};
  }
}

// Looks four nibbles up in a table of 8 bytes. A nibble of 8 or more gives the entry's sign, as 0x00 or 0xff.
__device__ uint32_t look_up(uint32_t low, uint32_t high, uint32_t nibbles) {
  uint32_t bytes;
  asm("prmt.b32 %0,%1,%2,%3;" : "=r"(bytes) : "r"(low), "r"(high), "r"(nibbles));
  return bytes;
}

// Counts one cell's 36 pairs at one offset, without a branch. `counters` is the shared address of the lane's
// first word.
__device__ void count_pairs(const uint2* rows, Offset offset, uint32_t counters) {
  uint2 own[kCell], other[kCell];
#pragma unroll
  for (int y = 0; y < kCell; ++y) {
    own[y] = rows[y * 8];
    other[y] = rows[(y + offset.y) * 8];
  }
#pragma unroll
  for (int y = 0; y < kCell; ++y) {
    const uint32_t bins = __funnelshift_r(own[y].x, own[y].y, 16);
    const uint32_t neighbours = __funnelshift_rc(other[y].x, other[y].y, 16 + 4 * offset.x);
#pragma unroll
    for (int x = 0; x < kCell; ++x) {
      // Four pairs at once, each 0x80 + 8 bin + neighbour, or 0xff if invalid. Bits 2 to 5 pick the word and
      // bits 0 and 1 the byte. Bit 6 shifts the 1 out of the word, so an invalid pair adds nothing.
      const uint32_t pairs = look_up(0x98908880, 0xb8b0a8a0, x < 4 ? bins : own[y].y) |
                             look_up(0x83828180, 0x87868584, x < 4 ? neighbours : neighbours >> 16);
      const uint32_t address = __dp4a(pairs & 0x3c3c3c3c, 32U << 8 * (x % 4), counters);
      const uint32_t shift = __dp4a(pairs & 0x43434343, 8U << 8 * (x % 4), 0U);
      asm volatile("red.shared.add.u32 [%0],%1;" ::"r"(address), "r"(__funnelshift_lc(0, 1, shift))
                   : "memory");
    }
  }
}

__device__ void multiply_add(int (&sums)[4], const uint32_t (&counts)[4], uint2 weights) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(counts[0]), "r"(counts[1]), "r"(counts[2]), "r"(counts[3]), "r"(weights.x), "r"(weights.y));
#else  // the same registers in four smaller products
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1},{%2},{%3},{%0,%1};"
        : "+r"(sums[i % 2 * 2]), "+r"(sums[i % 2 * 2 + 1])
        : "r"(counts[i]), "r"(i < 2 ? weights.x : weights.y));
  }
#endif
}

// Lane (group, member) holds cells group and group + 8 times window columns 2 member and 2 member + 1. Each
// product belongs to the window that starts at cell - column. Returns the sum for the one at group + 8
// (member - 1).
__device__ int sum_columns(const int (&products)[4], int group, int member) {
  int left = 0, middle = 0, right = 0;
#pragma unroll
  for (int j = 0; j < 2; ++j) {
    const int cell = group + 2 * member + j;
    const int low = __shfl_sync(kWholeWarp, products[j], cell * 4 + member);
    const int high = __shfl_sync(kWholeWarp, products[2 + j], cell * 4 + member);
    left += cell < 8 ? 0 : low;
    middle += cell < 8 ? low : high;
    right += cell < 8 ? high : 0;
  }
  const int side = (member & 2 ? right : left) + __shfl_xor_sync(kWholeWarp, member & 2 ? left : right, 2);
  middle += __shfl_xor_sync(kWholeWarp, middle, 2);
  return (member & 1 ? middle : side) + __shfl_xor_sync(kWholeWarp, member & 1 ? side : middle, 1);
}

template <class Tile>
__global__ void __launch_bounds__(Tile::kThreads, Tile::kBlocksAtOnce)
    scores_kernel(const __grid_constant__ Job job) {
  constexpr int kRows = Tile::kRows, kThreads = Tile::kThreads;
  constexpr int kWindowRows = kRows + kWindow - 1;  // the rows of windows that this tile adds to
  extern __shared__ uint4 shared[];  // counters[row of cells][half][16 lines][32 lanes], then pixels
  auto* pixels = reinterpret_cast<uint2*>(shared + Tile::kCounterBytes / sizeof(uint4));
  const auto counters = static_cast<uint32_t>(__cvta_generic_to_shared(shared));
  const int lane = threadIdx.x % 32, group = lane / 4, member = lane % 4;
  const int warp = __shfl_sync(kWholeWarp, threadIdx.x / 32, 0);  // tells the compiler that it is uniform
  const int own_template = blockIdx.y / job.parts * Tile::kTemplates + warp * Tile::kBinsEach / kBins;
  const int first_bin = warp * Tile::kBinsEach % kBins, part = blockIdx.y % job.parts;
  const int first_stage = part * kStages / job.parts, end_stage = (part + 1) * kStages / job.parts;
  int level_index = job.level_count - 1;
  while (static_cast<int>(blockIdx.x) < job.levels[level_index].first_tile) --level_index;
  const Level& level = job.levels[level_index];
  const int tile = blockIdx.x - level.first_tile;
  const int cell_x = tile % level.tiles_across * kTileColumns, cell_y = tile / level.tiles_across * kRows;

  uint2 ahead[kWindow];  // weights go from L2 straight to registers, one step ahead
  const auto fetch = [&](int stage, int bin) {
    const uint2* step =
        job.weights + ((own_template * kStages + stage) * kBins + first_bin + bin) * kWindow * 32;
#pragma unroll
    for (int row = 0; row < kWindow; ++row) ahead[row] = __ldg(step + row * 32 + lane);
  };
  begin_kernel();
  fetch(first_stage, 0);
  load_pixels<Tile>(level.bins, cell_x, cell_y, pixels);
  const int block = blockIdx.y * gridDim.x + blockIdx.x;
  const int all_threads = gridDim.x * gridDim.y * kThreads;
  for (int i = block * kThreads + threadIdx.x; i < job.sum_count; i += all_threads) job.next_sums[i] = 0;

  int products[kWindowRows][4] = {};
#pragma unroll 1
  for (int stage = first_stage; stage < end_stage; ++stage) {
    __syncthreads();
#pragma unroll 1
    for (int half_row = warp; half_row < 2 * kRows; half_row += Tile::kWarps) {
#pragma unroll
      for (int j = 0; j < 4; ++j) shared[half_row * 128 + j * 32 + lane] = {};
      __syncwarp();
      count_pairs(pixels + (half_row % 2 * Tile::kPixelRows + half_row / 2 * kCell) * 8 + group,
                  offset(stage * kStageOffsets + member), counters + half_row * kHalfRowBytes + lane * 4);
    }
    __syncthreads();
#pragma unroll 1
    for (int bin = 0; bin < Tile::kBinsEach; ++bin) {
      uint2 weights[kWindow];
#pragma unroll
      for (int row = 0; row < kWindow; ++row) weights[row] = ahead[row];
      if (bin + 1 < Tile::kBinsEach) {
        fetch(stage, bin + 1);
      } else if (stage + 1 < end_stage) {
        fetch(stage + 1, 0);
      }
      const uint32_t from =
          counters + (first_bin + bin) * 256 + lane / 8 % 2 * kHalfRowBytes + lane / 16 * 128 + lane % 8 * 16;
#pragma unroll
      for (int y = 0; y < kRows; ++y) {
        uint32_t counts[4];
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3},[%4];"
                     : "=r"(counts[0]), "=r"(counts[1]), "=r"(counts[2]), "=r"(counts[3])
                     : "r"(from + y * 2 * kHalfRowBytes)
                     : "memory");
#pragma unroll
        for (int row = 0; row < kWindow; ++row)
          multiply_add(products[y - row + kWindow - 1], counts, weights[row]);
      }
    }
  }

  int totals[kWindowRows];  // all shuffles come before the first branch, so that they overlap
#pragma unroll
  for (int row = 0; row < kWindowRows; ++row) totals[row] = sum_columns(products[row], group, member);
  const int x = cell_x + group + 8 * (member - 1) + kWindow / 2, top = cell_y - kWindow / 2;
  const Size cells = level.cells;
  if (member == 3 || x < 0 || x >= cells.width) return;
  int32_t* out = job.sums + level.first_sum + (own_template * cells.height + top) * cells.width + x;
#pragma unroll
  for (int row = 0; row < kWindowRows; ++row, out += cells.width) {
    if (top + row >= 0 && top + row < cells.height) atomicAdd(out, totals[row]);
  }
}

// The number that finishes soonest. A block costs its stages, and a start.
int parts_for(int tiles, int blocks_at_once) {
  constexpr double kStagesPerStart = 0.4;
  return std::ranges::min({1, 2, 4, kStages}, {}, [&](int parts) {
    return ceil_div(tiles * parts, blocks_at_once) * (kStages / parts + kStagesPerStart);
  });
}

class CudaScorer final : public Scorer {
 public:
  CudaScorer(const DevicePtr& device, std::span<const Size> levels, std::span<const int8_t> weights)
      : Scorer(levels), weights_(device, pack(weights)) {
    const DeviceScope scope(*device);
    const CudaDevice& card = CudaDevice::from(*device);
    const int templates = static_cast<int>(weights.size() / kTemplateWeights);
    const int most_rows = cells_of(std::ranges::max(levels, {}, &Size::height)).height;
    if (templates % kRotations != 0) {
      lay_out<OneTemplateTile>(card, levels, templates);
    } else if (card.shared_bytes() >= TallTile::kSharedBytes && most_rows > ShortTile::kRows) {
      lay_out<TallTile>(card, levels, templates);
    } else {
      lay_out<ShortTile>(card, levels, templates);
    }
    job_.weights = reinterpret_cast<const uint2*>(weights_.data());
    sums_ = Array<int32_t>(device, 2 * static_cast<size_t>(job_.sum_count));
    job_.sums = sums_.data();
    job_.next_sums = sums_.data() + job_.sum_count;
  }

 private:
  void score(std::span<const ConstPlane> levels, std::span<ScoreMap> maps) override {
    for (const ConstPlane& bins : levels) require_aligned(bins);
    std::swap(job_.sums, job_.next_sums);
    for (size_t i = 0; i < levels.size(); ++i) {
      Level& level = job_.levels[i];
      level.bins = levels[i];
      maps[i] = {job_.sums + level.first_sum, level.cells.width, level.cells.height};
    }
    launch(*sums_.device(), kernel_, grid_, job_);
  }

  template <class Tile>
  void lay_out(const CudaDevice& card, std::span<const Size> levels, int templates) {
    kernel_ = scores_kernel<Tile>;
    allow_all_shared_memory(kernel_);
    int tiles = 0;
    for (const Size bins : levels) {
      const Size cells = cells_of(bins);
      const int across = ceil_div(cells.width, kTileColumns);
      job_.levels[job_.level_count++] = {{}, cells, tiles, across, job_.sum_count};
      tiles += across * ceil_div(cells.height, Tile::kRows);
      job_.sum_count += templates * cells.width * cells.height;
    }
    const int groups = templates / Tile::kTemplates;
    job_.parts = parts_for(tiles * groups, card.multiprocessors() * Tile::kBlocksAtOnce);
    grid_ = {dim3(tiles, groups * job_.parts), Tile::kThreads, Tile::kSharedBytes};
  }

  Array<int8_t> weights_;
  Array<int32_t> sums_;
  void (*kernel_)(Job) = nullptr;
  Grid grid_;
  Job job_{};
};

}  // namespace

std::unique_ptr<Scorer> make_scorer(const DevicePtr& device, std::span<const Size> levels,
                                    std::span<const int8_t> weights) {
  return std::make_unique<CudaScorer>(device, levels, weights);
}

}  // namespace beltvision::cuda
