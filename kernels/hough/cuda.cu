// Three launches: vote, list the peaks, keep the strongest. Votes are [band][polarity][rho][angle].
#include "kernels/core/each.cuh"
#include "kernels/hough/hough.hpp"
#include "kernels/hough/tensor_weights.hpp"

namespace beltvision::cuda {
namespace {

using namespace hough;

constexpr int kVoteWarps = 16;
constexpr int kRing =
    128;  // a tile's histogram is indexed by rho modulo this, which must exceed its diagonal
constexpr int kSelectThreads = 256;

struct Job {
  ConstPlane bins, strength;
  Space space;
  const Angle* angles;
  const Band* bands;
  const Span* visible;
  uint32_t voting_bins;
  int floor, cap;
  int tile;  // pixels each way: 32 or 64
  int max_lines;
  uint32_t* votes;       // zero on entry
  uint32_t* next_votes;  // cleared for the next frame, which saves a memset
  PeakKey* peaks;
  int* peak_counts;  // zero on entry and on exit
  Line* lines;
};

__device__ Votes votes_of(const Job& job, int band) {
  return {job.votes + band * job.space.bins(), job.space.rhos * job.space.angles, 1, job.space.angles};
}

// A block takes one tile and 32 angles. Lanes are angles, so shared atomics never collide, whatever the
// picture.
__global__ void __launch_bounds__(32 * kVoteWarps) vote_kernel(const __grid_constant__ Job job) {
  __shared__ __align__(16) uint32_t histogram[kMaxPolarities * kRing][32];
  const int lane = threadIdx.x, warp = threadIdx.y;
  const int groups = ceil_div(job.space.angles, 32), band_index = blockIdx.z / groups;
  const Band band = job.bands[band_index];
  const int left = (band.columns.begin & ~3) + blockIdx.x * job.tile, top = blockIdx.y * job.tile;
  if (left >= band.columns.end) return;
  const int angle_index = blockIdx.z % groups * 32 + lane;
  const Angle angle = angle_index < job.space.angles ? job.angles[angle_index] : Angle{};
  for (int i = warp * 32 + lane; i < kMaxPolarities * kRing * 8; i += 32 * kVoteWarps)
    reinterpret_cast<uint4*>(histogram)[i] = {};
  __syncthreads();

  const int words_across = job.tile / 4;
  for (int word = warp * 32 + lane; word < words_across * job.tile; word += 32 * kVoteWarps) {
    const int column = word % words_across * 4, row = word / words_across, x = left + column, y = top + row;
    uint32_t orientations = ~0U, strengths = 0;
    Span allowed{};
    if (x < band.columns.end && y < job.strength.height) {
      orientations =
          job.space.polarities == 1 ? 0 : __ldg(reinterpret_cast<const uint32_t*>(job.bins.row(y) + x));
      strengths = __ldg(reinterpret_cast<const uint32_t*>(job.strength.row(y) + x));
      allowed = {max(band.columns.begin, job.visible[y].begin), min(band.columns.end, job.visible[y].end)};
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const uint32_t orientation = orientations >> 8 * i & 0xff;
      const uint32_t weight = clamped(static_cast<int>(strengths >> 8 * i & 0xff) - job.floor, 0, job.cap);
      const bool votes = weight > 0 && orientation < kMaxOrientations &&
                         (job.voting_bins >> orientation & 1) && x + i >= allowed.begin &&
                         x + i < allowed.end;
      const uint32_t mine = (column + i) | row << 8 | weight << 16 | orientation << 24;
      for (uint32_t voters = __ballot_sync(kWholeWarp, votes); voters != 0; voters &= voters - 1) {
        const uint32_t voter = __shfl_sync(kWholeWarp, mine, __ffs(voters) - 1);
        const int polarity = polarity_of(angle, voter >> 24);
        const int rho =
            rho_of(angle, left - band.centre_x + (voter & 0xff), top - band.centre_y + (voter >> 8 & 0xff));
        if (polarity >= 0)
          atomicAdd(&histogram[polarity * kRing + (rho & (kRing - 1))][lane], voter >> 16 & 0xff);
      }
    }
  }
  __syncthreads();

  const int lowest =
      rho_of(angle, left + job.tile / 2 - band.centre_x, top + job.tile / 2 - band.centre_y) - kRing / 2;
  uint32_t* votes = job.votes + band_index * job.space.bins() + angle_index;
#pragma unroll 4
  for (int i = warp; i < kMaxPolarities * kRing; i += kVoteWarps) {
    const int rho = lowest + ((i - lowest) & (kRing - 1)) + job.space.rhos / 2;
    if (const uint32_t sum = histogram[i][lane])
      atomicAdd(votes + (i / kRing * job.space.rhos + rho) * job.space.angles, sum);
  }
}

// Lists each band's peaks in any order.
__global__ void peaks_kernel(const __grid_constant__ Job job) {
  const Space& space = job.space;
  const int band = blockIdx.y, i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= space.bins()) return;
  job.next_votes[band * space.bins() + i] = 0;
  const Votes votes = votes_of(job, band);
  const uint32_t sum = votes.data[i];
  const Bin bin{i / space.angles / space.rhos, i % space.angles, i / space.angles % space.rhos};
  if (sum > space.threshold && is_peak(space, votes, bin)) {
    job.peaks[band * space.max_peaks() + atomicAdd(&job.peak_counts[band], 1)] = key_of(space, bin, sum);
  }
}

// A block takes a band. Each round finds the strongest peak below the last one.
__global__ void __launch_bounds__(kSelectThreads) select_kernel(const __grid_constant__ Job job) {
  __shared__ PeakKey warp_best[2][kSelectThreads / 32];
  const int band = blockIdx.x, count = job.peak_counts[band];
  const PeakKey* peaks = job.peaks + band * job.space.max_peaks();
  PeakKey ceiling = ~PeakKey{0};
  for (int first = 0; first < job.max_lines; first += kSelectThreads) {
    const int rounds = min(kSelectThreads, job.max_lines - first);
    PeakKey mine = 0;
    for (int round = 0; round < rounds && ceiling != 0; ++round) {
      PeakKey best = 0;
      for (int i = threadIdx.x; i < count; i += kSelectThreads)
        best = peaks[i] < ceiling ? max(best, peaks[i]) : best;
      for (int lanes = 16; lanes > 0; lanes /= 2) best = max(best, __shfl_xor_sync(kWholeWarp, best, lanes));
      if (threadIdx.x % 32 == 0) warp_best[round % 2][threadIdx.x / 32] = best;
      __syncthreads();
      ceiling = 0;
      for (const PeakKey key : warp_best[round % 2]) ceiling = max(ceiling, key);
      if (round == static_cast<int>(threadIdx.x)) mine = ceiling;
    }
    if (static_cast<int>(threadIdx.x) < rounds) {
      job.lines[band * job.max_lines + first + threadIdx.x] =
          mine != 0 ? line_of(job.space, job.bands[band], votes_of(job, band), mine) : Line{};
    }
  }
  if (threadIdx.x == 0) job.peak_counts[band] = 0;
}

class CudaHough final : public Hough {
 public:
  CudaHough(const DevicePtr& device, const Plan& plan)
      : angles_(device, plan.angles),
        bands_(device, plan.bands),
        visible_(device, plan.visible),
        votes_(device, 2 * plan.bands.size() * plan.space.bins()),
        peaks_(device, plan.bands.size() * plan.space.max_peaks()),
        peak_counts_(device, plan.bands.size()) {
    job_ = {.space = plan.space,
            .angles = angles_.data(),
            .bands = bands_.data(),
            .visible = visible_.data(),
            .voting_bins = plan.voting_bins,
            .floor = plan.floor,
            .cap = plan.cap,
            .tile = plan.space.rho_step < 0.75F ? 32 : 64,
            .max_lines = plan.max_lines,
            .votes = votes_.data(),
            .next_votes = votes_.data() + votes_.size() / 2,
            .peaks = peaks_.data(),
            .peak_counts = peak_counts_.data()};
    int widest = 1;
    for (const Band& band : plan.bands)
      widest = at_least(widest, band.columns.end - (band.columns.begin & ~3));
    tiles_ = dim3(ceil_div(widest, job_.tile), ceil_div(plan.size.height, job_.tile),
                  plan.bands.size() * ceil_div(plan.space.angles, 32));
  }

  void run(ConstPlane bins, ConstPlane strength, Line* lines) override {
    require_aligned(bins);
    require_aligned(strength);
    job_.bins = bins;
    job_.strength = strength;
    job_.lines = lines;
    std::swap(job_.votes, job_.next_votes);
    Device& device = *votes_.device();
    launch(device, vote_kernel, {tiles_, dim3(32, kVoteWarps)}, job_);
    launch(device, peaks_kernel, {dim3(ceil_div(job_.space.bins(), 256), bands_.size()), 256}, job_);
    launch(device, select_kernel, {dim3(bands_.size()), kSelectThreads}, job_);
  }

 private:
  Array<Angle> angles_;
  Array<Band> bands_;
  Array<Span> visible_;
  Array<uint32_t> votes_;
  Array<PeakKey> peaks_;
  Array<int> peak_counts_;
  Job job_{};
  dim3 tiles_;
};

}  // namespace

std::unique_ptr<Hough> make_hough(const DevicePtr& device, const Plan& plan) {
  return std::make_unique<CudaHough>(device, plan);
}

}  // namespace beltvision::cuda

BV_EACH_ON_GPU(hough::PlaneSumJob);
BV_EACH_ON_GPU(hough::WeightJob);
