#include "kernels/draw/draw.hpp"

#include "kernels/draw/text.hpp"
#include "tests/kernels/targets.hpp"

namespace beltvision::test {
namespace {

TEST_ON_EVERY_TARGET(Drawing);

TEST_P(Drawing, AStrokeCoversWhatLiesWithinItsRadius) {
  const GuardedImage picture(device, PixelFormat::i420, {64, 48}, blank);
  const std::vector<Stroke> strokes{{10, 20, 50, 20, 3, {200, 50, 90, 255}}};
  Painter(device).paint(strokes, picture.image());
  const auto planes = picture.read();
  EXPECT_EQ(planes[0].at(30, 22), 200);
  EXPECT_EQ(planes[0].at(30, 23), 100) << "half covered";
  EXPECT_EQ(planes[0].at(30, 24), 0);
  EXPECT_EQ(planes[0].at(54, 20), 0);
  EXPECT_EQ(planes[1].at(15, 10), 50);
  EXPECT_EQ(planes[2].at(15, 10), 90);
}

TEST_P(Drawing, EqualsPaintingEveryPixelWithEveryStroke) {
  std::vector<Stroke> strokes;
  for (int i = 0; i < 1100; ++i) {
    const Point from{uniform(-40, 140), uniform(-40, 100)};
    const Point reach{i % 5 == 0 ? 0 : uniform(-60, 60), i % 3 == 0 ? 0 : uniform(-60, 60)};
    const auto byte = [&] { return static_cast<uint8_t>(random()); };
    strokes.push_back(stroke_between(from, from + reach, uniform(0.2, 4), {byte(), byte(), byte(), byte()}));
  }
  add_text(strokes, "drift +3.1 mm é", {3, 3}, 9, {235, 128, 128, 255});
  const auto ramps = [](int width, int height) {
    return Grid::of(width, height, [](int x, int y) { return x % 2 == 0 ? 3 * x + y : y % 4; });
  };
  for (const PixelFormat format : {PixelFormat::gray8, PixelFormat::nv12, PixelFormat::i420,
                                   PixelFormat::yuy2, PixelFormat::p010, PixelFormat::bgr, PixelFormat::xrgb,
                                   PixelFormat::gray16_be, PixelFormat::y444, PixelFormat::i422_10}) {
    const GuardedImage picture(device, format, {101, 67}, ramps);
    Painter(device).paint(strokes, picture.image());
    const GuardedImage expected(open_cpu(), format, {101, 67}, ramps);
    const drawing::Canvas canvas(expected.image());
    const auto paint_with = [&]<class Sample>(Sample /*type*/) {
      for (const Stroke& stroke : strokes) {
        for (int i = 0; i < 51 * 34; ++i) {
          drawing::Patch<Sample> patch(canvas, i % 51, i / 51);
          patch.paint({stroke, canvas.layout, canvas.mosaic});
          patch.store();
        }
      }
    };
    canvas.layout.sample_bytes() > 1 ? paint_with(uint16_t{}) : paint_with(uint8_t{});
    EXPECT_TRUE(picture.read() == expected.read());
  }
}

}  // namespace
}  // namespace beltvision::test
