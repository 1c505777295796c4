#include "kernels/cohog/scanner.hpp"

#include <deque>
#include <numeric>
#include <set>

#include "kernels/cohog/gram.hpp"
#include "kernels/cohog/sparse.hpp"
#include "kernels/cohog/window_scanner.hpp"
#include "kernels/core/error.hpp"
#include "tests/kernels/targets.hpp"
#include "tests/reference/pictures.hpp"

namespace beltvision::test {
namespace {

using namespace cohog;

TEST_ON_EVERY_TARGET(Cohog);

TEST(Orientation, EqualsAtan2ForEveryGradient) {
  int wrong = 0;
  for (int dy = -765; dy <= 765; ++dy) {
    for (int dx = -765; dx <= 765; ++dx)
      wrong += orientation_bin(dx, dy) != reference::orientation(dx, dy) ? 1 : 0;
  }
  EXPECT_EQ(wrong, 0);
}

TEST(Orientation, EqualsAtan2ForEveryGradientWithAnyNumberOfBins) {
  for (int bins = Orientations::kMinBins; bins <= Orientations::kMaxBins; ++bins) {
    const BinRule rule(bins);
    int wrong = 0;
    for (int dy = -765; dy <= 765; ++dy) {
      for (int dx = -765; dx <= 765; ++dx)
        wrong += rule(dx, dy) != reference::orientation(dx, dy, bins) ? 1 : 0;
    }
    EXPECT_EQ(wrong, 0) << bins;
  }
}

TEST_P(Cohog, GradientEqualsTheReference) {
  for (const Size size :
       {Size{1, 1}, {2, 5}, {3, 3}, {36, 9}, {133, 41}, {611, 203}, {2101, 5}, {3, 530000}}) {
    // Full noise for strong gradients, and faint noise for those near the minimum.
    const Grid luma =
        Grid::of(size.width, size.height, [&](int, int y) { return random() % (y % 20 < 10 ? 256 : 12); });
    const GuardedPlane source(device, luma);
    const GuardedPlane bins(device, luma);
    const GuardedPlane strength(device, luma);
    orient(*device, source.plane(), {.min_gradient = 10}, bins.plane(), strength.plane());
    const reference::Gradient expected = reference::prewitt(luma, 10);
    EXPECT_TRUE(bins.read() == expected.bins) << size.width;
    EXPECT_TRUE(strength.read() == expected.strength) << size.width;
  }
}

// The vectors' arithmetic is not orientation_bin()'s. Each patch of 3x3 pixels has one gradient in its
// middle.
TEST_P(Cohog, GradientsOnBothSidesOfEveryBorderGetTheirBins) {
  std::vector<std::array<int, 2>> gradients;
  for (int dy = -765; dy <= 765; ++dy) {
    for (int dx = -765; dx < 765; ++dx) {
      if (orientation_bin(dx, dy) == orientation_bin(dx + 1, dy) &&
          orientation_bin(dx, dy) == orientation_bin(dx, dy + 1))
        continue;
      gradients.insert(gradients.end(), {{dx, dy}, {dx + 1, dy}, {dx, dy + 1}});
    }
  }
  constexpr int kAcross = 100;
  Grid luma{3 * kAcross, 3 * ceil_div(static_cast<int>(gradients.size()), kAcross)};
  for (int i = 0; i < std::ssize(gradients); ++i) {
    const auto [dx, dy] = gradients[i];
    const auto set = [&](int right, int down, int difference) {
      const int value = clamped(difference, -255, 255);
      luma.at(i % kAcross * 3 + 1 + right, i / kAcross * 3 + 1 + down) = at_least(value, 0);
      luma.at(i % kAcross * 3 + 1 - right, i / kAcross * 3 + 1 - down) = at_least(-value, 0);
      return value;
    };
    const int sum = dx - clamped(dx, -255, 255);  // the corners take what the sides cannot
    const int difference = dy - clamped(dy, -255, 255);
    const int rising = set(1, -1, (sum + difference) / 2 + (sum + difference) % 2);
    const int falling = set(1, 1, (sum - difference) / 2);
    set(1, 0, dx - rising - falling);
    set(0, -1, dy - rising + falling);
  }
  const GuardedPlane bins(device, luma);
  const GuardedPlane strength(device, luma);
  for (const int min_gradient : {0, 255, 256}) {
    orient(*device, GuardedPlane(device, luma).plane(), {.min_gradient = 1.0 * min_gradient}, bins.plane(),
           strength.plane());
    EXPECT_TRUE(bins.read() == reference::prewitt(luma, min_gradient).bins) << min_gradient;
    EXPECT_TRUE(strength.read() == reference::prewitt(luma, min_gradient).strength) << min_gradient;
  }
}

TEST_P(Cohog, GradientFillsTheStripesThatAreWanted) {
  const Grid luma = noise(611, 203);
  const reference::Gradient expected = reference::prewitt(luma, 10);
  for (const Stripes stripes :
       {Stripes{{{-9, 77}, {450, 900}}}, Stripes{{{203, 401}, {}}}, Stripes{{{700, 800}, {1, 2}}}}) {
    const GuardedPlane bins(device, luma);
    const GuardedPlane strength(device, luma);
    orient(*device, GuardedPlane(device, luma).plane(), {.stripes = stripes}, bins.plane(), strength.plane());
    const auto wanted = [&](const Grid& all) {
      return Grid::of(all.width, all.height, [&](int x, int y) {
        return std::ranges::any_of(stripes, [&](Span s) { return x >= s.begin && x < s.end; }) ? all.at(x, y)
                                                                                               : 0;
      });
    };
    EXPECT_TRUE(wanted(bins.read()) == wanted(expected.bins));
    EXPECT_TRUE(wanted(strength.read()) == wanted(expected.strength));
  }
}

TEST_P(Cohog, DescriptorsAndScoresOfAnyWindowEqualTheReferenceEveryTime) {
  for (const Size blocks : {Size{8, 16}, {6, 12}, {9, 5}}) {
    const DescriptorLayout layout{{}, 8, blocks};
    const auto [width, height] = layout.window();
    const Grid luma = noise(width + 1, height + 1);
    const Grid window = Grid::of(width, height, [&](int x, int y) { return luma.at(x, y); });
    const std::vector<float> expected = reference::descriptor(reference::prewitt(window, 10).bins, 8);
    const Array<float> counts(device, layout.length());
    describe(device, GuardedPlane(device, window).plane(), 1, layout, counts.data());
    EXPECT_EQ(fetch(*device, counts.data(), counts.size()), expected);

    LinearModel model{std::vector<double>(layout.length())};
    for (double& weight : model.weights) weight = uniform(-0.1, 0.1);
    WindowScanner scanner(device, {width + 1, height + 1}, layout, model, {{1, 1}, height, height});
    const GuardedPlane picture(device, luma);
    const DetectionList list(device, scanner.capacity());
    std::set<float> scores;
    for (int frame = 0; frame < (device->backend() == Backend::cuda ? 1000 : 2); ++frame) {
      scanner.run(picture.plane(), -INFINITY, list);
      scores.insert(fetch(*device, list.items(), 1)[0].score);
    }
    ASSERT_EQ(scores.size(), 1U);
    EXPECT_NEAR(*scores.begin(),
                std::inner_product(expected.begin(), expected.end(), model.weights.begin(), 0.0), 1e-4);
  }
}

TEST_P(Cohog, ShrinkingTakesTheWidestPicture) {
  const Grid luma = noise(kMaxSide, 4);
  const GuardedPlane source(device, luma);
  const GuardedPlane target(device, blank(kMaxSide / 4, 1));
  Shrink(device, {kMaxSide, 4}, 4).run(source.plane(), target.plane());
  EXPECT_TRUE(target.read() == Grid::of(kMaxSide / 4, 1, [&](int x, int) {
                return std::floor(reference::area_mean(luma, 4 * x + 1.5, 1.5, 4) + 0.5);
              }));
}

TEST_P(Cohog, ShrinkingIsTheMeanOverEachArea) {
  // Boxes lie on sixteenths of a pixel: exact for the first scales, and a little off for the rest.
  for (const auto& [scale, tolerance] : {std::pair(1.0, 0.0),
                                         {4.0, 0.5},
                                         {2.5, 0.5},
                                         {0.5, 0.5},
                                         {3.37, 5.0},
                                         {21.3, 1.0},
                                         {0.25, 0.5},
                                         {7.0, 0.5},
                                         {7.25, 0.5},
                                         {8.0, 0.5},
                                         {128.0, 0.5}}) {
    const Grid luma = noise(203, 97);
    const Shrink shrink(device, {203, 97}, scale);
    const GuardedPlane source(device, luma);
    const GuardedPlane target(device, blank(shrink.output_size().width, shrink.output_size().height));
    shrink.run(source.plane(), target.plane());
    const Grid result = target.read();
    double worst = 0;
    for (int y = 0; y < result.height; ++y) {
      for (int x = 0; x < result.width; ++x) {
        const double mean = reference::area_mean(luma, (x + 0.5) * scale - 0.5, (y + 0.5) * scale - 0.5,
                                                 std::max(scale, 1.0));
        worst = std::max(worst, std::abs(result.at(x, y) - mean));
      }
    }
    EXPECT_LE(worst, tolerance + 1e-9) << scale;
  }
}

// The first, the last, and others at random.
void expect_some_scores(Device& device, ScoreMap map, const Grid& bins, std::span<const int8_t> weights,
                        std::mt19937& random) {
  const size_t cells = static_cast<size_t>(map.width) * map.height;
  const std::vector<int32_t> sums = fetch(device, map.sums, weights.size() / kTemplateWeights * cells);
  for (size_t i = 0; i < 150; ++i) {
    const size_t place = i < 2 ? i * (sums.size() - 1) : random() % sums.size();
    const auto cell = static_cast<int>(place % cells);
    ASSERT_EQ(sums[place], reference::window_score(bins, cell % map.width, cell / map.width,
                                                   weights.subspan(place / cells * kTemplateWeights)))
        << "score " << place;
  }
}

TEST_P(Cohog, ScoresEqualOneWindowAtATime) {
  for (const auto& [size, classes] :
       {std::pair(Size{5, 4}, 1), {{101, 47}, 2}, {{480, 270}, 1}, {{1301, 611}, 1}}) {
    std::vector<int8_t> weights(size_t{kTemplateWeights} * kRotations * classes);
    for (int8_t& weight : weights) weight = static_cast<int8_t>(random());
    const auto scorer = make_scorer(device, size, weights);
    const unsigned valid_in = size.width > 1000 ? 20 : 2;
    for (int frame = 0; frame < 3; ++frame) {  // nothing may be left over from the frame before
      const Grid bins = Grid::of(size.width, size.height,
                                 [&](int, int) { return random() % valid_in == 0 ? random() % 8 : 255; });
      const GuardedPlane plane(device, bins);
      SCOPED_TRACE(testing::Message() << size.width << " wide");
      expect_some_scores(*device, scorer->run(plane.plane()), bins, weights, random);
    }
  }
}

TEST_P(Cohog, EachLevelOfAPyramidIsScoredAsIfAlone) {
  for (const size_t count : {size_t{3}, Scorer::kMaxLevels}) {
    std::vector<Size> sizes{{600, 338}, {5, 4}};
    while (sizes.size() < count)
      sizes.push_back({static_cast<int>(1 + random() % 400), static_cast<int>(1 + random() % 200)});
    const size_t templates = count == 3 ? 2 * kRotations : 2;
    std::vector<int8_t> weights(kTemplateWeights * templates);
    for (int8_t& weight : weights) weight = static_cast<int8_t>(random());
    const auto scorer = make_scorer(device, sizes, weights);
    for (int frame = 0; frame < 3; ++frame) {
      std::vector<Grid> levels;
      std::deque<GuardedPlane> owners;
      std::vector<ConstPlane> planes;
      for (const Size size : sizes) {
        levels.push_back(Grid::of(size.width, size.height,
                                  [&](int, int) { return random() % 8 == 0 ? random() % 8 : 255; }));
        planes.emplace_back(owners.emplace_back(device, levels.back()).plane());
      }
      const std::span<const ScoreMap> maps = scorer->run(planes);
      for (size_t level = 0; level < count; ++level) {
        SCOPED_TRACE(testing::Message() << "level " << level << " of " << count);
        ASSERT_EQ((Size{maps[level].width, maps[level].height}), cells_of(sizes[level]));
        expect_some_scores(*device, maps[level], levels[level], weights, random);
      }
    }
  }
}

TEST_P(Cohog, AnyWindowAndNumberOfTemplatesIsScored) {
  const Grid bins = Grid::of(211, 97, [&](int, int) { return random() % 3 == 0 ? 255 : random() % 8; });
  for (const auto& [window, templates] : {std::pair(Size{3, 6}, 1), {{1, 1}, 13}, {{4, 7}, 12}}) {
    const size_t length = size_t{kCellCounts} * window.width * window.height;
    std::vector<int8_t> weights(length * templates);
    for (int8_t& weight : weights) weight = static_cast<int8_t>(random());
    const auto scorer = make_scorer(device, {bins.width, bins.height}, weights, window);
    const ScoreMap map = scorer->run(GuardedPlane(device, bins).plane());
    const int cells = map.width * map.height;
    const std::vector<int32_t> sums = fetch(*device, map.sums, static_cast<size_t>(templates) * cells);
    for (int i = 0; i < templates * cells; i += templates + 4) {
      ASSERT_EQ(sums[i], reference::window_score(bins, i % map.width, i % cells / map.width,
                                                 std::span(weights).subspan(i / cells * length), window.width,
                                                 window.height))
          << window.width << " wide, score " << i;
    }
  }
  EXPECT_REFUSAL(make_scorer(device, {9, 9}, {}, {8, 7}), InputError, "from 1 to 7");
}

TEST_P(Cohog, TheLargestSumsDoNotOverflow) {
  const std::vector<int8_t> weights(size_t{kTemplateWeights} * kRotations, -128);
  const GuardedPlane bins(device, Grid::of(66, 66, [](int, int) { return 7; }));
  const auto scorer = make_scorer(device, {66, 66}, weights);
  const ScoreMap map = scorer->run(bins.plane());
  EXPECT_EQ(fetch(*device, map.sums, 121)[5 * 11 + 5], -128 * 42 * 42 * 31);
}

TEST_P(Cohog, CandidatesLieAtThePeaksBetweenCells) {
  constexpr Size kCells{20, 10};
  std::vector<int32_t> sums;
  for (int i = 0; i < kRotations * kCells.width * kCells.height; ++i) {
    const int x = i % kCells.width;
    const int y = i / kCells.width % kCells.height;
    const int rotation = i / kCells.width / kCells.height;
    const double miss = std::pow(x - 5.25, 2) + std::pow(y - 3.75, 2) + std::pow(rotation - 2.25, 2);
    const bool on_plateau = x >= 15 && x <= 16 && y == 8;
    sums.push_back(on_plateau ? 600 : static_cast<int32_t>(1000 - 160 * miss));
  }
  const Array<int32_t> map(device, sums);
  const Array<ClassRule> classes(device, std::vector<ClassRule>{{0.001F, {}, 40, 20, true}});
  const Array<uint64_t> tally(device, 1);
  const DetectionList list(device, max_candidates(kCells, 1));
  for (int frame = 0; frame < 2; ++frame) {
    find_candidates(*device, {{map.data(), kCells.width, kCells.height}, classes.data(), 1, 0.5F, 2},
                    tally.data(), list);
    std::vector<Detection> found = fetch(*device, list.items(), fetch(*device, list.count(), 1)[0]);
    ASSERT_EQ(found.size(), 2U);
    if (found[0].index > found[1].index) std::swap(found[0], found[1]);
    EXPECT_NEAR(found[0].box.x, (5.25 + 0.5) * 12 - 0.5, 1e-3);
    EXPECT_NEAR(found[0].box.y, (3.75 + 0.5) * 12 - 0.5, 1e-3);
    EXPECT_NEAR(degrees(found[0].box.angle), 2.25 * 15, 1e-3);
    EXPECT_EQ(found[0].box.w, 80);
    EXPECT_EQ(found[1].index, 8 * kCells.width + 15) << "a plateau gives its first cell";
  }
}

TEST(Training, ProductsEqualPlainDotProducts) {
  std::mt19937 random(1);
  std::vector<std::vector<uint8_t>> windows(kColumns + 9, std::vector<uint8_t>(kTemplateWeights));
  std::vector<const uint8_t*> pointers;
  for (auto& window : windows) {
    for (size_t first = 0; first < window.size(); first += kPairs)
      window[first + random() % 3] = random() % 37;
    pointers.push_back(window.data());
  }
  std::vector<int32_t> gram(windows.size() * windows.size());
  window_products(*open_cpu(3), pointers, pointers.size(), gram);
  for (size_t i = 0; i < windows.size(); ++i) {
    const size_t j = i % 2 == 0 ? i : random() % i;
    ASSERT_EQ(gram[i * windows.size() + j],
              std::inner_product(windows[i].begin(), windows[i].end(), windows[j].begin(), 0));
  }
}

}  // namespace
}  // namespace beltvision::test
