// Voters are gathered by orientation, so that each angle takes a whole batch of them at once. A search for
// nearly vertical lines sweeps instead.
#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "kernels/core/workers.hpp"
#include "kernels/hough/backends.hpp"
#include "kernels/hough/sweep.hpp"

#ifndef BELTVISION_HOUGH_CPU_ONCE
#define BELTVISION_HOUGH_CPU_ONCE
namespace beltvision::hough {

struct Batch {
  static constexpr size_t kRoom = 2048;
  std::array<int32_t, kRoom> x, y;  // from the band's centre
  std::array<uint8_t, kRoom> weight;
  size_t length;
};
using Batches = std::array<Batch, kMaxOrientations>;

}  // namespace beltvision::hough
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/hough/cpu.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beltvision::hough::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// The angles share each load of a weight. And neighbours in the batch often vote for one bin, so at one angle
// alone they would wait for each other.
template <size_t Count>
void cast_votes_at(const Angle* const* angles, uint32_t* const* middles, const Batch& batch, size_t length) {
  constexpr size_t kAtOnce = 64;
  const hn::CappedTag<int32_t, kAtOnce> ints;
  std::array<std::array<int32_t, kAtOnce>, Count> rhos;
  std::array<uint32_t*, Count> rows;
  std::copy_n(middles, Count, rows.begin());
  for (size_t first = 0; first < length; first += kAtOnce) {
    const size_t count = at_most(length - first, kAtOnce);
    for (size_t a = 0; a < Count; ++a) {
      const auto cos = hn::Set(ints, angles[a]->cos);
      const auto sin = hn::Set(ints, angles[a]->sin);
      for (size_t i = 0; i < kAtOnce; i += hn::Lanes(ints)) {
        const auto across = hn::Mul(hn::LoadU(ints, &batch.x[first + i]), cos);
        const auto down = hn::Mul(hn::LoadU(ints, &batch.y[first + i]), sin);
        const auto rounded = hn::Add(hn::Add(across, down), hn::Set(ints, 1 << (kFractionBits - 1)));
        hn::StoreU(hn::ShiftRight<kFractionBits>(rounded), ints, &rhos[a][i]);
      }
    }
#pragma GCC unroll 2
    for (size_t i = 0; i < count; ++i) {
      const uint32_t weight = batch.weight[first + i];
      BV_UNROLL
      for (size_t a = 0; a < Count; ++a) rows[a][rhos[a][i]] += weight;
    }
  }
}

// Votes are [polarity][angle][rho].
void cast_votes(const Plan& plan, uint32_t orientation, Batch& batch, uint32_t* votes) {
  constexpr size_t kAngles = 4;
  const size_t length = std::exchange(batch.length, 0);
  std::array<const Angle*, kAngles> angles{};
  std::array<uint32_t*, kAngles> middles{};
  size_t count = 0;
  for (int a = 0; a < plan.space.angles; ++a) {
    const int polarity = polarity_of(plan.angles[a], orientation);
    if (polarity < 0) continue;
    angles[count] = &plan.angles[a];
    middles[count] = votes + index_of(plan.space, {polarity, a, plan.space.rhos / 2});
    count = (count + 1) % kAngles;
    if (count == 0) cast_votes_at<kAngles>(angles.data(), middles.data(), batch, length);
  }
  for (size_t i = 0; i < count; ++i) cast_votes_at<1>(&angles[i], &middles[i], batch, length);
}

template <class Bytes>
HWY_INLINE uint64_t bits_of_mask(Bytes bytes, hn::Mask<Bytes> mask) {
  hwy::UnsignedFromSize<ceil_div(hn::MaxLanes(Bytes()), 8)> bits =
      0;  // a wider load would wait for the store
  hn::StoreMaskBits(bytes, mask, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

// A bit for each of a vector's pixels whose orientation votes.
template <class Bytes>
HWY_INLINE uint64_t voters_among(Bytes bytes, const uint8_t* orientations, uint32_t voting_bins) {
  const auto loaded = hn::LoadU(bytes, orientations);
  if (hn::AllTrue(bytes, hn::Eq(loaded, hn::Set(bytes, cohog::kNoBin)))) return 0;
  auto votes = hn::FirstN(bytes, 0);
  for (; voting_bins != 0; voting_bins &= voting_bins - 1) {
    votes =
        hn::Or(votes, hn::Eq(loaded, hn::Set(bytes, static_cast<uint8_t>(std::countr_zero(voting_bins)))));
  }
  return bits_of_mask(bytes, votes);
}

template <class Bytes>
HWY_INLINE uint64_t voters_at(Bytes bytes, const Plan& plan, const uint8_t* orientations,
                              const uint8_t* strengths) {
  if (plan.space.polarities == 2) return voters_among(bytes, orientations, plan.voting_bins);
  const auto above = hn::SaturatedSub(hn::LoadU(bytes, strengths), hn::Set(bytes, plan.floor));
  return bits_of_mask(bytes, hn::Ne(above, hn::Zero(bytes)));
}

void vote_in_band(const Plan& plan, const Band& band, Span rows, ConstPlane bins, ConstPlane strength,
                  Batches& batches, uint32_t* votes) {
  const hn::CappedTag<uint8_t, 64> bytes;
  const int lanes = static_cast<int>(hn::Lanes(bytes));
  const bool oriented = plan.space.polarities == 2;
  for (int y = rows.begin; y < rows.end; ++y) {
    const uint8_t* orientations = (oriented ? bins : strength).row(y);
    const uint8_t* strengths = strength.row(y);
    const auto enlist = [&](int first, uint64_t voters) {
      hwy::Prefetch(orientations + first +
                    ptrdiff_t{2} * bins.pitch);  // a band's rows are too short for the processor to guess
      hwy::Prefetch(strengths + first + ptrdiff_t{2} * strength.pitch);
      for (; voters != 0; voters &= voters - 1) {
        const int x = first + std::countr_zero(voters);
        const uint32_t orientation = oriented ? orientations[x] : 0;
        Batch& batch = batches[orientation];
        const size_t place = batch.length++;
        batch.x[place] = x - band.centre_x;
        batch.y[place] = y - band.centre_y;
        batch.weight[place] = static_cast<uint8_t>(clamped<int>(strengths[x] - plan.floor, 0, plan.cap));
        if (place + 1 == Batch::kRoom) cast_votes(plan, orientation, batch, votes);
      }
    };
    const int end = at_most(band.columns.end, plan.visible[y].end);
    int x = at_least(band.columns.begin, plan.visible[y].begin);
    for (; x + lanes <= end; x += lanes) enlist(x, voters_at(bytes, plan, orientations + x, strengths + x));
    if (x < end && end >= lanes) {  // a last vector that overlaps the one before
      enlist(x, voters_at(bytes, plan, orientations + end - lanes, strengths + end - lanes) >>
                    (lanes - (end - x)));
      continue;
    }
    for (; x < end; ++x)
      enlist(x, voters_at(hn::CappedTag<uint8_t, 1>(), plan, orientations + x, strengths + x));
  }
  for (uint32_t orientation = 0; orientation < kMaxOrientations; ++orientation) {
    if (batches[orientation].length > 0) cast_votes(plan, orientation, batches[orientation], votes);
  }
}

// Adds a row's weights to the sums of their columns.
void add_to_columns(const Plan& plan, const uint8_t* HWY_RESTRICT orientations,
                    const uint8_t* HWY_RESTRICT strengths, int count, Sweep::Pair* HWY_RESTRICT pairs) {
  const uint8_t known = plan.oriented() ? 0xff : 0;
  const auto first = static_cast<uint8_t>(plan.fans[0].first);
  const auto second = static_cast<uint8_t>(plan.fans[0].second);
  const uint8_t floor = plan.floor;
  const uint8_t cap = plan.cap;
  // In one pass, the compiler would part the pairs and join them again.
  constexpr ptrdiff_t kAtOnce = 1024;
  std::array<uint8_t, 2 * kAtOnce> weights;
  for (ptrdiff_t left = 0; left < count; left += kAtOnce) {
    const ptrdiff_t length = at_most(count - left, kAtOnce);
    for (ptrdiff_t x = 0; x < length; ++x) {
      const auto above = static_cast<uint8_t>(at_least(strengths[left + x], floor) - floor);
      const uint8_t weight = at_most(above, cap);
      const uint8_t orientation = orientations[left + x] & known;
      weights[2 * x] = orientation == first ? weight : 0;
      weights[2 * x + 1] = orientation == second ? weight : 0;
    }
    for (ptrdiff_t x = 0; x < length; ++x) {
      pairs[left + x].first += weights[2 * x];
      pairs[left + x].second += weights[2 * x + 1];
    }
  }
}

// Keeps the strongest peaks, as a heap with the weakest on top. Once that is full, a bin must beat the
// weakest, so vectors rule out nearly all.
void find_peaks(const Space& space, const Votes& votes, size_t wanted, std::vector<PeakKey>& peaks) {
  const hn::CappedTag<uint32_t, 16> words;
  const int lanes = static_cast<int>(hn::Lanes(words));
  uint32_t floor = space.threshold;
  const auto consider = [&](int index) {
    const uint32_t sum = votes.data[index];
    if (sum <= floor) return;  // a tie goes to the lower index, which came first
    const Bin bin{index / space.rhos / space.angles, index / space.rhos % space.angles, index % space.rhos};
    if (!is_peak(space, votes, bin)) return;
    if (peaks.size() == wanted) {
      std::ranges::pop_heap(peaks, std::greater<>());
      peaks.pop_back();
    }
    peaks.push_back(key_of(space, bin, sum));
    std::ranges::push_heap(peaks, std::greater<>());
    if (peaks.size() == wanted) floor = static_cast<uint32_t>(peaks.front() >> 32);
  };
  for (int row = 0; row < space.polarities * space.angles; ++row) {
    const int end = (row + 1) * space.rhos;
    int index = row * space.rhos;
    for (const int inner = at_most(index + kPeakRhos, end); index < inner; ++index) consider(index);
    for (; index + lanes + kPeakRhos <= end; index += lanes) {
      const uint32_t* at = votes.data + index;
      const auto sums = hn::LoadU(words, at);
      if (hn::AllFalse(words, hn::Gt(sums, hn::Set(words, floor)))) continue;
      auto most = sums;
      for (int away = 1; away <= kPeakRhos; ++away)
        most = hn::Max(most, hn::Max(hn::LoadU(words, at - away), hn::LoadU(words, at + away)));
      const auto candidates = hn::And(hn::Eq(sums, most), hn::Gt(sums, hn::Set(words, floor)));
      for (uint64_t bits = bits_of_mask(words, candidates); bits != 0; bits &= bits - 1)
        consider(index + std::countr_zero(bits));
    }
    for (; index < end; ++index) consider(index);
  }
}

}  // namespace beltvision::hough::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beltvision {
namespace hough {
HWY_EXPORT(vote_in_band);
HWY_EXPORT(add_to_columns);
HWY_EXPORT(find_peaks);

namespace {

constexpr size_t kMostVotes = 1 << 24;  // of all threads

class CpuHough final : public Hough {
 public:
  CpuHough(const DevicePtr& device, const Plan& plan)
      : Hough(plan.size, plan.oriented()),
        device_(device),
        plan_(plan),
        votes_(*device, plan.space.bins(), kMostVotes),
        batches_(Sweep::suits(plan) ? 0 : votes_.workers()) {
    peaks_.reserve(plan.max_lines);
    if (!batches_.empty()) return;
    for (const Band& band : plan.bands) sweeps_.emplace_back(plan_, band, votes_.workers());
  }

 private:
  void vote(size_t index, ConstPlane bins, ConstPlane strength) {
    const Band& band = plan_.bands[index];
    const int worth =
        votes_.workers() > 1 ? rows_worth_a_thread(band.columns.end - band.columns.begin) : strength.height;
    // Each part of a sweep ends with a vote for every column at every angle.
    const int grain = sweeps_.empty() ? worth : at_least(worth, strength.height / votes_.workers());
    in_parallel(*device_, strength.height, grain, [&](Span rows, int worker) {
      if (sweeps_.empty()) {
        return HWY_DYNAMIC_DISPATCH(vote_in_band)(plan_, band, rows, bins, strength, batches_[worker],
                                                  votes_.of(worker));
      }
      sweeps_[index].vote(rows, plan_.oriented() ? bins : strength, strength,
                          HWY_DYNAMIC_DISPATCH(add_to_columns), worker, votes_.of(worker));
    });
  }

  void search(ConstPlane bins, ConstPlane strength, Line* lines) override {
    const Space& space = plan_.space;
    for (size_t band = 0; band < plan_.bands.size(); ++band) {
      vote(band, bins, strength);
      const Votes votes{votes_.join(*device_), space.angles * space.rhos, space.rhos, 1};
      peaks_.clear();
      HWY_DYNAMIC_DISPATCH(find_peaks)(space, votes, plan_.max_lines, peaks_);
      std::ranges::sort_heap(peaks_, std::greater<>());
      for (int i = 0; i < plan_.max_lines; ++i)
        *lines++ = i < std::ssize(peaks_) ? line_of(space, plan_.bands[band], votes, peaks_[i]) : Line{};
    }
  }

  DevicePtr device_;
  Plan plan_;
  Tallies<uint32_t> votes_;
  std::vector<Batches> batches_;  // for each worker, or none
  std::vector<Sweep> sweeps_;     // for each band, or none
  std::vector<PeakKey> peaks_;
};

}  // namespace
}  // namespace hough

std::unique_ptr<Hough> cpu::make_hough(const DevicePtr& device, const hough::Plan& plan) {
  return std::make_unique<hough::CpuHough>(device, plan);
}

}  // namespace beltvision
#endif
