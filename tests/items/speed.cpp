// The speed and the shifts, on belts that are hard to read, without the edges.
#include <functional>
#include <random>

#include "belt/monitor/motion_watch.hpp"
#include "belt/monitor/speed_check.hpp"
#include "kernels/warp/warp.hpp"
#include "tests/support/environment.hpp"
#include "tests/support/scenes.hpp"

namespace beltvision::test {
namespace {

// A rendered belt, as the monitor gets it.
struct Shoot {
  SceneKind kind = SceneKind::centred;
  Scenario scenario;
  double seconds = 3, rate = 25;
  // When the picture of a frame was taken.
  std::function<double(double)> taken = [](double time) { return time; };
  std::function<void(Plane, double)> retouch = [](Plane, double) {};
  Size size = kSmallCamera;
};

struct Reel {
  View view;
  std::vector<ImageBuffer> pictures;
  std::vector<TimedLuma> frames;
  std::vector<double> speeds, taken;  // the truth

  explicit Reel(const Shoot& shoot) : view(View::rectified(Scene::calibration(shoot.size), shoot.size)) {
    const DevicePtr cpu = open_cpu();
    const Scene scene(shoot.kind, shoot.size, 77, shoot.scenario);
    const ImageBuffer camera(cpu, shoot.size);
    Warp warp(WarpParams{view.to_camera});
    for (int frame = 0; frame < shoot.seconds * shoot.rate; ++frame) {
      const double time = frame / shoot.rate;
      taken.push_back(shoot.taken(time));
      scene.render(taken.back(), camera.image());
      shoot.retouch(camera.luma(), time);
      warp.run(*cpu, camera.image(), pictures.emplace_back(cpu, view.size).image());
      frames.push_back({pictures.back().luma(), from_seconds(time)});
      Record truth;
      scene.tell_truth(taken.back(), truth);
      speeds.push_back(truth.belt.speed_mm_s.value());
    }
  }
};

// Shares of the frames whose true speed has been the same for `settling` seconds.
struct Score {
  double right = 0, wrong = 0;
  double shifts = 0, wrong_shifts = 0;
};

Score score_of(const Shoot& shoot, double settling = 0.6, double tolerance = 0.03) {
  const Reel reel(shoot);
  const DevicePtr cpu = open_cpu();
  MotionWatch watch(cpu, reel.view);
  const double pixels_per_mm = reel.view.belt.value().width_px / 1200;
  Score sum;
  int count = 0;
  for (size_t i = 0, changed = 0; i < reel.frames.size(); ++i) {
    const size_t last = at_least<size_t>(i, 1) - 1;
    cpu->deliver({watch.start(*cpu, reel.frames[i].luma, reel.frames[i].time - reel.frames[last].time)});
    const Measure shift = watch.finish(std::nullopt);
    const double truth = reel.speeds[i];
    if (truth != reel.speeds[last]) changed = i;
    if (static_cast<double>(i - changed) < settling * shoot.rate) continue;
    ++count;
    if (const Measure speed = watch.speed_mm_s())
      ++(std::abs(*speed - truth) <= tolerance * std::abs(truth) ? sum.right : sum.wrong);
    if (!shift) continue;
    const double way = truth * (reel.taken[i] - reel.taken[last]) * pixels_per_mm;
    ++sum.shifts;
    if (!shoot.scenario.shakes() && std::abs(*shift - way) > 1 + 0.1 * std::abs(way)) ++sum.wrong_shifts;
  }
  return {sum.right / count, sum.wrong / count, sum.shifts / count, sum.wrong_shifts / count};
}

void expect_right(const Score& score) {
  EXPECT_GE(score.right, 0.9);
  EXPECT_EQ(score.wrong, 0);
  EXPECT_EQ(score.wrong_shifts, 0);
}

void expect_right_or_null(const Score& score) {
  EXPECT_EQ(score.wrong, 0);
  EXPECT_EQ(score.wrong_shifts, 0);
}

void fill(Plane luma, Span columns, Span rows, int value) {
  for (int y = rows.begin; y < rows.end; ++y)
    std::fill(luma.row(y) + columns.begin, luma.row(y) + columns.end, value);
}

// Bars as large as digits, of which some change in each frame.
void burn_in_a_clock(Plane luma, double time) {
  for (int digit = 0; digit < 14; ++digit) {
    for (int bar = 0; bar < 3; ++bar) {
      const auto key = static_cast<uint64_t>(3 * digit + bar + (digit > 10 ? 1e4 * time : 0));
      if (chance(1, key) > -0.4F)
        fill(luma, {210 + 16 * digit, 221 + 16 * digit}, {150 + 8 * bar, 153 + 8 * bar}, 235);
    }
  }
}

TEST(Speed, IsReadFromACrawlToARushInBothDirections) {
  for (const double speed : {12.0, -45.0, 90.0, -700.0, 5000.0}) {
    SCOPED_TRACE(speed);
    const Score score = score_of({.scenario = {Nuisances::named("noise"), speed}, .seconds = 2}, 1, 0.05);
    expect_right(score);
    EXPECT_GT(score.shifts, 0.9);
  }
}

TEST(Speed, OfAWovenBeltIsNeverThatOfTheNextThread) {
  // At 400 mm/s, each frame is one thread on from the last.
  for (const double speed : {130.0, 300.0, 400.0, -790.0}) {
    SCOPED_TRACE(speed);
    const Scenario woven{.speed_mm_s = speed, .drift_mm = 0, .surface = Surface::woven};
    expect_right(score_of({.scenario = woven, .seconds = 1.5}));
    expect_right_or_null(score_of({SceneKind::empty, woven, 2}));
  }
}

TEST(Speed, OfASmoothBeltIsThatOfItsItemsOrNull) {
  const Scenario smooth{.nuisances = Nuisances::named("noise+flicker+glare+dust"),
                        .surface = Surface::smooth};
  expect_right(score_of({.scenario = smooth, .seconds = 2}));
  const Score bare = score_of({.kind = SceneKind::empty, .scenario = smooth, .retouch = burn_in_a_clock});
  EXPECT_EQ(bare.right + bare.wrong + bare.shifts, 0);
}

TEST(Speed, IsZeroAtRestUnderFlickerShadowsAndAClock) {
  const Nuisances light = Nuisances::named("noise+flicker+shadows");
  expect_right(score_of({.scenario = {light, 0}, .seconds = 5, .rate = 15, .retouch = burn_in_a_clock}, 0.8));
  expect_right(
      score_of({.scenario = {light, 500, {1.5, 2}}, .seconds = 5, .rate = 15, .retouch = burn_in_a_clock}));
}

TEST(Speed, IsReadAtLowFrameRatesAndNullPastItsReach) {
  expect_right(score_of({.seconds = 8, .rate = 3}, 2));
  expect_right_or_null(score_of({.scenario = {.speed_mm_s = 2100}, .seconds = 8, .rate = 3}));
}

TEST(Speed, IsReadThroughRepeatedFrames) {
  for (const double pictures : {5.0, 12.0, 20.0}) {
    SCOPED_TRACE(pictures);
    const auto taken = [=](double time) { return std::floor(time * pictures + 1e-6) / pictures; };
    const Score score = score_of({.taken = taken, .retouch = burn_in_a_clock}, 1, 0.05);
    expect_right(score);
    EXPECT_GT(score.shifts, 0.9);
  }
}

TEST(Speed, LeavesOutTheSwayOfTheCamera) {
  const Scenario swaying{.speed_mm_s = 250, .stop = {3}, .sway_percent = 1, .vibration_percent = 0.1};
  expect_right(score_of({.scenario = swaying, .seconds = 6, .rate = 15}, 0.8, 0.05));
}

TEST(Speed, IsTheBeltsWhileItemsStandOnIt) {
  const auto queue = [](Plane luma, double /*time*/) {
    for (int y = 140; y < 330; y += 28) {
      for (int x = 180; x < 450; x += 45) fill(luma, {x, x + 40}, {y, y + 24}, 170 + x * y % 40);
    }
  };
  expect_right(score_of({.kind = SceneKind::empty, .scenario = {.drift_mm = 0}, .retouch = queue}));
}

TEST(Speed, IsSoonForgottenInNoise) {
  std::mt19937 random(1);
  const auto snow = [&](Plane luma, double time) {
    for (int y = 0; y < luma.height && time > 0.5; ++y)
      std::generate_n(luma.row(y), luma.width, std::ref(random));
  };
  const Score score = score_of({.seconds = 6, .retouch = snow}, 1.4);
  EXPECT_EQ(score.right + score.wrong + score.shifts, 0);
}

TEST(SpeedCheck, TellsWhatCanBeReadAndWhyNot) {
  using Verdict = SpeedCheck::Verdict;
  const auto check = [](const Shoot& shoot) {
    const Reel reel(shoot);
    return check_speed(reel.view, reel.frames);
  };
  const auto expect_unreadable = [&](const Shoot& shoot, const std::string& why) {
    const SpeedCheck result = check(shoot);
    EXPECT_EQ(result.verdict, Verdict::unreadable) << result.finding;
    EXPECT_NE(result.finding.find(why), std::string::npos) << result.finding;
    EXPECT_FALSE(result.cure.empty());
  };
  const SpeedCheck running = check({.scenario = {.speed_mm_s = -600}, .rate = 10});
  EXPECT_EQ(running.verdict, Verdict::moving);
  EXPECT_NEAR(running.widths_per_second.value_or(0), -0.5, 0.01);
  EXPECT_EQ(running.cure, "");
  EXPECT_EQ(check({.scenario = {.speed_mm_s = 0}, .rate = 10}).verdict, Verdict::at_rest);
  expect_unreadable({SceneKind::empty, {.surface = Surface::smooth}, 3, 10}, "too smooth");
  expect_unreadable({SceneKind::empty, {.speed_mm_s = 300, .drift_mm = 0, .surface = Surface::woven}, 2},
                    "several speeds");
  expect_unreadable({.scenario = {.speed_mm_s = 1600}, .seconds = 5, .rate = 2}, "2.0 frames a second");
  expect_unreadable({.seconds = 0.2}, "too little video");
  expect_unreadable({.seconds = 0}, "too little video");
}

}  // namespace
}  // namespace beltvision::test
