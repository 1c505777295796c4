#include "kernels/probe/probe.hpp"

#include <cstring>

#include "tests/kernels/targets.hpp"

namespace beltvision::test {
namespace {

TEST_ON_EVERY_TARGET(Probe);

// x = start + lean * y
Line line_through(double start, double lean, int polarity) {
  const double cos = 1 / std::hypot(1, lean);
  return {static_cast<float>(start * cos), 0, static_cast<float>(cos),
          static_cast<float>(-lean * cos), 1, polarity};
}

struct Request {
  Grid luma;
  std::vector<Span> visible;
  std::vector<Line> found;
  int bands = 1, pitch = 1;
  std::array<Line, probe::kSides> guesses{};
  Span columns{0, luma.width}, rows{0, luma.height};
  std::optional<Grid> chroma;  // as in NV12

  [[nodiscard]] Readings read(const DevicePtr& device, probe::Part part = probe::Part::all) const {
    const GuardedPlane plane(device, luma);
    const Array<Span> spans(device, visible);
    const Array<Line> lines(device, found);
    const Array<Readings> out(device, 1);
    const GuardedPlane colours(device, chroma.value_or(luma));
    const ConstImage picture{chroma ? PixelFormat::nv12 : PixelFormat::gray8,
                             {plane.plane(), colours.plane()}};
    probe_frame(*device, {plane.plane(), spans.data(), lines.data(), bands,
                          static_cast<int>(found.size()) / bands, guesses, pitch, probe::kMaxReach,
                          out.data(), columns, rows, probe::Colours::of(picture), part});
    return fetch(*device, out.data(), 1)[0];
  }
};

TEST_P(Probe, PlacesABlurredStepWhereItWasDrawn) {
  constexpr int kRowsEach = 41, kHiddenRows = 50;
  const auto edge_at = [](double y) { return 131.37 + 0.031 * y; };
  for (const int pitch : {1, 2, 3}) {
    Request request{Grid::of(301, kRowsEach * probe::kStretches, [&](int x, int y) {
      return std::lround(125 - 65 * std::tanh((x - edge_at(y)) / (0.8 * pitch)));
    })};
    request.visible.assign(request.luma.height, {1, 300});
    std::fill_n(request.visible.begin(), kHiddenRows, Span{200, 300});
    request.found = {line_through(128, 0.036, -1)};
    request.pitch = pitch;
    const Readings readings = request.read(device);

    const auto& stretches = readings.lines[0].stretches;
    EXPECT_EQ(readings.lines[0].line.rho, request.found[0].rho);
    EXPECT_EQ(stretches[0].middle_row, 0);
    EXPECT_EQ(readings.lines[1].stretches[5].middle_row, 0) << "there is no second line";
    for (int i = 1; i < probe::kStretches; ++i) {
      const double y = (std::max(i * kRowsEach, kHiddenRows) + (i + 1) * kRowsEach - 1) / 2.0;
      EXPECT_EQ(stretches[i].middle_row, 2 * y + 1);
      EXPECT_NEAR(128 + 0.036 * y + stretches[i].shift / 64.0, edge_at(y), 0.1 * pitch) << i;
      EXPECT_NEAR(stretches[i].left / 16.0, 190, 1);
      EXPECT_NEAR(stretches[i].right / 16.0, 60, 1);
      EXPECT_NEAR(stretches[i].rise / 16.0, -115, 15);
    }
  }
}

TEST_P(Probe, TheThumbnailHasTheMeansOfTheCellsInView) {
  // With 16 rows a stretch, every row is sampled.
  constexpr int kLeft = 11, kTop = 6, kWidth = 901, kRows = probe::kRowsPerCell;
  Request request{noise(920, kRows * probe::kStretches + 10)};
  for (int y = 0; y < request.luma.height; ++y) request.visible.push_back({y, 890});
  request.found = {Line{}};
  request.columns = {kLeft, kLeft + kWidth};
  request.rows = {kTop, kTop + kRows * probe::kStretches};
  request.chroma = noise(920, request.luma.height / 2);
  const Thumbnail thumbnail = request.read(device).thumbnail;
  for (int row = 0; row < probe::kStretches; ++row) {
    for (int column = 0; column < probe::kThumbnailColumns; ++column) {
      const auto begin = static_cast<int>(kLeft + std::lround(kWidth * column / 256.0));
      const auto end = static_cast<int>(kLeft + std::lround(kWidth * (column + 1) / 256.0));
      const auto mean = [&](int first, int step, auto level) {
        double sum = 0;
        for (int i = 0; i < 8 * (end - begin); ++i)
          sum += level(begin + i / 8, kTop + kRows * row + first + i % 8 * step);
        return sum / (8 * (end - begin));
      };
      const auto luma = [&](int x, int y) { return request.luma.at(x, y); };
      const Cell cell = thumbnail[row][column];
      SCOPED_TRACE(testing::Message() << column << ", " << row);
      if (begin < kTop + kRows * row + kRows - 1 || end > 890) {
        ASSERT_EQ(cell.upper + cell.lower, 0);
        continue;
      }
      ASSERT_NEAR(cell.upper, mean(0, 1, luma), 0.5);
      ASSERT_NEAR(cell.lower, mean(8, 1, luma), 0.5);
      ASSERT_NEAR(cell.u, mean(0, 2, [&](int x, int y) { return request.chroma->at(x / 2 * 2, y / 2); }),
                  0.5);
      ASSERT_NEAR(cell.v, mean(1, 2, [&](int x, int y) { return request.chroma->at(x / 2 * 2 + 1, y / 2); }),
                  0.5);
    }
  }
}

// One tap of one row at a time.
Crossing plain_crossing(const Request& request, const Line& line, Span stretch) {
  using namespace probe;
  const Job job{.visible = request.visible.data(), .pitch = request.pitch};
  std::array<int, kTaps> profile{};
  uint32_t rows = 0;
  for (int y = stretch.begin; y < stretch.end; ++y) {
    const int position = position_in_row(job, line, y);
    if (position < 0) continue;
    ++rows;
    const uint8_t* row = &request.luma.bytes[static_cast<size_t>(y) * request.luma.width];
    for (int tap = 0; tap < kTaps; ++tap)
      profile[tap] +=
          static_cast<int>(tap_value(row, request.visible[y], comb_at(position, job.pitch), job.pitch, tap));
  }
  for (int& tap : profile) tap = tap_mean(tap, rows, job.pitch);
  int best = 0;
  for (int gap = 0; gap < kTaps; ++gap)
    best = std::max(best, appeal_of(profile.data(), gap, sign_of(line), kMaxReach));
  return crossing_at(profile.data(), gap_of(best), job.pitch);
}

TEST_P(Probe, SumsEveryRowOfAStretchEvenIfItIsNearlyWhite) {
  for (const int pitch : {1, 3, probe::kMaxPitch}) {
    Request request{Grid::of(400, 23 * probe::kStretches, [&](int, int) { return 255 - random() % 9; })};
    request.visible.assign(request.luma.height, {3, 390});
    for (const double start : {30.3, 200.0, 361.7})
      request.found.push_back(line_through(start, uniform(-0.1, 0.1), 1));
    request.pitch = pitch;
    const Readings readings = request.read(device);
    for (size_t line = 0; line < request.found.size(); ++line) {
      for (int i = 0; i < probe::kStretches; ++i) {
        const Crossing own = readings.lines[line].stretches[i];
        const Crossing plain =
            plain_crossing(request, request.found[line], probe::part_of(request.rows, i, probe::kStretches));
        if (own.middle_row == 0) continue;
        EXPECT_EQ(std::tie(own.shift, own.rise, own.noise, own.left, own.right),
                  std::tie(plain.shift, plain.rise, plain.noise, plain.left, plain.right));
      }
    }
    EXPECT_NE(readings.lines[1].stretches[5].middle_row, 0);
  }
}

TEST_P(Probe, GivesTheCpusBytesAtEveryBorder) {
  for (const Size size : {Size{333, 217}, Size{1030, 700}, Size{40, 9}}) {
    Request request{noise(size.width, size.height)};
    for (int y = 0; y < size.height; ++y) request.visible.push_back({y % 7, size.width - y % 5});
    for (int i = 0; i < 20; ++i)
      request.found.push_back(
          line_through(uniform(-9, size.width + 9), uniform(-0.2, 0.2), i % 2 == 0 ? 1 : -1));
    if (size.height > 9) request.chroma = noise((size.width + 1) / 2 * 2, (size.height + 1) / 2);
    request.bands = size.width > 1000 ? 1 : 2;
    request.pitch = size.width > 1000 ? probe::kMaxPitch : 1;
    request.guesses = {line_through(5, 0.02, 0), line_through(size.width - 6, -0.01, 0)};
    const Readings own = request.read(device);
    const Readings cpu = request.read(open_cpu());
    EXPECT_EQ(own.thumbnail, cpu.thumbnail);
    for (int i = 0; i < probe::kLines; ++i) {
      EXPECT_EQ(std::memcmp(&own.lines[i].stretches, &cpu.lines[i].stretches, sizeof cpu.lines[i].stretches),
                0)
          << i;
    }
    EXPECT_EQ(own.lines[probe::kFoundLines].line.rho, request.found[request.bands == 1 ? 8 : 10].rho);
    EXPECT_EQ(own.lines.back().line.rho, request.guesses[1].rho);
  }
}

TEST_P(Probe, EachPartWritesItsOwnReadingsAndNoOthers) {
  Request request{noise(333, 217)};
  request.visible.assign(request.luma.height, {1, 332});
  for (int i = 0; i < probe::kFirstGuess; ++i)
    request.found.push_back(line_through(uniform(20, 300), uniform(-0.1, 0.1), 1));
  request.guesses = {line_through(50, 0.02, 0), line_through(280, -0.01, 0)};
  const Readings whole = request.read(device);
  const Readings ahead = request.read(device, probe::Part::found_and_thumbnail);
  const Readings guessed = request.read(device, probe::Part::guesses);
  EXPECT_EQ(ahead.thumbnail, whole.thumbnail);
  EXPECT_EQ(guessed.thumbnail, Thumbnail{});
  const auto bytes = std::bit_cast<std::array<uint8_t, sizeof(LineReading)>, LineReading>;
  for (int i = 0; i < probe::kLines; ++i) {
    EXPECT_NE(whole.lines[i].stretches[5].middle_row, 0) << i;
    EXPECT_EQ(bytes((i < probe::kFirstGuess ? ahead : guessed).lines[i]), bytes(whole.lines[i])) << i;
    EXPECT_EQ(bytes((i < probe::kFirstGuess ? guessed : ahead).lines[i]), bytes({})) << i;
  }
}

}  // namespace
}  // namespace beltvision::test
