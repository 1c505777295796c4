#include "kernels/probe/probe.hpp"

namespace beltvision::cpu {
namespace {

using namespace probe;

Profile profile_of(const Job& job, const Line& line, Span rows) {
  std::array<uint32_t, kTaps> sums{};
  uint32_t seen = 0;
  uint32_t row_sum = 0;
  for (int y = rows.begin; y < rows.end; ++y) {
    const int first = first_tap(job, line, y);
    if (first < 0) continue;
    for (int tap = 0; tap < kTaps; ++tap) sums[tap] += tap_value(job.luma.row(y), first, tap);
    ++seen;
    row_sum += y;
  }
  Profile profile{{}, static_cast<uint16_t>(seen), mean_of(row_sum, 2, seen)};
  for (int tap = 0; tap < kTaps; ++tap) profile.luma[tap] = mean_of(sums[tap], kLumaScale / kSubpixels, seen);
  return profile;
}

}  // namespace

void probe_lines(Device& /*device*/, const Job& job) {
  for (int i = 0; i < job.bands * job.lines_per_band; ++i) {
    LineProfiles& out = job.out[i];
    out.line = job.line(i);
    for (int stretch = 0; stretch < kStretches; ++stretch)
      out.stretches[stretch] = profile_of(job, out.line, job.rows(stretch));
  }
}

}  // namespace beltvision::cpu
