// Voters are gathered by orientation, so that each angle takes a whole batch of them at once.
#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "kernels/core/workers.hpp"
#include "kernels/hough/backends.hpp"

#ifndef BELTVISION_HOUGH_CPU_ONCE
#define BELTVISION_HOUGH_CPU_ONCE
namespace beltvision::hough {

struct Batch {
  static constexpr size_t kRoom = 1024;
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

// Votes are [polarity][angle][rho].
void cast_votes(const Plan& plan, uint32_t orientation, Batch& batch, uint32_t* votes) {
  const hn::ScalableTag<int32_t> ints;
  const size_t length = std::exchange(batch.length, 0);
  std::array<int32_t, Batch::kRoom> rhos;
  for (int a = 0; a < plan.space.angles; ++a) {
    const Angle& angle = plan.angles[a];
    const int polarity = polarity_of(angle, orientation);
    if (polarity < 0) continue;
    for (size_t i = 0; i < length; i += hn::Lanes(ints)) {
      const auto across = hn::Mul(hn::LoadU(ints, &batch.x[i]), hn::Set(ints, angle.cos));
      const auto down = hn::Mul(hn::LoadU(ints, &batch.y[i]), hn::Set(ints, angle.sin));
      const auto rounded = hn::Add(hn::Add(across, down), hn::Set(ints, 1 << (kFractionBits - 1)));
      hn::StoreU(hn::ShiftRight<kFractionBits>(rounded), ints, &rhos[i]);
    }
    uint32_t* middle = votes + index_of(plan.space, {polarity, a, plan.space.rhos / 2});
    // Neighbours in the batch often vote for one bin, and would wait for each other. Those a quarter apart
    // seldom do.
    const size_t quarter = length / 4;
    for (size_t i = 0; i < quarter; ++i) {
      BV_UNROLL
      for (size_t part = 0; part < 4; ++part)
        middle[rhos[i + part * quarter]] += batch.weight[i + part * quarter];
    }
    for (size_t i = 4 * quarter; i < length; ++i) middle[rhos[i]] += batch.weight[i];
  }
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

// Vectors rule out the bins that are below the threshold, and two neighbours most of the others.
void list_peaks(const Space& space, const Votes& votes, std::vector<PeakKey>& peaks) {
  const hn::ScalableTag<uint32_t> words;
  const int lanes = static_cast<int>(hn::Lanes(words));
  for (int row = 0; row < space.polarities * space.angles; ++row) {
    const uint32_t* at = votes.data + static_cast<size_t>(row) * space.rhos;
    for (int first = 0; first < space.rhos; first += lanes) {
      if (first + lanes <= space.rhos &&
          hn::AllFalse(words, hn::Gt(hn::LoadU(words, at + first), hn::Set(words, space.threshold))))
        continue;
      for (int rho = first; rho < at_most(first + lanes, space.rhos); ++rho) {
        if (at[rho] <= space.threshold || at[at_least(rho - 1, 0)] > at[rho] ||
            at[at_most(rho + 1, space.rhos - 1)] > at[rho])
          continue;
        const Bin bin{row / space.angles, row % space.angles, rho};
        if (is_peak(space, votes, bin)) peaks.push_back(key_of(space, bin, at[rho]));
      }
    }
  }
}

}  // namespace beltvision::hough::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beltvision {
namespace hough {
HWY_EXPORT(vote_in_band);
HWY_EXPORT(list_peaks);

namespace {

constexpr size_t kMostVotes = 1 << 24;  // of all threads

class CpuHough final : public Hough {
 public:
  CpuHough(const DevicePtr& device, const Plan& plan)
      : Hough(plan.size, plan.oriented()),
        device_(device),
        plan_(plan),
        votes_(*device, plan.space.bins(), kMostVotes),
        batches_(votes_.workers()) {
    peaks_.reserve(plan.space.max_peaks());
  }

 private:
  void search(ConstPlane bins, ConstPlane strength, Line* lines) override {
    const Space& space = plan_.space;
    for (const Band& band : plan_.bands) {
      const int grain =
          votes_.workers() > 1 ? rows_worth_a_thread(band.columns.end - band.columns.begin) : strength.height;
      in_parallel(*device_, strength.height, grain, [&](Span rows, int worker) {
        HWY_DYNAMIC_DISPATCH(vote_in_band)
        (plan_, band, rows, bins, strength, batches_[worker], votes_.of(worker));
      });
      const Votes votes{votes_.join(*device_), space.angles * space.rhos, space.rhos, 1};
      peaks_.clear();
      HWY_DYNAMIC_DISPATCH(list_peaks)(space, votes, peaks_);
      const int found = at_most(static_cast<int>(peaks_.size()), plan_.max_lines);
      std::partial_sort(peaks_.begin(), peaks_.begin() + found, peaks_.end(), std::greater<>());
      for (int i = 0; i < plan_.max_lines; ++i)
        *lines++ = i < found ? line_of(space, band, votes, peaks_[i]) : Line{};
    }
  }

  DevicePtr device_;
  Plan plan_;
  Tallies<uint32_t> votes_;
  std::vector<Batches> batches_;  // for each worker
  std::vector<PeakKey> peaks_;
};

}  // namespace
}  // namespace hough

std::unique_ptr<Hough> cpu::make_hough(const DevicePtr& device, const hough::Plan& plan) {
  return std::make_unique<hough::CpuHough>(device, plan);
}

}  // namespace beltvision
#endif
