// Lanes lie one after another: each has its own run of traces, and its own words of signs.
#include "kernels/core/cuda_device.cuh"
#include "kernels/motion/motion.hpp"

namespace beltvision::cuda {
namespace {

using namespace motion;

constexpr int kLaneWords = kPlaces / 32, kLayerWords = kMaxSamples / 32 + 1;
constexpr int kCurveThreads = 2 * kMaxReach + 2;
static_assert(kLaneWidth == sizeof(uint4) && kPatch == 32 && kMaxSamples % kCurveThreads == 0);
static_assert(kMaxMatches * kLayerWords <= kMaxSamples && kScales == 3);

// Of 32 places.
struct alignas(8) Word {
  uint32_t sloped, rising;
};

__device__ int32_t sample_of(const Job& job, int lane, int index) {
  const Layout& layout = job.layout;
  constexpr unsigned kOnes = 0x01010101;
  unsigned sum = 0;
  for (int y = 0; y < layout.sample_rows; ++y) {
    const uint8_t* row = job.luma.row(layout.top + index * layout.sample_rows + y);
    const uint4 pixels = *reinterpret_cast<const uint4*>(row + layout.lanes[lane].left);
    sum = __dp4a(pixels.x, kOnes,
                 __dp4a(pixels.y, kOnes, __dp4a(pixels.z, kOnes, __dp4a(pixels.w, kOnes, sum))));
  }
  return static_cast<int32_t>(sum);
}

// One word of the layer that a match needs of its earlier picture.
__device__ Word earlier_word(const Job& job, int lane, int match_index, int word) {
  if (match_index >= job.plan.match_count) return {};
  const Match& match = job.plan.matches[match_index];
  const int at = start_of(match.layer) / 32 + word;
  if (at >= start_of(match.layer + 1) / 32) return {};
  const Signs& signs = job.pictures[match.picture];
  return {signs.sloped[lane * kLaneWords + at], signs.rising[lane * kLaneWords + at]};
}

// For whole warps, of which each thread is a place. Returns the sloped ones.
__device__ uint32_t gather_signs(Word* words, int layer, bool sloped, bool rising) {
  const Word word{__ballot_sync(kWholeWarp, sloped), __ballot_sync(kWholeWarp, rising)};
  if (threadIdx.x % 32 == 0) words[(start_of(layer) + threadIdx.x) / 32] = word;
  return word.sloped;
}

__device__ void sign_layer(const Layout& layout, int layer, const int32_t* values, Word* words) {
  const int i = threadIdx.x, places = layout.places(layer);
  if (i >= round_up(places, 32)) return;
  const int32_t slope = i >= 2 && i < places - 2 ? slope_at(values + i, 1) : 0;
  gather_signs(words, layer, is_sloped(slope, layer, layout.level()), slope > 0);
}

// Between each place of `upper` and the one of `lower` that lies `distance` farther down.
__device__ int32_t agreement_of(const Word* lower, const Word* upper, int words, int distance) {
  lower += distance / 32;
  int32_t sum = 0;
#pragma unroll 4
  for (int i = 0; i < words - distance / 32; ++i) {
    const Word first = lower[i], second = lower[i + 1], other = upper[i];
    const uint32_t both = __funnelshift_r(first.sloped, second.sloped, distance % 32) & other.sloped;
    const uint32_t differ = __funnelshift_r(first.rising, second.rising, distance % 32) ^ other.rising;
    sum += __popc(both) - 2 * __popc(both & differ);
  }
  return sum;
}

// The last of a curve's threads counts the signs, as their agreement with themselves.
__device__ void add_to_curve(const Job& job, int lane, int index, const Word* words, const Word* before) {
  const Match& match = job.plan.matches[index];
  const int step = static_cast<int>(threadIdx.x % kCurveThreads) - kMaxReach;
  const bool counts = step > kMaxReach;
  if ((match.lanes >> lane & 1) == 0 || (!counts && size_of(step) > match.reach)) return;
  const Word* now = words + start_of(match.layer) / 32;
  const Word* other = counts ? now : before;
  const int shift = counts ? 0 : match.centre + step;
  const int32_t sum = agreement_of(shift < 0 ? other : now, shift < 0 ? now : other,
                                   ceil_div(job.layout.places(match.layer), 32), size_of(shift));
  Curve& curve = job.totals->curves[index];
  if (sum != 0) atomicAdd(counts ? &curve.signs : &curve.agreement[kMaxReach + step], sum);
}

// A block takes one lane. A thread is first a sample, then a place of each layer, and then a shift.
__global__ void __launch_bounds__(kMaxSamples) motion_kernel(const __grid_constant__ Job job) {
  __shared__ int32_t samples[kMaxSamples], fine[kMaxSamples];
  __shared__ int32_t medium[kMaxSamples / stride_of(1)], coarse[kMaxSamples / stride_of(2)];
  __shared__ Word now[kLaneWords], before[kMaxMatches][kLayerWords];
  __shared__ int32_t change, patches;
  begin_kernel();
  const Layout& layout = job.layout;
  const int lane = blockIdx.x, i = threadIdx.x, trace = lane * kMaxSamples + i;

  // All that is read from memory is asked for here, so that the waits overlap.
  const int32_t background = job.traces->background[trace];
  const int32_t last_slope = job.traces->slope[trace];
  const int32_t fixed = job.traces->fixed[trace];
  const Word earlier = earlier_word(job, lane, i / kLayerWords, i % kLayerWords);
  const int32_t sample = i < layout.samples ? sample_of(job, lane, i) : 0;
  const int32_t novelty = novelty_of(sample, background);
  samples[i] = sample;
  fine[i] = novelty;
  job.next_traces->background[trace] = faded(background, novelty);
  if (i < kMaxMatches * kLayerWords) before[i / kLayerWords][i % kLayerWords] = earlier;
  if (i < kLaneWords) now[i] = {};
  if (i == 0) change = patches = 0;
  for (size_t word = trace; word < sizeof(Totals) / sizeof(int32_t); word += layout.lane_count * kMaxSamples)
    reinterpret_cast<int32_t*>(job.next_totals)[word] = 0;
  __syncthreads();

  const bool on_belt = (layout.belt >> lane & 1) != 0;
  const int32_t slope = i >= 2 && i < layout.samples - 2 ? slope_at(samples + i, 1) : 0;
  const bool grain = is_grain(slope, fixed) && i >= layout.lanes[lane].begin && i < layout.lanes[lane].end;
  job.next_traces->slope[trace] = slope;
  job.next_traces->fixed[trace] = on_belt ? learned(fixed, slope, job.plan.learn) : 0;
  gather_signs(now, kGrain, grain, slope > 0);
  const uint32_t marks = gather_signs(now, kMarks, grain && is_bold(slope, layout.level()), slope > 0);
  const int32_t warp_change = warp_sum(change_of(slope, last_slope, layout.level()));
  if (i % 32 == 0) {
    atomicAdd(&change, warp_change);
    atomicAdd(&patches, marks != 0 ? 1 : 0);
  }
  sign_layer(layout, 0, fine, now);
  if (i < layout.places(1)) medium[i] = shrunk_at(fine, 1, layout.places(0), i);
  __syncthreads();

  sign_layer(layout, 1, medium, now);
  if (i < layout.places(2)) coarse[i] = shrunk_at(medium, 1, layout.places(1), i);
  if (i == kMaxSamples - 1 && on_belt) {
    atomicAdd(&job.totals->change, change);
    atomicAdd(&job.totals->patches, patches);
  }
  __syncthreads();

  sign_layer(layout, 2, coarse, now);
  __syncthreads();

  if (i < kLaneWords) {
    Signs& signs = job.pictures[job.plan.picture];
    signs.sloped[lane * kLaneWords + i] = now[i].sloped;
    signs.rising[lane * kLaneWords + i] = now[i].rising;
  }
  for (int index = i / kCurveThreads; index < job.plan.match_count; index += kMaxSamples / kCurveThreads)
    add_to_curve(job, lane, index, now, before[index]);
}

}  // namespace

void match_motion(Device& device, const Job& job) {
  require_aligned(job.luma);
  launch(device, motion_kernel, {dim3(job.layout.lane_count), dim3(kMaxSamples)}, job);
}

}  // namespace beltvision::cuda
