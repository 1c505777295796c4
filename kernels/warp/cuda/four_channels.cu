// Pixels of four bytes are bound by memory, not by instructions, so they are read straight from it. A block
// makes 64x8 pixels, and a thread two in each of two rows.
#include "kernels/core/cuda_device.cuh"
#include "kernels/warp/cuda/planes.cuh"

namespace beltvision::cuda {
namespace {

using namespace warping;

constexpr int kFourThreads = 128, kTileColumns = 64, kFourRows = 8;
constexpr int kRowsAhead = 31 * kFourRows;  // about as far as the blocks that run at once reach

// blend() on each byte of the taps.
__device__ uint32_t blend_bytes(Taps taps, Spot spot) {
  const uint32_t right = spot.u % kOne, across = right << 16 | (kOne - right);
  const uint32_t down = spot.v % kOne * 16, up = kOne * 16 - down;  // times 16 puts a result in the top byte
  constexpr uint32_t kHalf = 1 << 23;
  uint32_t two_bytes[2];
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const uint32_t pairing = half == 0 ? 0x5140 : 0x7362;  // each channel beside its right neighbour's
    const uint32_t top = __byte_perm(taps.top_left, taps.top_right, pairing);
    const uint32_t bottom = __byte_perm(taps.bottom_left, taps.bottom_right, pairing);
    two_bytes[half] =
        __byte_perm(__dp2a_lo(across, top, 0U) * up + kHalf + __dp2a_lo(across, bottom, 0U) * down,
                    __dp2a_hi(across, top, 0U) * up + kHalf + __dp2a_hi(across, bottom, 0U) * down, 0x73);
  }
  return __byte_perm(two_bytes[0], two_bytes[1], 0x5410);
}

__device__ bool is_below(int value, int end) {
  return static_cast<uint32_t>(value) < static_cast<uint32_t>(end);
}

__device__ const uint32_t* pixel_at(ConstPlane source, int x, int y) {
  return reinterpret_cast<const uint32_t*>(source.data + static_cast<uint32_t>(y * source.pitch + 4 * x));
}

__device__ Taps checked_pixels(const PlaneJob& job, Spot spot) {
  const auto tap = [&](int x, int y) {
    const bool inside =
        spot.depth > kMinDepth && is_below(x, job.source.width) && is_below(y, job.source.height);
    return inside ? __ldg(pixel_at(job.source, x, y)) : job.border;
  };
  const int x = whole(spot.u), y = whole(spot.v);
  return {tap(x, y), tap(x + 1, y), tap(x, y + 1), tap(x + 1, y + 1)};
}

__global__ void __launch_bounds__(kFourThreads) four_channels_kernel(const __grid_constant__ PlaneJob job) {
  begin_kernel();
  const unsigned id = threadIdx.x;
  const int tile_x = blockIdx.x * kTileColumns, tile_y = blockIdx.y * kFourRows;
  const ConstPlane& source = job.source;
  if (id < 64) {
    const Spot later = locate(job.map, tile_x + id % 8 * 8, tile_y + kRowsAhead + id / 8);
    if (is_below(whole(later.u), source.width) && is_below(whole(later.v), source.height))
      asm volatile("prefetch.global.L2 [%0];" ::"l"(pixel_at(source, whole(later.u), whole(later.v))));
  }

  const int x = tile_x + id % 32, y = tile_y + id / 32 * 2;
  Spot spots[4];
  bool inside = source.width > 0;  // one check for all sixteen loads, so that they overlap
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    spots[i] = locate(job.map, x + i % 2 * 32, y + i / 2);
    inside &= (spots[i].depth > kMinDepth) & is_below(whole(spots[i].u), source.width - 1) &
              is_below(whole(spots[i].v), source.height - 1);
  }
  uint32_t pixels[4];
  if (inside) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const uint32_t* top = pixel_at(source, whole(spots[i].u), whole(spots[i].v));
      const uint32_t* bottom = top + static_cast<uint32_t>(source.pitch) / 4;
      pixels[i] = blend_bytes({__ldg(top), __ldg(top + 1), __ldg(bottom), __ldg(bottom + 1)}, spots[i]);
    }
  } else {
#pragma unroll
    for (int i = 0; i < 4; ++i) pixels[i] = blend_bytes(checked_pixels(job, spots[i]), spots[i]);
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    auto* row = reinterpret_cast<uint32_t*>(job.target.data +
                                            static_cast<uint32_t>((y + i / 2) * job.target.pitch + 4 * x));
    if (x + i % 2 * 32 < job.target.width && y + i / 2 < job.target.height) row[i % 2 * 32] = pixels[i];
  }
}

}  // namespace

void warp_four_channels(Device& device, const PlaneJob& job) {
  launch(
      device, four_channels_kernel,
      {dim3(ceil_div(job.target.width, kTileColumns), ceil_div(job.target.height, kFourRows)), kFourThreads},
      job);
}

}  // namespace beltvision::cuda
