#include "kernels/motion/motion.hpp"

#include "kernels/core/dispatch.hpp"

namespace beltvision {

motion::Layout motion_layout(Span columns, Span rows) {
  using namespace motion;
  constexpr int kMinSamples = 32;
  const int first = round_up(columns.begin, kLaneWidth);
  const int places = (columns.end - first) / kLaneWidth;
  const int height = rows.end - rows.begin;
  if (places < 1 || height < kMinSamples) return {};
  const int lanes = at_most(places, kMaxLanes);
  const int stride = places / lanes;
  // Leaving out the ends of the rectangle costs less than halving the resolution.
  const int sample_rows = ceil_div(height, kMaxSamples * 3 / 2);
  const int samples = at_most(height / sample_rows, kMaxSamples);
  return {first + (places - 1 - (lanes - 1) * stride) / 2 * kLaneWidth,
          stride * kLaneWidth,
          lanes,
          rows.begin + (height - samples * sample_rows) / 2,
          sample_rows,
          samples};
}

void match_motion(Device& device, const motion::Job& job) { BV_DISPATCH(device, match_motion(device, job)); }

}  // namespace beltvision
