#include "kernels/hough/hough.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "kernels/core/error.hpp"
#include "kernels/hough/backends.hpp"
#include "kernels/hough/deep.hpp"
#include "tests/kernels/targets.hpp"
#include "tests/reference/deep_hough.hpp"
#include "tests/reference/pictures.hpp"

namespace beltvision::test {
namespace {

TEST_ON_EVERY_TARGET(Lines);

// Runs several frames, since nothing may be left over from the frame before.
std::vector<Line> find_lines(const DevicePtr& device, const reference::Gradient& gradient,
                             HoughParams params) {
  params.size = {gradient.bins.width, gradient.bins.height};
  const GuardedPlane bins(device, gradient.bins);
  const GuardedPlane strength(device, gradient.strength);
  const Array<Line> lines(device, std::max<size_t>(params.bands.size(), 1) * params.max_lines);
  const auto hough = make_hough(device, params);
  for (int frame = 0; frame < 3; ++frame) hough->run(bins.plane(), strength.plane(), lines.data());
  return fetch(*device, lines.data(), lines.size());
}

// Brighter on the side that the normal points to.
reference::Gradient edge_at(double rho, double theta) {
  return reference::prewitt(Grid::of(300, 200,
                                     [&](int x, int y) {
                                       return 100 +
                                              15 * std::tanh(x * std::cos(theta) + y * std::sin(theta) - rho);
                                     }),
                            10);
}

reference::Gradient columns_of(const std::vector<std::array<int, 3>>& x_bin_strength) {
  reference::Gradient gradient{Grid::of(200, 200, [](int, int) { return 255; }), {200, 200}};
  for (const auto& [x, bin, strength] : x_bin_strength) {
    for (int y = 0; y < 200; ++y) {
      gradient.bins.at(x, y) = bin;
      gradient.strength.at(x, y) = strength;
    }
  }
  return gradient;
}

TEST_P(Lines, AreFoundAtEveryAngleBetweenTheBins) {
  for (int step = 0; step < 25; ++step) {
    const double theta = radians(1.3 + 7.3 * step);
    const double rho = 150 * std::cos(theta) + 100 * std::sin(theta) + uniform(-30, 30);
    const Line line = find_lines(device, edge_at(rho, theta), {.max_lines = 1})[0];
    EXPECT_NEAR(degrees(line.theta), degrees(theta), 0.5);
    EXPECT_EQ(line.polarity, 1);
    for (const Point end : end_points(line, {300, 200}))
      EXPECT_NEAR(end.x * std::cos(theta) + end.y * std::sin(theta), rho, 1.5);
  }
}

TEST_P(Lines, AVerticalOneIsFoundOnceWithAllItsVotes) {
  const auto lines = find_lines(device, columns_of({{5, 2, 200}}), {.threshold = 150 * 120, .max_lines = 3});
  EXPECT_EQ(lines[0].votes, 200U * hough::kMaxVote);
  EXPECT_NEAR(std::abs(lines[0].rho), 5, 0.05);
  EXPECT_NEAR(std::abs(lines[0].cos), 1, 1e-6);
  EXPECT_EQ(lines[1].votes, 0U);
}

TEST_P(Lines, OppositePolaritiesStayApart) {
  const auto lines = find_lines(device, columns_of({{90, 2, 50}, {91, 6, 40}}),
                                {.angle_min = 0, .angle_max = 0, .max_lines = 2});
  EXPECT_EQ(std::tuple(lines[0].rho, lines[0].votes, lines[0].polarity), std::tuple(90.F, 200U * 50, 1));
  EXPECT_EQ(std::tuple(lines[1].rho, lines[1].votes, lines[1].polarity), std::tuple(91.F, 200U * 40, -1));
}

TEST_P(Lines, EachBandKeepsItsStrongestAndCountsOnlyWhatIsVisible) {
  std::vector<Span> visible(200, {0, 200});
  std::fill_n(visible.begin(), 50, Span{0, 150});
  const auto lines = find_lines(
      device, columns_of({{10, 2, 30}, {30, 2, 90}, {100, 2, 120}, {170, 6, 10}}),
      {.angle_min = -4, .angle_max = 4, .max_lines = 1, .bands = {{3, 61}, {141, 250}}, .visible = visible});
  EXPECT_EQ(lines[0].votes, 200U * 90);
  EXPECT_EQ(lines[1].votes, 150U * 10);
}

TEST_P(Lines, AreTheSameBitsEverywhereOnNoise) {
  reference::Gradient gradient = reference::prewitt(noise(333, 187), 60);
  for (const HoughParams& params :
       {HoughParams{.max_lines = 300}, HoughParams{.max_lines = 1500},
        HoughParams{.voters = {Orientations{}, 100, 50}},
        HoughParams{.angle_step = 6, .rho_step = 9, .max_lines = 2, .voters = {std::nullopt}},
        HoughParams{.voters = {std::nullopt, 250, 3}, .drop_echoes = true},
        HoughParams{.angle_min = -50, .angle_max = 20, .angle_step = 0.7, .rho_step = 0.5},
        HoughParams{.angle_min = -6,
        .angle_max = 6,
        .angle_step = 0.4,
        .rho_step = 2,
        .bands = {{-5, 99}, {201, 330}}},
        HoughParams{.voters = {Orientations{Gradient::central, 16}}}}) {
    if (params.voters.orientations && params.voters.orientations->bins == 16)
      gradient.bins = Grid::of(333, 187, [&](int, int) { return random() % 3 == 0 ? 255 : random() % 16; });
    const auto lines = find_lines(device, gradient, params);
    hwy::SetSupportedTargetsForTest(HWY_STATIC_TARGET);
    const auto expected = find_lines(open_cpu(), gradient, params);
    hwy::SetSupportedTargetsForTest(GetParam().vectors);
    EXPECT_GT(lines.back().votes, 0U);
    EXPECT_EQ(std::memcmp(lines.data(), expected.data(), lines.size() * sizeof(Line)), 0);
  }
}

// A vote for each pixel at each angle.
std::vector<uint32_t> plain_votes(const hough::Plan& plan, const hough::Band& band,
                                  const reference::Gradient& gradient) {
  std::vector<uint32_t> sums(plan.space.bins());
  for (int y = 0; y < plan.size.height; ++y) {
    for (int x = std::max(band.columns.begin, plan.visible[y].begin);
         x < std::min(band.columns.end, plan.visible[y].end); ++x) {
      const int orientation = plan.oriented() ? gradient.bins.at(x, y) : 0;
      for (int a = 0; a < plan.space.angles && orientation != cohog::kNoBin; ++a) {
        const int polarity = hough::polarity_of(plan.angles[a], orientation);
        const int rho =
            plan.space.rhos / 2 + hough::rho_of(plan.angles[a], x - band.centre_x, y - band.centre_y);
        if (polarity >= 0)
          sums[hough::index_of(plan.space, {polarity, a, rho})] +=
              std::clamp<int>(gradient.strength.at(x, y) - plan.floor, 0, plan.cap);
      }
    }
  }
  return sums;
}

// A look at each bin, and a sort of all the peaks.
std::vector<Line> plain_lines(const reference::Gradient& gradient, HoughParams params) {
  params.size = {gradient.bins.width, gradient.bins.height};
  const hough::Plan plan(params);
  const hough::Space& space = plan.space;
  std::vector<Line> lines;
  for (const hough::Band& band : plan.bands) {
    const std::vector<uint32_t> sums = plain_votes(plan, band, gradient);
    const hough::Votes votes{sums.data(), space.angles * space.rhos, space.rhos, 1};
    std::vector<hough::PeakKey> peaks;
    for (int i = 0; i < space.bins(); ++i) {
      const hough::Bin bin{i / space.rhos / space.angles, i / space.rhos % space.angles, i % space.rhos};
      if (sums[i] > space.threshold && hough::is_peak(space, votes, bin))
        peaks.push_back(hough::key_of(space, bin, sums[i]));
    }
    std::ranges::sort(peaks, std::greater<>());
    for (int i = 0; i < plan.max_lines; ++i)
      lines.push_back(i < std::ssize(peaks) ? hough::line_of(space, band, votes, peaks[i]) : Line{});
  }
  return lines;
}

TEST_P(Lines, EqualThoseOfAPlainSearchWithAnySettings) {
  const auto one_of = [&](std::initializer_list<double> values) {
    return values.begin()[random() % values.size()];
  };
  for (int round = 0; round < (device->backend() == Backend::cuda ? 200 : 30); ++round) {
    const Size size{static_cast<int>(one_of({1, 45, 130, round % 10 == 0 ? 900.0 : 70})),
                    static_cast<int>(one_of({1, 40, 150, 290}))};
    const auto bins = static_cast<int>(one_of({8, 8, 4, 7, 16}));
    // Some pictures are all alike, which gives ties, and the most votes that a bin can get.
    const bool alike = round % 5 == 0;
    const reference::Gradient gradient{
        Grid::of(size.width, size.height,
                 [&](int, int) { return alike               ? 2
                                        : random() % 2 == 0 ? cohog::kNoBin
                                                            : random() % bins; }),
        Grid::of(size.width, size.height,
                 [&](int x, int y) { return alike || (x + y / 9) % 40 == 0 ? 255 : random() % 40; })};
    const double reach = one_of({0, 3, 6, 17, 90, 90});
    const double middle = one_of({0, 0, 90, -37});
    HoughParams params{
        .angle_min = middle - reach,
        .angle_max = middle + reach,
        .angle_step = one_of({0.4, 1, 1, 3}),
        .rho_step = one_of({0.5, 1, 1, 3, 40, 1000}),
        .threshold = static_cast<uint32_t>(one_of({0, 300})),
        .max_lines = static_cast<int>(one_of({1, 8, 16, 700})),
        .voters = {Orientations{Gradient::prewitt, bins}, static_cast<uint8_t>(one_of({0, 20})),
                   static_cast<uint8_t>(one_of({1, 120, 255}))},
        .drop_echoes = round % 2 == 0};
    if (round % 3 == 0) params.voters.orientations.reset();
    if (round % 4 == 1) params.bands = {{3, size.width / 2}, {size.width / 3, size.width + 9}};
    for (int y = 0; y < size.height && round % 7 < 2; ++y)
      params.visible.push_back({y / 5, size.width - y % 3});
    const std::vector<Line> lines = find_lines(device, gradient, params);
    EXPECT_EQ(std::memcmp(lines.data(), plain_lines(gradient, params).data(), lines.size() * sizeof(Line)), 0)
        << round;
  }
}

TEST_P(Lines, DeepHoughBackwardIsTheTransposeOfForward) {
  constexpr int kPlanes = 9;
  constexpr DeepHoughShape kShape{{37, 22}, 19, 30};
  const auto small_numbers = [&](int count) {
    std::vector<float> values(size_t{kPlanes} * count);
    for (float& value : values) value = static_cast<float>(random() % 9);
    return values;
  };
  const std::vector<float> pixels = small_numbers(kShape.pixels());
  const std::vector<float> bins = small_numbers(kShape.bins());
  const Array<float> forward(device, bins.size());
  const Array<float> backward(device, pixels.size());
  const DeepHough hough(device, kShape);
  hough.forward(Array<float>(device, pixels).data(), kPlanes, forward.data());
  hough.backward(Array<float>(device, bins).data(), kPlanes, backward.data());
  const std::vector<float> votes = fetch(*device, forward.data(), forward.size());
  EXPECT_EQ(std::accumulate(votes.begin(), votes.end(), 0.0),
            kShape.angles * std::accumulate(pixels.begin(), pixels.end(), 0.0));
  EXPECT_EQ(std::inner_product(bins.begin(), bins.end(), votes.begin(), 0.0),
            std::inner_product(pixels.begin(), pixels.end(),
                               fetch(*device, backward.data(), backward.size()).begin(), 0.0));
}

// The GPU has a way of its own for many planes, in one band or in several, and another for a few large ones.
TEST_P(Lines, DeepHoughEqualsItsDefinitionForManyPlanesAndForLargeOnes) {
  for (const auto& [shape, planes] : {std::pair(DeepHoughShape{{25, 25}, 40, 100}, 33),
                                      {{{64, 31}, 37, 58}, 35},
                                      {{{1, 1}, 4, 3}, 32},
                                      {{{100, 100}, 7, 100}, 34},
                                      {{{130, 120}, 5, 9}, 32},
                                      {{{301, 222}, 12, 377}, 2},
                                      {{{120, 800}, 9, 1500}, 1},
                                      {{{400, 170}, 8, 40}, 5},
                                      {{{256, 257}, 5, 100}, 9},
                                      {{{256, 256}, 4, 3000}, 1}}) {
    const DeepHough hough(device, shape);
    for (const bool forward : {true, false}) {
      const size_t from = forward ? shape.pixels() : shape.bins();
      std::vector<float> values(from * planes);
      for (float& value : values) value = static_cast<float>(random() % 17) - 8;
      std::vector<float> expected;
      for (int plane = 0; plane < planes; ++plane) {
        for (const float sum :
             reference::deep_hough(std::span(values).subspan(plane * from), forward, shape.size.width,
                                   shape.size.height, shape.angles, shape.rhos))
          expected.push_back(2 * sum);
      }
      const Array<float> given(device, values);
      const Array<float> result(device, std::vector<float>(expected.size(), 99));
      for (const auto store : {DeepHough::Store::replace, DeepHough::Store::add})
        forward ? hough.forward(given.data(), planes, result.data(), store)
                : hough.backward(given.data(), planes, result.data(), store);
      EXPECT_TRUE(fetch(*device, result.data(), result.size()) == expected)
          << shape.size.width << (forward ? " forward" : " backward");
    }
  }
}

TEST(LineSearch, RefusesImpossibleRanges) {
  EXPECT_REFUSAL(make_hough(open_cpu(), {.size = {9, 9}, .angle_min = 50, .angle_max = 40}), InputError,
                 "rising range");
  EXPECT_REFUSAL(make_hough(open_cpu(), {.size = {8000, 8000}, .angle_step = 0.01}), InputError, "too many");
}

}  // namespace
}  // namespace beltvision::test
