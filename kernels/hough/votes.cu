// A block takes one tile and a few slots, each of 32 angles at one polarity. It lists the tile's voters, and
// then each warp takes voters in turn. Lanes are angles, so shared atomics never collide, whatever the
// picture.
#include <bit>

#include "kernels/hough/votes.cuh"

namespace beltvision::cuda {
namespace {

using namespace hough;
using Job = Voting::Job;
using Heading = Voting::Heading;

constexpr int kRun = 16;       // pixels that a thread lists at a time
constexpr int kMaxTile = 256;  // a voter's place in its tile takes a byte each way
constexpr int kMaxSlots = 3, kMaxRing = 256;
constexpr int kRowBytes = 32 * sizeof(uint32_t);  // of a histogram: one rho, at each of a slot's angles

struct Run {
  uint32_t place;  // in the tile: x, and y in the second byte
  Span allowed;    // from the run's first pixel
  uint4 bins, strengths;
};

template <bool Oriented>
__device__ Run load_run(const Job& job, const Band& band, int left, int top, int index) {
  const int row = index * job.row_of_run >> 16, column = index * kRun - row * job.tile.width;
  const int x = left + column, y = top + row;
  if (row >= job.tile.height || y >= job.strength.height || x >= band.columns.end) return {};
  const Span visible = job.visible[y];
  return {static_cast<uint32_t>(column | row << 8),
          {max(band.columns.begin, visible.begin) - x, min(band.columns.end, visible.end) - x},
          Oriented ? __ldg(reinterpret_cast<const uint4*>(job.bins.row(y) + x)) : uint4{},
          __ldg(reinterpret_cast<const uint4*>(job.strength.row(y) + x))};
}

// The top bit of each byte that is above the floor.
__device__ uint32_t bytes_above(uint32_t bytes, uint32_t floor) {
  const uint32_t low_carries = (bytes & 0x7f7f7f7f) + (~floor & 0x7f) * 0x01010101;
  return floor < 0x80 ? low_carries | bytes : low_carries & bytes;
}

// The top bit of each byte that is an orientation whose bit is set.
__device__ uint32_t bytes_among(uint32_t bytes, const uint4& flags) {
  const uint32_t places = bytes & 0x07070707, nibbles = __byte_perm(places | places >> 4, 0, 0x20);
  const uint32_t high = bytes << 4;
  return ((__byte_perm(flags.x, flags.y, nibbles) & ~high) |
          (__byte_perm(flags.z, flags.w, nibbles) & high)) &
         ~bytes;
}

// In the low byte.
__device__ uint32_t byte_at(const uint4& bytes, int i) {
  return i < 8 ? __byte_perm(bytes.x, bytes.y, i) : __byte_perm(bytes.z, bytes.w, i % 8);
}

// Appends the run's voters, each as four bytes: x, y, weight and orientation.
template <bool Oriented>
__device__ void enlist(const Job& job, const Run& run, const uint4& voting, uint32_t* list, int* listed) {
  const uint32_t bins[]{run.bins.x, run.bins.y, run.bins.z, run.bins.w};
  const uint32_t strengths[]{run.strengths.x, run.strengths.y, run.strengths.z, run.strengths.w};
  uint32_t voters = 0;
#pragma unroll
  for (int word = 0; word < kRun / 4; ++word) {
    const uint32_t tops = bytes_above(strengths[word], job.floor) &
                          (Oriented ? bytes_among(bins[word], voting) : ~0U) & 0x80808080;
    voters |= tops * 0x00204081 >> 28 << 4 * word;  // gathers the four
  }
  voters &= ((1U << clamped(run.allowed.end, 0, kRun)) - 1) & (~0U << clamped(run.allowed.begin, 0, kRun));

  const int end = running_sum(__popc(voters), threadIdx.x);
  const int start = threadIdx.x == 31 && end > 0 ? atomicAdd(listed, end) : 0;
  list += __shfl_sync(kWholeWarp, start, 31) + end - __popc(voters);
  for (; voters != 0; ++list) {
    const int i = 31 - __clz(voters);
    voters ^= 1U << i;
    const uint32_t weight = min(static_cast<int>(byte_at(run.strengths, i) & 0xff) - job.floor, job.cap);
    *list = run.place + i + (weight << 16) + (Oriented ? byte_at(run.bins, i) << 24 : 0);
  }
}

// Without a branch, which would cost more than the rest of a row's work.
__device__ void add_unless_zero(uint32_t* place, uint32_t value) {
  asm volatile("{.reg .pred p; setp.ne.u32 p,%1,0; @p red.global.add.u32 [%0],%1;}" ::"l"(place), "r"(value));
}

template <int Slots, bool Oriented>
__global__ void __launch_bounds__(1024) vote_kernel(const __grid_constant__ Job job) {
  extern __shared__ uint4 shared[];  // the histograms, [slot][ring][lane], and then the list
  __shared__ int listed[2];          // in turns, so that one is cleared while the other is read
  const int lane = threadIdx.x, warp = threadIdx.y, warps = blockDim.y, id = warp * 32 + lane;
  const Voting::Layer layer = job.layers[blockIdx.z];
  const Band& band = layer.band;
  const int left = (band.columns.begin & -kRun) + blockIdx.x * job.tile.width,
            top = blockIdx.y * job.tile.height;
  Heading headings[Slots];
  int corners[Slots];  // rho of the tile's first pixel, in fixed point, with the half that rounds it
#pragma unroll
  for (int slot = 0; slot < Slots; ++slot) {
    const Heading& h = headings[slot] = job.headings[layer.first_heading + slot * 32 + lane];
    corners[slot] =
        (left - band.centre_x) * h.cos + (top - band.centre_y) * h.sin + (1 << (kFractionBits - 1));
  }
  const int histogram_length = Slots * job.ring * kRowBytes / sizeof(uint4);
#pragma unroll 2
  for (int i = id; i < histogram_length; i += 32 * warps) shared[i] = {};
  if (id == 0) listed[0] = 0;
  __syncthreads();
  begin_kernel();  // only tables were read so far
  if (left >= band.columns.end) return;
  Run next = load_run<Oriented>(job, band, left, top, id);

  const auto count_at = [&](int slot, uint32_t row_bytes) {
    const uint32_t byte = (row_bytes & (job.ring - 1) * kRowBytes) | (slot * job.ring * kRowBytes + lane * 4);
    return reinterpret_cast<uint32_t*>(reinterpret_cast<char*>(shared) + byte);
  };
  const auto vote = [&](uint32_t voter) {
    const int x = voter & 0xff, y = __byte_perm(voter, 0, 0x4441);
    const uint32_t weight = Oriented ? __byte_perm(voter, 0, 0x4442) : voter >> 16, bin = 1U << (voter >> 24);
#pragma unroll
    for (int slot = 0; slot < Slots; ++slot) {
      const Heading& h = headings[slot];
      const int rho = x * h.cos + (y * h.sin + corners[slot]);
      atomicAdd(count_at(slot, rho >> (kFractionBits - 7)), !Oriented || (h.bins & bin) != 0 ? weight : 0);
    }
  };
  uint4* list = shared + histogram_length;
  for (int turn = 0; turn < job.turns; ++turn) {
    const Run run = next;
    if (turn + 1 < job.turns) next = load_run<Oriented>(job, band, left, top, (turn + 1) * 32 * warps + id);
    enlist<Oriented>(job, run, layer.voting, &list->x, &listed[turn % 2]);
    if (id == 0) listed[1 - turn % 2] = 0;
    __syncthreads();
    const int count = listed[turn % 2];
#pragma unroll 2
    for (int i = warp; i < count / 4; i += warps) {
      const uint4 four = list[i];
      for (const uint32_t voter : {four.x, four.y, four.z, four.w}) vote(voter);
    }
    if (warp < count % 4) vote((&list->x)[count - 1 - warp]);
    __syncthreads();
  }

#pragma unroll
  for (int slot = 0; slot < Slots; ++slot) {
    const Heading& h = headings[slot];
    const int middle = job.tile.width / 2 * h.cos + job.tile.height / 2 * h.sin + corners[slot];
    const int lowest = (middle >> kFractionBits) - job.ring / 2;
    const int first = layer.first_vote + h.index + lowest * job.angles;
    const uint32_t kept = h.bins != 0 ? ~0U : 0;
#pragma unroll 4
    for (int row = warp; row < job.ring; row += warps) {
      add_unless_zero(job.votes + (first + ((row - lowest) & (job.ring - 1)) * job.angles),
                      *count_at(slot, row * kRowBytes) & kept);
    }
  }
}

// [slot][lane], where the slots run by polarity and angle.
std::vector<Heading> headings_of(const Plan& plan, int slots) {
  const Space& space = plan.space;
  std::vector<Heading> headings(32 * slots);
  for (int polarity = 0; polarity < space.polarities; ++polarity) {
    for (int i = 0; i < space.angles; ++i) {
      const Angle& angle = plan.angles[i];
      headings[polarity * round_up(space.angles, 32) + i] = {
          angle.cos, angle.sin, angle.bins >> polarity * kMaxOrientations & 0xffff,
          (polarity * space.rhos + space.rhos / 2) * space.angles + i};
    }
  }
  return headings;
}

std::vector<Voting::Layer> layers_of(const Plan& plan, std::span<const Heading> headings, int slots) {
  std::vector<Voting::Layer> layers;
  for (size_t band = 0; band < plan.bands.size(); ++band) {
    for (size_t first = 0; first < headings.size(); first += 32 * slots) {
      uint32_t bins = 0;
      for (const Heading& heading : headings.subspan(first, 32 * slots)) bins |= heading.bins;
      const auto four = [&](int from) {
        return (bins >> from & 15) * 0x10204080;
      };  // each bit to a byte's top
      layers.push_back({plan.bands[band],
                        {four(0), four(4), four(8), four(12)},
                        static_cast<int>(first),
                        static_cast<int>(band) * plan.space.bins()});
    }
  }
  return layers;
}

int ring_for(Size tile, const Space& space) {
  return static_cast<int>(
      std::bit_ceil(static_cast<unsigned>(std::hypot(tile.width, tile.height) / space.rho_step) + 4));
}

// The tile whose blocks finish soonest. Each costs its pixels, adding its histogram to the votes, and a
// start.
Size choose_tile(const Space& space, Size area, int layers, int multiprocessors, int most_ring) {
  constexpr double kPixelsPerRho = 40, kPixelsPerStart = 4000;
  Size best{kRun, 1};
  double least = INFINITY;
  for (Size tile{kRun, 0}; tile.width <= kMaxTile; tile.width += kRun) {
    for (tile.height = 1; tile.height <= kMaxTile && ring_for(tile, space) <= most_ring; ++tile.height) {
      const double blocks =
          1.0 * layers * ceil_div(area.width, tile.width) * ceil_div(area.height, tile.height);
      const double cost = std::ceil(blocks / multiprocessors) *
                          (tile.width * tile.height +
                           kPixelsPerRho * (tile.width + tile.height) / space.rho_step + kPixelsPerStart);
      if (cost >= least) continue;
      least = cost;
      best = tile;
    }
  }
  return best;
}

}  // namespace

Voting::Voting(const DevicePtr& device, const Plan& plan) : visible_(device, plan.visible) {
  const DeviceScope scope(*device);
  const CudaDevice& card = CudaDevice::from(*device);
  const int all_slots = plan.space.polarities * ceil_div(plan.space.angles, 32);
  const int groups = ceil_div(all_slots, kMaxSlots), slots = ceil_div(all_slots, groups);
  const std::vector<Heading> headings = headings_of(plan, groups * slots);
  headings_ = Array<Heading>(device, headings);
  layers_ = Array<Layer>(device, layers_of(plan, headings, slots));
  const int layers = static_cast<int>(layers_.size());
  Size area{1, plan.size.height};
  for (const Band& band : plan.bands)
    area.width = at_least(area.width, band.columns.end - (band.columns.begin & -kRun));

  constexpr int kListBytes = 32 * kRun * sizeof(uint32_t), kLeastWarps = 4;  // a list for each warp
  const int room = static_cast<int>(card.shared_bytes()) - 64;
  const auto ring_that_fits =
      std::bit_floor(static_cast<unsigned>((room - kLeastWarps * kListBytes) / (slots * kRowBytes)));
  const Size tile =
      choose_tile(plan.space, area, layers, card.multiprocessors(), at_most<int>(ring_that_fits, kMaxRing));
  const int ring = ring_for(tile, plan.space), histogram_bytes = slots * ring * kRowBytes;
  // A turn costs as much for a warp that has no pixels left, so the turns are filled evenly.
  const int warp_loads = ceil_div(tile.width * tile.height, 32 * kRun);
  const int turns = ceil_div(warp_loads, at_most((room - histogram_bytes) / kListBytes, 32));
  const int warps = at_least(ceil_div(warp_loads, turns), kLeastWarps);

  constexpr std::array<std::array<void (*)(Job), kMaxSlots>, kMaxPolarities> kKernels{
      {{vote_kernel<1, false>, vote_kernel<2, false>, vote_kernel<3, false>},
       {nullptr, vote_kernel<2, true>, vote_kernel<3, true>}}};  // two polarities are at least two slots
  kernel_ = kKernels[plan.space.polarities - 1][slots - 1];
  allow_all_shared_memory(kernel_);
  job_ = {.layers = layers_.data(),
          .headings = headings_.data(),
          .visible = visible_.data(),
          .angles = plan.space.angles,
          .floor = plan.floor,
          .cap = plan.cap,
          .tile = tile,
          .row_of_run = static_cast<uint32_t>(ceil_div(1 << 16, tile.width / kRun)),
          .turns = turns,
          .ring = ring};
  grid_ = {dim3(ceil_div(area.width, tile.width), ceil_div(area.height, tile.height), layers),
           dim3(32, warps), static_cast<size_t>(histogram_bytes + warps * kListBytes)};
}

void Voting::run(ConstPlane bins, ConstPlane strength, uint32_t* votes) {
  require_aligned(bins);
  require_aligned(strength);
  job_.bins = bins;
  job_.strength = strength;
  job_.votes = votes;
  launch(*layers_.device(), kernel_, grid_, job_);
}

}  // namespace beltvision::cuda
