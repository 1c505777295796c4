#include <algorithm>
#include <numeric>

#include "kernels/cohog/backends.hpp"
#include "kernels/cohog/shrink.hpp"
#include "kernels/core/workers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cohog/shrink_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beltvision::cohog::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// sums[x] is the weighted sum of column x over the box that starts at `top`.
template <class Sum>
HWY_INLINE void sum_columns(ShrinkRule rule, int top, ConstPlane input, Sum* __restrict sums) {
  std::fill_n(sums, input.width, 0);
  for (int y = rule.pixels(top).begin; y < rule.pixels(top).end; ++y) {
    const uint8_t* __restrict row = input.row(clamped(y, 0, input.height - 1));
    const auto weight = static_cast<Sum>(rule.cover(top, y));
    for (int x = 0; x < input.width; ++x) sums[x] = static_cast<Sum>(sums[x] + weight * row[x]);
  }
}

constexpr int kMargin = static_cast<int>(Shrink::kMaxScale) + 8;  // boxes reach past the picture's sides

// The edge columns are repeated in the margins. Returns column 0.
template <class Sum>
HWY_INLINE const Sum* sum_columns(ShrinkRule rule, int y, ConstPlane input,
                                  std::array<Sum, kMaxSide + 2 * kMargin>& padded) {
  Sum* sums = padded.data() + kMargin;
  sum_columns(rule, rule.start(y), input, sums);
  std::fill_n(sums - kMargin, kMargin, sums[0]);
  std::fill_n(sums + input.width, kMargin, sums[input.width - 1]);
  return sums;
}

// Any box, a column at a time.
void shrink_wide_boxes(ShrinkRule rule, ConstPlane input, Plane output, Span rows) {
  std::array<uint32_t, kMaxSide + 2 * kMargin> padded;
  for (int y = rows.begin; y < rows.end; ++y) {
    const uint32_t* sums = sum_columns(rule, y, input, padded);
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

constexpr int kNarrowBox = 8;

HWY_INLINE int32_t dot_product(const int16_t* a, const int16_t* b) {
#if HWY_TARGET == HWY_SCALAR
  return std::inner_product(a, a + kNarrowBox, b, 0);
#else
  const hn::FixedTag<int16_t, kNarrowBox> shorts;
  const hn::Repartition<int32_t, decltype(shorts)> ints;
  auto odd = hn::Zero(ints);
  const auto even =
      hn::ReorderWidenMulAccumulate(ints, hn::LoadU(shorts, a), hn::LoadU(shorts, b), hn::Zero(ints), odd);
  return hn::GetLane(hn::SumOfLanes(ints, hn::RearrangeToOddPlusEven(even, odd)));
#endif
}

// A box of up to eight columns is one short dot product, with weights that depend only on where it starts in
// its first.
void shrink_narrow_boxes(ShrinkRule rule, ConstPlane input, Plane output, Span rows) {
  std::array<std::array<int16_t, kNarrowBox>, kSubpixels> weights{};
  for (int start = 0; start < kSubpixels; ++start) {
    for (int i = 0; i < kNarrowBox; ++i)
      weights[start][i] = static_cast<int16_t>(at_least(rule.cover(start, i), 0));
  }
  std::array<int, kMaxSide> starts;
  for (int x = 0; x < output.width; ++x) starts[x] = rule.start(x);
  const auto area = static_cast<float>(rule.box * rule.box);
  const int half = rule.box * rule.box / 2;
  std::array<int16_t, kMaxSide + 2 * kMargin> padded;
  std::array<int32_t, kMaxSide> totals;
  for (int y = rows.begin; y < rows.end; ++y) {
    const int16_t* sums = sum_columns(rule, y, input, padded);
    for (int x = 0; x < output.width; ++x) {
      const int16_t* columns = sums + (starts[x] >> 4);
      totals[x] = dot_product(columns, weights[starts[x] & (kSubpixels - 1)].data());
    }
    uint8_t* __restrict out = output.row(y);
    // A quotient lies at least 1 / area below the next whole number, which is far more than a float's
    // rounding.
    for (int x = 0; x < output.width; ++x)
      out[x] = static_cast<uint8_t>(static_cast<float>(totals[x] + half) / area);
  }
}

void shrink_rows(ShrinkRule rule, ConstPlane input, Plane output, Span rows) {
  (rule.box <= (kNarrowBox - 1) * kSubpixels ? shrink_narrow_boxes : shrink_wide_boxes)(rule, input, output,
                                                                                        rows);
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
