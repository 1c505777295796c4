// A block makes a tile of 64 bytes by 32 rows, 16 bytes a thread. It first copies the box around the tile's
// four corners into shared memory, border included, so that a tap is a byte load with no bounds check. All
// planes of a picture go in one launch.
#include <cuda_pipeline.h>

#include "kernels/core/cuda_device.cuh"
#include "kernels/warp/planes.hpp"

namespace beltvision::cuda {
namespace {

using namespace warping;

constexpr int kThreads = 128;
constexpr int kTileBytes = 64, kTileRows = 32;
constexpr int kBoxBytes = 128, kBoxRows = 68;
constexpr int kBoxPitch = 192;  // puts a warp's two rows in different banks

struct Jobs {
  PlaneJob planes[kMaxPlanes];
  int first_tile_row[kMaxPlanes];
};

// The source pixels that a warp's corners reach, with a quarter pixel to spare for rounding.
__device__ Span reach(uint32_t corner) {
  uint32_t low = corner, high = corner;
  for (int lanes = 1; lanes <= 2; lanes *= 2) {
    low = min(low, __shfl_xor_sync(kWholeWarp, low, lanes));
    high = max(high, __shfl_xor_sync(kWholeWarp, high, lanes));
  }
  return {whole(low - kOne / 4), whole(high + kOne / 4) + 2};
}

__device__ bool in_mantissa(uint32_t coordinate) { return coordinate >> 23 == 0x96; }

// `bytes` starts on a multiple of 16.
__device__ void fill_box(const PlaneJob& job, int width_bytes, Span bytes, Span rows, uint8_t* box) {
  const int column = bytes.begin + threadIdx.x % 8 * 16;
  if (column >= bytes.end) return;
  for (int y = rows.begin + static_cast<int>(threadIdx.x) / 8; y < rows.end; y += kThreads / 8) {
    uint8_t* to = box + (y - rows.begin) * kBoxPitch + (column - bytes.begin);
    const uint8_t* from = job.source.row(y) + column;
    const int available = y >= 0 && y < job.source.height && column >= 0 ? width_bytes - column : 0;
    if (available >= 16) {
      __pipeline_memcpy_async(to, from, 16);
      continue;
    }
    *reinterpret_cast<uint4*>(to) = {job.border, job.border, job.border, job.border};
#pragma unroll 1
    for (int i = 0; i < available; ++i) to[i] = from[i];
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

// The four output bytes that start at byte `x` of row `y`.
template <int Channels, class TapsAt>
__device__ uint32_t make_word(const PlaneMap& map, int x, int y, TapsAt taps_at) {
  uint32_t word = 0;
#pragma unroll
  for (int pixel = 0; pixel < 4 / Channels; ++pixel) {
    const Spot spot = locate(map, static_cast<float>(x / Channels) + pixel, static_cast<float>(y));
#pragma unroll
    for (int c = 0; c < Channels; ++c) word = __funnelshift_r(word, blend(taps_at(spot, c), spot), 8);
  }
  return word;
}

__device__ void store_word(const Plane& target, int width_bytes, int x, int y, uint32_t word) {
  if (y >= target.height) return;
  uint8_t* to = target.row(y) + x;
  if (x + 4 <= width_bytes) {
    *reinterpret_cast<uint32_t*>(to) = word;
    return;
  }
#pragma unroll 1
  for (int i = 0; x + i < width_bytes; ++i) to[i] = word >> 8 * i;
}

template <int Channels>
__device__ void warp_tile(const PlaneJob& job, int tile_x, int tile_y, uint8_t* box) {
  const int width_bytes = job.target.width * Channels;
  if (tile_x >= width_bytes) return;
  const int id = threadIdx.x;
  const PlaneMap map = job.map;
  const Spot corner =
      locate(map, (tile_x + id % 2 * (kTileBytes - 1)) / Channels, tile_y + id / 2 % 2 * (kTileRows - 1));
  const Span columns = reach(corner.u), rows = reach(corner.v);
  const Span bytes{columns.begin * Channels & ~15, columns.end * Channels};
  const bool boxed =
      __all_sync(kWholeWarp, corner.depth > kMinDepth && in_mantissa(corner.u) && in_mantissa(corner.v)) &&
      bytes.end - bytes.begin <= kBoxBytes && rows.end - rows.begin <= kBoxRows;

  // Lanes should run along the source's rows. So for maps nearer a quarter turn, they run down the output.
  const bool turned = fabsf(map[3]) > fabsf(map[4]);
  const int x = tile_x + (turned ? id / 32 * 16 : id % 16 * 4), y = tile_y + (turned ? id % 32 : id / 16);
  const int step_x = turned ? 4 : 0, step_y = turned ? 0 : 8;

  if (!boxed) {  // strong shrinking, or far outside the source
    const auto taps_at = [&](Spot spot, int channel) { return checked_taps<Channels>(job, spot, channel); };
#pragma unroll 1
    for (int n = 0; n < 4; ++n) {
      store_word(job.target, width_bytes, x + n * step_x, y + n * step_y,
                 make_word<Channels>(map, x + n * step_x, y + n * step_y, taps_at));
    }
    return;
  }

  fill_box(job, job.source.width * Channels, bytes, rows, box);
  __syncthreads();
  const uint32_t box_origin = (kOrigin + rows.begin) * kBoxPitch + kOrigin * Channels + bytes.begin;
  const auto taps_at = [&](Spot spot, int channel) {
    const uint8_t* p =
        box + ((spot.v >> kFractionBits) * kBoxPitch + (spot.u >> kFractionBits) * Channels - box_origin) +
        channel;
    return Taps{p[0], p[Channels], p[kBoxPitch], p[kBoxPitch + Channels]};
  };
  uint32_t words[4];  // all made before the first store, whose branches would keep them from overlapping
#pragma unroll
  for (int n = 0; n < 4; ++n) words[n] = make_word<Channels>(map, x + n * step_x, y + n * step_y, taps_at);
#pragma unroll
  for (int n = 0; n < 4; ++n) store_word(job.target, width_bytes, x + n * step_x, y + n * step_y, words[n]);
}

__global__ void __launch_bounds__(kThreads) warp_kernel(const __grid_constant__ Jobs jobs) {
  __shared__ __align__(16) uint8_t box[kBoxRows * kBoxPitch];
  const int tile_row = blockIdx.y;
  const int plane = (tile_row >= jobs.first_tile_row[1]) + (tile_row >= jobs.first_tile_row[2]);
  const PlaneJob& job = jobs.planes[plane];
  const int tile_x = blockIdx.x * kTileBytes, tile_y = (tile_row - jobs.first_tile_row[plane]) * kTileRows;
  if (job.channels == 1) {
    warp_tile<1>(job, tile_x, tile_y, box);
  } else {
    warp_tile<2>(job, tile_x, tile_y, box);
  }
}

}  // namespace

void warp_planes(Device& device, std::span<const PlaneJob> planes) {
  Jobs jobs{};
  dim3 tiles(0, 0);
  for (size_t i = 0; i < kMaxPlanes; ++i) {
    jobs.first_tile_row[i] = tiles.y;
    if (i >= planes.size()) continue;
    const PlaneJob& job = jobs.planes[i] = planes[i];
    require_aligned(job.source);
    require_aligned(job.target);
    tiles.x = at_least<unsigned>(tiles.x, ceil_div(job.target.width * job.channels, kTileBytes));
    tiles.y += ceil_div(job.target.height, kTileRows);
  }
  launch(device, warp_kernel, {tiles, kThreads}, jobs);
}

}  // namespace beltvision::cuda
