// What is told from frame to frame.
#include "belt/edges/commissioning.hpp"
#include "tests/edges/drawn.hpp"

namespace beltvision::test {
namespace {

class States : public testing::Test {
 protected:
  static constexpr double kFrame = 0.125;

  // Both show pictures for a while, and return the record of the last. `at` takes the seconds since it began.
  BeltRecord play(double seconds, const std::function<Shade(double)>& at) {
    BeltRecord belt;
    for (int i = 0; i * kFrame < seconds; ++i) belt = hold(kFrame, at(i * kFrame));
    return belt;
  }
  BeltRecord hold(double seconds, const Shade& shade) {
    const reference::Grid clean = draw_clean(shade);
    BeltRecord belt;
    for (int i = 0; i * kFrame < seconds; ++i, ++frames_) {
      belt = lookout_->sight(plane_of(with_noise(clean, frames_ + 1)), from_seconds(kFrame)).belt;
      ever_moved = ever_moved || belt.state == BeltState::camera_moved;
    }
    return belt;
  }

  // As after a restart, with a configuration that was calibrated on this.
  void calibrate_on(const Shade& shade, bool guards = false) {
    const reference::Grid picture = draw(shade);
    const Reference learned = commission(kFromAbove, std::array{gray_image(plane_of(picture))}).reference;
    lookout_.emplace(kFromAbove, &learned, guards);
  }

  static Shade belt_at(double drift, Point knock = {}) {
    return [=](double x, double y) { return belt_on_floor(x - knock.x, y - knock.y, drift); };
  }

  bool ever_moved = false;

 private:
  std::optional<PictureLookout> lookout_{std::in_place, kFromAbove};
  int frames_ = 0;
};

TEST_F(States, AKnockIsNoDriftAndEndsWhenTheCameraIsPutBack) {
  for (const Point knock : {Point{14, 0}, Point{-60, 25}, Point{0, 30}, Point{150, -170}}) {
    ASSERT_EQ(hold(0.5, belt_at(0)).state, BeltState::ok);
    const BeltRecord belt = hold(1, belt_at(0, knock));
    EXPECT_EQ(belt.state, BeltState::camera_moved) << knock.x << ", " << knock.y;
    EXPECT_FALSE(belt.drift_mm || belt.width_mm || belt.left.position_mm || belt.right.image);
  }
}

TEST_F(States, AKnockBeforeTheStartIsSeen) {
  for (const double knock : {-70, -30, 20, 45}) {
    calibrate_on(belt_at(0));
    EXPECT_EQ(hold(kFrame, belt_at(0, {knock, 5})).state, BeltState::camera_moved) << knock;
    EXPECT_EQ(hold(1, belt_at(0)).state, BeltState::ok) << knock;
    calibrate_on(belt_at(0));
    EXPECT_NEAR(hold(1, belt_at(knock)).drift_mm.value_or(0), knock, 1) << "but a drift is a drift";
  }
}

TEST_F(States, ASwayIsTakenOut) {
  calibrate_on(belt_at(0));
  const auto swayed = [](int frame) {
    return belt_at(25, {18 * std::sin(0.5 * frame), 4 * std::sin(0.3 * frame)});
  };
  for (int frame = 0; frame < 40; ++frame) {
    const BeltRecord belt = hold(kFrame, swayed(frame));
    EXPECT_NEAR(belt.drift_mm.value_or(0), 25, frame < 4 ? 18 : 2.5) << frame;
  }
}

TEST_F(States, ADriftIsNeverLearnedAsNormal) {
  calibrate_on(belt_at(0));
  for (int drift = 2; drift <= 40; drift += 2) hold(2, belt_at(drift));
  EXPECT_NEAR(hold(20, belt_at(40)).drift_mm.value(), 40, 0.5);
  EXPECT_FALSE(ever_moved);
}

Shade under_guards(double drift) {
  return [=](double x, double y) {
    const double belt = blend(95, 60 + 4 * blotches(3 * x, 3 * y), between(x - drift, -500, 500));
    return blend(blend(150 + 40 * blotches(x, y), 210, between(x, -570, 570)), belt, between(x, -500, 500));
  };
}

TEST_F(States, UnderGuardsTheFreeEdgeGivesTheDrift) {
  for (const int side : {-1, 1}) {
    calibrate_on(under_guards(0), true);
    for (int drift = 0; drift <= 140; drift += 5) {
      const BeltRecord belt = hold(kFrame, under_guards(side * drift));
      EXPECT_NEAR(belt.drift_mm.value_or(-999), side * drift, drift < 40 ? 36 : 1);
    }
    EXPECT_EQ(hold(1, under_guards(0)).state, BeltState::ok);
  }
}

TEST_F(States, WithoutGuardsAShadowAlongAnEdgeIsNoDrift) {
  calibrate_on(belt_at(0));
  for (int depth = 0; depth <= 150; depth += 5) {
    const auto shaded = [&](double x, double y) {
      return belt_on_floor(x, y, 0) * (1 - 0.5 * between(x, 500 - depth, 9999));
    };
    EXPECT_NEAR(hold(kFrame, shaded).drift_mm.value_or(999), 0, 10) << depth;
  }
}

TEST_F(States, AKnockDoesNotWearOff) {
  hold(0.5, belt_at(0));
  EXPECT_EQ(hold(12, belt_at(0, {25, 0})).state, BeltState::camera_moved);
}

TEST_F(States, ACameraThatCreepsIsNoDriftAndThenIsNoticed) {
  for (int step = 0; step < 10; ++step) hold(2, belt_at(0, {1.4 * step, 0}));
  EXPECT_NEAR(hold(20, belt_at(0, {14, 0})).drift_mm.value(), 0, 3);
  EXPECT_EQ(hold(0.5, belt_at(0)).state, BeltState::ok) << "it is put back";
  EXPECT_FALSE(ever_moved);
  for (int step = 0; step < 20; ++step) hold(2, belt_at(0, {2.0 * step, 0}));
  EXPECT_EQ(hold(20, belt_at(0, {40, 0})).state, BeltState::camera_moved);
  EXPECT_EQ(hold(0.5, belt_at(0)).state, BeltState::ok) << "it is put back";
}

TEST_F(States, ShadowsThatCreepAreNoMovedCamera) {
  for (int step = 0; step < 16; ++step) {
    hold(2, [&](double x, double y) {
      return blend(160 + 50 * blotches(x - 1.4 * step, y), 60, between(x, -500, 500));
    });
  }
  EXPECT_FALSE(ever_moved);
}

TEST_F(States, AKnockEndsWhenTheCameraIsPutBackInAnotherLight) {
  const auto at_night = [](double knock) -> Shade {
    return [=](double x, double y) {
      return blend(40 + 25 * blotches(y + 300, x - knock), 120, between(x - knock, -500, 500));
    };
  };
  hold(0.5, belt_at(0));
  hold(1, belt_at(0, {20, 0}));
  EXPECT_EQ(hold(4, at_night(20)).state, BeltState::camera_moved);
  EXPECT_EQ(hold(4, at_night(0)).state, BeltState::ok);
  EXPECT_EQ(hold(1, at_night(20)).state, BeltState::camera_moved) << "the next knock is seen";
}

TEST_F(States, DriftShakeAndLightAreNoKnock) {
  hold(0.5, belt_at(0));
  EXPECT_NEAR(hold(1, belt_at(90)).drift_mm.value(), 90, 0.5);
  hold(0.25, belt_at(90, {20, 10}));
  hold(1, belt_at(90));
  const BeltRecord at_night = hold(1.5, [](double x, double y) {
    return blend(40 + 25 * blotches(y + 300, x), 120, between(x - 90, -500, 500));
  });
  EXPECT_NEAR(at_night.drift_mm.value(), 90, 0.5);
  EXPECT_FALSE(ever_moved);
}

// The belt lays bare a rail, whose side looks like its edge.
Shade beside_a_rail(double drift) {
  return [=](double x, double y) {
    const double floor = blend(160 + 50 * blotches(x, y), 70, between(x, -480, -400));
    return blend(floor, 60, between(x - drift, -500, 500));
  };
}

TEST_F(States, ABeltThatRunsOutOfTheBandsIsLostUntilItComesBack) {
  for (int drift = 130; drift < 230; drift += 10)
    hold(kFrame, drift < 170 ? belt_at(drift) : beside_a_rail(drift));
  for (int frame = 0; frame < 20; ++frame)
    ASSERT_EQ(hold(kFrame, beside_a_rail(230)).state, BeltState::no_edge);
  for (int drift = 170; drift > 100; drift -= 10)
    EXPECT_NEAR(hold(kFrame, belt_at(drift)).drift_mm.value_or(0), drift, 1);
}

TEST_F(States, ABeltThatWasPutRightUnseenIsFoundAgain) {
  hold(0.5, belt_at(170));
  hold(0.5, belt_at(230));
  EXPECT_NEAR(hold(1.5, belt_at(20)).drift_mm.value_or(0), 20, 1);
}

// Of a belt of 1000 pixels.
class Running : public testing::Test {
 protected:
  enum class Seen { both, left };

  bool admits(double drift, Seen seen) {
    Edges edges{Edge{.offset = drift - 500, .confidence = 1}, Edge{.offset = drift + 500, .confidence = 1}};
    if (seen == Seen::left) edges.right.reset();
    return runaway_.admits({.width_px = 1000}, edges, time_ += 0.1);
  }
  void creep(int from, int to, Seen seen) {
    for (int drift = from; drift != to; drift += from < to ? 5 : -5)
      ASSERT_TRUE(admits(drift, seen)) << drift;
  }

 private:
  Runaway runaway_;
  double time_ = 0;
};

TEST_F(Running, ALoneLineDoesNotBringBackABeltThatCreptOff) {
  creep(0, 70, Seen::both);
  creep(70, 110, Seen::left);
  for (int frame = 0; frame < 100; ++frame) ASSERT_FALSE(admits(-20, Seen::left)) << "the border of its bed";
  EXPECT_TRUE(admits(0, Seen::both));
  EXPECT_TRUE(admits(0, Seen::left));
}

TEST_F(Running, ALoneEdgeMayComeBackTheWayItLeft) {
  creep(0, 110, Seen::both);
  creep(110, -50, Seen::left);
}

TEST_F(Running, ALeapToAWrongLineIsNotHeldAgainstTheRightOne) {
  creep(0, 10, Seen::both);
  for (const double drift : {90, 92, 94, 10}) EXPECT_TRUE(admits(drift, Seen::left)) << drift;
}

TEST_F(Running, ACameraThatSeesOneEdgeFindsABeltThatWasPutRight) {
  creep(0, 110, Seen::left);
  EXPECT_TRUE(admits(0, Seen::left));
}

TEST_F(States, ACoveredLensHasNoNumbersFromItsFirstFrame) {
  hold(0.5, belt_at(30));
  const Shade cover = [](double x, double /*y*/) { return 35 + x / 90; };
  const BeltRecord covered = hold(kFrame, cover);
  EXPECT_EQ(covered.state, BeltState::no_edge);
  EXPECT_FALSE(covered.drift_mm || covered.left.position_mm);
  EXPECT_EQ(hold(3, cover).state, BeltState::no_edge);
  EXPECT_NEAR(hold(kFrame, belt_at(-40)).drift_mm.value(), -40, 0.5);
  EXPECT_FALSE(ever_moved);
}

TEST_F(States, ALoadOverAWholeEdgeLeavesTheOther) {
  hold(2.5, belt_at(10));
  const BeltRecord belt = play(2, [](double t) -> Shade {
    return [t](double x, double y) {
      const double lumps = 12 * blotches(0, y - 400 * t);
      return blend(belt_on_floor(x, y, 10), 120 + 40 * blotches(3 * x, 3 * y - 1200 * t),
                   between(x + lumps, 460, 570));
    };
  });
  EXPECT_EQ(belt.state, BeltState::one_edge);
  EXPECT_NEAR(belt.drift_mm.value(), 10, 0.5);
}

// The width of a belt of 1000 pixels is learned, and then these edges are seen.
std::pair<Edges, Edges> steadied_and_expected(const Edge& left, const Edge& right) {
  EdgeTrack track(1000);
  for (int frame = 0; frame < 20; ++frame)
    track.update({Edge{.offset = -500, .confidence = 1}, Edge{.offset = 500, .confidence = 1}}, 0.1 * frame);
  const Edges steadied = track.update({left, right}, 2);
  return {steadied, track.expectation(2.1).edges};
}

TEST(EdgeTrack, FollowsALineWhereItWasSeenAndNotWhereItWasSteadiedTo) {
  const auto [steadied, expected] = steadied_and_expected({.offset = -500, .confidence = 1},
                                                          {.offset = 530, .confidence = 1, .variance = 100});
  EXPECT_NEAR(steadied.right.value().offset, 500, 1);
  EXPECT_EQ(expected.right.value().offset, 530);
}

TEST(EdgeTrack, SteadiesAFaintEdgeByAClearOneHoweverWellItsStepsLineUp) {
  const auto [steadied, expected] =
      steadied_and_expected({.offset = -514, .confidence = 0.3, .variance = 0.01},
                            {.offset = 500, .confidence = 0.97, .variance = 9});
  EXPECT_NEAR(steadied.left.value().offset, -500, 2);
  EXPECT_NEAR(steadied.right.value().offset, 500, 2);
}

TEST_F(States, APictureIsStillAfterASecondWithoutChange) {
  const auto running = [](double t) -> Shade {
    return [t](double x, double y) {
      return belt_on_floor(x, y, 0) + 5 * between(x, -500, 500) * blotches(x, y - 400 * t);
    };
  };
  EXPECT_EQ(play(1.5, running).still, false);
  EXPECT_EQ(hold(0.75, running(2)).still, false);
  const BeltRecord stopped = hold(0.5, running(2));
  EXPECT_EQ(stopped.still, true);
  EXPECT_EQ(stopped.state, BeltState::ok);
  EXPECT_EQ(play(kFrame, running).still, false);
}

TEST_F(States, AClockDoesNotHideAFrozenPicture) {
  const auto frozen = [](double t) -> Shade {
    return [t](double x, double y) {
      return blend(belt_on_floor(x, y, 0), 128 + 120 * std::sin(x / 5 + 40 * t),
                   between(x, -450, -330) * between(y, -280, -250));
    };
  };
  EXPECT_EQ(play(2, frozen).still, true);
}

TEST(FoundCandidates, GiveTheEdgesThatTheirLinesDo) {
  PictureProbe probe(kFromAbove);
  Lookout plain(probe.view(), nullptr, false);
  Lookout helped(probe.view(), nullptr, false);
  FoundCandidates found;
  for (int frame = 0; frame < 12; ++frame) {
    const reference::Grid picture =
        draw([&](double x, double y) { return belt_on_floor(x, y, 0.7 * frame); });
    const std::optional<Duration> elapsed = frame == 0 ? std::nullopt : std::optional(from_seconds(0.1));
    Readings readings = probe.read(gray_image(plane_of(picture)), plain.next_job(elapsed));
    std::fill_n(&readings.lines[probe::kFirstGuess], probe::kSides, LineReading{});  // so that they decide
    const Edges expected = plain.sight(readings).edges;
    find_candidates(*probe.view().belt, readings, found);
    for (LineReading& line : readings.lines) line.stretches = {};
    std::ignore = helped.next_job(elapsed);
    const Edges edges = helped.sight(readings, {}, &found).edges;
    EXPECT_EQ(edges.left.value().offset, expected.left.value().offset) << frame;
    EXPECT_EQ(edges.right.value().offset, expected.right.value().offset) << frame;
  }
}

TEST(Stills, DoNotSwayEachOther) {
  const auto picture = [](double drift) {
    return draw([&](double x, double y) { return belt_on_floor(x - drift, y, 0); });
  };
  PictureLookout lookout(kFromAbove);
  for (const double drift : {0.0, 4.0, 70.0, 70.0, 70.0}) {
    const BeltRecord belt = lookout.sight(plane_of(picture(drift))).belt;
    EXPECT_EQ(belt.drift_mm.value(),
              PictureLookout(kFromAbove).sight(plane_of(picture(drift))).belt.drift_mm);
  }
}

}  // namespace
}  // namespace beltvision::test
