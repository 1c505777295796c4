#include "kernels/probe/probe.hpp"

#include "tests/kernels/targets.hpp"
#include "tests/reference/pictures.hpp"

namespace beltvision::test {
namespace {

TEST_ON_EVERY_TARGET(Probe);

TEST_P(Probe, ProfilesAreTheMeansAcrossTheLineWhereItIsVisible) {
  constexpr int kRowsEach = 41, kHiddenRows = 50;
  const Grid luma = noise(150, kRowsEach * probe::kStretches);
  std::vector<Span> visible(luma.height, {1, 149});
  std::fill_n(visible.begin(), kHiddenRows, Span{100, 149});
  const Line line{60.3F, 0.05F, std::cos(0.05F), std::sin(0.05F), 1, 1};
  const GuardedPlane plane(device, luma);
  const Array<Span> spans(device, visible);
  const Array<Line> lines(device, std::vector<Line>{line});
  const Array<LineProfiles> out(device, 2);
  probe_lines(*device, {plane.plane(), spans.data(), lines.data(), 1, 1, 2, out.data()});
  const auto profiles = fetch(*device, out.data(), 2);

  EXPECT_EQ(profiles[0].line.rho, line.rho);
  EXPECT_EQ(profiles[0].stretches[0].rows, 0);
  EXPECT_EQ(profiles[1].stretches[5].rows, 0) << "there is no second line";
  for (int stretch = 1; stretch < probe::kStretches; ++stretch) {
    const Profile& profile = profiles[0].stretches[stretch];
    const Span rows{std::max(stretch * kRowsEach, kHiddenRows), (stretch + 1) * kRowsEach};
    EXPECT_EQ(profile.rows, rows.end - rows.begin);
    EXPECT_EQ(profile.middle_row, rows.begin + rows.end - 1);
    for (int tap = 0; tap < probe::kTaps; ++tap) {
      double sum = 0;
      for (int y = rows.begin; y < rows.end; ++y)
        sum +=
            reference::bilinear(luma, 1, 0, (60.3 - y * std::sin(0.05)) / std::cos(0.05) + tap - 11.5, y, 0);
      EXPECT_NEAR(profile.luma[tap] / 256.0, sum / profile.rows, 0.8);
    }
  }
}

}  // namespace
}  // namespace beltvision::test
