#include <algorithm>
#include <numeric>

#include "kernels/cohog/backends.hpp"
#include "kernels/cohog/shrink.hpp"
#include "kernels/core/workers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cohog/shrink_cpu.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beltvision::cohog::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// sums[x] is the weighted sum of column x over the box that starts at `top`.
HWY_INLINE void sum_columns(ShrinkRule rule, int top, ConstPlane input, uint32_t* __restrict sums) {
  std::fill_n(sums, input.width, 0);
  for (int y = rule.pixels(top).begin; y < rule.pixels(top).end; ++y) {
    const uint8_t* __restrict row = input.row(clamped(y, 0, input.height - 1));
    const auto weight = static_cast<uint32_t>(rule.cover(top, y));
    for (int x = 0; x < input.width; ++x) sums[x] += weight * row[x];
  }
}

// Boxes reach past the picture's sides.
constexpr int kMargin = round_up(static_cast<int>(Shrink::kMaxScale) + 8, 32);

template <class Sum>
HWY_INLINE void repeat_edges(Sum* sums, int width) {
  std::fill_n(sums - kMargin, kMargin, sums[0]);
  std::fill_n(sums + width, kMargin, sums[width - 1]);
}

// Any box, a column at a time.
void shrink_wide_boxes(ShrinkRule rule, ConstPlane input, Plane output, Span rows) {
  std::array<uint32_t, kMaxSide + 2 * kMargin> padded;
  uint32_t* sums = padded.data() + kMargin;
  for (int y = rows.begin; y < rows.end; ++y) {
    sum_columns(rule, rule.start(y), input, sums);
    repeat_edges(sums, input.width);
    for (int x = 0; x < output.width; ++x) {
      const int left = rule.start(x);
      const auto [begin, end] = rule.pixels(left);
      // Whole columns, less the parts of the first and the last that lie outside the box.
      output.row(y)[x] = rule.mean(std::accumulate(sums + begin, sums + end, 0U) * kSubpixels -
                                   sums[begin] * (left - begin * kSubpixels) -
                                   sums[end - 1] * (end * kSubpixels - left - rule.box));
    }
  }
}

#if HWY_TARGET != HWY_SCALAR

constexpr int kNarrowBox = 8;  // pixels; a column's sum then fits 16 bits

void sum_narrow_columns(ShrinkRule rule, int top, ConstPlane input, int16_t* sums) {
  const hn::ScalableTag<int16_t> shorts;
  const hn::Rebind<uint8_t, decltype(shorts)> bytes;
  const int lanes = static_cast<int>(hn::Lanes(shorts));
  const auto [first, end] = rule.pixels(top);
  std::array<const uint8_t*, kNarrowBox + 1> rows{};
  for (int y = first; y < end; ++y) rows[y - first] = input.row(clamped(y, 0, input.height - 1));
  const int last = end - 1 - first;
  const ptrdiff_t next_box = ptrdiff_t{end - first} * input.pitch;
  const auto first_weight = hn::Set(shorts, static_cast<int16_t>(rule.cover(top, first)));
  const auto last_weight = hn::Set(shorts, static_cast<int16_t>(last > 0 ? rule.cover(top, end - 1) : 0));
  for (int next = 0; next < input.width; next += lanes) {
    const int x = at_most(next, input.width - lanes);  // the last vector overlaps the one before
    const auto row = [&](int i) HWY_ATTR {
      hwy::Prefetch(rows[i] + x + next_box);
      return hn::PromoteTo(shorts, hn::LoadU(bytes, rows[i] + x));
    };
    auto whole_rows = hn::Zero(shorts);
    for (int i = 1; i < last; ++i) whole_rows = hn::Add(whole_rows, row(i));
    hn::StoreU(hn::Add(hn::ShiftLeft<4>(whole_rows),
                       hn::Add(hn::Mul(row(0), first_weight), hn::Mul(row(last), last_weight))),
               shorts, sums + x);
  }
}

// Gathers each box's columns two at a time, and weights them by how much of them it covers.
void shrink_narrow_row(ShrinkRule rule, const int16_t* sums, const int32_t* starts, int width, uint8_t* out) {
  const hn::ScalableTag<int32_t> ints;
  const hn::Repartition<int16_t, decltype(ints)> shorts;
  const hn::Rebind<float, decltype(ints)> floats;
  const hn::Rebind<uint8_t, decltype(ints)> bytes;
  const int lanes = static_cast<int>(hn::Lanes(ints)), area = rule.box * rule.box;
  // Boxes of whole pixels that start on one reach a column less.
  const bool in_step = rule.box % kSubpixels == 0 && rule.step == rule.box * 4096;
  const int columns = ceil_div(rule.box + (in_step ? 0 : kSubpixels - 1), kSubpixels);
  for (int next = 0; next < width; next += lanes) {
    const int x = at_most(next, width - lanes);
    const auto start = hn::LoadU(ints, starts + x);
    const auto offsets = hn::ShiftLeft<1>(hn::ShiftRight<4>(start));
    const auto within = hn::And(start, hn::Set(ints, kSubpixels - 1));
    // Where the box begins, as seen from each of the two columns.
    auto begin = hn::Sub(hn::BitCast(shorts, hn::Or(within, hn::ShiftLeft<16>(within))),
                         hn::BitCast(shorts, hn::Set(ints, kSubpixels << 16)));
    auto even = hn::Zero(ints), odd = hn::Zero(ints);
    for (int column = 0; column < columns;
         column += 2, begin = hn::Sub(begin, hn::Set(shorts, 2 * kSubpixels))) {
      const auto end = hn::Min(hn::Add(begin, hn::Set(shorts, static_cast<int16_t>(rule.box))),
                               hn::Set(shorts, kSubpixels));
      const auto cover = hn::Max(hn::Sub(end, hn::Max(begin, hn::Zero(shorts))), hn::Zero(shorts));
      const auto pairs = hn::GatherOffset(ints, reinterpret_cast<const int32_t*>(sums + column), offsets);
      even = hn::ReorderWidenMulAccumulate(ints, hn::BitCast(shorts, pairs), cover, even, odd);
    }
    const auto totals = hn::Add(hn::RearrangeToOddPlusEven(even, odd), hn::Set(ints, area / 2));
    // A quotient lies at least 1 / area below the next whole number, which is far more than a float's
    // rounding.
    const auto means = hn::Div(hn::ConvertTo(floats, totals), hn::Set(floats, static_cast<float>(area)));
    hn::StoreU(hn::DemoteTo(bytes, hn::ConvertTo(ints, means)), bytes, out + x);
  }
}

// False, with nothing done, for a wide box or a picture narrower than a vector.
bool shrink_narrow_boxes(ShrinkRule rule, ConstPlane input, Plane output, Span rows) {
  const auto lanes = static_cast<int>(hn::Lanes(hn::ScalableTag<int32_t>()));
  if (rule.box > kNarrowBox * kSubpixels || input.width < 2 * lanes || output.width < lanes) return false;
  std::array<int32_t, kMaxSide> starts;
  for (int x = 0; x < output.width; ++x) starts[x] = rule.start(x);
  alignas(64) std::array<int16_t, kMaxSide + 2 * kMargin> padded;
  int16_t* sums = padded.data() + kMargin;
  for (int y = rows.begin; y < rows.end; ++y) {
    sum_narrow_columns(rule, rule.start(y), input, sums);
    repeat_edges(sums, input.width);
    shrink_narrow_row(rule, sums, starts.data(), output.width, output.row(y));
  }
  return true;
}

#else

bool shrink_narrow_boxes(ShrinkRule /*rule*/, ConstPlane /*input*/, Plane /*output*/, Span /*rows*/) {
  return false;
}

#endif

void shrink_rows(ShrinkRule rule, ConstPlane input, Plane output, Span rows) {
  if (!shrink_narrow_boxes(rule, input, output, rows)) shrink_wide_boxes(rule, input, output, rows);
}

}  // namespace beltvision::cohog::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beltvision {
namespace cohog {
HWY_EXPORT(shrink_rows);
}  // namespace cohog

namespace cpu {
using namespace cohog;

void shrink(Device& device, ShrinkRule rule, ConstPlane input, Plane output) {
  in_parallel(device, output.height, rows_worth_a_thread(input.width), [&](Span rows, int /*worker*/) {
    HWY_DYNAMIC_DISPATCH(shrink_rows)(rule, input, output, rows);
  });
}

}  // namespace cpu
}  // namespace beltvision
#endif
