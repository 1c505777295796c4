// Lanes lie side by side: a row of values is one sample of each, and a word of signs is one place of each.
#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>

#include "kernels/motion/motion.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/motion/cpu.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beltvision::motion::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

int32_t sum_across(const uint8_t* pixels) {
  const hn::CappedTag<uint8_t, kLaneWidth> bytes;
  const hn::CappedTag<uint64_t, kLaneWidth / 8> sums;
  auto sum = hn::Zero(sums);
  for (size_t x = 0; x < kLaneWidth; x += hn::Lanes(bytes))
    sum = hn::Add(sum, hn::SumsOf8(hn::LoadU(bytes, pixels + x)));
  return static_cast<int32_t>(hn::GetLane(hn::SumOfLanes(sums, sum)));
}

void take_samples(const Job& job, int32_t* samples) {
  constexpr ptrdiff_t kRowsAhead = 4;
  const Layout& layout = job.layout;
  for (int i = 0; i < layout.samples; ++i, samples += kMaxLanes) {
    std::fill_n(samples, kMaxLanes, 0);
    for (int y = 0; y < layout.sample_rows; ++y) {
      const uint8_t* pixels = job.luma.row(layout.top + i * layout.sample_rows + y);
      for (int lane = 0; lane < layout.lane_count; ++lane) {
        hwy::Prefetch(pixels + layout.lanes[lane].left + kRowsAhead * job.luma.pitch);
        samples[lane] += sum_across(pixels + layout.lanes[lane].left);
      }
    }
  }
}

// A table, so that loops over the lanes are vectorised without shifts by lane.
constexpr auto kBits = [] {
  std::array<uint32_t, kMaxLanes> bits{};
  for (int lane = 0; lane < kMaxLanes; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

uint32_t all_if(bool condition) { return condition ? ~0U : 0U; }

void sign_marks(const Job& job, const int32_t* samples, Signs& signs) {
  const Layout& layout = job.layout;
  const int level = layout.level();
  const int learn = job.plan.learn;
  std::array<int32_t, kMaxLanes> begins{};
  std::array<int32_t, kMaxLanes> ends{};
  std::array<int32_t, kMaxLanes> on_belt{};
  for (int lane = 0; lane < layout.lane_count; ++lane) {
    begins[lane] = layout.lanes[lane].begin;
    ends[lane] = layout.lanes[lane].end;
    on_belt[lane] = (layout.belt & kBits[lane]) != 0 ? -1 : 0;
  }
  int32_t change = 0;
  for (int i = 2; i < layout.samples - 2; ++i) {
    const size_t row = static_cast<size_t>(i) * kMaxLanes;
    std::array<int32_t, kMaxLanes> slopes{};
    std::array<int32_t, kMaxLanes> pattern{};
    uint32_t bold = 0;
    uint32_t sloped = 0;
    uint32_t rising = 0;
    for (int lane = 0; lane < kMaxLanes; ++lane) {
      const int32_t slope = slopes[lane] = slope_at(samples + row + lane, kMaxLanes);
      const int32_t fixed = job.traces->fixed[row + lane];
      pattern[lane] = learned(fixed, slope, learn) & on_belt[lane];
      change += change_of(slope, job.traces->slope[row + lane], level) & on_belt[lane];
      sloped |=
          kBits[lane] & all_if(is_grain(slope, fixed)) & all_if(i >= begins[lane]) & all_if(i < ends[lane]);
      bold |= kBits[lane] & all_if(is_bold(slope, level));
      rising |= kBits[lane] & all_if(slope > 0);
    }
    std::ranges::copy(slopes, &job.next_traces->slope[row]);
    std::ranges::copy(pattern, &job.next_traces->fixed[row]);
    signs.sloped[start_of(kGrain) + i] = sloped;
    signs.sloped[start_of(kMarks) + i] = sloped & bold;
    signs.rising[start_of(kGrain) + i] = signs.rising[start_of(kMarks) + i] = rising;
  }
  job.totals->change += change;
  for (int first = 0; first < layout.samples; first += kPatch) {
    const uint32_t* marks = &signs.sloped[start_of(kMarks) + first];
    job.totals->patches += std::popcount(std::reduce(marks, marks + kPatch, 0U, std::bit_or()) & layout.belt);
  }
}

void sign_layer(const Layout& layout, int layer, const int32_t* values, Signs& signs) {
  const int level = layout.level();
  for (int i = 2; i < layout.places(layer) - 2; ++i) {
    uint32_t sloped = 0;
    uint32_t rising = 0;
    for (int lane = 0; lane < kMaxLanes; ++lane) {
      const int32_t slope = slope_at(values + static_cast<ptrdiff_t>(i) * kMaxLanes + lane, kMaxLanes);
      sloped |= kBits[lane] & all_if(is_sloped(slope, layer, level));
      rising |= kBits[lane] & all_if(slope > 0);
    }
    signs.sloped[start_of(layer) + i] = sloped;
    signs.rising[start_of(layer) + i] = rising;
  }
}

// Turns the samples into their novelty, and that into each smaller layer in turn.
void sign_changes(const Job& job, int32_t* values, Signs& signs) {
  const Layout& layout = job.layout;
  for (int i = 0; i < layout.samples * kMaxLanes; ++i) {
    const int32_t background = job.traces->background[i];
    values[i] = novelty_of(values[i], background);
    job.next_traces->background[i] = faded(background, values[i]);
  }
  sign_layer(layout, 0, values, signs);
  for (int layer = 1; layer < kScales; ++layer) {
    for (int i = 0; i < layout.places(layer); ++i) {
      std::array<int32_t, kMaxLanes> row{};
      for (int lane = 0; lane < kMaxLanes; ++lane)
        row[lane] = shrunk_at(values + lane, kMaxLanes, layout.places(layer - 1), i);
      std::ranges::copy(row, values + static_cast<ptrdiff_t>(i) * kMaxLanes);
    }
    sign_layer(layout, layer, values, signs);
  }
}

// Of `count` places, from `first` on in `upper` and `distance` farther down in `lower`, where they end.
int32_t agreement_of(const Signs& lower, const Signs& upper, int first, int count, int distance,
                     LaneSet lanes) {
  const hn::CappedTag<uint64_t, 8> pairs;  // of places, since bits are counted quickest in long words
  const auto load = [&](const uint32_t& word)
                        HWY_ATTR { return hn::LoadU(pairs, reinterpret_cast<const uint64_t*>(&word)); };
  const auto chosen = hn::Set(pairs, uint64_t{lanes} << 32 | lanes);
  auto common = hn::Zero(pairs);
  auto opposed = hn::Zero(pairs);
  for (int i = first; i < first + count; i += 2 * static_cast<int>(hn::Lanes(pairs))) {
    const auto both = hn::And(hn::And(load(lower.sloped[i + distance]), load(upper.sloped[i])), chosen);
    const auto differ = hn::Xor(load(lower.rising[i + distance]), load(upper.rising[i]));
    common = hn::Add(common, hn::PopulationCount(both));
    opposed = hn::Add(opposed, hn::PopulationCount(hn::And(both, differ)));
  }
  return static_cast<int32_t>(hn::GetLane(hn::SumOfLanes(pairs, hn::Sub(common, hn::Add(opposed, opposed)))));
}

// Flattened, so that the shared maths is compiled for this target.
HWY_FLATTEN void match_lanes(const Job& job) {
  Traces::Values values;
  Signs& now = job.pictures[job.plan.picture];
  take_samples(job, values.data());
  sign_marks(job, values.data(), now);
  sign_changes(job, values.data(), now);
  for (int i = 0; i < job.plan.match_count; ++i) {
    const Match& match = job.plan.matches[i];
    const Signs& before = job.pictures[match.picture];
    const int first = start_of(match.layer);
    const int places = job.layout.places(match.layer);
    Curve& curve = job.totals->curves[i];
    curve.signs += agreement_of(now, now, first, places, 0, match.lanes);
    for (int step = -match.reach; step <= match.reach; ++step) {
      const int shift = match.centre + step;
      curve.agreement[kMaxReach + step] +=
          agreement_of(shift < 0 ? before : now, shift < 0 ? now : before, first, places - size_of(shift),
                       size_of(shift), match.lanes);
    }
  }
}

}  // namespace beltvision::motion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beltvision {
namespace motion {
HWY_EXPORT(match_lanes);
}  // namespace motion

void cpu::match_motion(Device& /*device*/, const motion::Job& job) {
  using namespace motion;
  *job.next_totals = {};
  HWY_DYNAMIC_DISPATCH(match_lanes)(job);
}

}  // namespace beltvision
#endif
