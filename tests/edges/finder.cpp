#include "belt/edges/finder/finder.hpp"

#include "tests/edges/drawn.hpp"

namespace beltvision::test {
namespace {

constexpr Size kPicture{640, 480};

Finding find_in(const Shade& shade) {
  const reference::Grid picture = draw(shade, kPicture);
  return find_belt(std::array{plane_of(picture)}, Zero::earliest);
}

TEST(Finder, FindsABeltThatRunsInAnyDirection) {
  for (const double turn : {0.0, 20.0, 45.0, 90.0, 115.0}) {
    // Across and along the belt, which narrows into the distance.
    const auto share_across = [&](double x, double y) {
      const double across = x * std::cos(radians(turn)) + y * std::sin(radians(turn));
      const double along = y * std::cos(radians(turn)) - x * std::sin(radians(turn));
      return (across - 30) / (260 + 0.1 * along);
    };
    const Finding found = find_in([&](double x, double y) {
      return blend(160 + 50 * blotches(x, y), 60, between(260 * share_across(x, y), -260, 260));
    });
    ASSERT_TRUE(found.corners) << turn;
    EXPECT_GT(found.confidence, 0.8);
    std::vector<double> shares;
    for (const Point& corner : *found.corners)
      shares.push_back(share_across(2 * corner.x - 639, 2 * corner.y - 479));
    for (const double share : shares) EXPECT_NEAR(std::abs(share), 1, 0.005) << turn;
    EXPECT_LT(shares[0] * shares[1], 0);
    EXPECT_GT(shares[0] * shares[3], 0);
    const auto& [a, b, c, d] = *found.corners;
    EXPECT_GT(cross(b - a, c - b), 0) << "clockwise, or the rectified picture would be a mirror image";
  }
}

TEST(Finder, FindsANarrowBeltOnAPlainFloor) {
  const Finding found = find_in([](double x, double /*y*/) { return 180 - 120 * between(x, -250, 100); });
  ASSERT_TRUE(found.corners);
  EXPECT_GT(found.confidence, 0.5);
  EXPECT_NEAR((*found.corners)[0].x, 194.5, 0.5);
  EXPECT_NEAR((*found.corners)[2].x, 369.5, 0.5);
}

TEST(Finder, SaysWhenAnEdgeIsOutOfView) {
  const Finding found = find_in(
      [](double x, double y) { return blend(160 + 50 * blotches(x, y), 60, between(x, -100, 9999)); });
  EXPECT_TRUE(found.leaves_picture);
  EXPECT_FALSE(found.corners);
}

TEST(Finder, IsNotSureOfWhatIsNoBelt) {
  EXPECT_FALSE(find_in([](double, double) { return 90; }).corners);
  EXPECT_FALSE(find_in([](double x, double y) { return 130 + 60 * blotches(x, y); }).corners);
  EXPECT_LT(find_in([](double x, double) { return 220 - 28 * std::floor((x + 640) / 183); }).confidence, 0.5);
  const reference::Grid speck{2, 1};
  EXPECT_FALSE(find_belt(std::array{plane_of(speck)}, Zero::earliest).corners);
}

}  // namespace
}  // namespace beltvision::test
