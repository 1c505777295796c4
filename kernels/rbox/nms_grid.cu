// Suppression of many boxes, whose count is known only on the device. They are ranked by counting, and then
// taken a band at a time, which bounds the memory: a bit mask of who removes whom, and then the fixed point
// of "keep unless a kept box removes me", which is the greedy result.
#include "kernels/rbox/backends.hpp"
#include "kernels/rbox/near_pairs.cuh"

namespace beltvision::cuda {
namespace {

constexpr int kBand = 16384;
constexpr int kChunk = 1024;  // boxes that one block resolves
constexpr int kWarps = 4;     // of the blocks that rank and mask

using Verdict = unsigned long long;  // for 32 boxes: which are kept, and bit 32 once that is final

template <class Real>
struct Entry {
  Real score;
  int index;
};

template <class Real>
struct Job {
  const DetectionOf<Real>* candidates;
  const int* candidate_count;
  DetectionOf<Real>* kept;
  int* kept_count;
  int room;
  NmsParamsOf<Real> params;

  Entry<Real>* entries;  // of the boxes that compete, in any order
  int* places;           // of those in `candidates`
  DetectionOf<Real>* ranked;
  unsigned* mask;  // bit k of [w][i]: box 32 w + k of the band comes before its box i, and would remove it
  int mask_pitch;

  int* count;       // of the entries; zero on entry
  int* next_count;  // cleared for the next run

  // The first kernel clears these, which lie one after the other.
  int cleared_length;
  volatile Verdict* verdicts;
  unsigned* gone;    // bits of the boxes that were removed from an earlier band
  int* tickets;      // for each band
  int* kept_before;  // for each band
};

template <class Real>
__global__ void enlist_kernel(const __grid_constant__ Job<Real> job) {
  begin_kernel();
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i == 0) *job.kept_count = *job.next_count = 0;
  if (i < job.cleared_length) reinterpret_cast<volatile int*>(job.verdicts)[i] = 0;
  if (i >= *job.candidate_count || !job.params.admits(job.candidates[i])) return;
  const int place = atomicAdd(job.count, 1);
  job.entries[place] = {job.candidates[i].score, job.candidates[i].index};
  job.places[place] = i;
}

// A block takes eight boxes at a time, and counts those that come before each.
template <class Real>
__global__ void __launch_bounds__(32 * kWarps) rank_kernel(const __grid_constant__ Job<Real> job) {
  constexpr int kAtOnce = 8;
  __shared__ int ranks[kAtOnce];
  begin_kernel();
  const int count = *job.count, id = threadIdx.x;
  for (int first = blockIdx.x * kAtOnce; first < count; first += gridDim.x * kAtOnce) {
    if (id < kAtOnce) ranks[id] = 0;
    __syncthreads();
    Entry<Real> mine[kAtOnce];
    int before[kAtOnce] = {};
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k) mine[k] = job.entries[min(first + k, count - 1)];
    for (int j = id; j < count; j += 32 * kWarps) {
      const Entry<Real> other = job.entries[j];
#pragma unroll
      for (int k = 0; k < kAtOnce; ++k)
        before[k] += rbox::ranks_before(other.score, other.index, mine[k].score, mine[k].index);
    }
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k) {
      const int sum = warp_sum(before[k]);
      if (id % 32 == 0) atomicAdd(&ranks[k], sum);
    }
    __syncthreads();
    if (id < kAtOnce && first + id < count) job.ranked[ranks[id]] = job.candidates[job.places[first + id]];
  }
}

// A warp sets 32 boxes of the band against 32 that come before them: kept ones of earlier bands, or the
// band's own. Circles rule out nearly every pair.
template <class Real>
__global__ void __launch_bounds__(32 * kWarps) mask_kernel(const __grid_constant__ Job<Real> job, int band) {
  __shared__ Circle<Real> circles[kWarps][32];
  __shared__ unsigned removers[kWarps][32];
  __shared__ BitQueue queues[kWarps];
  begin_kernel();
  const int lane = threadIdx.x, warp = threadIdx.y;
  const int first = band * kBand, length = min(*job.count - first, kBand), kept = job.kept_before[band];
  if (kept >= job.room) return;
  const int kept_words = ceil_div(kept, 32);
  for (int row = blockIdx.x; row * 32 < length; row += gridDim.x) {
    const DetectionOf<Real>* lows = job.ranked + first + row * 32;
    const int i = row * 32 + lane;
    const Circle<Real> mine = Circle<Real>::of(job.ranked[first + min(i, length - 1)].box);
    for (int word = static_cast<int>(blockIdx.y) * kWarps + warp - kept_words; word <= row;
         word += gridDim.y * kWarps) {
      const DetectionOf<Real>* highs =
          word < 0 ? job.kept + (word + kept_words) * 32 : job.ranked + first + word * 32;
      const int available = min(word < 0 ? kept - (word + kept_words) * 32 : length - word * 32, 32);
      circles[warp][lane] = Circle<Real>::of(highs[min(lane, available - 1)].box);
      removers[warp][lane] = 0;
      __syncwarp();
      unsigned near = 0;
#pragma unroll
      for (int k = 0; k < 32; ++k) {
        if (mine.touches(circles[warp][k])) near |= 1U << k;
      }
      const int earlier = i >= length ? 0 : word == row ? lane : available;
      for_each_bit(near & __funnelshift_lc(~0U, 0, earlier), lane, queues[warp], [&](int low, int high) {
        if (job.params.removes(highs[high], lows[low])) atomicOr(&removers[warp][low], 1U << high);
      });
      __syncwarp();
      const unsigned found = removers[warp][lane];
      const unsigned removed = __ballot_sync(kWholeWarp, found != 0);
      if (word >= 0) job.mask[word * job.mask_pitch + i] = found;
      if (word < 0 && lane == 0 && removed != 0) atomicOr(&job.gone[first / 32 + row], removed);
    }
  }
}

// A block takes a chunk, one box a thread. It applies each earlier chunk's verdict as that arrives, and then
// repeats its rule until nothing changes.
template <class Real>
__global__ void __launch_bounds__(kChunk) resolve_kernel(const __grid_constant__ Job<Real> job, int band) {
  __shared__ __align__(16) unsigned state[2][32];
  __shared__ int ticket;
  begin_kernel();
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const int first = band * kBand, length = min(*job.count - first, kBand), kept = job.kept_before[band];
  if (kept >= job.room && threadIdx.x == 0) job.kept_before[band + 1] = kept;
  if (kept >= job.room || static_cast<int>(blockIdx.x) * kChunk >= length) return;
  if (threadIdx.x == 0)
    ticket = atomicAdd(&job.tickets[band], 1);  // so that a block only waits for those that have started
  __syncthreads();
  const int chunk = ticket, i = chunk * kChunk + threadIdx.x;
  volatile Verdict* verdicts = job.verdicts + first / 32;

  unsigned removers[32];
  int side = 0, place = 0;
  const auto load = [&](int of_chunk, int words) {
#pragma unroll
    for (int w = 0; w < 32; ++w)
      removers[w] = i < length && w < words ? job.mask[(of_chunk * 32 + w) * job.mask_pitch + i] : 0;
  };
  const auto is_removed = [&] {
    unsigned hit = 0;
#pragma unroll
    for (int w = 0; w < 32; ++w) hit |= removers[w] & state[side][w];
    return hit != 0;
  };
  bool alive = i < length && (job.gone[(first + i) / 32] >> lane & 1) == 0;
  const unsigned in_warp = alive ? job.mask[i / 32 * job.mask_pitch + i] : 0;
  for (int earlier = 0; earlier < chunk; ++earlier, side ^= 1) {
    load(earlier, 32);
    if (warp == 0) {
      Verdict verdict = 0;
      while (verdict >> 32 == 0) verdict = verdicts[earlier * 32 + lane];
      state[side][lane] = static_cast<unsigned>(verdict);
    }
    __syncthreads();
    alive = alive && !is_removed();
    place += __popc(state[side][lane]);
  }

  load(chunk, warp);
  unsigned word = 0;
  for (bool free = alive, opening = true;; opening = false, side ^= 1) {
    const unsigned before = word;
    for (unsigned guess = ~word; word != guess;) {
      guess = word;
      word = __ballot_sync(kWholeWarp, free && (in_warp & guess) == 0);
    }
    if (lane == 0) state[side][warp] = word;
    if (!__syncthreads_or(opening || word != before)) break;
    free = alive && !is_removed();
  }
  if (lane == 0 && i < length) verdicts[i / 32] = word | Verdict{1} << 32;

  place = kept + warp_sum(place + (lane < warp ? __popc(state[side][lane]) : 0));
  if (i == length - 1) *job.kept_count = job.kept_before[band + 1] = min(place + __popc(word), job.room);
  place += __popc(word & ((1U << lane) - 1));
  if ((word >> lane & 1) != 0 && place < job.room) job.kept[place] = job.ranked[first + i];
}

template <class Real>
class GridNms final : public NmsOf<Real> {
 public:
  GridNms(const DevicePtr& device, int capacity)
      : NmsOf<Real>(capacity),
        words_(ceil_div(capacity, 32)),
        bands_(ceil_div(capacity, kBand)),
        band_words_(at_most(words_, kBand / 32)),
        entries_(device, capacity),
        places_(device, capacity),
        ranked_(device, capacity),
        mask_(device, size_t{32} * band_words_ * band_words_),
        zeroed_(device, 3 * words_ + 2 * bands_ + 1),
        counts_(device, 2) {}

 private:
  void keep_best(const DetectionListOf<Real>& candidates, const NmsParamsOf<Real>& params,
                 const DetectionListOf<Real>& kept) override {
    int* counters = zeroed_.data() + 3 * words_;
    const Job<Real> job{candidates.items(),
                        candidates.count(),
                        kept.items(),
                        kept.count(),
                        kept.capacity(),
                        params,
                        entries_.data(),
                        places_.data(),
                        ranked_.data(),
                        mask_.data(),
                        32 * band_words_,
                        counts_.data() + turn_,
                        counts_.data() + 1 - turn_,
                        static_cast<int>(zeroed_.size()),
                        reinterpret_cast<Verdict*>(zeroed_.data()),
                        reinterpret_cast<unsigned*>(zeroed_.data() + 2 * words_),
                        counters,
                        counters + bands_};
    turn_ = 1 - turn_;
    Device& device = *zeroed_.device();
    const int most_blocks = 16 * CudaDevice::from(device).multiprocessors();

    launch(device, enlist_kernel<Real>, {dim3(ceil_div(words_, 8)), 256}, job);
    launch(device, rank_kernel<Real>, {dim3(at_most(4 * words_, most_blocks)), 32 * kWarps}, job);
    const dim3 mask_blocks(band_words_,
                           at_most(ceil_div(band_words_, kWarps), ceil_div(2 * most_blocks, band_words_)));
    for (int band = 0; band < bands_; ++band) {
      launch(device, mask_kernel<Real>, {mask_blocks, dim3(32, kWarps)}, job, band);
      launch(device, resolve_kernel<Real>, {dim3(ceil_div(band_words_, kChunk / 32)), kChunk}, job, band);
    }
  }

  int words_, bands_, band_words_;
  Array<Entry<Real>> entries_;
  Array<int> places_;
  Array<DetectionOf<Real>> ranked_;
  Array<unsigned> mask_;
  Array<int> zeroed_;  // the job's last four arrays, in their order
  Array<int> counts_;
  int turn_ = 0;
};

}  // namespace

template <class Real>
std::unique_ptr<NmsOf<Real>> make_grid_nms(const DevicePtr& device, int capacity) {
  return std::make_unique<GridNms<Real>>(device, capacity);
}

template std::unique_ptr<NmsOf<float>> make_grid_nms(const DevicePtr&, int);
template std::unique_ptr<NmsOf<double>> make_grid_nms(const DevicePtr&, int);

}  // namespace beltvision::cuda
