#include <algorithm>

#include "kernels/cohog/backends.hpp"
#include "kernels/core/each.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cohog/gradient_cpu.cpp"
#include <hwy/cache_control.h>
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

// floor(sqrt()) of unsigned lanes: the whole number nearest to a rough root, less one if that is too large.
HWY_INLINE Short whole_roots(Short squares) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(Shorts(), static_cast<int16_t>(sqrtf(static_cast<uint16_t>(hn::GetLane(squares)))));
#else
  const Shorts shorts;
  const hn::Repartition<int32_t, Shorts> ints;
  const hn::Repartition<uint32_t, Shorts> words;
  const hn::Repartition<float, Shorts> floats;
  const auto rounder = hn::Set(floats, 1 << 23);  // leaves a whole number in the low bits
  const auto nearest_root = [&](auto half) {
    const auto square = hn::Sub(hn::BitCast(floats, hn::Or(half, hn::BitCast(words, rounder))),
                                hn::Set(floats, (1 << 23) - 0.5F));
    const auto rough =
        HWY_ARCH_X86 ? hn::Mul(square, hn::ApproximateReciprocalSqrt(square)) : hn::Sqrt(square);
    return hn::BitCast(ints, hn::Add(rough, rounder));
  };
  const auto both = hn::BitCast(words, squares);
  const auto roots =
      hn::Min(hn::OddEven(hn::BitCast(shorts, hn::ShiftLeft<16>(nearest_root(hn::ShiftRight<16>(both)))),
                          hn::BitCast(shorts, nearest_root(hn::And(both, hn::Set(words, 0xffff))))),
              hn::Set(shorts, 255));
  return hn::Add(roots, hn::ShiftRight<15>(hn::Sub(squares, hn::Mul(roots, roots))));
#endif
}

constexpr int kStretch = 1024;  // pixels

// Of whole vectors, in short passes: the processor cannot overlap the steps of one long chain.
HWY_NOINLINE void gradient_stretch(const GradientJob& job, int left, int y, ptrdiff_t length) {
  constexpr int kRowsAhead = 2;  // a stripe's rows are too short for the processor to guess
  const ptrdiff_t pitch = job.luma.pitch;
  const auto min_squared = static_cast<uint16_t>(job.min_squared);
  const uint8_t* centre = job.luma.row(y) + left;
  uint8_t* bins = job.bins.row(y) + left;
  uint8_t* strength = job.strength.row(y) + left;
  const uint8_t* next_bins = job.bins.row(y + kRowsAhead) + left;
  const uint8_t* next_strength = job.strength.row(y + kRowsAhead) + left;
  const Shorts shorts;
  const hn::RebindToUnsigned<Shorts> naturals;
  const hn::Rebind<uint8_t, Shorts> bytes;
  const auto lanes = static_cast<ptrdiff_t>(hn::Lanes(shorts));
  HWY_ALIGN_MAX std::array<int16_t, kStretch> dxs, dys;
  HWY_ALIGN_MAX std::array<uint16_t, kStretch> squares;
  for (ptrdiff_t x = 0; x < length; x += lanes) {
    const auto difference = [&](ptrdiff_t to) {
      return hn::Sub(hn::PromoteTo(shorts, hn::LoadU(bytes, centre + x + to)),
                     hn::PromoteTo(shorts, hn::LoadU(bytes, centre + x - to)));
    };
    const auto square = [&](Short value) {  // strength ends at 255
      const auto size = hn::BitCast(naturals, hn::Min(hn::Abs(value), hn::Set(shorts, 255)));
      return hn::Mul(size, size);
    };
    hwy::Prefetch(centre + x + (1 + kRowsAhead) * pitch);
    const auto rising = difference(1 - pitch);
    const auto falling = difference(1 + pitch);
    const auto dx = hn::Add(hn::Add(rising, falling), difference(1));
    const auto dy = hn::Add(hn::Sub(rising, falling), difference(-pitch));
    hn::Store(dx, shorts, &dxs[x]);
    hn::Store(dy, shorts, &dys[x]);
    hn::Store(hn::SaturatedAdd(square(dx), square(dy)), naturals, &squares[x]);
  }
  for (ptrdiff_t x = 0; x < length; x += lanes) {
    hwy::Prefetch(next_bins + x);
    hwy::Prefetch(next_strength + x);
    const auto shortfall = hn::SaturatedSub(hn::Set(naturals, min_squared), hn::Load(naturals, &squares[x]));
    const auto oriented = hn::Eq(hn::BitCast(shorts, shortfall), hn::Zero(shorts));
    const auto bin = orientation_bins(hn::Load(shorts, &dxs[x]), hn::Load(shorts, &dys[x]));
    hn::StoreU(hn::DemoteTo(bytes, hn::IfThenElse(oriented, bin, hn::Set(shorts, kNoBin))), bytes, bins + x);
  }
  for (ptrdiff_t x = 0; x < length; x += lanes)
    hn::StoreU(hn::DemoteTo(bytes, whole_roots(hn::BitCast(shorts, hn::Load(naturals, &squares[x])))), bytes,
               strength + x);
}

// The job is a copy, so that the compiler knows that no store changes it.
void gradient_rows(const GradientJob job, Span rows) {
  const int lanes = static_cast<int>(hn::Lanes(Shorts()));
  const auto& [luma, bins, strength, min_squared, stripes, overlap] = job;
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
      const int end = at_most(stripe.end, last);
      for (int x = at_least(stripe.begin, 1), length = 0; x < end; x += length) {
        x = at_most(x, last - lanes);  // the last vector of a row overlaps the one before
        length = std::min({round_up(end - x, lanes), last - x, kStretch}) / lanes * lanes;
        gradient_stretch(job, x, y, length);
      }
    }
  }
}

int gradient_lanes() { return static_cast<int>(hn::Lanes(Shorts())); }

}  // namespace beltvision::cohog::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beltvision {
namespace cohog {
HWY_EXPORT(gradient_lanes);
HWY_EXPORT(gradient_rows);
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

}  // namespace cpu
}  // namespace beltvision
#endif
