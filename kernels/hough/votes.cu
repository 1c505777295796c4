// A block takes one tile and a few slots, each of 32 angles of one fan. A warp lists the fan's voters among
// some pixels, and then takes them in turn. Lanes are angles, so shared atomics never collide, whatever the
// picture. The two orientations of a fan count in the two halves of a word.
#include <algorithm>

#include "kernels/hough/votes.cuh"

namespace beltvision::cuda {
namespace {

using namespace hough;
using Job = Voting::Job;
using Heading = Voting::Heading;

constexpr int kRun = 16;       // pixels that a thread lists at a time
constexpr int kMaxTile = 256;  // a voter's place in its tile takes a byte each way
constexpr int kMaxSlots = 3;
// So few angles past the last full slot are a tail, in which a warp takes several voters at once.
constexpr int kTail = 4, kTailVoters = 32 / kTail;
constexpr int kListLength = 32 * kRun + kTailVoters;  // of a warp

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

// Lists the voters of the warp's runs, each as four bytes: x, y, and a weight for each of the fan's
// orientations. Some without weight follow them. Returns their number.
template <bool Oriented>
__device__ int enlist(const Job& job, const Run& run, const Voting::Layer& layer, uint32_t* list) {
  const uint32_t bins[]{run.bins.x, run.bins.y, run.bins.z, run.bins.w};
  const uint32_t strengths[]{run.strengths.x, run.strengths.y, run.strengths.z, run.strengths.w};
  uint32_t voters = 0;
#pragma unroll
  for (int word = 0; word < kRun / 4; ++word) {
    const uint32_t tops =
        (Oriented ? bytes_among(bins[word], layer.voting) : bytes_above(strengths[word], job.floor)) &
        0x80808080;
    voters |= tops * 0x00204081 >> 28 << 4 * word;  // gathers the four
  }
  voters &= ((1U << clamped(run.allowed.end, 0, kRun)) - 1) & (~0U << clamped(run.allowed.begin, 0, kRun));
  if (!__any_sync(kWholeWarp, voters != 0)) return 0;

  const int end = running_sum(__popc(voters), threadIdx.x), count = __shfl_sync(kWholeWarp, end, 31);
  if (threadIdx.x < kTailVoters) list[count + threadIdx.x] = 0;
  for (list += end - __popc(voters); voters != 0; ++list) {
    const int i = 31 - __clz(voters);
    voters ^= 1U << i;
    const uint32_t weight =
        clamped(static_cast<int>(byte_at(run.strengths, i) & 0xff) - job.floor, 0, job.cap);
    const bool second = Oriented && static_cast<int>(byte_at(run.bins, i) & 0xff) == layer.second;
    *list = run.place + i + weight * (second ? 1U << 24 : 1U << 16);
  }
  return count;
}

// A lane's column of a histogram that is so many lanes wide. Its first row is the lowest rho that the tile
// meets.
template <int Width>
struct Column {
  static constexpr uint32_t kRowBytes = Width * sizeof(uint32_t);
  Heading heading;
  int lowest;
  int corner;    // the row of the tile's first pixel, in fixed point, with the half that rounds it
  uint32_t top;  // its address in shared memory

  Column() = default;
  __device__ Column(const Heading& h, Size tile, Size from_centre, const uint32_t* first)
      : heading(h), top(static_cast<uint32_t>(__cvta_generic_to_shared(first))) {
    corner = from_centre.width * h.cos + from_centre.height * h.sin + (1 << (kFractionBits - 1));
    lowest = (corner + min((tile.width - 1) * h.cos, 0) + min((tile.height - 1) * h.sin, 0)) >> kFractionBits;
    corner -= lowest * (1 << kFractionBits);
    asm("" : "+r"(corner), "+r"(lowest));  // or the compiler keeps their terms instead, and spills
  }

  // One dot product drops the row's fraction and makes it an address.
  __device__ void vote(uint32_t voter) const {
    static_assert(kFractionBits == 16);
    const int x = voter & 0xff, y = __byte_perm(voter, 0, 0x4441);
    const uint32_t row = x * heading.cos + (y * heading.sin + corner);
    asm volatile("red.shared.add.u32 [%0],%1;" ::"r"(__dp2a_lo(row, kRowBytes << 8, top)),
                 "r"(__byte_perm(voter, 0, 0x4342)));
  }

  // Adds `count` rows to the votes: from `row` on, `step` apart, and round from the last to the first.
  template <bool Oriented>
  __device__ void hand_in(const Job& job, const Voting::Layer& layer, uint32_t row, int step,
                          int count) const {
    using Vote = std::conditional_t<Oriented, unsigned long long, uint32_t>;
    if (heading.cos == 0 && heading.sin == 0) return;
    char* first = reinterpret_cast<char*>(reinterpret_cast<Vote*>(job.votes + layer.first_vote) +
                                          (heading.index + lowest * job.angles));
    asm("" : "+l"(first));  // or the compiler works it out again for each row
    const uint32_t stride = job.angles * sizeof(Vote), low = heading.polarity == 0 ? 0x4410 : 0x4432;
#pragma unroll 2
    for (int i = 0; i < count; ++i) {
      uint32_t sums;
      asm volatile("ld.shared.u32 %0,[%1];" : "=r"(sums) : "r"(top + row * kRowBytes));
      const char* place = first + uint64_t{row} * stride;
      if constexpr (Oriented) {
        asm volatile(
            "{.reg .pred p; .reg .b64 v; setp.ne.u32 p,%1,0; mov.b64 v,{%2,%3}; @p red.global.add.u64 "
            "[%0],v;}" ::"l"(place),
            "r"(sums), "r"(__byte_perm(sums, 0, low)), "r"(__byte_perm(sums, 0, low ^ 0x22)));
      } else {
        asm volatile("{.reg .pred p; setp.ne.u32 p,%1,0; @p red.global.add.u32 [%0],%1;}" ::"l"(place),
                     "r"(sums));
      }
      row = min(row + step, row + step - job.rows);
    }
  }
};

template <int Slots, bool Oriented>
__global__ void __launch_bounds__(1024) vote_kernel(const __grid_constant__ Job job) {
  extern __shared__ uint4 shared[];  // the histograms, [slot][row][lane] and the tail's, and then the lists
  const int lane = threadIdx.x, warp = threadIdx.y, warps = blockDim.y, id = warp * 32 + lane;
  const Voting::Layer layer = job.layers[blockIdx.z];
  const Band& band = layer.band;
  const int left = (band.columns.begin & -kRun) + blockIdx.x * job.tile.width,
            top = blockIdx.y * job.tile.height;
  const Size from_centre{left - band.centre_x, top - band.centre_y};
  const Heading* headings = job.headings + layer.first_heading;
  const uint32_t* histograms = &shared->x;
  Column<32> columns[Slots];
#pragma unroll
  for (int slot = 0; slot < Slots; ++slot)
    columns[slot] = {headings[32 * slot + lane], job.tile, from_centre,
                     histograms + 32 * slot * job.rows + lane};
  const Column<kTail> tail(headings[32 * Slots + lane % kTail], job.tile, from_centre,
                           histograms + 32 * Slots * job.rows + lane % kTail);
  const int histogram_length = (32 * Slots + kTail) / 4 * job.rows;
  uint4* list = shared + histogram_length + warp * (kListLength / 4);
#pragma unroll 2
  for (int i = id; i < histogram_length; i += 32 * warps) shared[i] = {};
  __syncthreads();
  begin_kernel();  // only tables were read so far
  if (left >= band.columns.end) return;

  Run next = load_run<Oriented>(job, band, left, top, id);
  for (int first = 32 * warp; first * kRun < job.tile.width * job.tile.height; first += 32 * warps) {
    const Run run = next;
    next = load_run<Oriented>(job, band, left, top, first + 32 * warps + lane);
    const int count = enlist<Oriented>(job, run, layer, &list->x);
    __syncwarp();
#pragma unroll 2
    for (int i = 0; 4 * i < count; ++i) {
      const uint4 four = list[i];
      for (const uint32_t voter : {four.x, four.y, four.z, four.w}) {
#pragma unroll
        for (int slot = 0; slot < Slots; ++slot) columns[slot].vote(voter);
      }
    }
#pragma unroll 2
    for (int i = 0; i < (layer.has_tail != 0 ? count : 0); i += kTailVoters)
      tail.vote((&list->x)[i + lane / kTail]);
    __syncwarp();
  }
  __syncthreads();

  // Each lane starts at a row of its own, so that neighbours are mostly at one rho, and share a sector.
  const int turns = (job.rows - warp + warps - 1) / warps;
#pragma unroll
  for (const Column<32>& column : columns) {
    const int row = (warp - column.lowest) % job.rows;
    column.hand_in<Oriented>(job, layer, row < 0 ? row + job.rows : row, warps, turns);
  }
  for (int i = id; i < (layer.has_tail != 0 ? kTail * job.rows : 0); i += 32 * warps)
    tail.hand_in<Oriented>(job, layer, i / kTail, 0, 1);
}

int slots_for(const Plan& plan) {
  int slots = 1;
  for (const Fan& fan : plan.fans)
    slots = at_least(slots, ceil_div(static_cast<int>(fan.rays.size()) - kTail, 32));
  return ceil_div(slots, ceil_div(slots, kMaxSlots));
}

struct Layout {
  std::vector<Heading> headings;  // for each layer of a band, [slot][lane] and the tail
  std::vector<Voting::Layer> layers;

  Layout(const Plan& plan, size_t slots) {
    const Space& space = plan.space;
    for (const Fan& fan : plan.fans) {
      const uint32_t orientations = 1U << fan.first | 1U << fan.second;
      const auto four = [&](int from) {
        return (orientations >> from & 15) * 0x10204080;
      };  // each bit to a byte's top
      for (std::span rays(fan.rays); !rays.empty();) {
        const size_t first = headings.size(),
                     taken = rays.size() <= 32 * slots + kTail ? rays.size() : 32 * slots;
        for (const auto [angle, polarity] : rays.first(taken))
          headings.push_back({plan.angles[angle].cos, plan.angles[angle].sin,
                              space.rhos / 2 * space.angles + angle, polarity});
        headings.resize(first + 32 * slots + kTail);
        rays = rays.subspan(taken);
        for (size_t band = 0; band < plan.bands.size(); ++band) {
          layers.push_back({plan.bands[band],
                            {four(0), four(4), four(8), four(12)},
                            fan.second,
                            static_cast<int>(first),
                            static_cast<int>(band) * space.bins(),
                            taken > 32 * slots});
        }
      }
    }
  }
};

int rows_for(Size tile, const Space& space) {
  return static_cast<int>(std::hypot(tile.width, tile.height) / space.rho_step) + 3;
}

size_t shared_bytes_for(int rows, int slots, int warps) {
  return ((32 * slots + kTail) * rows + warps * kListLength) * sizeof(uint32_t);
}

// The most pixels of a row, or of a column, that one bin can have.
int thickness_of(const Plan& plan) {
  int least = 1 << kFractionBits;
  for (const Angle& angle : plan.angles)
    least = at_most(least, at_least(std::abs(angle.cos), std::abs(angle.sin)));
  return (1 << kFractionBits) / least + 1;
}

// The tile whose blocks finish soonest. Each costs its pixels, adding its histogram to the votes, and a
// start.
Size choose_tile(const Plan& plan, Size area, int layers, int blocks_at_once, int most_rows) {
  constexpr double kPixelsPerRow = 60, kPixelsPerStart = 4000;
  const int thickness = thickness_of(plan);
  const auto fits = [&](Size tile) {
    const int most_voters = at_most(thickness * at_least(tile.width, tile.height), tile.width * tile.height);
    return rows_for(tile, plan.space) <= most_rows &&
           (!plan.oriented() || most_voters * plan.cap <= UINT16_MAX);
  };
  Size best{kRun, 1};
  double least = INFINITY;
  for (Size tile{kRun, 0}; tile.width <= kMaxTile; tile.width += kRun) {
    for (tile.height = 1; tile.height <= kMaxTile && fits(tile); ++tile.height) {
      const double blocks =
          1.0 * layers * ceil_div(area.width, tile.width) * ceil_div(area.height, tile.height);
      const double cost =
          std::ceil(blocks / blocks_at_once) *
          (tile.width * tile.height + kPixelsPerRow * rows_for(tile, plan.space) + kPixelsPerStart);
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
  const int slots = slots_for(plan);
  const Layout layout(plan, slots);
  headings_ = Array<Heading>(device, layout.headings);
  layers_ = Array<Layer>(device, layout.layers);
  const int layers = static_cast<int>(layers_.size());
  Size area{1, plan.size.height};
  for (const Band& band : plan.bands)
    area.width = at_least(area.width, band.columns.end - (band.columns.begin & -kRun));

  // Two blocks share a multiprocessor where they fit, so that a crowded tile can take up an empty one's time.
  constexpr size_t kRoomy = 96 * 1024, kReserved = 1024;
  const int sharers = card.shared_bytes() >= 2 * kRoomy ? 2 : 1;
  const size_t room = card.shared_bytes() / sharers - kReserved;
  const int most_warps = room >= kRoomy ? 16 : 8;
  const auto most_rows =
      static_cast<int>((room - shared_bytes_for(0, slots, most_warps)) / shared_bytes_for(1, slots, 0));
  // Some orientations are far more common than others, so fans get more blocks, as far as those stay large.
  constexpr int kWaves = 3, kLargeTile = 10000;
  const int at_once = sharers * card.multiprocessors();
  const int blocks = clamped<double>(1.0 * layers * area.width * area.height / kLargeTile, at_once,
                                     (plan.fans.size() > 1 ? kWaves : 1) * at_once);
  const Size tile = choose_tile(plan, area, layers, blocks, most_rows);
  // No warp idles through another's last turn. In a small tile, some only help to clear and to hand in.
  const int turns = ceil_div(tile.width * tile.height, 32 * kRun);
  const int warps = turns > most_warps ? ceil_div(turns, ceil_div(turns, most_warps))
                                       : at_most(at_least(turns, 12), most_warps);
  const int rows = rows_for(tile, plan.space);

  constexpr std::array<std::array<void (*)(Job), kMaxSlots>, kMaxPolarities> kKernels{
      {{vote_kernel<1, false>, vote_kernel<2, false>, vote_kernel<3, false>},
       {vote_kernel<1, true>, vote_kernel<2, true>, vote_kernel<3, true>}}};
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
          .rows = rows};
  grid_ = {dim3(ceil_div(area.width, tile.width), ceil_div(area.height, tile.height), layers),
           dim3(32, warps), shared_bytes_for(rows, slots, warps)};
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
