// Forward for many planes. A block holds a band of four planes, interleaved, and takes a share of the tasks.
// A thread sums one bin and the bin opposite, from a list of slots.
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

struct alignas(kPlanesAtOnce * sizeof(float)) Slot {
  float values[kPlanesAtOnce];

  __device__ void operator+=(Slot other) {
#pragma unroll
    for (int i = 0; i < kPlanesAtOnce; ++i) values[i] += other.values[i];
  }
};

// Planes past the `last` repeat it.
__device__ void load_band(const float* from, int last, SlotLayout layout, int band, Slot* slots) {
  const auto [width, height] = layout.size;
  const int half = layout.half_rows(), pitch = layout.pitch(), count = 2 * half * pitch;
  int row = threadIdx.x / pitch, x = threadIdx.x % pitch;
  const int more_rows = 32 * kWarps / pitch, more_x = 32 * kWarps % pitch;
#pragma unroll 5
  for (int slot = threadIdx.x; slot < count; slot += 32 * kWarps) {
    const int y = layout.down_of(band, row, half) + height / 2;
    const bool inside = x < width && y >= 0 && y < height;
    Slot loaded;
#pragma unroll
    for (int i = 0; i < kPlanesAtOnce; ++i)
      loaded.values[i] = inside ? __ldg(from + ((min(i, last) * height + y) * width + x)) : 0;
    slots[kBanks + slot] = loaded;
    x += more_x;
    row += more_rows + (x >= pitch ? 1 : 0);
    if (x >= pitch) x -= pitch;
  }
  if (threadIdx.x < kBanks) slots[threadIdx.x] = slots[kBanks + count + threadIdx.x] = {};
}

__global__ void __launch_bounds__(32 * kWarps)
    lists_kernel(const __grid_constant__ Job<float> job, const __grid_constant__ Lists lists) {
  extern __shared__ uint4 shared[];
  begin_kernel();
  auto* slots = reinterpret_cast<Slot*>(shared);
  const int first_plane = blockIdx.x * kPlanesAtOnce, last = min(kPlanesAtOnce, job.planes - first_plane) - 1;
  const int last_slot = lists.layout.slots() - 1, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const int sharers = gridDim.y * kWarps;
  const int turn = warp * gridDim.y + (warp % 2 == 0 ? blockIdx.y : gridDim.y - 1 - blockIdx.y);
  const auto* steps = reinterpret_cast<const ushort4*>(lists.steps) + lane;
  for (int band = 0; band < lists.layout.bands; ++band) {
    if (band > 0) __syncthreads();
    load_band(job.from + static_cast<size_t>(first_plane) * job.shape.pixels(), last, lists.layout, band,
              slots);
    __syncthreads();

    for (int round = 0; round * sharers < lists.tasks; ++round) {
      // To and fro evens out their lengths.
      const int task = round * sharers + (round % 2 == 0 ? turn : sharers - 1 - turn);
      if (task >= lists.tasks) break;
      const PixelLists::Targets targets = lists.targets[task * 32 + lane];
      int step = lists.starts[band * lists.tasks + task];
      ushort4 next = __ldg(steps + step * 32), ahead = __ldg(steps + (step + 1) * 32);
      float* to = job.to + static_cast<size_t>(first_plane) * job.shape.bins();
      Slot sum{}, opposite{};
#pragma unroll
      for (int i = 0; i < kPlanesAtOnce; ++i) {
        if (i > last || !(job.add || band > 0)) continue;
        if (targets.bin >= 0) sum.values[i] = to[i * job.shape.bins() + targets.bin];
        if (targets.opposite >= 0) opposite.values[i] = to[i * job.shape.bins() + targets.opposite];
      }
#pragma unroll 2
      for (const int end = lists.starts[band * lists.tasks + task + 1]; step < end; ++step) {
        const ushort4 four = next;
        next = ahead;
        ahead = __ldg(steps + (step + 2) * 32);
        for (const int slot : {four.x, four.y, four.z, four.w}) {
          sum += slots[slot];
          opposite += slots[last_slot - slot];
        }
      }
#pragma unroll
      for (int i = 0; i < kPlanesAtOnce; ++i) {
        if (i <= last && targets.bin >= 0) to[i * job.shape.bins() + targets.bin] = sum.values[i];
        if (i <= last && targets.opposite >= 0)
          to[i * job.shape.bins() + targets.opposite] = opposite.values[i];
      }
    }
  }
}

class ListedPixels final : public Shortcut {
 public:
  ListedPixels(const DevicePtr& device, SlotLayout layout, const PixelLists& lists)
      : starts_(device, lists.starts),
        steps_(device, lists.steps),
        targets_(device, lists.targets),
        lists_{layout, static_cast<int>(targets_.size() / 32), starts_.data(), steps_.data(),
               targets_.data()} {
    allow_all_shared_memory(lists_kernel);
  }

  // Blocks share a group's tasks if the groups alone would leave multiprocessors idle.
  void run(Device& device, const Job<float>& job, float* /*scratch*/) const override {
    constexpr int kLeastTasks = 8;
    const int groups = ceil_div(job.planes, kPlanesAtOnce);
    const int shares =
        clamped(CudaDevice::from(device).multiprocessors() / groups, 1, ceil_div(lists_.tasks, kLeastTasks));
    launch(device, lists_kernel, {dim3(groups, shares), 32 * kWarps, lists_.layout.slots() * sizeof(Slot)},
           job, lists_);
  }

 private:
  Array<int> starts_;
  Array<PixelLists::Step> steps_;
  Array<PixelLists::Targets> targets_;
  Lists lists_;
};

}  // namespace

std::unique_ptr<Shortcut> make_pixel_lists(const DevicePtr& device, DeepHoughShape shape,
                                           std::span<const Normal> normals) {
  constexpr int64_t kMostVotes = 1 << 25, kMostBins = 1 << 20;  // or the lists take too long to make
  if (int64_t{shape.pixels()} * shape.angles > kMostVotes) return nullptr;
  for (SlotLayout layout{shape.size, 1};
       layout.bands <= shape.size.height / 2 + 1 && int64_t{shape.bins()} * layout.bands <= kMostBins;
       ++layout.bands) {
    if (layout.slots() * sizeof(Slot) <= CudaDevice::from(*device).shared_bytes())
      return std::make_unique<ListedPixels>(device, layout, PixelLists(shape, normals, layout));
  }
  return nullptr;
}

}  // namespace beltvision::cuda
