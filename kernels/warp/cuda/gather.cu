// Any warp, read straight from memory. One launch makes all the parts of a picture, or many pictures of a
// batch. A thread makes a few pixels of a row at a time, and a warp's lanes take the shape that touches the
// fewest cache lines.
#include "kernels/core/cuda_device.cuh"
#include "kernels/warp/cuda/fixed_point.cuh"
#include "kernels/warp/cuda/planes.cuh"
#include "kernels/warp/cuda/precise.cuh"

namespace beltvision::cuda {
namespace {

using namespace warping;

constexpr int kGatherThreads = 128;

#if __CUDA_ARCH__ >= 800
constexpr int kMostBlocks = 12;  // that each card's multiprocessor holds
#else
constexpr int kMostBlocks = 8;
#endif
constexpr int kRowsAtOnce = kGatherThreads / kSpacing;

template <class Real>
struct Gathering {
  static constexpr size_t kPictures = sizeof(Real) == 4 ? 43 : 22;  // a kernel's arguments end at 4 KB
  int first_block_rows[kMaxPlanes];
  Overlap overlap;
  Layer<Real> layers[kMaxPlanes];
  Picture<Real> pictures[kPictures];  // one for each layer, or those of a batch
};

template <class Thread>
__global__ void __launch_bounds__(kGatherThreads, at_most(Thread::kBlocksAtOnce, kMostBlocks))
    gather_kernel(const __grid_constant__ Gathering<typename Thread::Real> all) {
  const int block_row = blockIdx.y;
  const int index = (block_row >= all.first_block_rows[1]) + (block_row >= all.first_block_rows[2]);
  const auto& job = all.layers[index];
  constexpr int kWidth = kSpacing * Thread::kCount;
  const int left = blockIdx.x * kWidth, top = (block_row - all.first_block_rows[index]) * kRowsAtOnce;
  // A block moves back into the picture, and so does a row, to make pixels again. So a warp stays whole.
  const unsigned place = threadIdx.x >> job.lane_bits, abreast = threadIdx.x & ((1 << job.lane_bits) - 1);
  const int x =
      max(min(left, job.target.width - kWidth), 0) + (place / kRowsAtOnce << job.lane_bits) + abreast;
  const int y = min(top + static_cast<int>(place % kRowsAtOnce), job.target.height - 1);
  begin_kernel(all.overlap);
  if (left < job.target.width) Thread{job, all.pictures[index + blockIdx.z], x, y}.run();
}

// A load or a store takes a cycle for each row that its lanes touch.
int quickest_lane_bits(Slopes slopes, int loads) {
  const auto cycles = [&](int bits) {
    const int across = 1 << bits, down = 32 >> bits;
    return loads * at_most(1 + slopes.v_across * (across - 1) + slopes.v_down * (down - 1), 32.F) + down;
  };
  int best = 5;
  for (int bits = 4; bits >= 3; --bits) best = cycles(bits) < cycles(best) ? bits : best;
  return best;
}

template <class Byte>
Steps steps_of(const SamplesOf<Byte>& samples) {
  return {samples.width > 1 ? static_cast<int>(samples.pixel_step) : 0,
          samples.height > 1 ? static_cast<int>(samples.row_step) : 0};
}

template <class Byte>
bool is_aligned(const SamplesOf<Byte>& samples, int bytes) {
  return (reinterpret_cast<uintptr_t>(samples.data) | samples.row_step | samples.image_step) % bytes == 0;
}

bool moves_as_a_whole(const Setup<float>& part) {
  const int word = part.channels == 3 ? 1 : part.channels;
  return is_packed(part) && part.source.width != 1 && is_aligned(part.source, word) &&
         is_aligned(part.target, word);
}

bool is_wide(const Setup<float>& part) { return part.channels > 2 && moves_as_a_whole(part); }

template <class Byte>
bool has_short_offsets(const SamplesOf<Byte>& samples) {
  return samples.pixel_step > 0 && samples.row_step > 0 &&
         samples.pixel_step * samples.width + samples.row_step * samples.height <= INT_MAX;
}

// Both return whether the layer suits the quick way.
bool add_sampling(Layer<float>& layer, Filter /*filter*/) {
  const int step = layer.source_steps.pixel;
  layer.packed = moves_as_a_whole(layer);
  for (int c = 0; c < layer.channels; ++c)
    layer.border_pixel |= static_cast<uint32_t>(layer.border_values[c])
                          << 8 * (is_wide(layer) ? layer.target.offsets[c] : c);
  return is_wide(layer) || (step == layer.target_steps.pixel && (step == 1 || step == 2 || step == 4));
}

bool add_sampling(Layer<double>& layer, Filter filter) {
  layer.type = filter.type;
  layer.shift = filter.shift();
  layer.may_guess = !layer.has_lens && layer.border != Border::cut &&
                    at_least(layer.source.width, layer.source.height) <= kMaxSide;
  layer.rounding = Rounding::to(layer.depth, filter.type == SampleType::uint8 ? 1 : 2);
  std::copy(layer.border_values.begin(), layer.border_values.end(), layer.border_floats.begin());
  return !layer.source.big_endian && !layer.target.big_endian;
}

template <class Thread, class Real>
Layer<Real> layer_for(const Setup<Real>& part, const Matrix<Real>& map, Filter filter) {
  constexpr int kTaps = Thread::kTaps;
  Layer<Real> layer{part, quickest_lane_bits(typical_slopes(part, map), kTaps * kTaps), steps_of(part.source),
                    steps_of(part.target)};
  if (add_sampling(layer, filter) && has_short_offsets(part.source) && has_short_offsets(part.target) &&
      part.target.width >= kSpacing * Thread::kCount) {
    layer.quick_columns = at_least(part.source.width - kTaps + 1, 0);
    // Pixels of three bytes are read as words, which in the last row needs a check.
    const int checked_rows = layer.packed && part.channels == 3 ? 1 : 0;
    layer.quick_rows = at_least(part.source.height - checked_rows - kTaps + 1, 0);
  }
  return layer;
}

// No launch of a warp reads what another writes, so all but the first overlap the one before.
template <class Thread, class Real>
void start_blocks(Device& device, Gathering<Real>& all, size_t layers, size_t pictures) {
  int columns = 0, rows = 0;
  for (size_t i = 0; i < kMaxPlanes; ++i) {
    all.first_block_rows[i] = rows;
    if (i >= layers) continue;
    columns = at_least(columns, ceil_div(all.layers[i].target.width, kSpacing * Thread::kCount));
    rows += ceil_div(all.layers[i].target.height, kRowsAtOnce);
  }
  for (; rows > 0; rows -= kMaxGridRows) {
    launch(device, gather_kernel<Thread>,
           {dim3(columns, at_most(rows, kMaxGridRows), pictures), kGatherThreads}, all);
    for (int& first : all.first_block_rows) first -= kMaxGridRows;
    all.overlap = Overlap::previous;
  }
}

template <class Thread, class Real>
void gather(Device& device, const Warps<Real>& warps) {
  Gathering<Real> all{.overlap = Overlap::none};
  for (size_t i = 0; i < warps.parts.size(); ++i) {
    const Setup<Real>& part = warps.parts[i];
    all.layers[i] =
        layer_for<Thread>(part, warps.tasks.empty() ? part.map : warps.tasks[0].map, warps.filter);
    all.pictures[i] = {part.map, part.source.data, part.target.data};
  }
  if (warps.tasks.empty()) return start_blocks<Thread>(device, all, warps.parts.size(), 1);
  for (size_t first = 0; first < warps.tasks.size(); first += all.kPictures) {
    const size_t count = at_most(warps.tasks.size() - first, all.kPictures);
    for (size_t i = 0; i < count; ++i) {
      const Task<Real>& task = warps.tasks[first + i];
      all.pictures[i] = {task.map, warps.parts[0].source.pixel(0, 0, task.image),
                         warps.parts[0].target.pixel(0, 0, first + i)};
    }
    start_blocks<Thread>(device, all, 1, count);
  }
}

template <class Sum>
void gather_precisely(Device& device, const Warps<double>& warps) {
  if (warps.filter.taps() == 1) return gather<precise::Thread<Sum, 1>>(device, warps);
  warps.filter.taps() == 2 ? gather<precise::Thread<Sum, 2>>(device, warps)
                           : gather<precise::Thread<Sum, 4>>(device, warps);
}

}  // namespace

template <>
void warp(Device& device, const Warps<float>& warps) {
  if (warps.tasks.size() == 1) {
    const Setup<float> one = warps.picture(0);
    return warp<float>(device, {{&one, 1}, {}, warps.filter});
  }
  if (warps.tasks.empty() && warp_planes(device, warps.parts)) return;
  if (std::ranges::none_of(warps.parts, is_wide)) return gather<fixed_point::Thread<false>>(device, warps);
  check_argument(warps.parts.size() == 1, "a packed picture has one part");
  gather<fixed_point::Thread<true>>(device, warps);
}

template <>
void warp(Device& device, const Warps<double>& warps) {
  warps.filter.type == SampleType::float64 ? gather_precisely<double>(device, warps)
                                           : gather_precisely<float>(device, warps);
}

}  // namespace beltvision::cuda
