// Forward for many small planes. A block holds as many planes as the card's shared memory has room for, up to
// four, interleaved. A thread sums one bin and the bin opposite, from a list of slots.
#include "kernels/core/cuda_device.cuh"
#include "kernels/hough/deep_lists.hpp"
#include "kernels/hough/deep_ways.hpp"

namespace beltvision::cuda {
namespace {

using namespace deep_hough;

constexpr int kWarps = 32;

struct Lists {
  SlotLayout layout;
  int tasks;
  const int* starts;
  const PixelLists::Step* steps;
  const PixelLists::Targets* targets;
};

template <int Planes>
struct alignas(Planes * sizeof(float)) Slot {
  float values[Planes];

  __device__ void operator+=(Slot other) {
#pragma unroll
    for (int i = 0; i < Planes; ++i) values[i] += other.values[i];
  }
};

template <int Planes>
__global__ void __launch_bounds__(32 * kWarps)
    lists_kernel(const __grid_constant__ Job<float> job, const __grid_constant__ Lists lists) {
  extern __shared__ uint4 shared[];
  begin_kernel();
  auto* slots = reinterpret_cast<Slot<Planes>*>(shared);
  const SlotLayout layout = lists.layout;
  const int first_plane = blockIdx.x * Planes, last = min(Planes, job.planes - first_plane) - 1;
  const int slot_count = layout.slots(), pixels = job.shape.pixels(), lane = threadIdx.x % 32,
            warp = threadIdx.x / 32;
  const float* from = job.from + static_cast<size_t>(first_plane) * pixels;
#pragma unroll 5
  for (int slot = threadIdx.x; slot < slot_count; slot += 32 * kWarps) {
    const int y = (slot - layout.banks) / layout.pitch(), x = slot - layout.banks - y * layout.pitch();
    const bool inside = slot >= layout.banks && x < layout.size.width && y < layout.size.height;
    Slot<Planes> loaded;
#pragma unroll
    for (int i = 0; i < Planes; ++i)
      loaded.values[i] = inside ? __ldg(from + (min(i, last) * pixels + y * layout.size.width + x)) : 0;
    slots[slot] = loaded;
  }
  __syncthreads();

  for (int round = 0; round * kWarps < lists.tasks; ++round) {
    const int task =
        round * kWarps + (round % 2 == 0 ? warp : kWarps - 1 - warp);  // to and fro evens out their lengths
    if (task >= lists.tasks) break;
    const auto* steps = reinterpret_cast<const ushort4*>(lists.steps) + lane;
    const PixelLists::Targets targets = lists.targets[task * 32 + lane];
    Slot<Planes> sum{}, opposite{};
    int step = lists.starts[task];
    ushort4 ahead = __ldg(steps + step * 32);
    for (const int end = lists.starts[task + 1]; step < end;) {
      const ushort4 four = ahead;
      ahead = __ldg(steps + ++step * 32);
      for (const int slot : {four.x, four.y, four.z, four.w}) {
        sum += slots[slot];
        opposite += slots[slot_count - 1 - slot];
      }
    }
#pragma unroll
    for (int i = 0; i < Planes; ++i) {
      const size_t plane = static_cast<size_t>(first_plane + i) * job.shape.bins();
      if (i <= last && targets.bin >= 0) job.store(plane + targets.bin, sum.values[i]);
      if (i <= last && targets.opposite >= 0) job.store(plane + targets.opposite, opposite.values[i]);
    }
  }
}

class ListedPixels final : public Shortcut {
 public:
  ListedPixels(const DevicePtr& device, SlotLayout layout, const PixelLists& lists)
      : planes_(32 / layout.banks),
        kernel_(planes_ == 4   ? lists_kernel<4>
                : planes_ == 2 ? lists_kernel<2>
                               : lists_kernel<1>),
        starts_(device, lists.starts),
        steps_(device, lists.steps),
        targets_(device, lists.targets),
        lists_{layout, static_cast<int>(starts_.size()) - 1, starts_.data(), steps_.data(), targets_.data()} {
    allow_all_shared_memory(kernel_);
  }

  void run(Device& device, const Job<float>& job, float* /*scratch*/) const override {
    launch(
        device, kernel_,
        {dim3(ceil_div(job.planes, planes_)), 32 * kWarps, lists_.layout.slots() * planes_ * sizeof(float)},
        job, lists_);
  }

 private:
  int planes_;
  void (*kernel_)(Job<float>, Lists);
  Array<int> starts_;
  Array<PixelLists::Step> steps_;
  Array<PixelLists::Targets> targets_;
  Lists lists_;
};

}  // namespace

std::unique_ptr<Shortcut> make_pixel_lists(const DevicePtr& device, DeepHoughShape shape,
                                           std::span<const Normal> normals) {
  constexpr int64_t kMostVotes = 1 << 23, kMostBins = 1 << 20;  // or the lists take too long to make
  if (int64_t{shape.pixels()} * shape.angles > kMostVotes || shape.bins() > kMostBins) return nullptr;
  for (int planes = 4; planes > 0; planes /= 2) {
    const SlotLayout layout{shape.size, 32 / planes};
    if (layout.slots() <= UINT16_MAX &&
        layout.slots() * planes * sizeof(float) <= CudaDevice::from(*device).shared_bytes())
      return std::make_unique<ListedPixels>(device, layout, PixelLists(shape, normals, layout.banks));
  }
  return nullptr;
}

}  // namespace beltvision::cuda
