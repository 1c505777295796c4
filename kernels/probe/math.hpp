// What the host needs of a frame: where the brightness steps across lines that run down it, and a thumbnail.
#pragma once

#include "kernels/hough/math.hpp"

namespace beltvision {
namespace probe {

inline constexpr int kStretches = 16;  // parts of the region's height
inline constexpr int kTaps = 32;       // across a line, centred on it
inline constexpr int kSubpixels = 64;
inline constexpr int kLumaScale = 16;
inline constexpr int kMaxPitch = 8;

inline constexpr int kSides = 2, kFoundLines = 8;  // on each side
// The found lines come first, and then the host's guess for each side.
inline constexpr int kFirstGuess = kSides * kFoundLines, kLines = kFirstGuess + kSides;

inline constexpr int kThumbnailColumns = 256;
inline constexpr int kRowsPerCell = 16;  // a cell is the mean of this many rows of its stretch, evenly spread

}  // namespace probe

// The clearest step near one stretch of a line. Brightness is times probe::kLumaScale.
struct alignas(4) Crossing {
  uint16_t middle_row;  // twice the mean of the rows in view, plus 1; 0 if too few are
  int16_t shift;        // to the right of the line, in subpixels
  int16_t rise;         // from left to right
  uint16_t noise;       // the rise that noise and texture show beside it
  uint16_t left, right;
};

struct LineReading {
  Line line;
  std::array<Crossing, probe::kStretches> stretches;
};

// The mean luma of its upper and its lower half, and its mean colour. Luma is 0 if any of the cell is out of
// view, and else at least 1.
struct alignas(4) Cell {
  uint8_t upper, lower, u, v;
  bool operator==(const Cell&) const = default;
};
// A row for each stretch.
using Thumbnail = std::array<std::array<Cell, probe::kThumbnailColumns>, probe::kStretches>;

struct Readings {
  std::array<LineReading, probe::kLines> lines;
  Thumbnail thumbnail;
};

namespace probe {

// With fewer pixels than parts, parts share them.
BV_PORTABLE Span part_of(Span whole, int index, int parts) {
  const auto border = [&](int i) {
    return whole.begin + ((whole.end - whole.begin) * i + parts / 2) / parts;
  };
  const int begin = at_most(border(index), whole.end - 1);
  return {begin, at_least(border(index + 1), begin + 1)};
}

// The high bytes of one colour component, in any format.
struct Channel {
  const uint8_t* first = nullptr;  // null for a grey picture
  int pitch = 0, step = 0;
  int column_shift = 0, row_shift = 0;  // for a component that pixels share

  [[nodiscard]] BV_PORTABLE const uint8_t* row(int y) const {
    return first + static_cast<ptrdiff_t>(y >> row_shift) * pitch;
  }
};

struct Colours {
  std::array<Channel, 2> channels;  // U and V, or blue and red
  bool rgb = false;

  static Colours of(const ConstImage& picture) {
    const PixelLayout layout = layout_of(picture.format);
    const auto channel = [&](int index) {
      const auto [plane, offset, step] = layout.components[index];
      return Channel{
          picture.planes[plane].data + offset + (layout.sample_bytes() == 2 && !layout.big_endian ? 1 : 0),
          picture.planes[plane].pitch, step, layout.chroma_columns / 2, layout.chroma_rows / 2};
    };
    if (layout.count < 3) return {};
    return {{channel(layout.rgb ? 2 : 1), channel(layout.rgb ? 0 : 2)}, layout.rgb};
  }
};

// Only the guesses follow from the frame before, so the rest can be read ahead of them.
enum class Part { all, found_and_thumbnail, guesses };

struct Job {
  ConstPlane luma;
  const Span* visible;  // for each row
  const Line* found;    // `bands` lists of `band_length` places, the strongest first; one or two bands
  int bands, band_length;
  std::array<Line, kSides> guesses;
  int pitch;           // pixels a tap, from 1 to kMaxPitch
  int reach;           // how many taps a step may lie from its line
  Readings* out;       // may be Place::host
  Span columns, rows;  // the region that the stretches and the thumbnail divide
  Colours colours;
  Part part = Part::all;

  [[nodiscard]] BV_PORTABLE Span lines() const {
    return {part == Part::guesses ? kFirstGuess : 0,
            part == Part::found_and_thumbnail ? kFirstGuess : kLines};
  }
  [[nodiscard]] BV_PORTABLE bool reads_thumbnail() const { return part != Part::guesses; }

  [[nodiscard]] BV_PORTABLE Line line(int index) const {
    if (index >= kFirstGuess) return guesses[index - kFirstGuess];
    const int side = index / kFoundLines;
    const int in_band = bands == kSides ? index % kFoundLines : index;
    return in_band < band_length ? found[(bands == kSides ? side * band_length : 0) + in_band] : Line{};
  }
};

// Where a line crosses a row, in subpixels, or -1 if it is out of view or at its border.
BV_PORTABLE int position_in_row(const Job& job, const Line& line, int y) {
  const float x = fmaf(-static_cast<float>(y), line.sin, line.rho) / line.cos;
  const Span visible = job.visible[y];
  const int clearance = 3 * job.pitch;
  const bool in_view =
      x >= static_cast<float>(visible.begin + clearance) && x < static_cast<float>(visible.end - clearance);
  return in_view ? static_cast<int>(x * kSubpixels) : -1;
}

// The first pixel of the first tap, and how far the taps lie past their pixels.
struct Comb {
  int first;
  uint32_t fraction;
};

BV_PORTABLE Comb comb_at(int position, int pitch) {
  const int start = position + kSubpixels / 2;
  return {start / kSubpixels - kTaps / 2 * pitch, static_cast<uint32_t>(start % kSubpixels)};
}

// A tap's sum over its pixels, times kSubpixels. Past the border of the view, the last pixel is repeated.
BV_PORTABLE uint32_t tap_value(const uint8_t* row, Span visible, Comb comb, int pitch, int tap) {
  const auto pixel = [&](int i) -> uint32_t {
    return row[clamped(comb.first + tap * pitch + i, visible.begin, visible.end - 1)];
  };
  uint32_t sum = pixel(0) * (kSubpixels - comb.fraction) + pixel(pitch) * comb.fraction;
  for (int i = 1; i < pitch; ++i) sum += pixel(i) * kSubpixels;
  return sum;
}

BV_PORTABLE uint32_t rounded_mean(uint32_t sum, uint32_t count) { return (sum + count / 2) / count; }

// From the sum of a tap over some rows.
BV_PORTABLE int tap_mean(uint32_t sum, uint32_t rows, int pitch) {
  return static_cast<int>(rounded_mean(sum, at_least(rows, 1U) * pitch * (kSubpixels / kLumaScale)));
}

// Steps are looked for this far from the ends of a profile, which leaves room for a flank on each side.
inline constexpr int kEndTaps = 7;
inline constexpr int kMaxReach = kTaps / 2 - kEndTaps;

// How well the gap after a tap does as the line's step. `sign` is the rise that the line expects, or 0.
// A neighbouring line, or a step of the other sign, must be much the stronger to win. Ties go to the left.
BV_PORTABLE int appeal_of(const int* profile, int gap, int sign, int reach) {
  const int distance = std::abs(gap - (kTaps / 2 - 1));
  if (distance >= reach) return 0;
  const int rise = profile[gap + 1] + profile[gap + 2] - profile[gap] - profile[gap - 1];
  return std::abs(rise) * (rise * sign < 0 ? 1 : 2) * (reach + 1 - distance) * kTaps + (kTaps - 1 - gap);
}

BV_PORTABLE int gap_of(int appeal) { return kTaps - 1 - appeal % kTaps; }

// The sign of a line's rise from left to right.
BV_PORTABLE int sign_of(const Line& line) { return line.cos > 0 ? line.polarity : -line.polarity; }

// The step at the most appealing gap, placed at the centroid of its slope.
BV_PORTABLE Crossing crossing_at(const int* profile, int gap, int pitch) {
  const auto across = [&](int g) { return profile[g + 1] + profile[g + 2] - profile[g] - profile[g - 1]; };
  const int sign = across(gap) < 0 ? -1 : 1;
  for (int i = 0; i < 2; ++i) {
    if (gap > kEndTaps - 1 && sign * across(gap - 1) > sign * across(gap)) --gap;
    if (gap < kTaps - kEndTaps - 1 && sign * across(gap + 1) > sign * across(gap)) ++gap;
  }
  // Only the top of the slope counts, so that shading beside the step does not pull it.
  const int floor = sign * across(gap) / 3;
  int weight = 1;
  int moment = 0;
  for (int i = -2; i <= 2; ++i) {
    const int share = at_least(sign * across(gap + i) - floor, 0);
    weight += share;
    moment += share * i;
  }
  int left = 0;
  int right = 0;
  int bends_left = 0;
  int bends_right = 0;
  const auto bend = [&](int tap) { return std::abs(profile[tap - 1] - 2 * profile[tap] + profile[tap + 1]); };
  for (int i = 0; i < 4; ++i) {
    left += profile[gap - 3 - i];
    right += profile[gap + 4 + i];
    bends_left += bend(gap - 2 - i);
    bends_right += bend(gap + 3 + i);
  }
  // A blurred step shows its height only farther out.
  const int sharp = sign * across(gap) / 2;
  const int wide = sign * (profile[gap + 2] + profile[gap + 3] - profile[gap - 1] - profile[gap - 2]) / 2;
  return {0,
          static_cast<int16_t>((gap - (kTaps / 2 - 1)) * pitch * kSubpixels +
                               moment * pitch * kSubpixels / weight),
          static_cast<int16_t>(sign * at_least(sharp, (sharp + wide) / 2)),
          static_cast<uint16_t>(at_most(bends_left, bends_right) / 4),
          static_cast<uint16_t>(left / 4),
          static_cast<uint16_t>(right / 4)};
}

// `rows` of a stretch are in view, and their numbers add up to `row_sum`.
BV_PORTABLE uint16_t middle_row_of(Span stretch, uint32_t rows, uint32_t row_sum) {
  if (2 * static_cast<int>(rows) < stretch.end - stretch.begin) return 0;
  return static_cast<uint16_t>(rounded_mean(2 * row_sum, rows) + 1);
}

BV_PORTABLE int sampled_row(const Job& job, int stretch, int sample) {
  constexpr int kSamples = kStretches * kRowsPerCell;
  return job.rows.begin +
         (job.rows.end - job.rows.begin) * (2 * (stretch * kRowsPerCell + sample) + 1) / (2 * kSamples);
}

// What the camera sees is convex, so the first and the last of a cell's rows speak for all.
BV_PORTABLE Span in_view_of_cells(const Job& job, int stretch) {
  const Span top = job.visible[sampled_row(job, stretch, 0)];
  const Span bottom = job.visible[sampled_row(job, stretch, kRowsPerCell - 1)];
  return {at_least(top.begin, bottom.begin), at_most(top.end, bottom.end)};
}

// Each is over the cell's columns and half of its rows: the first colour over the even rows, the second over
// the odd.
struct CellSums {
  uint32_t upper, lower, first, second;
};

BV_PORTABLE Cell cell_of(const Job& job, CellSums sums, Span columns, Span in_view) {
  if (columns.begin < in_view.begin || columns.end > in_view.end) return {0, 0, 128, 128};
  const auto mean = [&](uint32_t sum) {
    return static_cast<int>(rounded_mean(sum, kRowsPerCell / 2 * (columns.end - columns.begin)));
  };
  const auto colour = [&](uint32_t sum, int weight) {  // BT.601
    if (job.colours.channels[0].first == nullptr) return 128;
    return job.colours.rgb ? 128 + (2 * mean(sum) - mean(sums.upper) - mean(sums.lower)) * weight / 512
                           : mean(sum);
  };
  const auto byte = [](int value, int least) { return static_cast<uint8_t>(clamped(value, least, 255)); };
  return {byte(mean(sums.upper), 1), byte(mean(sums.lower), 1), byte(colour(sums.first, 144), 0),
          byte(colour(sums.second, 183), 0)};
}

}  // namespace probe
}  // namespace beltvision
