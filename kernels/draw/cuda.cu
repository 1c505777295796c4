#include "kernels/core/cuda_device.cuh"
#include "kernels/draw/draw.hpp"

namespace beltvision::cuda {
namespace {

// In patches. A warp takes a tile of 16x8 pixels, and a block two by four of those.
constexpr int kTileColumns = 8, kTileRows = 4, kTilesAcross = 2, kTilesDown = 4,
              kWarps = kTilesAcross * kTilesDown;
constexpr int kGroupsAtOnce = 32 * kWarps;
static_assert(kStrokesPerGroup == 32);

// Of some pixels, with room for a stroke's smooth edge.
struct Disc {
  float x, y, radius;

  template <int Columns, int Rows>
  __device__ static Disc around(int left, int top) {
    return {2 * left + Columns - 0.5F, 2 * top + Rows - 0.5F, sqrtf(Columns * Columns + Rows * Rows) + 1};
  }

  __device__ bool meets_box(const Stroke& box) const {
    return x + radius > box.x0 && x - radius < box.x1 && y + radius > box.y0 && y - radius < box.y1;
  }
  __device__ bool meets(const Stroke& s) const {
    return drawing::Spine(s).squared_distance_to(x, y) < (s.radius + radius) * (s.radius + radius);
  }
};

// A block finds the groups near it, and its warps then find their strokes side by side. So most blocks are
// done after two loads. Each warp paints what touches its own tile, in order.
__global__ void __launch_bounds__(32 * kWarps, 4)
    paint_kernel(const Stroke* strokes, int count, const Stroke* groups,
                 const __grid_constant__ drawing::Canvas canvas) {
  __shared__ uint32_t near_groups[kWarps], near_strokes[kGroupsAtOnce];
  begin_kernel();
  const int lane = threadIdx.x, warp = threadIdx.y, group_count = ceil_div(count, kStrokesPerGroup);
  const int block_left = blockIdx.x * kTilesAcross * kTileColumns,
            block_top = blockIdx.y * kTilesDown * kTileRows;
  const int left = block_left + warp % kTilesAcross * kTileColumns,
            top = block_top + warp / kTilesAcross * kTileRows;
  const Disc block = Disc::around<kTilesAcross * kTileColumns, kTilesDown * kTileRows>(block_left, block_top);
  const Disc tile = Disc::around<kTileColumns, kTileRows>(left, top);
  const auto for_each_bit = [](uint32_t bits, auto visit) {
    for (; bits != 0; bits &= bits - 1) visit(__ffs(bits) - 1);
  };

  for (int first = 0; first < group_count; first += kGroupsAtOnce) {
    const int words = min(ceil_div(group_count - first, 32), kWarps), own = first + 32 * warp + lane;
    const uint32_t word = __ballot_sync(kWholeWarp, own < group_count && block.meets_box(groups[own]));
    __syncthreads();  // the last round's are still read
    if (lane == 0) near_groups[warp] = word;
    __syncthreads();

    bool any = false;
    for (int w = 0, turn = 0; w < words; ++w) {
      for_each_bit(near_groups[w], [&](int bit) {
        if (turn++ % kWarps != warp) return;
        const int index = (first + 32 * w + bit) * kStrokesPerGroup + lane;
        const uint32_t near = __ballot_sync(kWholeWarp, index < count && block.meets(strokes[index]));
        if (lane == 0) near_strokes[32 * w + bit] = near;
        any = any || near != 0;
      });
    }
    if (!__syncthreads_or(any)) continue;

#pragma unroll 1
    for (int component = 0; component < canvas.component_count(); ++component) {
      drawing::Patch patch(canvas, component, left + lane % kTileColumns, top + lane / kTileColumns);
      for (int w = 0; w < words; ++w) {
        for_each_bit(near_groups[w], [&](int bit) {
          const Stroke* group = strokes + (first + 32 * w + bit) * kStrokesPerGroup;
          const bool is_near = (near_strokes[32 * w + bit] >> lane & 1) != 0 && tile.meets(group[lane]);
          for_each_bit(__ballot_sync(kWholeWarp, is_near),
                       [&](int index) { patch.paint(Stroke(group[index])); });
        });
      }
      patch.store();
    }
  }
}

}  // namespace

void paint(Device& device, std::span<const Stroke> strokes, const Stroke* groups, const Image& image) {
  const Size patches = plane_size(image.size(), 1);
  launch(device, paint_kernel,
         {dim3(ceil_div(patches.width, kTilesAcross * kTileColumns),
               ceil_div(patches.height, kTilesDown * kTileRows)),
          dim3(32, kWarps)},
         strokes.data(), static_cast<int>(strokes.size()), groups, drawing::Canvas(image));
}

}  // namespace beltvision::cuda
