// Suppression of few boxes, where launches cost more than the work: one block does everything.
// It ranks by counting, then takes the ranked boxes a chunk at a time: a bit mask of who removes whom, and
// the fixed point of "keep unless a kept box removes me", which is the greedy result.
#include "kernels/rbox/backends.hpp"
#include "kernels/rbox/near_pairs.cuh"
#include "kernels/rbox/neighbours.hpp"

namespace beltvision::cuda {
namespace {

constexpr int kThreads = 1024;
constexpr int kRound = 128, kWords = kRound / 32;
constexpr int kTurns = 32 / kWords;          // whose bits fill a word
constexpr int kHelpers = kThreads / kRound;  // threads that share one box's work

template <class Real>
struct BlockJob {
  const DetectionOf<Real>* candidates;
  const int* candidate_count;
  DetectionOf<Real>* ranked;
  DetectionOf<Real>* kept;
  int* kept_count;
  int room;
  NmsParamsOf<Real> params;
  rbox::Nearness<Real> nearness;
  // For boxes that come as arrays, which saves two launches.
  rbox::ListJob<Real> from_arrays{};
  rbox::IndexJob<Real> to_indices{};

  __device__ Circle<Real> circle_of(BoxOf<Real> box) const { return {box.x, box.y, nearness.reach_of(box)}; }
};

// Writes the competing candidates to job.ranked, best first, and returns their number.
template <class Real>
__device__ int rank(const BlockJob<Real>& job) {
  const int count = *job.candidate_count;
  const int helper = threadIdx.x % kHelpers;
  int competing = 0;
  for (int first = 0; first < count; first += kRound) {
    const int i = first + threadIdx.x / kHelpers;
    const DetectionOf<Real> mine = job.candidates[min(i, count - 1)];
    const bool placed = i < count && job.params.admits(mine);
    int before = 0;
    for (int j = helper; placed && j < count; j += kHelpers) {
      const DetectionOf<Real> other = job.candidates[j];
      before += rbox::ranks_before(other.score, other.index, mine.score, mine.index) && rbox::is_valid(other);
    }
    for (int lanes = kHelpers / 2; lanes > 0; lanes /= 2)
      before += __shfl_xor_sync(kWholeWarp, before, lanes);
    if (placed && helper == 0) job.ranked[before] = mine;
    competing += __syncthreads_count(placed && helper == 0);
  }
  return competing;
}

template <class Real>
struct Chunk {
  DetectionOf<Real> boxes[kRound];
  Circle<Real> circles[kRound];
  unsigned removers[kWords][kRound];  // bit k of [w][i]: box 32 w + k of this chunk would remove box i
  unsigned gone[kWords];              // removed by a box that an earlier chunk kept
};

// Run by one warp. Appends the chunk's survivors to job.kept, and returns the new count.
template <class Real>
__device__ int resolve(const BlockJob<Real>& job, const Chunk<Real>& chunk, int length, int kept_count) {
  const int lane = threadIdx.x;
  unsigned kept[kWords] = {};
#pragma unroll
  for (int w = 0; w < kWords; ++w) {
    const int i = 32 * w + lane;
    unsigned hit = i >= length || (chunk.gone[w] >> lane & 1);
#pragma unroll
    for (int earlier = 0; earlier < w; ++earlier) hit |= chunk.removers[earlier][i] & kept[earlier];
    unsigned guess;
    do {
      guess = kept[w];
      kept[w] = __ballot_sync(kWholeWarp, !(hit | (chunk.removers[w][i] & guess)));
    } while (kept[w] != guess);
    const int place = kept_count + __popc(guess & ((1U << lane) - 1));
    if ((guess >> lane & 1) && place < job.room) job.kept[place] = chunk.boxes[i];
    kept_count += __popc(guess);
  }
  return min(kept_count, job.room);
}

template <class Real>
__global__ void __launch_bounds__(kThreads) nms_kernel(const __grid_constant__ BlockJob<Real> job) {
  __shared__ Chunk<Real> chunk;
  __shared__ int kept_so_far;
  __shared__ BitQueue queues[kThreads / 32];
  begin_kernel();
  const bool has_arrays = job.from_arrays.list != nullptr;
  if (has_arrays) {
    if (threadIdx.x < job.from_arrays.from.count) job.from_arrays(threadIdx.x, 0, 0);
    __syncthreads();
  }
  const int count = rank(job);
  const int i = threadIdx.x / kHelpers, helper = threadIdx.x % kHelpers;
  int kept_count = 0;
  for (int first = 0; first < count && kept_count < job.room; first += kRound) {
    const int length = min(kRound, count - first);
    if (helper == 0 && i < length) {
      const DetectionOf<Real> mine = job.ranked[first + i];
      chunk.boxes[i] = mine;
      chunk.circles[i] = job.circle_of(mine.box);
    }
    if (helper < kWords) chunk.removers[helper][i] = 0;
    if (threadIdx.x < kWords) chunk.gone[threadIdx.x] = 0;
    __syncthreads();
    // A warp's lanes are boxes, and it sets them against every 32nd of those that come before: first those
    // kept from earlier chunks, and then this chunk's own. Bit 4 k + w is for its kth of those, and box 32 w
    // + lane.
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const auto high_box = [&](int j) -> const DetectionOf<Real>& {
      return j < 0 ? job.kept[kept_count + j] : chunk.boxes[j];
    };
    for (int start = warp - kept_count; start < length; start += 32 * kTurns) {
      unsigned near = 0;
      for (int k = 0; k < kTurns && start + 32 * k < length; ++k) {
        const int j = start + 32 * k;
        const Circle<Real> high = j < 0 ? job.circle_of(high_box(j).box) : chunk.circles[j];
#pragma unroll
        for (int w = 0; w < kWords; ++w) {
          const int low = 32 * w + lane;
          if (j < low && low < length && high.touches(chunk.circles[low])) near |= 1U << (kWords * k + w);
        }
      }
      for_each_bit(near, lane, queues[warp], [&](int owner, int bit) {
        const int j = start + bit / kWords * 32, low = bit % kWords * 32 + owner;
        if (!job.params.removes(high_box(j), chunk.boxes[low])) return;
        j < 0 ? atomicOr(&chunk.gone[low / 32], 1U << owner)
              : atomicOr(&chunk.removers[j / 32][low], 1U << j % 32);
      });
    }
    __syncthreads();
    if (threadIdx.x < 32) {
      const int total = resolve(job, chunk, length, kept_count);
      if (threadIdx.x == 0) kept_so_far = total;
    }
    __syncthreads();
    kept_count = kept_so_far;
  }
  if (threadIdx.x == 0) *job.kept_count = kept_count;
  if (has_arrays) {
    __syncthreads();
    job.to_indices(threadIdx.x, 0, 0);
  }
}

template <class Real>
class BlockNms final : public NmsOf<Real> {
 public:
  BlockNms(const DevicePtr& device, int capacity) : NmsOf<Real>(capacity), ranked_(device, capacity) {}

 private:
  void keep_best(const DetectionListOf<Real>& candidates, const NmsParamsOf<Real>& params,
                 const DetectionListOf<Real>& kept) override {
    launch(*ranked_.device(), nms_kernel<Real>, {1, kThreads},
           BlockJob<Real>{candidates.items(), candidates.count(), ranked_.data(), kept.items(), kept.count(),
                          kept.capacity(), params, rbox::Nearness(params.iou_threshold)});
  }

  Array<DetectionOf<Real>> ranked_;
};

}  // namespace

template <class Real>
std::unique_ptr<NmsOf<Real>> make_block_nms(const DevicePtr& device, int capacity) {
  return std::make_unique<BlockNms<Real>>(device, capacity);
}

template <class Real>
void suppress_few(Device& device, const ScoredBoxes<Real>& boxes, Real iou_threshold, int64_t* kept,
                  const SuppressionScratch& scratch) {
  static_assert(kFewBoxes <= kThreads);
  auto* lists = reinterpret_cast<DetectionOf<Real>*>(scratch.lists.data());
  DetectionOf<Real>*candidates = lists + 2, *ranked = candidates + kFewBoxes, *survivors = ranked + kFewBoxes;
  launch(device, nms_kernel<Real>, {1, kThreads},
         BlockJob<Real>{candidates,
                        &lists[0].index,
                        ranked,
                        survivors,
                        &lists[1].index,
                        kFewBoxes,
                        {iou_threshold},
                        rbox::Nearness(iou_threshold),
                        {boxes, candidates, &lists[0].index, scratch.outcome.data()},
                        {survivors, &lists[1].index, kept, scratch.outcome.data()}});
}

template void suppress_few(Device&, const ScoredBoxes<float>&, float, int64_t*, const SuppressionScratch&);
template void suppress_few(Device&, const ScoredBoxes<double>&, double, int64_t*, const SuppressionScratch&);
template std::unique_ptr<NmsOf<float>> make_block_nms(const DevicePtr&, int);
template std::unique_ptr<NmsOf<double>> make_block_nms(const DevicePtr&, int);

}  // namespace beltvision::cuda
