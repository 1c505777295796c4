// Gradient, shrinking and candidates on the CPU.
#include <algorithm>

#include "kernels/cohog/cohog.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cohog/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beltvision::cohog::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using AllLanes = hn::ScalableTag<int32_t>;
using OneLane = hn::CappedTag<int32_t, 1>;

template <class Ints>
HWY_INLINE hn::Vec<Ints> load_pixels(Ints ints, const uint8_t* pixels) {
  return hn::PromoteTo(ints, hn::LoadU(hn::Rebind<uint8_t, Ints>(), pixels));
}

// orientation_bin(), on vectors.
template <class Ints>
HWY_INLINE hn::Vec<Ints> orientation_bins(Ints ints, hn::Vec<Ints> dx, hn::Vec<Ints> dy) {
  const auto rise = hn::Abs(dy);
  const auto whole_dx = hn::ShiftLeft<20>(dx);
  const auto whole_rise = hn::ShiftLeft<20>(rise);
  const auto times = [&](hn::Vec<Ints> value, int factor) { return hn::Mul(value, hn::Set(ints, factor)); };
  const auto if_less = [&](hn::Vec<Ints> a, hn::Vec<Ints> b) { return hn::VecFromMask(ints, hn::Lt(a, b)); };
  const auto minus_borders =
      hn::Add(hn::Add(if_less(times(dx, kTangent23), whole_rise), if_less(whole_dx, times(rise, kTangent22))),
              hn::Add(if_less(whole_dx, times(rise, -kTangent23)),
                      if_less(times(dx, kTangent22), hn::Neg(whole_rise))));
  const auto turn = hn::IfThenElse(hn::Lt(dy, hn::Zero(ints)), minus_borders, hn::Neg(minus_borders));
  return hn::And(hn::Add(turn, hn::Set(ints, 2)), hn::Set(ints, kBins - 1));
}

template <class Ints>
HWY_INLINE void gradient_at(Ints ints, const uint8_t* centre, ptrdiff_t pitch, int min_squared, uint8_t* bins,
                            uint8_t* strength) {
  const hn::Rebind<uint8_t, Ints> bytes;
  const hn::Rebind<float, Ints> floats;
  const auto difference = [&](ptrdiff_t to) {
    return hn::Sub(load_pixels(ints, centre + to), load_pixels(ints, centre - to));
  };
  const auto rising = difference(1 - pitch);
  const auto falling = difference(1 + pitch);
  const auto dx = hn::Add(hn::Add(rising, falling), difference(1));
  const auto dy = hn::Add(hn::Sub(rising, falling), difference(-pitch));
  const auto squared = hn::Add(hn::Mul(dx, dx), hn::Mul(dy, dy));
  const auto bin = hn::IfThenElse(hn::Lt(squared, hn::Set(ints, min_squared)), hn::Set(ints, kNoBin),
                                  orientation_bins(ints, dx, dy));
  hn::StoreU(hn::DemoteTo(bytes, bin), bytes, bins);
  hn::StoreU(hn::DemoteTo(bytes, hn::ConvertTo(ints, hn::Sqrt(hn::ConvertTo(floats, squared)))), bytes,
             strength);
}

void gradient_rows(ConstPlane luma, int min_squared, Plane bins, Plane strength) {
  const int lanes = static_cast<int>(hn::Lanes(AllLanes()));
  const int last = luma.width - 1;
  for (int y = 0; y < luma.height; ++y) {
    const uint8_t* in = luma.row(y);
    uint8_t* bin = bins.row(y);
    uint8_t* strong = strength.row(y);
    if (y == 0 || y == luma.height - 1) {
      std::fill_n(bin, luma.width, kNoBin);
      std::fill_n(strong, luma.width, 0);
      continue;
    }
    bin[0] = bin[last] = kNoBin;
    strong[0] = strong[last] = 0;
    int x = 1;
    for (; x + lanes <= last; x += lanes)
      gradient_at(AllLanes(), in + x, luma.pitch, min_squared, bin + x, strong + x);
    for (; x < last; ++x) gradient_at(OneLane(), in + x, luma.pitch, min_squared, bin + x, strong + x);
  }
}

void add_row(const uint8_t* row, int width, int weight, int32_t* sums) {
  const AllLanes ints;
  const int lanes = static_cast<int>(hn::Lanes(ints));
  int x = 0;
  for (; x + lanes <= width; x += lanes) {
    const auto weighted = hn::Mul(load_pixels(ints, row + x), hn::Set(ints, weight));
    hn::StoreU(hn::Add(hn::LoadU(ints, sums + x), weighted), ints, sums + x);
  }
  for (; x < width; ++x) sums[x] += row[x] * weight;
}

void shrink_rows(ShrinkRule rule, ConstPlane input, Plane output, uint32_t* column_sums) {
  for (int y = 0; y < output.height; ++y) {
    std::fill_n(column_sums, input.width, 0);
    const int top = rule.start(y);
    for (int row = rule.pixels(top).begin; row < rule.pixels(top).end; ++row) {
      add_row(input.row(clamped(row, 0, input.height - 1)), input.width, rule.cover(top, row),
              reinterpret_cast<int32_t*>(column_sums));
    }
    for (int x = 0; x < output.width; ++x) {
      const int left = rule.start(x);
      const auto [begin, end] = rule.pixels(left);
      const auto column = [&](int at) { return column_sums[clamped(at, 0, input.width - 1)]; };
      // Whole columns, less the parts of the first and the last that lie outside the box.
      uint32_t sum = 0;
      if (begin >= 0 && end <= input.width) {
        for (int at = begin; at < end; ++at) sum += column_sums[at];
      } else {
        for (int at = begin; at < end; ++at) sum += column(at);
      }
      sum = sum * kSubpixels - column(begin) * (left - begin * kSubpixels) -
            column(end - 1) * (end * kSubpixels - left - rule.box);
      output.row(y)[x] = rule.mean(sum);
    }
  }
}

HWY_FLATTEN void list_candidates(const CandidateJob& job, const DetectionList& list) {
  int count = job.first_index > 0 ? *list.count() : 0;
  for (int index = 0; index < job.class_count * job.map.width * job.map.height; ++index) {
    Detection found{};
    if (find_candidate(job, index, found)) list.items()[count++] = found;
  }
  *list.count() = count;
}

}  // namespace beltvision::cohog::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beltvision {
namespace cohog {
HWY_EXPORT(gradient_rows);
HWY_EXPORT(shrink_rows);
HWY_EXPORT(list_candidates);
}  // namespace cohog

namespace cpu {
using namespace cohog;

void gradient(Device& /*device*/, ConstPlane luma, int min_squared, Plane bins, Plane strength) {
  HWY_DYNAMIC_DISPATCH(gradient_rows)(luma, min_squared, bins, strength);
}

void shrink(Device& /*device*/, ShrinkRule rule, ConstPlane input, Plane output, uint32_t* column_sums) {
  HWY_DYNAMIC_DISPATCH(shrink_rows)(rule, input, output, column_sums);
}

void find_candidates(Device& /*device*/, const CandidateJob& job, int32_t* /*counters*/,
                     const DetectionList& list) {
  HWY_DYNAMIC_DISPATCH(list_candidates)(job, list);
}

}  // namespace cpu
}  // namespace beltvision
#endif
