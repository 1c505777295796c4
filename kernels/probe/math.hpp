// Brightness profiles across lines that run down the picture.
#pragma once

#include "kernels/hough/math.hpp"

namespace beltvision {
namespace probe {

inline constexpr int kStretches = 12;  // parts of the picture's height
inline constexpr int kTaps = 24;       // one pixel apart, centred on the line
inline constexpr int kSubpixels = 64;
inline constexpr int kLumaScale = 256;

}  // namespace probe

// The mean luma across a line, over the rows of one stretch in which every tap is visible.
struct Profile {
  std::array<uint16_t, probe::kTaps> luma;  // times probe::kLumaScale
  uint16_t rows;
  uint16_t middle_row;  // twice the mean of those rows
};

struct LineProfiles {
  Line line;
  std::array<Profile, probe::kStretches> stretches;
};

namespace probe {

struct Job {
  ConstPlane luma;
  const Span* visible;  // for each row
  const Line* lines;    // `bands` lists of `band_length` places
  int bands, band_length;
  int lines_per_band;  // how many to probe, from the start of each list
  LineProfiles* out;   // [band][line]

  [[nodiscard]] BV_PORTABLE Line line(int index) const {
    const int place = index % lines_per_band;
    return place < band_length ? lines[index / lines_per_band * band_length + place] : Line{};
  }
  [[nodiscard]] BV_PORTABLE Span rows(int stretch) const {
    return {luma.height * stretch / kStretches, luma.height * (stretch + 1) / kStretches};
  }
};

// Where the first tap lies in a row, in subpixels, or -1 if some tap is not visible.
BV_PORTABLE int first_tap(const Job& job, const Line& line, int y) {
  if (line.votes == 0) return -1;
  const float x = fmaf(-static_cast<float>(y), line.sin, line.rho) / line.cos - 0.5F * (kTaps - 1);
  const Span visible = job.visible[y];
  if (!(x >= static_cast<float>(visible.begin) && x < static_cast<float>(visible.end - kTaps))) return -1;
  return static_cast<int>(x * kSubpixels);
}

// Times kSubpixels.
BV_PORTABLE uint32_t tap_value(const uint8_t* row, int first, int tap) {
  const uint8_t* pixel = row + first / kSubpixels + tap;
  return pixel[0] * (kSubpixels - first % kSubpixels) + pixel[1] * (first % kSubpixels);
}

BV_PORTABLE uint16_t mean_of(uint32_t sum, uint32_t factor, uint32_t rows) {
  return static_cast<uint16_t>(rows == 0 ? 0 : (sum * factor + rows / 2) / rows);
}

}  // namespace probe
}  // namespace beltvision
