#include "kernels/core/cuda_device.cuh"
#include "kernels/draw/draw.hpp"

namespace beltvision::cuda {
namespace {

constexpr int kTileQuads = 16, kThreads = kTileQuads * kTileQuads;
constexpr float kTileRadius = 24;  // of 32x32 pixels, and a stroke's smooth edge

// A thread owns 2x2 pixels. The block finds the strokes that touch its tile, and paints only those, in order.
__global__ void __launch_bounds__(kThreads)
    paint_kernel(const Stroke* strokes, int count, const __grid_constant__ drawing::Canvas canvas) {
  __shared__ uint32_t touching[kThreads / 32];
  begin_kernel();
  const int id = threadIdx.x;
  const int x = blockIdx.x * kTileQuads + id % kTileQuads, y = blockIdx.y * kTileQuads + id / kTileQuads;
  const bool inside = 2 * x < canvas.components[0].width && 2 * y < canvas.components[0].height;
  const float centre_x = (2 * blockIdx.x + 1) * kTileQuads - 0.5F,
              centre_y = (2 * blockIdx.y + 1) * kTileQuads - 0.5F;
  for (int first = 0; first < count; first += kThreads) {
    const Stroke& mine = strokes[min(first + id, count - 1)];
    const bool touches =
        first + id < count && drawing::distance_to(mine, centre_x, centre_y) < mine.radius + kTileRadius;
    const uint32_t word = __ballot_sync(kWholeWarp, touches);
    if (id % 32 == 0) touching[id / 32] = word;
    if (!__syncthreads_or(touches)) continue;
    for (int w = 0; w < kThreads / 32 && inside; ++w) {
      for (uint32_t bits = touching[w]; bits != 0; bits &= bits - 1) {
        drawing::paint_quad(strokes[first + 32 * w + __ffs(bits) - 1], canvas, x, y);
      }
    }
    __syncthreads();
  }
}

}  // namespace

void paint(Device& device, std::span<const Stroke> strokes, const Image& image) {
  const Size quads = plane_size(image.size(), 1);
  launch(device, paint_kernel,
         {dim3(ceil_div(quads.width, kTileQuads), ceil_div(quads.height, kTileQuads)), kThreads},
         strokes.data(), static_cast<int>(strokes.size()), drawing::Canvas(image));
}

}  // namespace beltvision::cuda
