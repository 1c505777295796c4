#include "kernels/warp/warp.hpp"

#include "kernels/core/error.hpp"
#include "kernels/warp/arrays.hpp"
#include "tests/kernels/targets.hpp"
#include "tests/reference/pictures.hpp"

namespace beltvision::test {
namespace {

TEST_ON_EVERY_TARGET(Warping);

double worst_error(const Grid& source, const Grid& result, int channels, const WarpParams& params,
                   bool chroma) {
  const double scale = chroma ? 2 : 1;
  const Point site = chroma ? params.chroma_site : Point{};
  const auto& m = params.to_source.homography.m;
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
        EXPECT_LE(worst_error(from[i], to[i], row_bytes(format, i, 1), params, i > 0), 1)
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
  for (const int width : {1, 2, 17, 129, 130, 132, 1025, kMaxQuickSide, kMaxQuickSide + 1, kMaxSide}) {
    const GuardedImage source(device, PixelFormat::nv12, {width, 5},
                              [&](int w, int h) { return noise(w, h); });
    const GuardedImage target(device, PixelFormat::nv12, {width, 5}, blank);
    Warp({}).run(*device, source.image(), target.image());
    EXPECT_TRUE(target.read() == source.read()) << width;
  }
}

TEST_P(Warping, GreyTakesTheLumaOfColour) {
  const GuardedImage source(device, PixelFormat::nv12, {70, 40}, [&](int w, int h) { return noise(w, h); });
  const GuardedImage target(device, PixelFormat::gray8, {70, 40}, blank);
  Warp({}).run(*device, source.image(), target.image());
  EXPECT_TRUE(target.read()[0] == source.read()[0]);
}

TEST_P(Warping, AnEmptySourceOfAnyStrideGivesTheBorder) {
  const GuardedPlane target(device, blank(16, 16));
  const Plane to = target.plane();
  warp_arrays(device, {to.data + 1, SampleType::uint8, {1, 5, 0, 1}, {35, 7, 1, 1}},
              {to.data, SampleType::uint8, {1, 16, 16, 1}, {0, to.pitch, 1, 1}},
              {.images = {0}, .to_source = {Homography{}}, .border_values = {9}});
  EXPECT_EQ(target.read().bytes, std::vector<uint8_t>(256, 9));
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

// Each component's samples, as numbers.
std::vector<std::vector<int>> components_of(const std::vector<Grid>& planes, PixelFormat format, Size size) {
  const PixelLayout layout = layout_of(format);
  std::vector<std::vector<int>> components(layout.count);
  for (int c = 0; c < layout.count; ++c) {
    const auto [plane, offset, step] = layout.components[c];
    for (int y = 0; y < planes[plane].height; ++y) {
      for (int x = 0; x < ceil_div(size.width, c == 0 ? 1 : layout.chroma_columns); ++x) {
        const int first = planes[plane].at(x * step + offset, y);
        const int last = planes[plane].at(x * step + offset + layout.sample_bytes() - 1, y);
        components[c].push_back(layout.bits == 8    ? first
                                : layout.big_endian ? first * 256 + last
                                                    : last * 256 + first);
      }
    }
  }
  return components;
}

std::optional<Lens> lens_number(int number, Size size) {
  const double focus = 0.7 * at_least(size.width, 30);
  const Homography camera{{focus, 0, size.width / 2.0, 0, focus, size.height / 2.0, 0, 0, 1}};
  if (number == 0) return Lens(camera, std::array{-0.2, 0.03, 0.0, 0.0}, LensModel::fisheye);
  if (number == 1) return Lens(camera, std::array{-0.25, 0.08, 1e-3, -5e-4, 0.0}, LensModel::pinhole);
  if (number > 2) return std::nullopt;
  return Lens(
      camera,
      std::array{-0.3, 0.02, 1e-3, -2e-3, 0.01, 0.1, 0.01, 2e-3, 1e-3, 2e-3, -1e-3, 1e-3, 0.02, -0.01},
      LensModel::pinhole);
}

// The quick ways need wide pictures whose taps lie inside, and the careful ones tiny pictures and horizons.
struct RandomWarp {
  explicit RandomWarp(std::mt19937& random) {
    const auto within = [&](double low, double high) {
      return std::uniform_real_distribution(low, high)(random);
    };
    const auto size = [&](int width, int height) {
      const bool tiny = random() % 5 == 0;
      return Size{1 + static_cast<int>(random() % (tiny ? 3 : width)),
                  1 + static_cast<int>(random() % (tiny ? 3 : height))};
    };
    from = size(330, 40);
    to = size(270, 14);
    const bool wild = random() % 3 == 0;
    const double scale = wild ? within(0.2, 4) : within(0.6, 1.1), tilt = wild ? 0.02 : 3e-4;
    map = Homography::translation({from.width * within(0.4, 0.6), from.height * within(0.4, 0.6)}) *
          Homography::rotation(wild ? within(-kPi, kPi) : within(-0.06, 0.06)) *
          Homography{{scale, 0, 0, 0, scale, 0, within(-tilt, tilt), within(-tilt, tilt), 1}} *
          Homography::translation({-to.width / 2.0, -to.height / 2.0});
    if (random() % 8 == 0) map = Homography::translation({-2.5, -2});  // ties, and taps of no weight
    lens = lens_number(static_cast<int>(random() % 8), from);
    method = random() % 2 == 0 ? Method::bilinear : static_cast<Method>(random() % 4);
    border = static_cast<Border>(random() % 3);
  }

  Size from, to;
  Homography map;
  std::optional<Lens> lens;
  Method method;
  Border border;
};

TEST_P(Warping, EveryFormatMethodAndBorderStaysInItsPlanesAndGivesThePlainBits) {
  for (int i = 0; i < 8 * (static_cast<int>(PixelFormat::y444_16) + 1); ++i) {
    const auto format = static_cast<PixelFormat>(i / 8);
    const RandomWarp how(random);
    const Size to = how.to;
    Warp warp({{how.map, how.lens}, 16, {0, 0.5}, how.method, how.border, 0x80c04020}, format);
    const auto result_on = [&](const DevicePtr& where) {
      std::minstd_rand content(i);
      const GuardedImage source(where, format, how.from, [&](int w, int h) {
        return Grid::of(w, h, [&](int, int) { return content(); });
      });
      const GuardedImage target(where, format, to, blank);
      warp.run(*where, source.image(), target.image());
      return target.read();
    };
    hwy::SetSupportedTargetsForTest(HWY_STATIC_TARGET);
    const std::vector<Grid> plain = result_on(open_cpu());
    hwy::SetSupportedTargetsForTest(GetParam().vectors);
    if (i % 4 > 0) warp.prepare(device, i % 4 == 1 ? Size{to.width + 1, to.height} : to);
    const std::vector<Grid> result = result_on(device);
    EXPECT_TRUE(result == plain) << "case " << i;
    if (format != PixelFormat::p010) continue;
    for (const auto& component : components_of(result, format, to))
      EXPECT_TRUE(
          std::all_of(component.begin(), component.end(), [](int sample) { return sample % 64 == 0; }));
  }
}

// Fills its memory exactly, so that a sanitizer sees any byte that is read past it.
template <class Sample>
class StridedArray {
 public:
  static constexpr int kLayouts = 6;

  StridedArray(std::array<int, 4> shape, int layout) : shape_(shape) {
    const auto [images, h, w, c] = std::array<ptrdiff_t, 4>{shape[0], shape[1], shape[2], shape[3]};
    steps_ = {h * w * c, w * c, c, 1};
    if (layout == 1) steps_ = {h * w * c, w, 1, h * w};              // planes
    if (layout == 2) steps_ = {h * w * c, c, h * c, 1};              // transposed
    if (layout == 3) steps_ = {2 * h * w * c, 2 * w * c, 2 * c, 1};  // every other column
    if (layout == 4) steps_ = {h * w * c, -w * c, -c, -1};           // reversed
    first_ = layout == 4 ? h * w * c - 1 : 0;
    values.resize(images * steps_[0] - (layout == 3 ? c : 0));
  }

  Sample& at(int image, int x, int y, int channel) {
    return values[first_ + image * steps_[0] + y * steps_[1] + x * steps_[2] + channel * steps_[3]];
  }

  template <class Void>
  ImageArrayOf<Void> in(Sample* memory, SampleType type) const {
    ImageArrayOf<Void> array{memory + first_, type, shape_};
    for (size_t i = 0; i < steps_.size(); ++i)
      array.strides[i] = steps_[i] * static_cast<ptrdiff_t>(sizeof(Sample));
    return array;
  }

  std::vector<Sample> values;

 private:
  std::array<int, 4> shape_;
  std::array<ptrdiff_t, 4> steps_;
  ptrdiff_t first_;
};

// NaN where the plain definition leaves a doubt: near a tie, a cut or the horizon, or through a lens.
template <class SampleAt>
double expected_at(const RandomWarp& how, Point pixel, double border, SampleAt sample) {
  const auto [u, v] = how.map(pixel);
  if (how.lens || how.border == Border::cut || how.method == Method::lower || how.map.depth(pixel) < 0.1)
    return NAN;
  const auto is_tie = [](double at) { return std::abs(at - std::floor(at) - 0.5) < 1e-6; };
  if (how.method == Method::nearest && (is_tie(u) || is_tie(v))) return NAN;
  const auto tap = [&](int x, int y) -> double {
    const int column = clamped(x, 0, how.from.width - 1), row = clamped(y, 0, how.from.height - 1);
    return how.border == Border::constant && (column != x || row != y) ? border : sample(column, row);
  };
  return reference::interpolated(tap,
                                 how.method == Method::nearest    ? 1
                                 : how.method == Method::bilinear ? 2
                                                                  : 4,
                                 u, v);
}

template <class Sample>
void check_random_arrays(const DevicePtr& device, int64_t vectors, SampleType type, std::mt19937& random) {
  const RandomWarp how(random);
  const int channels = 1 + static_cast<int>(random() % 5),
            count = how.to.width < 4 ? 50 : 1 + static_cast<int>(random() % 2);
  const bool packed = random() % 2 == 0;
  const auto layout = [&] {
    return packed ? 0 : static_cast<int>(random() % StridedArray<Sample>::kLayouts);
  };
  StridedArray<Sample> source({2, how.from.height, how.from.width, channels}, layout());
  StridedArray<Sample> target({count, how.to.height, how.to.width, channels}, layout());
  for (Sample& value : source.values) value = static_cast<Sample>(random() % 256);
  ArrayWarp warp{{}, {}, how.method, how.border, {77}, how.lens};
  for (int i = 0; i < count; ++i) {
    warp.images.push_back(1 - i % 2);
    warp.to_source.push_back(how.map * Homography::translation({0.25 * i, 0}));
  }
  const auto result_on = [&](const DevicePtr& where, int64_t target_vectors) {
    hwy::SetSupportedTargetsForTest(target_vectors);
    const Array<Sample> from(where, source.values), to(where, target.values.size());
    warp_arrays(where, source.template in<const void>(from.data(), type),
                target.template in<void>(to.data(), type), warp);
    return fetch(*where, to.data(), to.size());
  };
  target.values = result_on(device, vectors);
  EXPECT_TRUE(target.values == result_on(open_cpu(), HWY_STATIC_TARGET));
  for (int i = 0; i < 100; ++i) {
    const int image = i % count, c = i % channels;
    const int x = static_cast<int>(random() % how.to.width), y = static_cast<int>(random() % how.to.height);
    double expected = expected_at(how, {x + 0.25 * image, 1.0 * y}, 77,
                                  [&](int u, int v) { return source.at(1 - image % 2, u, v, c); });
    if (std::isnan(expected)) continue;
    if (std::is_integral_v<Sample>)
      expected = clamped<double>(expected, 0, std::numeric_limits<Sample>::max());
    ASSERT_NEAR(target.at(image, x, y, c), expected, std::is_integral_v<Sample> ? 1 : 1e-3);
  }
}

TEST_P(Warping, ArraysOfAnyTypeAndStridesAreRightAndGiveThePlainBits) {
  for (int i = 0; i < 40; ++i) {
    SCOPED_TRACE(i);
    for (int again = 0; again < 3; ++again)
      check_random_arrays<uint8_t>(device, GetParam().vectors, SampleType::uint8, random);
    check_random_arrays<uint16_t>(device, GetParam().vectors, SampleType::uint16, random);
    check_random_arrays<float>(device, GetParam().vectors, SampleType::float32, random);
    if (i % 2 == 0) check_random_arrays<double>(device, GetParam().vectors, SampleType::float64, random);
  }
}

// The source fills its memory exactly, and is nearly upright, so that the CPU shuffles to its last pixel.
TEST_P(Warping, AChannelIsTheSameAloneAndAmongOthers) {
  constexpr int kRows = 9, kColumns = 96;
  for (int i = 0; i < 9; ++i) {
    const int channels = 2 + i % 3, width = std::array{33, 34, 110}[i / 3];
    const Homography map{{(width - 1.2) / (kColumns - 1), 0.01, 0.1, 0.008, 0.89, 0.05, 0, 0, 1}};
    // `step` bytes lie from one pixel to the next.
    const auto warped = [&](const std::vector<uint8_t>& bytes, int first, int count, ptrdiff_t step) {
      const Array<uint8_t> from(device, bytes), to(device, size_t{kRows} * kColumns * count);
      warp_arrays(
          device,
          {from.data() + first, SampleType::uint8, {1, kRows, width, count}, {0, width * step, step, 1}},
          {to.data(),
           SampleType::uint8,
           {1, kRows, kColumns, count},
           {0, ptrdiff_t{kColumns} * count, count, 1}},
          {{0}, {map}, Method::bilinear, Border::constant, {0}});
      return fetch(*device, to.data(), to.size());
    };
    const auto channel_of = [&](const std::vector<uint8_t>& pixels, size_t channel) {
      std::vector<uint8_t> plane;
      for (size_t at = channel; at < pixels.size(); at += channels) plane.push_back(pixels[at]);
      return plane;
    };
    std::vector<uint8_t> pixels(size_t{kRows} * width * channels);
    for (uint8_t& byte : pixels) byte = static_cast<uint8_t>(random());
    const std::vector<uint8_t> together = warped(pixels, 0, channels, channels);
    for (int c = 0; c < channels; ++c) {
      const std::vector<uint8_t> alone = warped(channel_of(pixels, c), 0, 1, 1);
      EXPECT_TRUE(channel_of(together, c) == alone) << "case " << i;
      EXPECT_TRUE(warped(pixels, c, 1, channels) == alone) << "case " << i;
    }
  }
}

TEST(GpuWarps, RefuseRowsThatLieTooFarApart) {
  NEEDS_GPU();
  const DevicePtr device = open_gpu(0);
  const Array<uint8_t> memory(device, 16);
  EXPECT_REFUSAL(
      warp_arrays(device, {memory.data(), SampleType::uint8, {1, 2, 2, 1}, {0, ptrdiff_t{1} << 31, 1, 1}},
                  {memory.data() + 8, SampleType::uint8, {1, 2, 2, 1}, {0, 2, 1, 1}}, {{0}, {Homography{}}}),
      InputError, "2 GiB");
}

TEST_P(Warping, OnePatternIsTheSameInGreyAndInColour) {
  const Grid pattern = noise(75, 41);
  for (const Border border : {Border::constant, Border::replicate, Border::cut}) {
    const Warp warp({.to_source = Homography{{0.9, 0.2, -4.3, -0.1, 1.1, 2, 1e-3, 0, 1}}, .border = border});
    std::vector<int> grey;
    for (const PixelFormat format : {PixelFormat::gray8, PixelFormat::rgb, PixelFormat::rgba}) {
      const GuardedImage source(device, format, {75, 41}, [&](int w, int h) {
        return Grid::of(w, h, [&](int x, int y) { return pattern.at(x * 75 / w, y); });
      });
      const GuardedImage target(device, format, {81, 39}, blank);
      warp.run(*device, source.image(), target.image());
      const auto components = components_of(target.read(), format, {81, 39});
      if (grey.empty()) grey = components[0];
      for (size_t c = 0; c < std::min<size_t>(components.size(), 3); ++c) EXPECT_EQ(components[c], grey);
    }
  }
}

TEST(Lenses, CorrectingUndoesDistorting) {
  const Homography camera{{800, 0, 640, 0, 790, 360, 0, 0, 1}};
  for (const Lens& lens : {Lens(camera, std::array{-0.3, 0.1, 1e-3, -2e-3, -0.01}, LensModel::pinhole),
                           Lens(camera, std::array{-0.05, 0.01, 0.0, 0.0}, LensModel::fisheye)}) {
    for (const Point seen : {Point{0, 0}, {640, 360}, {1279, 100}, {300, 719}})
      EXPECT_LT(length(lens.distort(lens.correct(seen)) - seen), 1e-6);
    EXPECT_TRUE(std::isnan(lens.correct({9000, 0}).x));
  }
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
