// Suppression of many boxes, whose count is known only on the device. They are sorted by rank, and a long
// list also by cell. Each box then lists the better ones that would remove it, and waits for their verdicts:
// it is kept if none of them is, which is the greedy result. If its list had no room for all, and those were
// all removed, it looks for more.
#include "kernels/rbox/backends.hpp"
#include "kernels/rbox/merge_sort.cuh"
#include "kernels/rbox/neighbours.hpp"

namespace beltvision::cuda {
namespace {

using rbox::Spot;

// The boxes share the room for their lists, which they read a window at a time.
constexpr int kWindow = 16, kLongestList = 512, kUsualRoom = 1 << 23;
constexpr int kNoRemover = -1;
constexpr int kChunk = 256;  // boxes that one block decides at a time
constexpr int kListWarps = 4;

enum Verdict : uint8_t { kOpen, kKept, kRemoved };

// Of the sorted spots. The first place is inverted, so that both start at 0 and are only raised.
struct alignas(8) Bucket {
  uint32_t not_begin, end;
};

// Each is one more than a number of kept boxes, and 0 until that is known.
struct ChunkSums {
  int own, so_far;
};

struct Totals {
  float largest[rbox::kLevels];
  int tickets;
};

template <class Real>
struct Job {
  const DetectionOf<Real>* candidates;
  const int* candidate_count;
  DetectionOf<Real>* kept;
  int* kept_count;
  int room;
  NmsParamsOf<Real> params;
  rbox::Nearness<Real> nearness;

  DetectionOf<Real>* ranked;  // those that do not compete come last
  Spot<Real>* spots;          // by rank, and after those by bucket; each links to its rank
  Bucket* buckets;
  int* removers;
  int removers_room;
  volatile Verdict* verdicts;
  volatile ChunkSums* sums;
  Totals* totals;

  // In a shorter list, each box looks at all before it.
  __device__ static bool has_cells(int count) { return count > kLongestRun; }
  __device__ int list_length(int count) const { return min(removers_room / count & -kWindow, kLongestList); }
  __device__ int label_of(const DetectionOf<Real>& box) const {
    return params.class_agnostic ? 0 : box.label;
  }
};

template <class Real>
struct ByRank : Job<Real> {
  __device__ int count() const { return *this->candidate_count; }

  __device__ void begin(int lane) const {
    static_assert(rbox::kLevels == 32);
    this->totals->largest[lane] = 0;
    if (lane == 0) *this->kept_count = this->totals->tickets = 0;
  }

  __device__ SortKey key_of(int index) const {
    const DetectionOf<Real> box = this->candidates[index];
    const long long bits = __double_as_longlong(box.score + 0.0);  // which makes -0 equal 0
    return {this->params.admits(box) ? static_cast<unsigned long long>(bits < 0 ? bits : INT64_MAX - bits)
                                     : UINT64_MAX,
            static_cast<unsigned long long>(box.index ^ INT32_MIN) << 32 | index};
  }

  __device__ void place(int rank, SortKey key) const {
    const DetectionOf<Real> box = this->ranked[rank] = this->candidates[static_cast<int>(key.minor)];
    const bool competes = key.major != UINT64_MAX;
    const Spot<Real> spot{box.box.x, box.box.y, competes ? this->nearness.reach_of(box.box) : NAN, rank};
    this->spots[rank] = spot;
    this->verdicts[rank] = competes ? kOpen : kRemoved;
    if (rank % kChunk == 0) this->sums[rank / kChunk].own = 0;
    if (rank % kChunk == 0) this->sums[rank / kChunk].so_far = 0;
    if (!this->has_cells(count())) return;
    for (int i = rank; i < rbox::buckets_for(count()); i += count()) this->buckets[i] = {};
    const float bound = rbox::bound_of(spot.reach);
    if (spot.can_touch())
      raise_shared(reinterpret_cast<uint32_t*>(this->totals->largest + rbox::level_of(bound)),
                   bits_of(bound));
  }
};

template <class Real>
struct ByBucket : Job<Real> {
  __device__ int count() const {
    return this->has_cells(*this->candidate_count) ? *this->candidate_count : 0;
  }
  __device__ void begin(int /*lane*/) const {}

  __device__ SortKey key_of(int rank) const {
    const Spot<Real> spot = this->spots[rank];
    if (!spot.can_touch()) return {UINT64_MAX, static_cast<unsigned>(rank)};
    const int home = rbox::home_of(spot, this->label_of(this->ranked[rank]), this->totals->largest,
                                   rbox::buckets_for(count()));
    return {static_cast<unsigned>(home), static_cast<unsigned>(rank)};
  }

  __device__ void place(int position, SortKey key) const {
    if (key.major == UINT64_MAX) return;
    const uint32_t at = count() + position;
    this->spots[at] = this->spots[key.minor];
    atomicMax(&this->buckets[key.major].not_begin, ~at);
    atomicMax(&this->buckets[key.major].end, at + 1);
  }
};

// The lane that has this item, if each has those up to its `end`.
__device__ int owner_of(int item, int end) {
  int lane = 0;
#pragma unroll
  for (int step = 16; step > 0; step /= 2)
    lane += __shfl_sync(kWholeWarp, end, lane + step - 1) <= item ? step : 0;
  return lane;
}

// A warp's search for the better boxes that would remove one box.
template <class Real>
class RemoverSearch {
 public:
  static constexpr int kAtOnce = 4;  // spots that a lane loads
  using Queue = int[32 * kAtOnce + 32];

  // A second search leaves out those that are known to be removed.
  __device__ RemoverSearch(const Job<Real>& job, int count, int own, bool again, Queue& queue)
      : job_(job),
        own_(own),
        again_(again),
        queue_(queue),
        spot_(job.spots[own]),
        box_(job.ranked[own]),
        room_(job.list_length(count)) {
    if (spot_.can_touch()) search(count);
    if (found_ < room_ && lane_ < kWindow - found_ % kWindow)
      job.removers[own * room_ + found_ + lane_] = kNoRemover;
  }

 private:
  __device__ void search(int count) {
    rbox::Cells cells;  // of the lane's level
    if (job_.has_cells(count))
      cells = rbox::Cells::to_search(spot_, job_.nearness, lane_, job_.totals->largest[lane_]);
    const int end = running_sum(cells.count(), lane_), total = __shfl_sync(kWholeWarp, end, 31);
    if (total == 0 || total > own_) return search_everywhere();
    for (int first = 0; first < total && !done_; first += 32) {
      const int level = owner_of(first + lane_, end);
      const auto from_level = [&](auto value) { return __shfl_sync(kWholeWarp, value, level); };
      const int cell = first + lane_ - from_level(end - cells.count()),
                columns = max(from_level(cells.columns), 1);
      const uint32_t column = from_level(cells.left) + cell % columns,
                     row = from_level(cells.top) + cell / columns;
      Span places{0, 0};
      if (first + lane_ < total) {
        const Bucket bucket =
            job_.buckets[rbox::bucket_of(job_.label_of(box_), level, column, row, rbox::buckets_for(count))];
        if (bucket.end != 0) places = {static_cast<int>(~bucket.not_begin), static_cast<int>(bucket.end)};
      }
      search_in(places);
    }
  }

  __device__ void search_everywhere() {
    for (int first = 0; first < own_ && !done_; first += 32 * kAtOnce) {
      look_at<kAtOnce>(first, own_, [](int item) { return item; });
      if (queued_ >= min(room_ - found_, 32) || first + 32 * kAtOnce >= own_) judge_queue();
    }
  }

  // Each lane has spots in the order of their ranks. The best of all come first, since one of them is most
  // likely to be kept, and that ends the search of a crowd.
  __device__ void search_in(Span places) {
    int share = room_ / 4;
    for (bool more = true; more && !done_; share = min(8 * share, kLongestRun)) {
      const int taken = min(places.end - places.begin, share);
      const int end = running_sum(taken, lane_), total = __shfl_sync(kWholeWarp, end, 31);
      places.begin += taken;
      if (places.begin < places.end && job_.spots[places.begin].link >= own_) places.end = places.begin;
      more = __any_sync(kWholeWarp, places.begin < places.end);
      for (int first = 0; first < total && !done_; first += 32 * kAtOnce) {
        const auto place_of = [&](int item) {
          return item + __shfl_sync(kWholeWarp, places.begin - end, owner_of(item, end));
        };
        total - first <= 32 ? look_at<1>(first, total, place_of) : look_at<kAtOnce>(first, total, place_of);
        const bool last = first + 32 * kAtOnce >= total;
        if (queued_ >= min(room_ - found_, 32) || (last && (again_ || !more))) judge_queue();
      }
    }
  }

  // Queues the better boxes whose circles touch. Each stage's loads overlap.
  template <int Count, class PlaceOf>
  __device__ void look_at(int first, int total, PlaceOf place_of) {
    Spot<Real> others[Count];
    bool near[Count];
#pragma unroll
    for (int k = 0; k < Count; ++k) others[k] = job_.spots[place_of(min(first + 32 * k + lane_, total - 1))];
#pragma unroll
    for (int k = 0; k < Count; ++k) {
      near[k] = (first + 32 * k + lane_ < total) & (others[k].link < own_) & others[k].touches(spot_);
      if (again_) near[k] &= job_.verdicts[near[k] ? others[k].link : own_] != kRemoved;
    }
#pragma unroll
    for (int k = 0; k < Count; ++k) {
      const unsigned all_near = __ballot_sync(kWholeWarp, near[k]);
      if (near[k]) queue_[queued_ + __popc(all_near & lanes_below())] = others[k].link;
      queued_ += __popc(all_near);
    }
  }

  __device__ void judge_queue() {
    __syncwarp();
#pragma unroll 1
    for (int first = 0; first < queued_ && !done_; first += 32) {
      const int other = queue_[min(first + lane_, queued_ - 1)];
      const bool is_kept = again_ && job_.verdicts[other] == kKept;
      const bool removes = first + lane_ < queued_ && job_.params.removes(job_.ranked[other], box_);
      const unsigned decisive = __ballot_sync(kWholeWarp, removes && is_kept);
      const unsigned listed = decisive != 0 ? decisive : __ballot_sync(kWholeWarp, removes);
      const int place = found_ + __popc(listed & lanes_below());
      if ((listed >> lane_ & 1) != 0 && place < room_) job_.removers[own_ * room_ + place] = other;
      found_ += __popc(listed);
      done_ = decisive != 0 || found_ >= room_;
    }
    queued_ = 0;
    __syncwarp();
  }

  __device__ unsigned lanes_below() const { return (1U << lane_) - 1; }

  const Job<Real>& job_;
  const int own_, lane_ = threadIdx.x % 32;
  const bool again_;
  Queue& queue_;
  const Spot<Real> spot_;
  const DetectionOf<Real> box_;
  const int room_;
  int queued_ = 0, found_ = 0;
  bool done_ = false;
};

template <class Real>
__global__ void __launch_bounds__(32 * kListWarps) list_kernel(const __grid_constant__ Job<Real> job) {
  __shared__ typename RemoverSearch<Real>::Queue queues[kListWarps];
  begin_kernel();
  const int count = *job.candidate_count, warp = threadIdx.x / 32;
  for (int own = blockIdx.x * kListWarps + warp; own < count; own += gridDim.x * kListWarps)
    RemoverSearch<Real>(job, count, own, false, queues[warp]);
}

// A window of the listed boxes, whose verdicts one box waits for.
struct Awaited {
  int others[kWindow];  // of other warps
  unsigned lanes;       // of its own
  bool was_full;

  __device__ void load(const int* window, int own) {
#pragma unroll
    for (int k = 0; k < kWindow; k += 4) {
      const int4 four = *reinterpret_cast<const int4*>(window + k);
      others[k] = four.x, others[k + 1] = four.y, others[k + 2] = four.z, others[k + 3] = four.w;
    }
    was_full = others[kWindow - 1] != kNoRemover;
    lanes = 0;
#pragma unroll
    for (int& other : others) {
      if (other < (own & -32)) continue;
      lanes |= 1U << other % 32;
      other = kNoRemover;
    }
  }

  // What the other warps' verdicts so far make of the box.
  __device__ Verdict poll(const volatile Verdict* verdicts) {
    Verdict theirs[kWindow];
#pragma unroll
    for (int k = 0; k < kWindow; ++k) theirs[k] = others[k] == kNoRemover ? kRemoved : verdicts[others[k]];
    bool waits = false, is_removed = false;
#pragma unroll
    for (int k = 0; k < kWindow; ++k) {
      waits |= theirs[k] == kOpen;
      is_removed |= theirs[k] == kKept;
      if (theirs[k] == kRemoved) others[k] = kNoRemover;
    }
    return is_removed ? kRemoved : waits ? kOpen : kKept;
  }
};

// Decides a warp's boxes, and returns those that are kept. Each verdict is made known as soon as it is clear.
template <class Real>
__device__ unsigned decide(const Job<Real>& job, int count, int own,
                           typename RemoverSearch<Real>::Queue& queue) {
  const int lane = threadIdx.x % 32;
  const int length = job.list_length(count);
  const int* list = job.removers + min(own, count - 1) * length;
  int read = kWindow;
  Awaited awaited;
  awaited.load(list, own);
  unsigned kept = 0, removed = __ballot_sync(kWholeWarp, own >= count || job.verdicts[own] == kRemoved);
  while (~(kept | removed) != 0) {
    const bool is_open = ((kept | removed) >> lane & 1) == 0;
    const Verdict outside = is_open ? awaited.poll(job.verdicts) : kOpen;
    removed |= __ballot_sync(kWholeWarp, outside == kRemoved);
    const unsigned full = __ballot_sync(kWholeWarp, awaited.was_full);
    unsigned unopposed = 0;
    for (unsigned before = ~removed; before != removed;) {
      before = removed;
      unopposed = __ballot_sync(kWholeWarp, outside == kKept && (awaited.lanes & ~removed) == 0);
      kept |= unopposed & ~full;
      removed |= __ballot_sync(kWholeWarp, (awaited.lanes & kept) != 0);
    }
    if (is_open && ((kept | removed) >> lane & 1) != 0)
      job.verdicts[own] = (kept >> lane & 1) != 0 ? kKept : kRemoved;
    const bool wants_more = ((unopposed & ~kept) >> lane & 1) != 0;
    if (const int starved = __ffs(__ballot_sync(kWholeWarp, wants_more && read == length)) - 1;
        starved >= 0) {
      __syncwarp();
      RemoverSearch<Real>(job, count, own - lane + starved, true, queue);
      __syncwarp();
      if (lane == starved) read = 0;
    }
    if (wants_more && read < length) {
      awaited.load(list + read, own);
      read += kWindow;
    }
  }
  return kept;
}

// A block waits only for chunks with earlier tickets, which have started.
template <class Real>
__global__ void __launch_bounds__(kChunk) decide_kernel(const __grid_constant__ Job<Real> job) {
  __shared__ typename RemoverSearch<Real>::Queue queues[kChunk / 32];
  __shared__ int ticket, kept_in_warp[kChunk / 32], kept_before;
  begin_kernel();
  const int id = threadIdx.x, lane = id % 32, warp = id / 32;
  for (const int count = *job.candidate_count;; __syncthreads()) {
    if (id == 0) ticket = atomicAdd(&job.totals->tickets, 1), kept_before = 0;
    __syncthreads();
    const int chunk = ticket, own = chunk * kChunk + id;
    if (chunk * kChunk >= count) return;
    const DetectionOf<Real> box = job.ranked[min(own, count - 1)];
    const unsigned kept = decide(job, count, own, queues[warp]);
    const bool is_kept = (kept >> lane & 1) != 0;
    if (lane == 0) kept_in_warp[warp] = __popc(kept);
    const int kept_here = __syncthreads_count(is_kept);
    if (id == 0) job.sums[chunk].own = kept_here + 1;

    // Each thread adds one of the chunks before this one, and the last adds all that are left.
    const int earlier = chunk - 1 - id;
    int sum = earlier < 0 ? 1 : 0;
    while (sum == 0) sum = id == kChunk - 1 ? job.sums[earlier].so_far : job.sums[earlier].own;
    sum = warp_sum(sum - 1);
    if (lane == 0) atomicAdd(&kept_before, sum);
    __syncthreads();
    if (id == 0) job.sums[chunk].so_far = kept_before + kept_here + 1;
    if (own == count - 1) *job.kept_count = min(kept_before + kept_here, job.room);
    const int place =
        kept_before + warp_sum(lane < warp ? kept_in_warp[lane] : 0) + __popc(kept & ((1U << lane) - 1));
    if (is_kept && place < job.room) job.kept[place] = box;
    if (gridDim.x * kChunk >= count) return;  // the other tickets have blocks of their own
  }
}

template <class Real>
class GridNms final : public NmsOf<Real> {
 public:
  GridNms(const DevicePtr& device, int capacity)
      : NmsOf<Real>(capacity), memory_(device, carve(nullptr, capacity)) {
    carve(memory_.data(), capacity);
  }

 private:
  // One allocation is quicker than many, for a caller that suppresses only once. Returns its size.
  size_t carve(std::byte* memory, int capacity) {
    size_t used = 0;
    const auto take = [&]<class T>(T*& array, size_t length) {
      if (memory != nullptr) array = reinterpret_cast<T*>(memory + used);
      used += (length * sizeof(T) + 63) / 64 * 64;
    };
    take(job_.ranked, capacity);
    take(job_.spots, 2 * capacity);
    take(job_.buckets, rbox::buckets_for(capacity));
    job_.removers_room =
        at_least(kWindow * capacity, at_most(capacity, kUsualRoom / kLongestList) * kLongestList);
    take(job_.removers, job_.removers_room);
    take(job_.verdicts, capacity);
    take(job_.sums, ceil_div(capacity, kChunk));
    take(job_.totals, 1);
    return used;
  }

  void keep_best(const DetectionListOf<Real>& candidates, const NmsParamsOf<Real>& params,
                 const DetectionListOf<Real>& kept) override {
    job_.candidates = candidates.items();
    job_.candidate_count = candidates.count();
    job_.kept = kept.items();
    job_.kept_count = kept.count();
    job_.room = kept.capacity();
    job_.params = params;
    job_.nearness = rbox::Nearness(params.iou_threshold);
    Device& device = *memory_.device();
    const int capacity = at_least(candidates.capacity(), 1),
              multiprocessors = CudaDevice::from(device).multiprocessors();
    static_assert(kWindow * sizeof(int) >= 2 * sizeof(SortKey));
    auto* keys = reinterpret_cast<SortKey*>(job_.removers);  // which are listed later
    sort(device, ByRank<Real>{job_}, capacity, keys);
    if (capacity > kLongestRun) sort(device, ByBucket<Real>{job_}, capacity, keys);
    launch(device, list_kernel<Real>,
           {dim3(at_most(ceil_div(capacity, kListWarps), 32 * multiprocessors)), 32 * kListWarps}, job_);
    launch(device, decide_kernel<Real>,
           {dim3(at_most(ceil_div(capacity, kChunk), 2 * multiprocessors)), kChunk}, job_);
  }

  Job<Real> job_{};
  Array<std::byte> memory_;
};

}  // namespace

template <class Real>
std::unique_ptr<NmsOf<Real>> make_grid_nms(const DevicePtr& device, int capacity) {
  return std::make_unique<GridNms<Real>>(device, capacity);
}

template std::unique_ptr<NmsOf<float>> make_grid_nms(const DevicePtr&, int);
template std::unique_ptr<NmsOf<double>> make_grid_nms(const DevicePtr&, int);

}  // namespace beltvision::cuda
