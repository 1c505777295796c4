#include "kernels/warp/warp.hpp"

#include "kernels/core/error.hpp"
#include "tests/kernels/targets.hpp"
#include "tests/reference/pictures.hpp"

namespace beltvision::test {
namespace {

TEST_ON_EVERY_TARGET(Warping);

double worst_error(const Grid& source, const Grid& result, int channels, const WarpParams& params,
                   bool chroma) {
  const double scale = chroma ? 2 : 1;
  const Point site = chroma ? params.chroma_site : Point{};
  const auto& m = params.to_source.m;
  double worst = 0;
  for (int row = 0; row < result.height; ++row) {
    for (int byte = 0; byte < result.width; ++byte) {
      const int column = byte / channels;
      const double x = column * scale + site.x;
      const double y = row * scale + site.y;
      const double depth = m[6] * x + m[7] * y + m[8];
      const double u = depth > 0 ? ((m[0] * x + m[1] * y + m[2]) / depth - site.x) / scale : -9;
      const double v = ((m[3] * x + m[4] * y + m[5]) / depth - site.y) / scale;
      const double expected =
          reference::bilinear(source, channels, byte % channels, u, v, chroma ? 128 : params.black);
      worst = std::max(worst, std::abs(result.at(byte, row) - expected));
    }
  }
  return worst;
}

// What the shared arithmetic gives pixel by pixel, which every back end must match to the bit.
Grid pixel_by_pixel(const Grid& source, Size size, const WarpParams& params) {
  const DevicePtr cpu = open_cpu();
  const GuardedPlane from(cpu, source);
  const GuardedPlane to(cpu, blank(size.width, size.height));
  hwy::SetSupportedTargetsForTest(HWY_STATIC_TARGET);
  Warp(params).run(*cpu, gray_image(from.plane()), gray_image(to.plane()));
  return to.read();
}

TEST_P(Warping, IsWithinOneOfDoublePrecisionOnNoise) {
  const std::vector<Homography> maps{
      {{0.9, -0.1, 9, 0.05, 0.85, -13, -1e-4, -2e-4, 1}},  // tilted
      {{0.1, 1, -9, -1, 0.1, 190, 1e-4, 2e-4, 1}},         // near a quarter turn
      {{-1, 0, 300.25, 0, 1, 0.5, 0, 0, 1}},               // mirrored
      {{3.1, 0, -40, 0, 2.7, -30, 0, 0, 1}},               // shrinking
      {{0.2, 0, -3, 0, 0.3, -3, 0, 0, 1}},                 // enlarging
      {{1, 0.3, 0, 0, 1, 0, 1e-3, -9e-3, 1}},              // with the horizon in view
  };
  for (const PixelFormat format : {PixelFormat::gray8, PixelFormat::nv12, PixelFormat::i420}) {
    for (const Homography& map : maps) {
      const WarpParams params{map, 16, {0, 0.5}};
      const GuardedImage source(device, format, {311, 203}, [&](int w, int h) { return noise(w, h); });
      const GuardedImage target(device, format, {277, 151}, blank);
      Warp(params).run(*device, source.image(), target.image());
      const auto from = source.read();
      const auto to = target.read();
      for (int i = 0; i < plane_count(format); ++i) {
        EXPECT_LE(worst_error(from[i], to[i], channel_count(format, i), params, i > 0), 1)
            << "plane " << i << ", m[0] " << map.m[0];
      }
    }
  }
}

TEST_P(Warping, GivesTheSameBitsEverywhere) {
  for (int i = 0; i < 30; ++i) {
    const Size size{1 + static_cast<int>(random() % 400), 1 + static_cast<int>(random() % 120)};
    const double scale = uniform(0.4, 2);
    Homography map = Homography::translation({150, 80}) *
                     Homography::rotation(i % 2 == 0 ? uniform(-kPi, kPi) : uniform(-0.1, 0.1)) *
                     Homography::scaling(scale, scale) *
                     Homography::translation({-size.width / 2.0, -size.height / 2.0});
    map.m[6] = uniform(-1e-3, 1e-3);
    map.m[7] = uniform(-1e-3, 1e-3);
    const Grid source = noise(301, 167);
    const Grid expected = pixel_by_pixel(source, size, {map, 7});
    hwy::SetSupportedTargetsForTest(GetParam().vectors);
    const GuardedPlane from(device, source);
    const GuardedPlane to(device, blank(size.width, size.height));
    Warp({map, 7}).run(*device, gray_image(from.plane()), gray_image(to.plane()));
    EXPECT_TRUE(to.read() == expected) << "case " << i;
  }
}

TEST_P(Warping, IdentityChangesNothingAtAnyWidth) {
  for (const int width : {1, 2, 17, 129, 130, 132, kMaxSide}) {
    const GuardedImage source(device, PixelFormat::nv12, {width, 5},
                              [&](int w, int h) { return noise(w, h); });
    const GuardedImage target(device, PixelFormat::nv12, {width, 5}, blank);
    Warp({}).run(*device, source.image(), target.image());
    EXPECT_TRUE(target.read() == source.read()) << width;
  }
}

TEST_P(Warping, GreyGetsNeutralChroma) {
  const GuardedImage source(device, PixelFormat::gray8, {70, 40}, [&](int w, int h) { return noise(w, h); });
  const GuardedImage target(device, PixelFormat::nv12, {70, 40}, blank);
  Warp({}).run(*device, source.image(), target.image());
  EXPECT_TRUE(target.read()[0] == source.read()[0]);
  EXPECT_EQ(target.read()[1].bytes, std::vector<uint8_t>(size_t{70} * 20, 128));
}

TEST_P(Warping, SurvivesCoordinatesPastThirtyTwoBits) {
  const Homography forward{{0.3154414342519155, 0.2158186507123098, 133.1013012869572, -0.01298153793321658,
                            0.5681477441984867, 297.7284881948252, 1.839213382549264e-05,
                            0.0006366310508410327, 1}};
  const GuardedPlane source(device, Grid::of(1000, 1000, [](int, int) { return 200; }));
  const GuardedPlane target(device, blank(670, 893));
  Warp({forward.inverse()}).run(*device, gray_image(source.plane()), gray_image(target.plane()));
  const Grid result = target.read();
  EXPECT_EQ(result.at(0, 0), 0);
  EXPECT_EQ(result.at(300, 433), 200);
}

TEST(Homographies, TakeTheUnitSquareToItsCorners) {
  const Quad corners{{{132, 60}, {1193, 60}, {1838, 700}, {-655, 700}}};
  const Quad square{{{0, 0}, {1, 0}, {1, 1}, {0, 1}}};
  const Homography map = Homography::from_unit_square(corners);
  for (size_t i = 0; i < 4; ++i) {
    EXPECT_LT(length(map(square[i]) - corners[i]), 1e-9);
    EXPECT_LT(length(map.inverse()(corners[i]) - square[i]), 1e-9);
  }
  EXPECT_REFUSAL(static_cast<void>(Homography({{1, 2, 0, 2, 4, 0, 0, 0, 1}}).inverse()), InputError,
                 "no inverse");
}

}  // namespace
}  // namespace beltvision::test
