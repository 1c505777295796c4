// Gradient, shrinking and candidates on the CPU.
#include <algorithm>
#include <numeric>

#include "kernels/cohog/cohog.hpp"
#include "kernels/core/each.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cohog/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beltvision::cohog::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Shorts = hn::ScalableTag<int16_t>;
using Short = hn::Vec<Shorts>;

// Sixteen times the cotangent of a border between bins, as a whole number plus a fraction of 65536. That is
// fine enough for every gradient of an 8-bit picture, and keeps all within 16 bits.
struct Cotangent {
  int16_t whole, fraction;

  constexpr explicit Cotangent(int tangent)
      : whole(static_cast<int16_t>((32 * kTangentOne / tangent + 1) / 2)),
        fraction(static_cast<int16_t>((int64_t{16} * kTangentOne << 16) / tangent - (int64_t{whole} << 16))) {
  }
};

// orientation_bin(), on vectors.
HWY_INLINE Short orientation_bins(Short dx, Short dy) {
  const Shorts shorts;
  // -1 where a * cotangent < b.
  const auto if_less = [&](Short a, Cotangent cotangent, Short b) {
    const auto product = hn::Add(hn::Mul(a, hn::Set(shorts, cotangent.whole)),
                                 hn::MulHigh(a, hn::Set(shorts, cotangent.fraction)));
    return hn::VecFromMask(shorts, hn::Lt(product, hn::ShiftLeft<4>(b)));
  };
  constexpr Cotangent k23(kTangent23), k22(kTangent22);
  // A gradient that points left is turned by a quarter, which passes two borders.
  const auto leftward = hn::Lt(dx, hn::Zero(shorts));
  const auto run = hn::IfThenElse(leftward, hn::Abs(dy), hn::Abs(dx));
  const auto rise = hn::IfThenElse(leftward, hn::Abs(dx), hn::Abs(dy));
  const auto minus_borders =
      hn::Add(hn::Add(if_less(hn::Neg(rise), k23, hn::Neg(run)), if_less(run, k22, rise)),
              hn::ShiftLeft<1>(hn::VecFromMask(shorts, leftward)));
  const auto turn = hn::IfThenElse(hn::Lt(dy, hn::Zero(shorts)), minus_borders, hn::Neg(minus_borders));
  return hn::And(hn::Add(turn, hn::Set(shorts, 2)), hn::Set(shorts, kBins - 1));
}

// floor(sqrt()) of unsigned lanes.
HWY_INLINE Short whole_roots(Short squares) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(Shorts(), static_cast<int16_t>(sqrtf(static_cast<uint16_t>(hn::GetLane(squares)))));
#else
  const hn::Repartition<int32_t, Shorts> ints;
  const hn::Repartition<uint32_t, Shorts> words;
  const hn::Repartition<float, Shorts> floats;
  const auto roots = [&](auto half) {
    return hn::ConvertTo(ints, hn::Sqrt(hn::ConvertTo(floats, hn::BitCast(ints, half))));
  };
  const auto both = hn::BitCast(words, squares);
  return hn::BitCast(Shorts(), hn::Or(roots(hn::And(both, hn::Set(words, 0xffff))),
                                      hn::ShiftLeft<16>(roots(hn::ShiftRight<16>(both)))));
#endif
}

HWY_INLINE void gradient_at(const uint8_t* centre, ptrdiff_t pitch, uint16_t min_squared, uint8_t* bins,
                            uint8_t* strength) {
  const Shorts shorts;
  const hn::RebindToUnsigned<Shorts> naturals;
  const hn::Rebind<uint8_t, Shorts> bytes;
  const auto difference = [&](ptrdiff_t to) {
    return hn::Sub(hn::PromoteTo(shorts, hn::LoadU(bytes, centre + to)),
                   hn::PromoteTo(shorts, hn::LoadU(bytes, centre - to)));
  };
  const auto square = [&](Short value) {  // strength ends at 255
    const auto size = hn::BitCast(naturals, hn::Min(hn::Abs(value), hn::Set(shorts, 255)));
    return hn::Mul(size, size);
  };
  const auto rising = difference(1 - pitch);
  const auto falling = difference(1 + pitch);
  const auto dx = hn::Add(hn::Add(rising, falling), difference(1));
  const auto dy = hn::Add(hn::Sub(rising, falling), difference(-pitch));
  const auto squared = hn::SaturatedAdd(square(dx), square(dy));
  const auto shortfall = hn::BitCast(shorts, hn::SaturatedSub(hn::Set(naturals, min_squared), squared));
  const auto bin =
      hn::IfThenElse(hn::Eq(shortfall, hn::Zero(shorts)), orientation_bins(dx, dy), hn::Set(shorts, kNoBin));
  hn::StoreU(hn::DemoteTo(bytes, bin), bytes, bins);
  hn::StoreU(hn::DemoteTo(bytes, whole_roots(hn::BitCast(shorts, squared))), bytes, strength);
}

// The job is a copy, so that the compiler knows that no store changes it.
void gradient_rows(const GradientJob job, Span rows) {
  const int lanes = static_cast<int>(hn::Lanes(Shorts()));
  const auto& [luma, bins, strength, min_squared, stripes] = job;
  const int last = luma.width - 1;
  for (int y = rows.begin; y < rows.end; ++y) {
    uint8_t* bin = bins.row(y);
    uint8_t* strong = strength.row(y);
    if (y == 0 || y == luma.height - 1) {
      std::fill_n(bin, luma.width, kNoBin);
      std::fill_n(strong, luma.width, 0);
      continue;
    }
    bin[0] = bin[last] = kNoBin;
    strong[0] = strong[last] = 0;
    for (const Span stripe : stripes) {
      for (int x = at_least(stripe.begin, 1); x < at_most(stripe.end, last); x += lanes) {
        const int at = at_most(x, last - lanes);  // the last vector of a row overlaps the one before
        gradient_at(luma.row(y) + at, luma.pitch, static_cast<uint16_t>(min_squared), bin + at, strong + at);
      }
    }
  }
}

int gradient_lanes() { return static_cast<int>(hn::Lanes(Shorts())); }

// sums[x] is the weighted sum of column x over the box that starts at `top`.
template <class Ints>
HWY_INLINE void sum_columns(Ints ints, ShrinkRule rule, int top, ConstPlane input, Span columns,
                            int32_t* sums) {
  const hn::Rebind<uint8_t, Ints> bytes;
  const Span rows = rule.pixels(top);
  const auto row_at = [&](int y) { return input.row(clamped(y, 0, input.height - 1)); };
  const auto load = [&](const uint8_t* pixels) { return hn::PromoteTo(ints, hn::LoadU(bytes, pixels)); };
  // Whole rows, less the parts of the first and the last that lie outside the box.
  const auto above = hn::Set(ints, top - rows.begin * kSubpixels);
  const auto below = hn::Set(ints, rows.end * kSubpixels - top - rule.box);
  const uint8_t* first = row_at(rows.begin);
  const uint8_t* last = row_at(rows.end - 1);
  const int lanes = static_cast<int>(hn::Lanes(ints));
  for (int x = columns.begin; x < columns.end; x += lanes) {
    const auto outside = hn::Add(hn::Mul(load(first + x), above), hn::Mul(load(last + x), below));
    hn::StoreU(hn::Sub(hn::ShiftLeft<4>(load(first + x)), outside), ints, sums + x);
  }
  for (int y = rows.begin + 1; y < rows.end; ++y) {
    const uint8_t* row = row_at(y);
    for (int x = columns.begin; x < columns.end; x += lanes)
      hn::StoreU(hn::Add(hn::LoadU(ints, sums + x), hn::ShiftLeft<4>(load(row + x))), ints, sums + x);
  }
}

// A box's sum is the difference of two running sums along the row, which may wrap around.
void shrink_rows(ShrinkRule rule, ConstPlane input, Plane output, Span rows) {
  constexpr int kMargin = static_cast<int>(Shrink::kMaxScale) + 2;  // boxes reach past the picture's sides
  constexpr int kDivisorBits = 52;
  const hn::ScalableTag<int32_t> ints;
  const int whole_vectors = input.width - input.width % static_cast<int>(hn::Lanes(ints));
  const Span columns{rule.pixels(rule.start(0)).begin, rule.pixels(rule.start(output.width - 1)).end + 1};
  const auto area = static_cast<uint32_t>(rule.box * rule.box);
  const uint64_t inverse_area = ((uint64_t{1} << kDivisorBits) + area - 1) / area;
  std::array<int32_t, kMaxSide + 2 * kMargin> padded_sums;
  std::array<uint32_t, kMaxSide + 2 * kMargin> padded_before;
  int32_t* sums = padded_sums.data() + kMargin;
  uint32_t* before = padded_before.data() + kMargin;
  const auto up_to = [&](int place) {
    return before[place >> 4] * kSubpixels + sums[place >> 4] * (place & (kSubpixels - 1));
  };
  for (int y = rows.begin; y < rows.end; ++y) {
    sum_columns(ints, rule, rule.start(y), input, {0, whole_vectors}, sums);
    sum_columns(hn::CappedTag<int32_t, 1>(), rule, rule.start(y), input, {whole_vectors, input.width}, sums);
    std::fill_n(sums - kMargin, kMargin, sums[0]);
    std::fill_n(sums + input.width, kMargin, sums[input.width - 1]);
    std::exclusive_scan(sums + columns.begin, sums + columns.end, before + columns.begin, 0U);
    uint8_t* out = output.row(y);
    for (int x = 0; x < output.width; ++x) {
      const int left = rule.start(x);
      out[x] = static_cast<uint8_t>((up_to(left + rule.box) - up_to(left) + area / 2) * inverse_area >>
                                    kDivisorBits);
    }
  }
}

HWY_FLATTEN void list_candidates(const CandidateJob& job, const DetectionList& list) {
  int count = job.first_index > 0 ? *list.count() : 0;
  for (int label = 0; label < job.class_count; ++label) {
    const auto best_at = [&](int x, int y) { return best_score_at(job, label, x, y); };
    for (int cell = 0; cell < job.map.width * job.map.height; ++cell) {
      Detection found{};
      if (find_candidate(job, label, cell % job.map.width, cell / job.map.width, best_at, found))
        list.items()[count++] = found;
    }
  }
  *list.count() = count;
}

}  // namespace beltvision::cohog::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beltvision {
namespace cohog {
HWY_EXPORT(gradient_lanes);
HWY_EXPORT(gradient_rows);
HWY_EXPORT(shrink_rows);
HWY_EXPORT(list_candidates);
}  // namespace cohog

namespace cpu {
using namespace cohog;

void gradient(Device& device, const GradientJob& job) {
  if (job.luma.width < HWY_DYNAMIC_DISPATCH(gradient_lanes)() + 2) {
    return cpu::each(
        device, {job.luma.width, job.luma.height},
        OrientationJob{job.luma, job.bins, job.strength, Gradient::prewitt, BinRule(kBins), job.min_squared});
  }
  in_parallel(device, job.luma.height, 2 * rows_worth_a_thread(job.luma.width),
              [&](Span rows, int /*worker*/) {
                HWY_DYNAMIC_DISPATCH(gradient_rows)
                (job, rows);
              });
}

void shrink(Device& device, ShrinkRule rule, ConstPlane input, Plane output) {
  in_parallel(device, output.height, rows_worth_a_thread(input.width), [&](Span rows, int /*worker*/) {
    HWY_DYNAMIC_DISPATCH(shrink_rows)(rule, input, output, rows);
  });
}

void find_candidates(Device& /*device*/, const CandidateJob& job, uint64_t* /*tally*/,
                     const DetectionList& list) {
  HWY_DYNAMIC_DISPATCH(list_candidates)(job, list);
}

}  // namespace cpu
}  // namespace beltvision
#endif
