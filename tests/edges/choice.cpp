#include "belt/edges/edges.hpp"

#include <functional>

#include "belt/alarm.hpp"
#include "belt/measure.hpp"
#include "belt/random.hpp"
#include "kernels/cohog/cohog.hpp"
#include "kernels/probe/probe.hpp"
#include "tests/support/environment.hpp"

namespace beltvision::test {
namespace {

// A belt of 1000 by 600 mm seen from above, at 2 mm a pixel.
const View& view() {
  static const View kView = View::rectified(
      {{700, 300}, {{{99.5, -0.5}, {599.5, -0.5}, {599.5, 299.5}, {99.5, 299.5}}}, 1000, 600}, {700, 300});
  return kView;
}

// `shade` takes millimetres from the middle of the calibrated stretch.
BeltRecord measure(const std::function<double(double, double)>& shade) {
  const DevicePtr cpu = open_cpu();
  const ImageBuffer luma(cpu, view().size);
  const ImageBuffer bins(cpu, view().size);
  const ImageBuffer strength(cpu, view().size);
  Random random(1);
  for (int y = 0; y < 300; ++y) {
    for (int x = 0; x < 700; ++x)
      luma.luma().row(y)[x] =
          static_cast<uint8_t>(shade(2 * (x - 349.5), 2 * (y - 149.5)) + random.within(4));
  }
  gradient(*cpu, luma.luma(), cohog::kDefaultMinGradient, bins.luma(), strength.luma());
  std::array<Line, kProbedLines> lines{};
  make_hough(cpu, edge_search(view()))->run(bins.luma(), strength.luma(), lines.data());
  std::array<LineProfiles, lines.size()> profiles{};
  probe_lines(*cpu, {luma.luma(), view().visible.data(), lines.data(), 2, kLinesPerEdge, kLinesPerEdge,
                     profiles.data()});
  return measure_belt(view(), choose_edges(view().belt.value(), profiles));
}

// 1 between the two, 0 outside, and a little blurred.
double between(double x, double left, double right) {
  return (std::tanh((x - left) / 2) - std::tanh((x - right) / 2)) / 2;
}

TEST(Edges, AreFoundToAFractionOfAPixelInEitherPolarity) {
  Random random(2);
  for (int i = 0; i < 40; ++i) {
    const double drift = random.within(130);
    const double skew = random.within(4);
    const double contrast = (i % 2 == 0 ? 1 : -1) * random.between(20, 100);
    const BeltRecord belt = measure([&](double x, double y) {
      return 128 + contrast * between(x - drift - y * std::tan(radians(skew)), -495, 495);
    });
    ASSERT_EQ(belt.state, BeltState::ok) << drift << " mm, " << skew << " degrees";
    EXPECT_NEAR(belt.drift_mm.value(), drift, 0.4);
    EXPECT_NEAR(belt.width_mm.value(), 990, 0.6);
    EXPECT_NEAR(belt.skew_deg.value(), skew, 0.1);
    EXPECT_GT(belt.left.confidence.value(), 0.9);
  }
}

TEST(Edges, AreNotABrighterStreakBesideThem) {
  const BeltRecord belt = measure(
      [](double x, double /*y*/) { return 100 - 40 * between(x, -480, 520) + 150 * between(x, 478, 484); });
  EXPECT_NEAR(belt.right.position_mm.value(), 520, 0.5);
}

TEST(Edges, OneAloneGivesDriftButNoWidth) {
  const BeltRecord belt = measure([](double x, double /*y*/) { return 150 - 80 * between(x, -470, 9999); });
  EXPECT_EQ(belt.state, BeltState::one_edge);
  EXPECT_NEAR(belt.drift_mm.value(), 30, 0.5);
  EXPECT_FALSE(belt.width_mm || belt.right.position_mm);
}

TEST(Alarms, GoBySideAndLevel) {
  const auto at = [](Measure drift) { return alarm_for({.drift_percent = drift}, {}); };
  EXPECT_EQ(at(4.9), Alarm{});
  EXPECT_EQ(at(-5), (Alarm{AlarmLevel::warning, Side::left}));
  EXPECT_EQ(at(10), (Alarm{AlarmLevel::trip, Side::right}));
  EXPECT_EQ(at(std::nullopt), Alarm{AlarmLevel::blind});
  EXPECT_REFUSAL(AlarmLimits({12, 10}).check(), InputError, "above the trip level");
}

}  // namespace
}  // namespace beltvision::test
