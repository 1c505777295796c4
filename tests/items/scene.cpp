// The rendered scene's truth, against its pixels and against itself over time.
#include <map>

#include "tests/support/environment.hpp"
#include "tests/support/scenes.hpp"

namespace beltvision::test {
namespace {

TEST(Scene, ItsItemsMoveAtTheSpeedThatItTells) {
  const Scene scene(SceneKind::mixed, {128, 72}, 5,
                    {Nuisances::named("all"), 700, {.start = 30, .duration = 4}});
  constexpr double kStep = 0.02;
  Record before;
  scene.tell_truth(0, before);
  std::map<int, int> frames_by_sign;
  for (int frame = 1; frame < 3000; ++frame) {
    Record now;
    scene.tell_truth(frame * kStep, now);
    const double speed = (now.belt.speed_mm_s.value() + before.belt.speed_mm_s.value()) / 2;
    ++frames_by_sign[static_cast<int>(clamped(speed, -1.0, 1.0))];
    int followed = 0;
    for (const ItemRecord& item : now.items) {
      for (const ItemRecord& earlier : before.items) {
        if (earlier.id != item.id) continue;
        ASSERT_NEAR(item.box_mm.value()[1] - earlier.box_mm.value()[1], speed * kStep, 0.15) << frame;
        ++followed;
      }
    }
    ASSERT_GT(followed, 8);
    before = now;
  }
  for (const int sign : {-1, 0, 1}) EXPECT_GT(frames_by_sign[sign], 150) << sign;
}

// Where the steepest step lies in a row near the true left edge, less where that edge is said to be.
double left_edge_error(const Scene& scene, double seconds, int row) {
  const LabelledPicture picture = labelled_frame(scene, {1280, 720}, seconds);
  Record truth;
  scene.tell_truth(seconds, truth);
  const auto [far, near] = truth.belt.left.image.value();
  const double x = far.x + (near.x - far.x) * (row - far.y) / (near.y - far.y);
  const uint8_t* pixels = picture.luma.luma().row(row);
  double weights = 0;
  double moment = 0;
  for (int i = static_cast<int>(x) - 5; i <= static_cast<int>(x) + 5; ++i) {
    const double step = std::pow(pixels[i] - pixels[i + 1], 2);
    weights += step;
    moment += step * (i + 0.5);
  }
  return moment / weights - x;
}

TEST(Scene, LightAndLensLeaveTheEdgeWhereTheTruthSays) {
  const Scene scene(SceneKind::empty, {1280, 720}, 2,
                    {Nuisances::named("noise,blur,dust,flicker,shadows,rails")});
  double sum = 0;
  for (int i = 0; i < 12; ++i) sum += left_edge_error(scene, 0.7 * i, 100 + 45 * i);
  EXPECT_NEAR(sum / 12, 0, 0.2);
}

TEST(Scene, EachNuisanceAndEpisodeShows) {
  const auto pixels = [](const Scenario& scenario) {
    const Scene scene(SceneKind::drifting, {320, 180}, 1, scenario);
    std::string all;
    for (const double seconds : {1.0, 7.0}) {
      const LabelledPicture picture = labelled_frame(scene, {320, 180}, seconds);
      for (int y = 0; y < 180; ++y) all.append(picture.luma.luma().row(y), picture.luma.luma().row(y) + 320);
    }
    return all;
  };
  const std::string plain = pixels({});
  for (const char* name :
       {"noise", "blur", "glare", "dust", "flicker", "shadows", "rails", "load", "stops", "touching"})
    EXPECT_FALSE(pixels({Nuisances::named(name)}) == plain) << name;
  EXPECT_FALSE(pixels({.knock = {5}}) == plain);
  EXPECT_FALSE(pixels({.cover = {5}}) == plain);
  EXPECT_TRUE(pixels({.cover = {2, 1}, .knock = {3, 2}}) == plain) << "both are over";
  EXPECT_REFUSAL(Nuisances::named("noise+fog"), InputError, "no nuisance \"fog\"");
}

}  // namespace
}  // namespace beltvision::test
