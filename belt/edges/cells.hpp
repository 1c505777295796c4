// A thumbnail in the belt's terms. Its columns are the same share of the belt's width at any resolution.
#pragma once

#include <algorithm>
#include <bit>
#include <numeric>

#include "belt/edges/edges.hpp"
#include "belt/line/reference.hpp"

namespace beltvision {

inline constexpr auto kCellsPerWidth = static_cast<float>(probe::kThumbnailColumns / kWidthWithMargins);

inline constexpr float kDarkLevel = 22, kBurntLevel = 233;  // black is 16 in most video, and white 235

inline constexpr float kUsualWander = 0.0075F;  // of the width, until it is learned

// The border between two columns that lies at this share of the width from the calibrated centre line, and
// back.
inline float column_at(float share) { return probe::kThumbnailColumns / 2.F + share * kCellsPerWidth; }
inline float share_at(float column) { return (column - probe::kThumbnailColumns / 2.F) / kCellsPerWidth; }
inline int nearest_whole(float value) { return static_cast<int>(value + 1024.5F) - 1024; }

// Of the stretch's middle, in pixels along from halfway.
inline float place_of_stretch(const BeltFrame& belt, int stretch) {
  return static_cast<float>(belt.length_px * ((stretch + 0.5) / probe::kStretches - 0.5));
}

// Its upper luma is the lowest byte. With std::bit_cast, GCC would not vectorise the loop around it.
inline uint32_t word_of(const Cell& cell) {
  static_assert(sizeof cell == sizeof(uint32_t) && std::endian::native == std::endian::little);
  uint32_t word = 0;
  std::memcpy(&word, &cell, sizeof word);
  return word;
}

// The mean of `Count` columns of a row. Black if one at either end is out of view.
template <int Count>
[[gnu::always_inline]] inline Colour mean_of(const Thumbnail::value_type& row, int first) {
  if (first < 0 || first + Count > probe::kThumbnailColumns || row[first].upper == 0 ||
      row[first + Count - 1].upper == 0)
    return {};
  // All four bytes of a cell are added at once, each in 16 bits.
  static_assert(Count <= 256);
  uint64_t sums = 0;
  for (int i = first; i < first + Count; ++i) {
    const uint64_t cell = word_of(row[i]);
    sums += (cell | cell << 24) & 0x00FF00FF00FF00FF;
  }
  const auto sum = [&](int index) { return static_cast<int>(sums >> 16 * index & 0xFFFF); };
  return Colour{0.5F * static_cast<float>(sum(0) + sum(2)), static_cast<float>(sum(1) - 128 * Count),
                static_cast<float>(sum(3) - 128 * Count)} *
         (1.F / Count);
}

inline constexpr int kStepCells = 3;  // on each side of a step

// From left to right across a border between columns. Zero if either side is out of view.
inline Colour step_at(const Thumbnail::value_type& row, int border) {
  const Colour left = mean_of<kStepCells>(row, border - kStepCells);
  const Colour right = mean_of<kStepCells>(row, border);
  return left.in_view() && right.in_view() ? right - left : Colour{};
}

// Each part lies in an array of its own, so that loops over the colours are vectorised.
template <int Count>
struct ColourRun {
  std::array<float, Count> y, u, v;

  Colour operator[](int i) const { return {y[i], u[i], v[i]}; }
  void set(int i, Colour colour) {
    y[i] = colour.y;
    u[i] = colour.u;
    v[i] = colour.v;
  }
};

// The cells of a row from `first` on, as mean_of<1>() gives them.
template <int Count>
ColourRun<Count> colours_from(const Thumbnail::value_type& row, int first) {
  std::array<Cell, Count> padded;
  const Cell* cells = padded.data();
  if (first >= 0 && first + Count <= probe::kThumbnailColumns) {
    cells = &row[first];
  } else {
    for (int i = 0; i < Count; ++i)
      padded[i] = first + i >= 0 && first + i < std::ssize(row) ? row[first + i] : Cell{};
  }
  ColourRun<Count> colours;
  for (int i = 0; i < Count; ++i) {
    const auto cell = static_cast<int32_t>(word_of(cells[i]));
    const auto byte = [&](int index) { return cell >> 8 * index & 0xFF; };
    const int seen = byte(0) != 0 ? -1 : 0;
    colours.set(i, {0.5F * static_cast<float>((byte(0) + byte(1)) & seen),
                    static_cast<float>((byte(2) - 128) & seen), static_cast<float>((byte(3) - 128) & seen)});
  }
  return colours;
}

// The steps across `Count` borders of a row in turn, as step_at() gives them but for rounding.
template <int Count>
class StepRun {
 public:
  StepRun() = default;
  StepRun(const Thumbnail::value_type& row, int first)
      : cells_(colours_from<kCells>(row, first - kStepCells)) {}

  [[nodiscard]] bool in_view(int i) const {
    return at_most(cells_.y[i], cells_.y[i + 2 * kStepCells - 1]) > 0;
  }
  Colour operator[](int i) const {
    static_assert(kStepCells == 3);
    const Colour left = cells_[i] + cells_[i + 1] + cells_[i + 2];
    const Colour right = cells_[i + 3] + cells_[i + 4] + cells_[i + 5];
    return (right - left) * (in_view(i) ? 1.F / kStepCells : 0.F);
  }
  // They start kStepCells before the first border.
  [[nodiscard]] const auto& cells() const { return cells_; }

 private:
  static constexpr int kCells = round_up(Count + 2 * kStepCells - 1, 4);
  ColourRun<kCells> cells_;
};

// The border that a line crosses in each stretch.
using Borders = std::array<int, probe::kStretches>;
inline Borders borders_along(const BeltFrame& belt, double offset, double slope) {
  Borders borders;
  for (int i = 0; i < probe::kStretches; ++i)
    borders[i] = nearest_whole(
        column_at(static_cast<float>((offset + slope * place_of_stretch(belt, i)) / belt.width_px)));
  return borders;
}

inline CrossSections sections_along(const Thumbnail& cells, const Borders& borders, int side) {
  CrossSections sections;
  for (int i = 0; i < probe::kStretches; ++i) {
    // The window that starts this many columns inside the edge.
    const auto first = [&](int depth, int count) {
      return side == 0 ? borders[i] + depth : borders[i] - depth - count;
    };
    const auto& row = cells[i];
    sections[i] = {mean_of<3>(row, first(1, 3)), mean_of<4>(row, first(5, 4)), mean_of<4>(row, first(10, 4)),
                   mean_of<3>(row, first(-4, 3)), mean_of<4>(row, first(-9, 4))};
  }
  return sections;
}

// The windows of cross-sections, each along the whole line.
using Swath = ColourRun<probe::kStretches>;

inline std::array<Swath, kWindows> swaths_of(const CrossSections& sections) {
  std::array<Swath, kWindows> swaths;
  for (int i = 0; i < probe::kStretches; ++i) {
    BV_UNROLL
    for (int window = 0; window < kWindows; ++window) swaths[window].set(i, sections[i][window]);
  }
  return swaths;
}

// How much a window varies from one stretch to the next, in levels. One item or shadow does not make it
// rough.
inline float roughness_of(const Swath& swath) {
  constexpr float kMaxChange = 24;
  std::array<float, probe::kStretches - 1> changes;
  int count = 0;
  for (int i = 0; i < std::ssize(changes); ++i) {
    const bool in_view = at_most(swath.y[i], swath.y[i + 1]) > 0;
    changes[i] = at_most((swath[i + 1] - swath[i]).size(), in_view ? kMaxChange : 0);
    count += in_view ? 1 : 0;
  }
  return std::accumulate(changes.begin(), changes.end(), 0.F) / static_cast<float>(std::max(count, 1));
}

// It reorders them. 0 for none.
inline float median_of(std::span<float> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

}  // namespace beltvision
