#include <algorithm>

#include "kernels/motion/motion.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/motion/cpu.cpp"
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

// Flattened, so that the shared maths counts bits with this target's instruction.
HWY_FLATTEN void match_lanes(const Job& job) {
  const Layout& layout = job.layout;
  std::array<std::array<int32_t, kMaxSamples + 8>, kMaxLanes> samples{};  // padded against cache conflicts
  for (int i = 0; i < layout.samples; ++i) {
    for (int y = 0; y < layout.sample_rows; ++y) {
      const uint8_t* pixels = job.luma.row(layout.top + i * layout.sample_rows + y) + layout.left;
      for (int lane = 0; lane < layout.lanes; ++lane, pixels += layout.lane_pitch)
        samples[lane][i] += sum_across(pixels);
    }
  }
  for (int lane = 0; lane < layout.lanes; ++lane) {
    Slopes slopes{};
    for (int word = 0; word < kWords; ++word) {
      for (int i = at_least(64 * word, 2); i < at_most(64 * word + 64, layout.samples - 2); ++i) {
        const int slope = slope_at(samples[lane].data(), i);
        slopes.sloped[word] |= uint64_t{slope != 0} << (i & 63);
        slopes.rising[word] |= uint64_t{slope > 0} << (i & 63);
      }
    }
    job.slopes[lane] = slopes;
    for (int shift = -job.reach; shift <= job.reach; ++shift)
      job.agreement[shift + job.reach] += agreement_at(slopes, job.reference[lane], layout.samples, shift);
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
  std::fill_n(job.next_agreement, kMaxShifts, 0);
  HWY_DYNAMIC_DISPATCH(match_lanes)(job);
}

}  // namespace beltvision
#endif
