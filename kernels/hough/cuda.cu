// Two launches: one votes, and one lists the peaks, of which its last block keeps the strongest. Where echoes
// are dropped, a third comes between the list and that choice.
#include "kernels/core/each.cuh"
#include "kernels/hough/map_lines.hpp"
#include "kernels/hough/tensor_weights.hpp"
#include "kernels/hough/votes.cuh"

namespace beltvision::cuda {
namespace {

using namespace hough;

constexpr int kPeakThreads = 512, kMostLinesAtOnce = kPeakThreads / 2;
// The rhos in which a thread looks for peaks. Long strips share more loads, and short ones end sooner.
constexpr int kLongStrip = 8, kShortStrip = 2;

// A band's counts.
struct Tally {
  int sure;      // peaks that are too strong to be echoes
  int doubtful;  // the others, which are all weaker
  int cleared;   // of those, found to be no echoes
  int finished;  // blocks
};

struct PeakJob {
  Space space;
  const Band* bands;
  int max_lines;
  int group_size;  // of threads that select: a power of two, up to a warp
  uint32_t* votes;
  Tally* tallies;
  uint32_t* next_votes;  // these two are cleared for the next frame, which saves a memset
  Tally* next_tallies;
  PeakKey* peaks;
  PeakKey* spare;  // the doubtful peaks, and later the finalists that shared memory has no room for
  Line* lines;
};

__device__ Votes votes_of(const PeakJob& job) {
  const Space& space = job.space;
  return {job.votes + blockIdx.y * space.bins(), 1, space.polarities, space.polarities * space.angles};
}

// Each thread gives its best key. If n keys are wanted, none of them is weaker than the nth best of the
// groups' bests, which is returned, or else 0.
__device__ PeakKey floor_of(PeakKey best, int wanted, int group_size) {
  __shared__ PeakKey group_best[kPeakThreads], floor;
  const int group = threadIdx.x / group_size, member = threadIdx.x % group_size;
  for (int lanes = group_size / 2; lanes > 0; lanes /= 2)
    best = max(best, __shfl_xor_sync(kWholeWarp, best, lanes));
  if (member == 0) group_best[group] = best;
  if (threadIdx.x == 0) floor = 0;
  __syncthreads();
  int better = 0;
#pragma unroll 1
  for (int i = member; i * group_size < kPeakThreads; i += group_size) better += group_best[i] > best ? 1 : 0;
  for (int lanes = group_size / 2; lanes > 0; lanes /= 2)
    better += __shfl_xor_sync(kWholeWarp, better, lanes);
  if (better == wanted - 1 && best != 0 && member == 0) floor = best;
  __syncthreads();
  return floor;
}

// One block makes a band's lines. The few peaks above the floor are ranked by counting.
__device__ void select_lines(const PeakJob& job, const Band& band) {
  __shared__ PeakKey near_finalists[kPeakThreads], ceiling;
  __shared__ int finalist_count;
  const int id = threadIdx.x, start = blockIdx.y * job.space.max_peaks();
  const auto finalist = [&](int i) -> PeakKey& {
    return i < kPeakThreads ? near_finalists[i] : job.spare[start + i];
  };
  // Neighbouring peaks go to different groups, so that a short list has a group for each.
  const int first_peak = id % job.group_size * (kPeakThreads / job.group_size) + id / job.group_size;
  // This load does not wait for the count, and a short list needs no other.
  const PeakKey first_key = __ldcg(job.peaks + start + min(first_peak, job.space.max_peaks() - 1));
  const int count = __ldcg(&job.tallies[blockIdx.y].sure) + __ldcg(&job.tallies[blockIdx.y].cleared);
  const auto for_own_peaks = [&](auto visit) {
    if (first_peak < count) visit(first_key);
#pragma unroll 4
    for (int i = id + kPeakThreads; i < count; i += kPeakThreads) visit(__ldcg(job.peaks + start + i));
  };
  Line* lines = job.lines + blockIdx.y * job.max_lines;
  for (int i = count + id; i < job.max_lines; i += kPeakThreads) lines[i] = {};

  PeakKey below = ~PeakKey{0};  // the lines of earlier rounds are out
  for (int done = 0; done < min(count, job.max_lines); done += kMostLinesAtOnce) {
    const int wanted = min(min(count, job.max_lines) - done, kMostLinesAtOnce);
    PeakKey best = 0;
    for_own_peaks([&](PeakKey key) { best = key < below ? max(best, key) : best; });
    if (id == 0) finalist_count = 0;
    const PeakKey floor = floor_of(best, wanted, job.group_size);
    for_own_peaks([&](PeakKey key) {
      if (key >= floor && key < below) finalist(atomicAdd(&finalist_count, 1)) = key;
    });
    __syncthreads();

    for (int i = id; i < finalist_count; i += kPeakThreads) {
      const PeakKey mine = finalist(i);
      int rank = 0;
      for (int j = 0; j < min(finalist_count, kPeakThreads); ++j) rank += near_finalists[j] > mine ? 1 : 0;
      for (int j = kPeakThreads; j < finalist_count; ++j) rank += finalist(j) > mine ? 1 : 0;
      if (rank < wanted) lines[done + rank] = line_of(job.space, band, votes_of(job), mine);
      if (rank == wanted - 1) ceiling = mine;
    }
    __syncthreads();
    below = ceiling;
  }
}

// The last of a band's blocks to come here sees what the others wrote.
__device__ bool is_last_block(Tally& tally) {
  __syncthreads();
  unsigned before = 0;
  if (threadIdx.x == 0)
    asm volatile("atom.add.acq_rel.gpu.u32 %0,[%1],1;" : "=r"(before) : "l"(&tally.finished) : "memory");
  return __syncthreads_or(threadIdx.x == 0 && before == gridDim.x - 1) != 0;
}

// The votes around a strip, at its own angle or at a neighbour's, with zeros outside the space.
template <int Strip>
struct StripVotes {
  static constexpr int kLength = Strip + 2 * kPeakRhos;
  uint32_t sums[kLength];
  bool wins_ties;

  __device__ StripVotes(const Space& space, const Votes& votes, Bin first, int angles) {
    Bin bin{first.polarity, first.angle, 0};
    const bool exists = step(space, bin, angles, 0);
    wins_ties = index_of(space, bin) < index_of(space, {first.polarity, first.angle, 0});
    const int stride = bin.rho == 0 ? votes.rho_stride : -votes.rho_stride;
    const int start = bin.polarity + bin.angle * votes.angle_stride + bin.rho * votes.rho_stride;
#pragma unroll
    for (int k = 0; k < kLength; ++k) {
      const int rho = first.rho - kPeakRhos + k;
      sums[k] = exists && rho >= 0 && rho < space.rhos ? votes.data[start + rho * stride] : 0;
    }
  }

  __device__ uint32_t most(int first, int count) const {
    uint32_t result = 0;
#pragma unroll
    for (int k = first; k < first + count; ++k) result = max(result, sums[k]);
    return result;
  }

  __device__ bool yields(int k, uint32_t sum) const {
    return most(k, 2 * kPeakRhos + 1) <= sum - (wins_ties ? 1 : 0);
  }
};

// A strip's peaks, as bits. They are those of is_peak(), but for the echoes of lines that lie farther off.
template <int Strip>
struct StripPeaks {
  PeakKey keys[Strip];
  uint32_t sure = 0, doubtful = 0;

  __device__ StripPeaks(const Space& space, const Votes& votes, Bin first) {
    static_assert(kPeakAngles == 1);
    using Sums = StripVotes<Strip>;
    const Sums own(space, votes, first, 0);
#pragma unroll
    for (int k = 0; k < Strip; ++k)
      keys[k] = key_of(space, {first.polarity, first.angle, first.rho + k}, own.sums[k + kPeakRhos]);
    if (Strip == kLongStrip && own.most(kPeakRhos, Strip) <= space.threshold) return;
    const Sums before(space, votes, first, -1), after(space, votes, first, 1);
    const bool all_in_reach = echo_reach(space, 1) >= Strip + kPeakRhos - 1;
    const uint32_t beside =
        all_in_reach ? max(before.most(0, Sums::kLength), after.most(0, Sums::kLength)) : 0;
#pragma unroll
    for (int k = 0; k < Strip; ++k) {
      const uint32_t sum = own.sums[k + kPeakRhos];
      const bool peak = (sum > max(space.threshold, own.most(k, kPeakRhos))) &
                        (sum >= own.most(k + kPeakRhos + 1, kPeakRhos)) & before.yields(k, sum) &
                        after.yields(k, sum);
      const bool weak = may_be_echo(space, sum, 1);
      if (peak && !weak) sure |= 1U << k;
      if (peak && weak && sum >= beside) doubtful |= 1U << k;
    }
  }

  // Drops those that the block's others are enough to rule out.
  __device__ void thin_out(int wanted, int group_size) {
    if (__syncthreads_count(sure != 0) <= wanted) return;
    PeakKey best = 0;
#pragma unroll
    for (int k = 0; k < Strip; ++k) best = (sure >> k & 1) != 0 ? max(best, keys[k]) : best;
    const PeakKey floor = floor_of(best, wanted, group_size);
#pragma unroll
    for (int k = 0; k < Strip; ++k) {
      if (keys[k] < floor) sure &= ~(1U << k);
    }
    doubtful = 0;
  }

  // Appends the chosen keys of the whole warp.
  __device__ void append(uint32_t chosen, PeakKey* list, int* count) const {
    if (!__any_sync(kWholeWarp, chosen != 0)) return;
    const int lane = threadIdx.x % 32, end = running_sum(__popc(chosen), lane);
    list += __shfl_sync(kWholeWarp, lane == 31 ? atomicAdd(count, end) : 0, 31) + end - __popc(chosen);
#pragma unroll
    for (int k = 0; k < Strip; ++k) {
      if ((chosen >> k & 1) != 0) *list++ = keys[k];
    }
  }
};

// Lists, in any order, each band's peaks that may be among its strongest.
template <int Strip>
__global__ void __launch_bounds__(kPeakThreads, 2) peaks_kernel(const __grid_constant__ PeakJob job) {
  const Space& space = job.space;
  const Band band = job.bands[blockIdx.y];
  const Votes votes = votes_of(job);
  const int id = blockIdx.x * kPeakThreads + threadIdx.x, column = id % votes.rho_stride;
  const Bin first{column % space.polarities, column / space.polarities, id / votes.rho_stride * Strip};
  begin_kernel();
  StripPeaks<Strip> found(space, votes, first);
  if (id == 0) job.next_tallies[blockIdx.y] = {};
#pragma unroll
  for (int rho = first.rho; rho < first.rho + Strip; ++rho) {
    if (rho < space.rhos) job.next_votes[blockIdx.y * space.bins() + rho * votes.rho_stride + column] = 0;
  }
  if (Strip == kLongStrip) found.thin_out(job.max_lines, job.group_size);
  Tally& tally = job.tallies[blockIdx.y];
  found.append(found.sure, job.peaks + blockIdx.y * space.max_peaks(), &tally.sure);
  found.append(found.doubtful, job.spare + blockIdx.y * space.max_peaks(), &tally.doubtful);
  if (space.echo_angles == 0 && is_last_block(tally)) select_lines(job, band);
}

// is_echo(), by a whole warp.
__device__ bool warp_finds_echo(const Space& space, const Votes& votes, PeakKey key) {
  const Bin bin = bin_of(space, key);
  const int lane = threadIdx.x % 32;
  for (int apart = 1; may_be_echo(space, key >> 32, apart); ++apart) {
    const int reach = echo_reach(space, apart);
    bool outvoted = false;
    for (int first = lane / 2 - reach; first <= reach; first += 3 * 16) {
#pragma unroll
      for (int k = 0; k < 3; ++k)
        outvoted |=
            is_outvoted(space, votes, bin, key, lane % 2 == 0 ? apart : -apart, min(first + 16 * k, reach));
    }
    if (__any_sync(kWholeWarp, outvoted)) return true;
  }
  return false;
}

// The doubtful peaks matter only if there are too few sure ones.
__global__ void __launch_bounds__(kPeakThreads, 2) echoes_kernel(const __grid_constant__ PeakJob job) {
  const Band band = job.bands[blockIdx.y];
  begin_kernel();
  Tally& tally = job.tallies[blockIdx.y];
  const int sure = tally.sure, doubtful = tally.doubtful, start = blockIdx.y * job.space.max_peaks();
  bool selects = blockIdx.x == 0;
  if (sure < job.max_lines && doubtful > 0) {
    for (int i = threadIdx.x / 32 * gridDim.x + blockIdx.x; i < doubtful;
         i += gridDim.x * kPeakThreads / 32) {
      const PeakKey key = job.spare[start + i];
      if (!warp_finds_echo(job.space, votes_of(job), key) && threadIdx.x % 32 == 0)
        job.peaks[start + sure + atomicAdd(&tally.cleared, 1)] = key;
    }
    selects = is_last_block(tally);
  }
  if (selects) select_lines(job, band);
}

class CudaHough final : public Hough {
 public:
  CudaHough(const DevicePtr& device, const Plan& plan)
      : Hough(plan.size, plan.oriented()),
        voting_(device, plan),
        bands_(device, plan.bands),
        votes_(device, 2 * plan.bands.size() * plan.space.bins()),
        peaks_(device, 2 * plan.bands.size() * plan.space.max_peaks()),
        tallies_(device, 2 * plan.bands.size()) {
    int group_size = 32;
    while (group_size > 1 && kPeakThreads / group_size < 2 * plan.max_lines) group_size /= 2;
    job_ = {.space = plan.space,
            .bands = bands_.data(),
            .max_lines = plan.max_lines,
            .group_size = group_size,
            .votes = votes_.data(),
            .tallies = tallies_.data(),
            .next_votes = votes_.data() + votes_.size() / 2,
            .next_tallies = tallies_.data() + bands_.size(),
            .peaks = peaks_.data(),
            .spare = peaks_.data() + peaks_.size() / 2};
  }

 private:
  void search(ConstPlane bins, ConstPlane strength, Line* lines) override {
    job_.lines = lines;
    std::swap(job_.votes, job_.next_votes);
    std::swap(job_.tallies, job_.next_tallies);
    voting_.run(bins, strength, job_.votes);
    Device& device = *votes_.device();
    const Space& space = job_.space;
    const auto bands = static_cast<unsigned>(bands_.size());
    constexpr int kFewBins = 1 << 15;  // whose peaks need no thinning out
    const int strip = space.bins() <= kFewBins ? kShortStrip : kLongStrip;
    const int blocks = ceil_div(space.polarities * space.angles * ceil_div(space.rhos, strip), kPeakThreads);
    launch(device, strip == kShortStrip ? peaks_kernel<kShortStrip> : peaks_kernel<kLongStrip>,
           {dim3(blocks, bands), kPeakThreads}, job_);
    if (space.echo_angles == 0) return;
    launch(device, echoes_kernel,
           {dim3(at_most(4 * blocks, 2 * CudaDevice::from(device).multiprocessors()), bands), kPeakThreads},
           job_);
  }

  Voting voting_;
  Array<Band> bands_;
  Array<uint32_t> votes_;
  Array<PeakKey> peaks_;
  Array<Tally> tallies_;
  PeakJob job_{};
};

}  // namespace

std::unique_ptr<Hough> make_hough(const DevicePtr& device, const Plan& plan) {
  return std::make_unique<CudaHough>(device, plan);
}

}  // namespace beltvision::cuda

BV_EACH_ON_GPU(hough::MapPeakJob);
BV_EACH_ON_GPU(hough::MapRankJob);
BV_EACH_ON_GPU(hough::PlaneSumJob);
BV_EACH_ON_GPU(hough::WeightJob);
