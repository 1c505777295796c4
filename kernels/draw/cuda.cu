#include "kernels/core/cuda_device.cuh"
#include "kernels/draw/draw.hpp"

namespace beltvision::cuda {
namespace {

using drawing::Brush;

// In patches. A warp paints a tile of 16x8 pixels at a time, and a block has four by four of those.
constexpr int kTileColumns = 8, kTileRows = 4, kTilesAcross = 4, kTilesDown = 4;
constexpr int kWarps = 8;
static_assert(kStrokesPerGroup == 32);

// The pixels of some patches. Their centres lie half a pixel inside, as far as a stroke's smooth edge
// reaches.
template <int Columns, int Rows>
struct Area {
  static constexpr float kHalfWidth = Columns, kHalfHeight = Rows;
  float x, y;

  __device__ Area(int left, int top) : x(2 * left + Columns - 0.5F), y(2 * top + Rows - 0.5F) {}

  __device__ bool meets_box(const Stroke& box) const {
    return x + kHalfWidth > box.x0 && x - kHalfWidth < box.x1 && y + kHalfHeight > box.y0 &&
           y - kHalfHeight < box.y1;
  }
  __device__ bool is_near(const Brush& brush) const {
    const float farthest = brush.reach + sqrtf(kHalfWidth * kHalfWidth + kHalfHeight * kHalfHeight);
    return brush.spine.squared_distance_to(x, y) < farthest * farthest;
  }
  // The box around a short stroke rules out the most, and the distance from a long one.
  __device__ bool meets(const Brush& brush) const {
    const drawing::Spine& s = brush.spine;
    return fabsf(s.x + s.along_x / 2 - x) < fabsf(s.along_x / 2) + brush.reach + kHalfWidth &&
           fabsf(s.y + s.along_y / 2 - y) < fabsf(s.along_y / 2) + brush.reach + kHalfHeight &&
           is_near(brush);
  }
};

// Each warp has put one group's brushes there, and marked those that are near the block.
struct Round {
  Brush brushes[kWarps][kStrokesPerGroup];
  uint32_t near[kWarps];
};

template <class Sample>
__device__ void paint_tile(const drawing::Canvas& canvas, const Round& round, int left, int top) {
  const int lane = threadIdx.x;
  const Area<kTileColumns, kTileRows> tile(left, top);
  uint32_t own_group = 0;  // lane g keeps the brushes of group g that meet the tile
#pragma unroll 1
  for (int group = 0; group < kWarps; ++group) {
    if (round.near[group] == 0) continue;
    const bool is_near = (round.near[group] >> lane & 1) != 0 && tile.meets(round.brushes[group][lane]);
    const uint32_t meeting = __ballot_sync(kWholeWarp, is_near);
    if (lane == group) own_group = meeting;
  }
  uint32_t groups = __ballot_sync(kWholeWarp, own_group != 0);
  if (groups == 0) return;
  const int x = left + lane % kTileColumns, y = top + lane / kTileColumns;
  drawing::Patch<Sample> patch(canvas, x, y);
  for (; groups != 0; groups &= groups - 1) {
    const int group = __ffs(groups) - 1;
    // Painting is dear, and a patch meets few of its tile's strokes. So each lane takes its own in turn.
    uint32_t own = 0;
    for (uint32_t rest = __shfl_sync(kWholeWarp, own_group, group); rest != 0; rest &= rest - 1)
      own |= Area<1, 1>(x, y).is_near(round.brushes[group][__ffs(rest) - 1]) ? rest & -rest : 0;
    for (; own != 0; own &= own - 1) patch.paint(Brush(round.brushes[group][__ffs(own) - 1]));
  }
  patch.store();
}

// Every warp finds the groups that are near its block, and takes one of each eight. So most blocks are done
// after two loads.
template <class Sample>
__global__ void __launch_bounds__(32 * kWarps, 4)
    paint_kernel(const Stroke* strokes, int count, const Stroke* groups,
                 const __grid_constant__ drawing::Canvas canvas) {
  __shared__ Round round;
  begin_kernel();
  const int lane = threadIdx.x, warp = threadIdx.y, group_count = ceil_div(count, kStrokesPerGroup);
  const int left = blockIdx.x * kTilesAcross * kTileColumns, top = blockIdx.y * kTilesDown * kTileRows;
  const Area<kTilesAcross * kTileColumns, kTilesDown * kTileRows> block(left, top);

  int first = -32;    // of the groups that were tried last
  uint32_t rest = 0;  // those of them that are near, and not yet taken
  for (int taken = kWarps; taken == kWarps;) {
    int index = count;
    for (taken = 0; taken < kWarps; ++taken, rest &= rest - 1) {
      while (rest == 0 && first + 32 < group_count) {
        first += 32;
        rest = __ballot_sync(kWholeWarp, first + lane < group_count && block.meets_box(groups[first + lane]));
      }
      if (rest == 0) break;
      if (taken == warp) index = (first + __ffs(rest) - 1) * kStrokesPerGroup + lane;
    }
    Brush& brush = round.brushes[warp][lane];
    if (index < count) brush = {strokes[index], canvas.layout, canvas.mosaic};
    const uint32_t near = __ballot_sync(kWholeWarp, index < count && block.meets(brush));
    if (lane == 0) round.near[warp] = near;
    if (!__syncthreads_or(near != 0)) continue;
#pragma unroll 1
    for (int tile = warp; tile < kTilesAcross * kTilesDown; tile += kWarps) {
      paint_tile<Sample>(canvas, round, left + tile % kTilesAcross * kTileColumns,
                         top + tile / kTilesAcross * kTileRows);
    }
    __syncthreads();
  }
}

}  // namespace

void paint(Device& device, std::span<const Stroke> strokes, const Stroke* groups, const Image& image) {
  const Size patches = plane_size(image.size(), 1);
  launch(device, image.layout().sample_bytes() > 1 ? paint_kernel<uint16_t> : paint_kernel<uint8_t>,
         {dim3(ceil_div(patches.width, kTilesAcross * kTileColumns),
               ceil_div(patches.height, kTilesDown * kTileRows)),
          dim3(32, kWarps)},
         strokes.data(), static_cast<int>(strokes.size()), groups, drawing::Canvas(image));
}

}  // namespace beltvision::cuda
