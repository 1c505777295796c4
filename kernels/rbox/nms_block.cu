// Suppression of few boxes, where launches cost more than the work: one block does everything.
// It ranks by counting, then takes the ranked boxes a chunk at a time: a bit mask of who removes whom, and
// the fixed point of "keep unless a kept box removes me", which is the greedy result.
#include "kernels/core/cuda_device.cuh"
#include "kernels/rbox/nms.hpp"

namespace beltvision::cuda {
namespace {

constexpr int kThreads = 1024;
constexpr int kChunk = 128, kWords = kChunk / 32;
constexpr int kHelpers = kThreads / kChunk;  // threads that share one box's work

template <class Real>
struct Job {
  const DetectionOf<Real>* candidates;
  const int* candidate_count;
  DetectionOf<Real>* ranked;
  DetectionOf<Real>* kept;
  int* kept_count;
  int room;
  NmsParamsOf<Real> params;
};

// Writes the competing candidates to job.ranked, best first, and returns their number.
template <class Real>
__device__ int rank(const Job<Real>& job) {
  const int count = *job.candidate_count;
  const int helper = threadIdx.x % kHelpers;
  int competing = 0;
  for (int first = 0; first < count; first += kChunk) {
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
  DetectionOf<Real> boxes[kChunk];
  unsigned removers[kWords][kChunk];  // bit k of [w][i]: box 32 w + k of this chunk would remove box i
  unsigned gone[kWords];              // removed by a box that an earlier chunk kept
};

// Run by one warp. Appends the chunk's survivors to job.kept, and returns the new count.
template <class Real>
__device__ int resolve(const Job<Real>& job, const Chunk<Real>& chunk, int length, int kept_count) {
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
__global__ void __launch_bounds__(kThreads) nms_kernel(const __grid_constant__ Job<Real> job) {
  __shared__ Chunk<Real> chunk;
  __shared__ int kept_so_far;
  const int count = rank(job);
  const int i = threadIdx.x / kHelpers, helper = threadIdx.x % kHelpers;
  int kept_count = 0;
  for (int first = 0; first < count && kept_count < job.room; first += kChunk) {
    const int length = min(kChunk, count - first);
    if (helper == 0 && i < length) chunk.boxes[i] = job.ranked[first + i];
    if (helper < kWords) chunk.removers[helper][i] = 0;
    if (threadIdx.x < kWords) chunk.gone[threadIdx.x] = 0;
    __syncthreads();
    // The boxes that come before mine: those kept from earlier chunks, then this chunk's.
    for (int j = helper - kept_count; i < length && j < i; j += kHelpers) {
      const DetectionOf<Real>& high = j < 0 ? job.kept[kept_count + j] : chunk.boxes[j];
      if (!rbox::circles_touch(high.box, chunk.boxes[i].box) || !job.params.removes(high, chunk.boxes[i]))
        continue;
      if (j < 0) {
        atomicOr(&chunk.gone[i / 32], 1U << i % 32);
        break;
      }
      atomicOr(&chunk.removers[j / 32][i], 1U << j % 32);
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
}

template <class Real>
class BlockNms final : public NmsOf<Real> {
 public:
  BlockNms(const DevicePtr& device, int capacity) : ranked_(device, capacity) {}

  void run(const DetectionListOf<Real>& candidates, const NmsParamsOf<Real>& params,
           const DetectionListOf<Real>& kept) override {
    launch(*ranked_.device(), nms_kernel<Real>, {1, kThreads},
           Job<Real>{candidates.items(), candidates.count(), ranked_.data(), kept.items(), kept.count(),
                     kept.capacity(), params});
  }

 private:
  Array<DetectionOf<Real>> ranked_;
};

}  // namespace

template <class Real>
std::unique_ptr<NmsOf<Real>> make_block_nms(const DevicePtr& device, int capacity) {
  return std::make_unique<BlockNms<Real>>(device, capacity);
}

template std::unique_ptr<NmsOf<float>> make_block_nms(const DevicePtr&, int);
template std::unique_ptr<NmsOf<double>> make_block_nms(const DevicePtr&, int);

}  // namespace beltvision::cuda
