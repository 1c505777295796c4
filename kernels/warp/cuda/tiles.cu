// Planes of one or two channels.
// A block makes a tile of 64 bytes by 32 rows, 16 bytes a thread. It first copies the box around the tile's
// four corners into shared memory, border included, so that a tap is a byte load with no bounds check. All
// planes of a picture go in one launch.
#include <cuda_pipeline.h>

#include <climits>

#include "kernels/core/cuda_device.cuh"
#include "kernels/warp/cuda/planes.cuh"

namespace beltvision::cuda {
namespace {

using namespace warping;

constexpr int kThreads = 128;
constexpr int kTileBytes = 64, kTileRows = 32;
constexpr int kBoxBytes = 128, kMostBoxRows = 96;
// These put the rows that a warp reads in different banks.
constexpr int box_pitch(bool turned) { return turned ? 160 : 192; }

struct Jobs {
  PlaneJob planes[kMaxPlanes];
  int first_tile_row[kMaxPlanes];
  int box_rows;
};

// Each tap outside the source reads the border.
template <int Channels>
__device__ Taps checked_taps(const PlaneJob& job, Spot spot, int channel) {
  const auto tap = [&](int x, int y) -> uint32_t {
    const bool inside =
        spot.depth > kMinDepth && x >= 0 && x < job.source.width && y >= 0 && y < job.source.height;
    return inside ? job.source.row(y)[x * Channels + channel] : job.border >> 8 * channel & 0xff;
  };
  const int x = whole(spot.u), y = whole(spot.v);
  return {tap(x, y), tap(x + 1, y), tap(x, y + 1), tap(x + 1, y + 1)};
}

// The source pixels that a warp's corners reach, with a quarter pixel to spare for rounding.
__device__ Span reach(uint32_t corner) {
#if __CUDA_ARCH__ >= 800
  const uint32_t low = __reduce_min_sync(kWholeWarp, corner), high = __reduce_max_sync(kWholeWarp, corner);
#else
  uint32_t low = corner, high = corner;
  for (int lanes = 1; lanes <= 2; lanes *= 2) {
    low = min(low, __shfl_xor_sync(kWholeWarp, low, lanes));
    high = max(high, __shfl_xor_sync(kWholeWarp, high, lanes));
  }
#endif
  return {whole(low - kOne / 4), whole(high + kOne / 4) + 2};
}

__device__ bool in_mantissa(uint32_t coordinate) { return coordinate >> 23 == 0x96; }

// Whether all of a warp's corners lie well beyond one side of the source.
__device__ bool misses_source(const PlaneJob& job, Spot corner) {
  constexpr float kSpare = 2 * kOne;
  const auto beyond = [&](uint32_t coordinate, int side) {
    const float at = float_of(coordinate) - kMantissaShift;
    return __all_sync(kWholeWarp, at < -kSpare) || __all_sync(kWholeWarp, at > side * kOne + kSpare);
  };
  return __all_sync(kWholeWarp, corner.depth > kMinDepth) &&
         (beyond(corner.u, job.source.width) || beyond(corner.v, job.source.height));
}

// `bytes` starts on a multiple of 16.
template <int Pitch>
__device__ void fill_box(const PlaneJob& job, int width_bytes, Span bytes, Span rows, uint8_t* box) {
  constexpr int kRowsAtOnce = kThreads / 8;
  const int column = bytes.begin + threadIdx.x % 8 * 16, top = rows.begin + threadIdx.x / 8;
  if (column >= bytes.end) return;
  uint8_t* to = box + threadIdx.x / 8 * Pitch + threadIdx.x % 8 * 16;
  const uint8_t* from = job.source.data + (top * job.source.pitch + column);
  if (column >= 0 && column + 16 <= width_bytes && rows.begin >= 0 && rows.end <= job.source.height) {
#pragma unroll
    for (int down = 0; down < kMostBoxRows; down += kRowsAtOnce) {
      if (top + down >= rows.end) break;
      __pipeline_memcpy_async(to + down * Pitch,
                              from + static_cast<size_t>(down) * static_cast<uint32_t>(job.source.pitch), 16);
    }
  } else {
#pragma unroll 1
    for (int y = top; y < rows.end; y += kRowsAtOnce, to += kRowsAtOnce * Pitch) {
      from = job.source.row(y) + column;
      const int available = y >= 0 && y < job.source.height && column >= 0 ? width_bytes - column : 0;
      if (available >= 16) {
        __pipeline_memcpy_async(to, from, 16);
        continue;
      }
      *reinterpret_cast<uint4*>(to) = {job.border, job.border, job.border, job.border};
#pragma unroll 1
      for (int i = 0; i < available; ++i) to[i] = from[i];
    }
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

// The four output bytes that start at pixel (x, y).
template <int Channels, class TapsAt>
__device__ uint32_t make_word(const PlaneMap& map, float x, float y, TapsAt taps_at) {
  uint32_t sums[4];
#pragma unroll
  for (int pixel = 0; pixel < 4 / Channels; ++pixel) {
    const Spot spot = locate(map, pixel == 0 ? x : x + pixel, y);
#pragma unroll
    for (int c = 0; c < Channels; ++c) sums[pixel * Channels + c] = weighted_sum(taps_at(spot, c), spot);
  }
  // Each result lies in bits 20 to 27. Two are shifted at once.
  return __byte_perm(__byte_perm(sums[0], sums[2], 0x7632) >> 4, __byte_perm(sums[1], sums[3], 0x7632) << 4,
                     0x7250);
}

// Lanes should run along the source's rows. So for maps nearer a quarter turn, they run down the output.
template <int Channels, bool Turned>
__device__ void warp_tile(const PlaneJob& job, int tile_y, uint8_t* box, int box_rows) {
  const int width_bytes = job.target.width * Channels, tile_x = blockIdx.x * kTileBytes;
  if (tile_x >= width_bytes) return;
  const unsigned id = threadIdx.x;
  const PlaneMap& map = job.map;
  const Spot corner =
      locate(map, (tile_x + id % 2 * (kTileBytes - 1)) / Channels, tile_y + id / 2 % 2 * (kTileRows - 1));
  const Span columns = reach(corner.u), rows = reach(corner.v);
  const Span bytes{columns.begin * Channels & ~15, columns.end * Channels};
  const bool boxed =
      __all_sync(kWholeWarp, corner.depth > kMinDepth && in_mantissa(corner.u) && in_mantissa(corner.v)) &&
      bytes.end - bytes.begin <= kBoxBytes && rows.end - rows.begin <= box_rows;

  constexpr int kStepX = Turned ? 4 : 0, kStepY = Turned ? 0 : 8;
  const unsigned x = tile_x + (Turned ? id / 32 * 16 : id % 16 * 4),
                 y = tile_y + (Turned ? id % 32 : id / 16);
  if (!boxed) {  // far outside the source, or at the horizon
    const bool bare = misses_source(job, corner);
    const auto taps_at = [&](Spot spot, int channel) { return checked_taps<Channels>(job, spot, channel); };
#pragma unroll 1
    for (int n = 0; n < 4; ++n) {
      store_word(
          job.target, width_bytes, x + n * kStepX, y + n * kStepY,
          bare ? job.border : make_word<Channels>(map, (x + n * kStepX) / Channels, y + n * kStepY, taps_at));
    }
    return;
  }

  constexpr int kBoxPitch = box_pitch(Turned);
  fill_box<kBoxPitch>(job, job.source.width * Channels, bytes, rows, box);
  __syncthreads();
  auto origin = static_cast<uint32_t>(__cvta_generic_to_shared(box)) - (kOrigin + rows.begin) * kBoxPitch -
                (kOrigin * Channels + bytes.begin);
  asm("" : "+r"(origin));  // or the compiler takes the sum apart again, for every pixel
  const auto taps_at = [&](Spot spot, int channel) {
    const uint8_t* p =
        static_cast<const uint8_t*>(__cvta_shared_to_generic(
            (spot.v >> kFractionBits) * kBoxPitch + (origin + (spot.u >> kFractionBits) * Channels))) +
        channel;
    return Taps{p[0], p[Channels], p[kBoxPitch], p[kBoxPitch + Channels]};
  };
  const float left = x / Channels, top = y;
  uint32_t words[4];  // all made before the first store, whose branches would keep them from overlapping
#pragma unroll
  for (int n = 0; n < 4; ++n) {
    words[n] = make_word<Channels>(map, n * kStepX == 0 ? left : left + n * kStepX / Channels,
                                   n * kStepY == 0 ? top : top + n * kStepY, taps_at);
  }
  if (tile_x + kTileBytes <= width_bytes && tile_y + kTileRows <= job.target.height) {
    uint8_t* to = job.target.data + (y * job.target.pitch + x);
    if constexpr (Turned) *reinterpret_cast<uint4*>(to) = {words[0], words[1], words[2], words[3]};
#pragma unroll
    for (int n = 0; n < 4 && !Turned; ++n)
      *reinterpret_cast<uint32_t*>(to + static_cast<size_t>(n * kStepY) *
                                            static_cast<uint32_t>(job.target.pitch)) = words[n];
    return;
  }
#pragma unroll
  for (int n = 0; n < 4; ++n) store_word(job.target, width_bytes, x + n * kStepX, y + n * kStepY, words[n]);
}

// The first plane has a branch of its own, in which its job lies at a fixed address and needs no loads.
template <bool Turned>
__global__ void __launch_bounds__(kThreads) warp_kernel(const __grid_constant__ Jobs jobs) {
  extern __shared__ __align__(16) uint8_t box[];
  begin_kernel();
  const int tile_row = blockIdx.y;
  if (tile_row < jobs.first_tile_row[1] && jobs.planes[0].channels == 1)
    return warp_tile<1, Turned>(jobs.planes[0], tile_row * kTileRows, box, jobs.box_rows);
  const int plane = (tile_row >= jobs.first_tile_row[1]) + (tile_row >= jobs.first_tile_row[2]);
  const PlaneJob job = jobs.planes[plane];
  const int tile_y = (tile_row - jobs.first_tile_row[plane]) * kTileRows;
  job.channels == 1 ? warp_tile<1, Turned>(job, tile_y, box, jobs.box_rows)
                    : warp_tile<2, Turned>(job, tile_y, box, jobs.box_rows);
}

template <class Byte>
PlaneOf<Byte> plane_of(const SamplesOf<Byte>& samples) {
  if (samples.width == 0) return {};
  return {samples.data, samples.width, samples.height, static_cast<int>(samples.row_step)};
}

template <class Byte>
bool is_aligned_plane(const SamplesOf<Byte>& samples) {
  return samples.width == 0 || (samples.row_step > 0 && samples.row_step * samples.height <= INT_MAX &&
                                plane_of(samples).aligned());
}

uint32_t border_word(const Setup<float>& part) {
  uint32_t word = 0;
  for (int c = 0; c < part.channels; ++c) {
    for (ptrdiff_t byte = part.target.offsets[c]; byte < 4; byte += part.channels)
      word |= static_cast<uint32_t>(part.border_values[c]) << 8 * byte;
  }
  return word;
}

// The rows that a part's boxes need, or more than any box has if they do not fit. A homography stretches most
// at a corner of the picture.
int rows_of_boxes(const Setup<float>& part) {
  constexpr int kNoFit = INT_MAX;
  constexpr float kSpare = 4;  // for the second taps and for rounding
  const int across = kTileBytes / part.channels - 1, down = kTileRows - 1;
  float rows = 0;
  for (int corner = 0; corner < 4; ++corner) {
    const Slopes slopes =
        slopes_at(part.map, corner % 2 * part.target.width, corner / 2 * part.target.height);
    const float bytes =
        ((slopes.u_across * across + slopes.u_down * down) / kOne + kSpare) * part.channels + 15;
    const float needed = (slopes.v_across * across + slopes.v_down * down) / kOne + kSpare;
    if (!(bytes <= kBoxBytes && needed <= kMostBoxRows)) return kNoFit;
    rows = at_least(rows, needed);
  }
  return static_cast<int>(std::ceil(rows));
}

bool is_plain(const Setup<float>& part) {
  return !part.has_lens && part.border == Border::constant && part.channels != 3 && is_packed(part) &&
         is_aligned_plane(part.source) && is_aligned_plane(part.target);
}

PlaneJob job_of(const Setup<float>& part) {
  return {plane_of(part.source), plane_of(part.target), part.map, part.channels, border_word(part)};
}

}  // namespace

bool warp_planes(Device& device, std::span<const Setup<float>> parts) {
  if (!std::ranges::all_of(parts, is_plain)) return false;
  if (parts[0].channels == 4) {
    constexpr float kSteep = 0.25F;  // its lanes lie in one row, and would touch many of the source's
    if (typical_slopes(parts[0], parts[0].map).v_across > kSteep) return false;
    warp_four_channels(device, job_of(parts[0]));
    return true;
  }
  Jobs jobs{};
  dim3 tiles(0, 0);
  for (size_t i = 0; i < kMaxPlanes; ++i) {
    jobs.first_tile_row[i] = tiles.y;
    if (i >= parts.size()) continue;
    const Setup<float>& part = parts[i];
    jobs.box_rows = at_least(jobs.box_rows, rows_of_boxes(part));
    jobs.planes[i] = job_of(part);
    tiles.x = at_least<unsigned>(tiles.x, ceil_div(part.target.width * part.channels, kTileBytes));
    tiles.y += ceil_div(part.target.height, kTileRows);
  }
  if (jobs.box_rows > kMostBoxRows) return false;
  const bool turned = std::abs(parts[0].map[3]) > std::abs(parts[0].map[4]);
  launch(device, turned ? warp_kernel<true> : warp_kernel<false>,
         {tiles, kThreads, static_cast<size_t>(jobs.box_rows) * box_pitch(turned)}, jobs);
  return true;
}

}  // namespace beltvision::cuda
