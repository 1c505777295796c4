// Forward for large planes, in three launches each: fold, walk, and collect the walks' sums in a fixed order.
#include "kernels/core/cuda_device.cuh"
#include "kernels/hough/deep_walks.hpp"
#include "kernels/hough/deep_ways.hpp"

namespace beltvision::cuda {
namespace {

using namespace deep_hough;

constexpr int kStripsPerBlock = 4, kMostBinsMet = 4;

struct Walks {
  std::array<Fold, 2> folds;
  int strip_count, walks_per_strip, reach;
  const Strip* strips;
  const AngleStrips* angles;
  const int16_t* lowest_bins;
  const int16_t* first_walks;
  float2* folded;
  float2* sums;  // [strip][bins above the lowest][walk], of pixels and of their mirror images
};

// A block takes 32x32 pixels. On the middle row, a pixel's mirror image is walked too, so it is left out.
__global__ void fold_kernel(const __grid_constant__ Job<float> job, const __grid_constant__ Walks walks) {
  __shared__ float2 tile[32][33];
  begin_kernel();
  const Size size = job.shape.size;
  const int half_width = size.width / 2, half_height = size.height / 2, lane = threadIdx.x;
  const int left = blockIdx.x * 32 - half_width, top = blockIdx.y * 32 - half_height;
  if (left + 31 < 0 && top + 31 < 0) return;
  const auto pixel = [&](int right, int down) {
    const int x = right + half_width, y = down + half_height;
    return x >= 0 && x < size.width && y >= 0 && y < size.height ? __ldg(job.from + y * size.width + x) : 0.F;
  };
#pragma unroll
  for (int k = 0; k < 32; k += 8) {
    const int row = k + threadIdx.y;
    tile[row][lane] = {pixel(left + lane, top + row), pixel(-left - lane, -top - row)};
  }
  __syncthreads();
  const auto put = [&](Fold fold, int u, int v, int last_u, int last_v, float2 pair) {
    if (v >= 0 && v <= last_v && u <= last_u)
      walks.folded[fold.origin + v * fold.pitch + u] = {pair.x, v == 0 ? 0 : pair.y};
  };
  for (int row = threadIdx.y; row < 32; row += 8) {
    put(walks.folds[0], left + lane, top + row, half_width, half_height, tile[row][lane]);
    put(walks.folds[1], top + lane, left + row, half_height, half_width, tile[lane][row]);
  }
}

// A thread makes a few walks, with a register for each bin that they meet.
template <int Bins>
__global__ void walk_kernel(const __grid_constant__ Walks walks) {
  begin_kernel();
  const int index = blockIdx.y * kStripsPerBlock + threadIdx.y,
            walk = blockIdx.x * kWalksPerWarp + threadIdx.x;
  if (index >= walks.strip_count) return;
  const Strip strip = walks.strips[index];
  if (walk >= strip.walks) return;
  float starts[kWalksEach];         // less kRounder, which the shift brings back
  float borders[kWalksEach][Bins];  // the least rho that rounds to each bin
#pragma unroll
  for (int k = 0; k < kWalksEach; ++k) {
    starts[k] = strip.first_u + walk + 32 * k - kRounder;
#pragma unroll
    for (int bin = 1; bin < Bins; ++bin) {
      const float half = walks.lowest_bins[index * walks.walks_per_strip + walk + 32 * k] + bin - 0.5F;
      borders[k][bin] = half > 0 ? half : nextafterf(half, 0);
    }
  }

  float2 sums[kWalksEach][Bins] = {};
  uint32_t row =
      strip.fold.origin + strip.stretch.begin * strip.fold.pitch + strip.first_u + walk - bits_of(kRounder);
  float v = strip.stretch.begin;
  const float middle = strip.middle();
#pragma unroll 4
  for (int left = strip.stretch.end - strip.stretch.begin; left > 0; --left, ++v, row += strip.fold.pitch) {
    const float shift = strip.shift_at(v - middle), along = v * strip.per_v;
    const float2* pairs = walks.folded + (row + bits_of(shift));
#pragma unroll
    for (int k = 0; k < kWalksEach; ++k) {
      const float2 pair = __ldg(pairs + 32 * k);
      const float rho = (starts[k] + shift) * strip.per_u + along;
#pragma unroll
      for (int bin = 0; bin < Bins; ++bin) {
        if ((bin == 0 || rho >= borders[k][bin]) && (bin == Bins - 1 || !(rho >= borders[k][bin + 1]))) {
          sums[k][bin].x += pair.x;
          sums[k][bin].y += pair.y;
        }
      }
    }
  }
#pragma unroll
  for (int i = 0; i < kWalksEach * Bins; ++i)
    walks.sums[(index * Bins + i % Bins) * walks.walks_per_strip + walk + i / Bins * 32] =
        sums[i / Bins][i % Bins];
}

// A thread makes two opposite bins of one angle. Each has its own walks' pixels and the other's mirror
// images.
template <int Bins>
__global__ void collect_kernel(const __grid_constant__ Job<float> job, const __grid_constant__ Walks walks) {
  begin_kernel();
  const int away = blockIdx.x * blockDim.x + threadIdx.x, rhos = job.shape.rhos;
  if (away > rhos / 2) return;
  const AngleStrips angle = walks.angles[blockIdx.y];
  float ahead = 0, behind = 0;
  for (int part = 0, index = angle.first; part < angle.count; ++part, index += angle.step) {
    const int16_t* first_walks = walks.first_walks + index * (2 * walks.reach + 1) + walks.reach;
#pragma unroll
    for (int bin = 0; bin < Bins; ++bin) {
      const float2* sums = walks.sums + (index * Bins + bin) * walks.walks_per_strip;
      Span high{__ldg(first_walks + away - bin), __ldg(first_walks + away - bin + 1)};
      Span low{__ldg(first_walks - away - bin), __ldg(first_walks - away - bin + 1)};
      const auto take_two = [&](Span& from) {
        const float2 a = from.begin < from.end ? __ldg(sums + from.begin) : float2{};
        const float2 b = from.begin + 1 < from.end ? __ldg(sums + from.begin + 1) : float2{};
        from.begin += 2;
        return float2{a.x + b.x, a.y + b.y};
      };
#pragma unroll 1
      while (high.begin < high.end || low.begin < low.end) {
        const float2 above = take_two(high), below = take_two(low);
        ahead += above.x + below.y;
        behind += above.y + below.x;
      }
    }
  }
  const int there = rhos / 2 + angle.sign * away, opposite = rhos / 2 - angle.sign * away;
  if (there < rhos) job.store(blockIdx.y * rhos + there, ahead);
  if (opposite < rhos && away > 0) job.store(blockIdx.y * rhos + opposite, behind);
}

class WalkedLines final : public Shortcut {
 public:
  WalkedLines(const DevicePtr& device, const WalkPlan& plan)
      : bins_(plan.bins_met == 2 ? 2 : kMostBinsMet),
        folded_length_(plan.folded_length),
        strips_(device, plan.strips),
        angles_(device, plan.angles),
        lowest_bins_(device, plan.lowest_bins),
        first_walks_(device, plan.first_walks),
        walks_{plan.folds,           static_cast<int>(strips_.size()),
               plan.walks_per_strip, plan.reach,
               strips_.data(),       angles_.data(),
               lowest_bins_.data(),  first_walks_.data()} {}

  size_t scratch_length() const override { return 2 * (folded_length_ + bins_ * lowest_bins_.size()); }

  void run(Device& device, const Job<float>& job, float* scratch) const override {
    Walks walks = walks_;
    walks.folded = reinterpret_cast<float2*>(scratch);
    walks.sums = walks.folded + folded_length_;
    const DeepHoughShape& shape = job.shape;
    Job<float> plane = job;
    for (int i = 0; i < job.planes; ++i, plane.from += shape.pixels(), plane.to += shape.bins()) {
      launch(device, fold_kernel,
             {dim3(ceil_div(shape.size.width | 1, 32), ceil_div(shape.size.height | 1, 32)), dim3(32, 8)},
             plane, walks);
      launch(device, bins_ == 2 ? walk_kernel<2> : walk_kernel<kMostBinsMet>,
             {dim3(walks.walks_per_strip / kWalksPerWarp, ceil_div(walks.strip_count, kStripsPerBlock)),
              dim3(32, kStripsPerBlock)},
             walks);
      launch(device, bins_ == 2 ? collect_kernel<2> : collect_kernel<kMostBinsMet>,
             {dim3(ceil_div(shape.rhos / 2 + 1, 128), shape.angles), 128}, plane, walks);
    }
  }

 private:
  size_t bins_, folded_length_;
  Array<Strip> strips_;
  Array<AngleStrips> angles_;
  Array<int16_t> lowest_bins_, first_walks_;
  Walks walks_;
};

}  // namespace

std::unique_ptr<Shortcut> make_line_walks(const DevicePtr& device, DeepHoughShape shape,
                                          std::span<const Normal> normals) {
  constexpr int64_t kMostWalks = 1 << 24;  // their sums then take a few hundred megabytes
  if (WalkPlan::walk_count(shape) > kMostWalks) return nullptr;
  const WalkPlan plan(shape, normals);
  return plan.bins_met <= kMostBinsMet ? std::make_unique<WalkedLines>(device, plan) : nullptr;
}

}  // namespace beltvision::cuda
