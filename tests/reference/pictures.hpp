// The picture operations, written from their definitions in double precision.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>

#include "tests/reference/grid.hpp"

namespace beltvision::reference {

// One channel at (u, v), with `border` for each tap outside.
inline double bilinear(const Grid& grid, int channels, int channel, double u, double v, int border) {
  if (!(std::abs(u) < 1e6 && std::abs(v) < 1e6)) return border;
  const int left = static_cast<int>(std::floor(u));
  const int top = static_cast<int>(std::floor(v));
  double sum = 0;
  for (const int y : {top, top + 1}) {
    for (const int x : {left, left + 1}) {
      const int value = grid.has(x * channels, y) ? grid.at(x * channels + channel, y) : border;
      sum += value * (1 - std::abs(u - x)) * (1 - std::abs(v - y));
    }
  }
  return sum;
}

// The value at (u, v) of the picture sample(x, y), from 1, 2 or 4 taps each way: the nearest, a bilinear
// blend, or Keys' cubic with a = -0.75.
template <class SampleAt>
double interpolated(SampleAt sample, int taps, double u, double v) {
  if (taps == 1) return sample(static_cast<int>(std::floor(u + 0.5)), static_cast<int>(std::floor(v + 0.5)));
  const auto weight = [&](double distance) {
    const double d = std::abs(distance), a = -0.75;
    if (taps == 2) return 1 - d;
    return d <= 1 ? (a + 2) * d * d * d - (a + 3) * d * d + 1 : a * (d * d * d - 5 * d * d + 8 * d - 4);
  };
  const int left = static_cast<int>(std::floor(u)) - taps / 2 + 1,
            top = static_cast<int>(std::floor(v)) - taps / 2 + 1;
  double sum = 0;
  for (int y = top; y < top + taps; ++y) {
    for (int x = left; x < left + taps; ++x) sum += weight(u - x) * weight(v - y) * sample(x, y);
  }
  return sum;
}

inline int orientation(int dx, int dy, int bins = 8) {
  const double whole_degrees = std::trunc(std::atan2(dy, dx) * 180 / std::numbers::pi);
  return (static_cast<int>(std::floor(whole_degrees * bins / 360 + 0.5)) + 2 + bins) % bins;
}

struct Gradient {
  Grid bins, strength;
};

inline Gradient prewitt(const Grid& luma, int min_gradient) {
  Gradient out{Grid::of(luma.width, luma.height, [](int, int) { return 255; }), {luma.width, luma.height}};
  for (int y = 1; y < luma.height - 1; ++y) {
    for (int x = 1; x < luma.width - 1; ++x) {
      int dx = 0;
      int dy = 0;
      for (int i = -1; i <= 1; ++i) {
        dx += luma.at(x + 1, y + i) - luma.at(x - 1, y + i);
        dy += luma.at(x + i, y - 1) - luma.at(x + i, y + 1);
      }
      const double magnitude = std::sqrt(dx * dx + dy * dy);
      out.strength.at(x, y) = static_cast<uint8_t>(std::min(magnitude, 255.0));
      if (magnitude >= min_gradient) out.bins.at(x, y) = static_cast<uint8_t>(orientation(dx, dy));
    }
  }
  return out;
}

// The mean over a square around (u, v), with the edge pixels repeated.
inline double area_mean(const Grid& grid, double u, double v, double side) {
  const auto overlap = [&](double centre, int pixel) {
    return std::max(0.0, std::min(centre + side / 2, pixel + 0.5) - std::max(centre - side / 2, pixel - 0.5));
  };
  double sum = 0;
  for (int y = static_cast<int>(v - side) - 1; y <= v + side; ++y) {
    for (int x = static_cast<int>(u - side) - 1; x <= u + side; ++x) {
      sum += overlap(u, x) * overlap(v, y) *
             grid.at(std::clamp(x, 0, grid.width - 1), std::clamp(y, 0, grid.height - 1));
    }
  }
  return sum / (side * side);
}

// The first and last x of the offsets in each row.
inline constexpr std::array<std::array<int, 2>, 5> kOffsetRows{{{0, 4}, {-4, 4}, {-3, 3}, {-3, 3}, {-1, 1}}};

// libcohog's, of 8 bins.
inline std::vector<float> descriptor(const Grid& bins, int block) {
  std::vector<float> counts;
  for (int down = 0; down < 5; ++down) {
    for (int across = kOffsetRows[down][0]; across <= kOffsetRows[down][1]; ++across) {
      const size_t start = counts.size();
      counts.resize(start + bins.bytes.size() / block / block * 64);
      for (int pixel = 0; pixel < bins.width * bins.height; ++pixel) {
        const int x = pixel % bins.width;
        const int y = pixel / bins.width;
        if (bins.at(x, y) == 255 || !bins.has(x + across, y + down) || bins.at(x + across, y + down) == 255)
          continue;
        const int place = (y / block * (bins.width / block) + x / block) * 64 + bins.at(x, y) * 8 +
                          bins.at(x + across, y + down);
        ++counts[start + place];
      }
    }
  }
  return counts;
}

// One template's sum over the cells around a cell: one weight for each pair of valid pixels.
inline int window_score(const Grid& bins, int cell_x, int cell_y, std::span<const int8_t> weights,
                        int columns = 7, int rows = 7) {
  const auto bin = [&](int x, int y) { return bins.has(x, y) ? bins.at(x, y) : 255; };
  const int width = 6 * columns;
  int sum = 0;
  for (int pixel = 0; pixel < width * 6 * rows; ++pixel) {
    const int x = (cell_x - columns / 2) * 6 + pixel % width;
    const int y = (cell_y - rows / 2) * 6 + pixel / width;
    const int cell = pixel / width / 6 * columns + pixel % width / 6;
    for (int down = 0, offset = 0; down < 5; ++down) {
      for (int across = kOffsetRows[down][0]; across <= kOffsetRows[down][1]; ++across, ++offset) {
        const int neighbour = bin(x + across, y + down);
        if (bin(x, y) != 255 && neighbour != 255)
          sum += weights[((cell * 31 + offset) * 8 + bin(x, y)) * 8 + neighbour];
      }
    }
  }
  return sum;
}

}  // namespace beltvision::reference
