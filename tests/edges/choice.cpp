// The edges of single pictures.
#include "belt/edges/commissioning.hpp"
#include "belt/record/annotation.hpp"
#include "tests/edges/drawn.hpp"

namespace beltvision::test {
namespace {

BeltRecord measure(const Shade& shade, const Calibration& calibration = kFromAbove) {
  return PictureLookout(calibration).sight(plane_of(draw(shade))).belt;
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
    EXPECT_NEAR(belt.drift_mm.value(), drift, 0.3);
    EXPECT_NEAR(belt.width_mm.value(), 990, 0.4);
    EXPECT_NEAR(belt.skew_deg.value(), skew, 0.1);
    EXPECT_GT(belt.left.confidence.value(), 0.9);
    EXPECT_FALSE(belt.still) << "one picture cannot tell";
  }
}

TEST(StepRun, HasTheStepsOfEachBorderAlonePastBothEndsOfTheView) {
  Random random(3);
  const auto level = [&] { return static_cast<uint8_t>(random.between(1, 255)); };
  for (const Span seen : {Span{0, probe::kThumbnailColumns}, Span{9, 200}}) {
    Thumbnail::value_type row{};
    for (int column = seen.begin; column < seen.end; ++column)
      row[column] = {level(), level(), level(), level()};
    for (int first = -20; first < probe::kThumbnailColumns + 5; first += 3) {
      const StepRun<12> steps(row, first);
      for (int i = 0; i < 12; ++i) EXPECT_LT((steps[i] - step_at(row, first + i)).size(), 1e-3) << first + i;
    }
  }
}

TEST(Edges, AreNotABrighterStreakBesideThem) {
  const BeltRecord belt = measure(
      [](double x, double /*y*/) { return 100 - 40 * between(x, -480, 520) + 150 * between(x, 478, 484); });
  EXPECT_NEAR(belt.right.position_mm.value(), 520, 0.5);
}

TEST(Edges, AreNeitherRailsNorTheBoundaryOfALoad) {
  for (const double drift : {-60.0, 0.0, 45.0}) {
    const BeltRecord belt = measure([&](double x, double y) {
      const double load =
          blend(belt_on_floor(x, y, drift), 190 + 40 * blotches(2 * x, 2 * y), between(x - drift, -390, 380));
      return blend(load, 250, between(std::abs(x), 600, 640));
    });
    ASSERT_EQ(belt.state, BeltState::ok);
    EXPECT_NEAR(belt.drift_mm.value(), drift, 0.5);
    EXPECT_NEAR(belt.width_mm.value(), 1000, 1);
  }
}

TEST(Edges, AFaintOneIsNotDrawnToARailBesideIt) {
  for (const double gap : {25.0, 40.0, 70.0}) {
    const auto shade = [&](double drift) {
      return draw([=](double x, double y) {
        const double bed = blend(64 + 0.6 * blotches(x, y), 200, between(std::abs(x), 500 + gap, 640));
        return blend(bed, 60, between(x - drift, -500, 500));
      });
    };
    const reference::Grid centred = shade(0);
    const Reference learned = commission(kFromAbove, std::array{gray_image(plane_of(centred))}).reference;
    const BeltRecord belt = PictureLookout(kFromAbove, &learned).sight(plane_of(shade(-8))).belt;
    ASSERT_EQ(belt.state, BeltState::ok) << gap;
    EXPECT_NEAR(belt.right.position_mm.value(), 492, 2) << gap;
    EXPECT_NEAR(belt.drift_mm.value(), -8, 2) << gap;
  }
}

TEST(Edges, AHiddenStretchCostsConfidenceAndNoAccuracy) {
  const BeltRecord belt = measure([](double x, double y) {
    return blend(belt_on_floor(x, y, 20), 110 + 30 * blotches(y, x),
                 between(x, 430, 620) * between(y, -400, -20));
  });
  ASSERT_EQ(belt.state, BeltState::ok);
  EXPECT_NEAR(belt.right.position_mm.value(), 520, 0.6);
  EXPECT_LT(belt.right.confidence.value(), belt.left.confidence.value() - 0.15);
}

TEST(Edges, OneAloneGivesDriftButNoWidth) {
  const BeltRecord belt = measure([](double x, double /*y*/) { return 150 - 80 * between(x, -470, 9999); });
  EXPECT_EQ(belt.state, BeltState::one_edge);
  EXPECT_NEAR(belt.drift_mm.value(), 30, 0.5);
  EXPECT_FALSE(belt.width_mm || belt.right.position_mm);
  EXPECT_EQ(belt.right.confidence, 0);
}

TEST(Edges, AShortPieceTakesItsDirectionFromTheOther) {
  // The calibrated left edge leaves the picture after a third of its length, and the real one leans from it.
  const Calibration slanted{{700, 300}, {{{50, 0}, {600, 0}, {600, 299}, {-100, 299}}}, 1000, 600};
  const BeltRecord belt = measure(
      [](double x, double y) { return 170 - 100 * between(x, -590 - 0.58 * (y + 299), 501); }, slanted);
  ASSERT_EQ(belt.state, BeltState::ok);
  const Segment left = belt.left.in_view.value();
  EXPECT_NEAR(left[0].x, left[1].x, 0.5);
  EXPECT_NEAR(belt.skew_deg.value(), 0, 0.05);
}

TEST(Edges, AreNotSeenInWhatIsNoBelt) {
  const std::vector<std::pair<const char*, Shade>> pictures{
      {"plain", [](double, double) { return 90; }},
      {"floor", [](double x, double y) { return 130 + 60 * blotches(x, y); }},
      {"bars", [](double x, double) { return 220 - 28 * std::floor((x + 700) / 200); }},
      {"chequers", [](double x, double y) { return std::sin(x / 16) * std::sin(y / 16) > 0 ? 200 : 50; }},
  };
  for (const auto& [name, shade] : pictures) {
    const BeltRecord belt = measure(shade);
    EXPECT_EQ(belt.state, BeltState::no_edge) << name;
    EXPECT_FALSE(belt.drift_percent) << name;
  }
}

TEST(Edges, NoNoiseAndNoChequerboardIsABelt) {
  const Calibration slanted{{700, 300}, {{{180, 20}, {500, 30}, {610, 280}, {90, 290}}}};
  // Only a short piece of each edge is in view, so chance counts for more.
  const Calibration steep{{700, 300}, {{{72, 25}, {652, 25}, {925, 292}, {-280, 292}}}};
  const Calibration narrow{{700, 300}, {{{290, 15}, {410, 15}, {420, 285}, {280, 285}}}};
  Random random(5);
  for (const Calibration& calibration : {kFromAbove, slanted, steep, narrow}) {
    const reference::Grid belt = draw([](double x, double y) { return belt_on_floor(x, y, 0); });
    const Reference learned = commission(calibration, std::array{gray_image(plane_of(belt))}).reference;
    for (int i = 0; i < 40; ++i) {
      const double side = 4 * std::pow(1.22, i / 2);
      const double height = random.between(20, 120);
      const Point shift{random.within(side), random.within(side)};
      const reference::Grid picture = draw([&](double x, double y) {
        const bool white = std::sin((x + shift.x) / side * M_PI) * std::sin((y + shift.y) / side * M_PI) > 0;
        return 128 + (i % 2 == 0 ? random.within(height) : white ? height : -height);
      });
      const Reference own = commission(calibration, std::array{gray_image(plane_of(picture))}).reference;
      for (const Reference* reference : {&learned, &own, static_cast<const Reference*>(nullptr)}) {
        for (const bool guards : {false, true}) {
          EXPECT_EQ(PictureLookout(calibration, reference, guards).sight(plane_of(picture)).belt.state,
                    BeltState::no_edge)
              << (i % 2 == 0 ? "noise" : "squares") << " of " << side << " mm, "
              << (reference == &own      ? "learned from itself"
                  : reference != nullptr ? "learned"
                                         : "not learned")
              << (guards ? ", with guards" : "");
        }
      }
    }
  }
}

TEST(Edges, ThatAreNotSeenSayWhy) {
  EXPECT_EQ(measure([](double, double) { return 16; }).left.lack, Lack::dark);
  EXPECT_EQ(measure([](double, double) { return 250; }).left.lack, Lack::bright);
  EXPECT_EQ(measure([](double, double) { return 90; }).right.lack, Lack::plain);
  EXPECT_EQ(measure([](double x, double y) { return belt_on_floor(x, y, 0); }).right.lack, Lack::none);
}

TEST(Overlay, WritesNoMinusBeforeZero) {
  const auto strokes_for = [](double drift) {
    Record record;
    record.belt = {.state = BeltState::ok, .drift_percent = drift};
    record.alarm.emplace();
    std::vector<Stroke> strokes;
    annotate(record, View::plain({640, 360}, {640, 360}), {}, strokes);
    return strokes.size();
  };
  EXPECT_EQ(strokes_for(-0.04), strokes_for(0.04));
  EXPECT_LT(strokes_for(-0.1), strokes_for(0.1)) << "a minus has fewer strokes than a plus";
}

}  // namespace
}  // namespace beltvision::test
