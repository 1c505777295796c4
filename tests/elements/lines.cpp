#include <future>

#include "tests/elements/harness.hpp"

namespace beltvision::test {
namespace {

TEST_ON_BOTH_BACK_ENDS(CudaHough);

// Rho, degrees and votes, to two decimals.
using Found = std::vector<std::array<double, 3>>;

Found lines_in(Harness& hough, Ref<GstBuffer> frame) {
  const auto rounded = [](double value) { return std::round(value * 100) / 100; };
  Found lines;
  for (const auto& line : hough.results_from(std::move(frame), "lines"))
    lines.push_back(
        {rounded(number(line, "rho")), rounded(degrees(number(line, "theta"))), number(line, "votes")});
  return lines;
}

template <class IsSet>
Grid edges(int side, IsSet is_set) {
  return Grid::of(side, side, [&](int x, int y) { return is_set(x, y) ? 255 : 0; });
}

Found from_luma(const std::string& element, const Grid& picture) {
  Harness hough(element + kPosting + "votes-from=luma");
  return lines_in(hough, hough.frame(picture));
}

TEST_P(CudaHough, IsRightWhereOthersWereWrong) {
  EXPECT_EQ(from_luma(it("cudahough rho-step=0.5 angle-step=45 threshold=2"),
                      edges(3, [](int x, int) { return x == 1; })),
            (Found{{1, 0, 3}}));
  EXPECT_EQ(
      from_luma(it("cudahough threshold=15"), edges(200, [](int x, int y) { return x == 5 && y < 20; })),
      (Found{{5, 0, 20}}));
  EXPECT_EQ(from_luma(it("cudahough angle-min=80 angle-max=100 threshold=150"),
                      edges(200, [](int x, int y) { return y == 100 || x == 50; })),
            (Found{{100, 90, 200}}));
  EXPECT_EQ(from_luma(it("cudahough threshold=100"),
                      edges(200, [](int x, int y) { return y == 100 || (x == 50 && y < 30); })),
            (Found{{100, 90, 200}}));
}

TEST_P(CudaHough, AVerticalLineIsFoundOnceWhereverItLies) {
  for (const int column : {0, 5, 77, 100, 199}) {
    for (const int length : {20, 60, 200}) {
      const Found lines = from_luma(it("cudahough threshold=15"),
                                    edges(200, [&](int x, int y) { return x == column && y < length; }));
      ASSERT_EQ(lines.size(), 1U) << column << ", " << length;
      EXPECT_EQ(lines[0], (std::array<double, 3>{1.0 * column, 0, 1.0 * length}));
    }
  }
}

TEST_P(CudaHough, AVerticalLineIsFoundOnceAtAnyAngleStep) {
  const Grid picture = edges(200, [](int x, int y) { return x == 5 && y < 20; });
  for (const std::string step : {"0.1", "0.7", "2"})
    EXPECT_EQ(from_luma(it("cudahough threshold=15 angle-step=" + step), picture).size(), 1U) << step;
  EXPECT_EQ(from_luma(it("cudahough angle-step=0.7"), edges(200, [](int x, int) { return x == 50; })),
            (Found{{50, 0, 200}}));
}

TEST_P(CudaHough, AThinLineIsFoundOnceInATensorOfAnySize) {
  for (const auto& [side, frame] : {std::pair<gsize, int>(100, 1000), {400, 100}}) {
    std::vector<float> plane(side * side);
    for (gsize y = 0; y < side; ++y) plane[y * side + 40] = 1;
    Harness hough(it("cudahough votes-from=tensor") + kPosting);
    const Found lines = lines_in(hough, with_tensor(hough.frame({frame, frame}), plane, {1, side, side}));
    ASSERT_EQ(lines.size(), 1U) << side;
    EXPECT_NEAR(lines[0][0], 40.5 * frame / static_cast<double>(side) - 0.5, 0.01);
  }
}

TEST_P(CudaHough, LongLinesThatCrossAtASmallAngleStayApart) {
  const Grid picture = edges(
      400, [](int x, int y) { return x == 200 || x == 200 + std::lround((y - 200) * std::tan(radians(3))); });
  const Found lines = from_luma(it("cudahough"), picture);
  EXPECT_NEAR(lines.at(0)[1], 0, 0.1);
  EXPECT_NEAR(lines.at(1)[1], 177, 0.1);
}

TEST_P(CudaHough, TheCapKeepsTheStrongest) {
  const Grid picture = edges(200, [](int x, int y) { return x % 20 == 10 && y < 100 + x / 2; });
  EXPECT_EQ(from_luma(it("cudahough max-lines=2"), picture), (Found{{190, 0, 195}, {170, 0, 185}}));
}

TEST_P(CudaHough, FivePipelinesKeepToTheirOwnLines) {
  const auto count_right = [element = it("cudahough votes-from=luma max-lines=1") + kPosting,
                            frames = on_gpu() ? 1000 : 200](int column) {
    Harness hough(element);
    const Ref<GstBuffer> frame = hough.frame(edges(200, [&](int x, int) { return x == column; }));
    int wrong = 0;
    for (int i = 0; i < frames; ++i) wrong += lines_in(hough, frame) != Found{{1.0 * column, 0, 200}} ? 1 : 0;
    return wrong;
  };
  std::array<std::future<int>, 5> pipelines;
  for (int k = 0; k < 5; ++k) pipelines[k] = std::async(std::launch::async, count_right, 20 * k + 10);
  for (auto& wrong : pipelines) EXPECT_EQ(wrong.get(), 0);
}

TEST_P(CudaHough, VotesFromAnyFeaturesOfAnyFormat) {
  for (const auto& [features, format, unit] : {std::tuple("gradient=central bins=4", "RGB", 1),
                                               {"gradient=central bins=9", "YUY2", 1},
                                               {"bins=16", "GRAY16_BE", 256},
                                               {"bins=5", "P010_10LE", 256}}) {
    Harness hough(it(fmt::format("cudacohog min-gradient=4 {}", features)) +
                  " ! cudahough max-lines=1 threshold=100" + kPosting);
    for (const double angle : {20.0, 75.0, 140.0}) {
      const Point normal{std::cos(radians(angle)), std::sin(radians(angle))};
      const int scale = unit;
      const Found lines = lines_in(hough, hough.frame(format, {200, 160}, [&](int, int x, int y) {
        return scale * static_cast<int>(100 + 15 * std::tanh((x - 100) * normal.x + (y - 80) * normal.y));
      }));
      EXPECT_NEAR(lines.at(0)[1], angle, 0.5) << features;
      EXPECT_NEAR(lines.at(0)[0], 100 * normal.x + 80 * normal.y, 1.5) << features;
    }
  }
}

TEST_P(CudaHough, VotesFromATensorInTheFramesPixels) {
  constexpr int kSide = 80;  // it covers a frame of another shape
  const Point normal{std::cos(radians(30)), std::sin(radians(30))};
  Harness hough(it("cudahough tensor-id=lines threshold=150") + kPosting);
  for (const float gain : {0.5F, 40.F}) {
    std::vector<float> planes;
    for (int i = 0; i < 2 * kSide * kSide; ++i) {
      const int row = i / kSide % kSide;
      const double miss = ((i % kSide + 0.5) * 8 - 0.5) * normal.x + ((row + 0.5) * 4 - 0.5) * normal.y - 350;
      planes.push_back(i == 7 ? NAN : gain * static_cast<float>(std::exp(-miss * miss / 50) - 0.01));
    }
    const Found lines =
        lines_in(hough, with_tensor(hough.frame({640, 320}), planes, {2, kSide, kSide}, "lines"));
    ASSERT_EQ(lines.size(), 1U);
    EXPECT_NEAR(lines[0][0], 350, 1.5);
    EXPECT_NEAR(lines[0][1], 30, 0.5);
    EXPECT_NEAR(lines[0][2], 320 / normal.x, 90) << "about its length";
  }
  Harness without(it("cudahough votes-from=tensor"));
  EXPECT_REFUSAL(without.push(without.frame({64, 64})), InputError, "without a tensor");
}

}  // namespace
}  // namespace beltvision::test
