// Demosaicing by Malvar, He and Cutler: bilinear, corrected by the curvature of the colour that a pixel has.
#pragma once

#include "kernels/core/samples.hpp"

namespace beltvision::sensor {

struct Demosaicing {
  ConstSamples source;
  uint8_t* __restrict colour;  // RGBx
  ptrdiff_t colour_pitch;
  int first_x, first_y;  // a red pixel, which may lie outside
  int bits;
};

// Past the picture's side stands the nearest pixel of the same colour, if there is one.
BV_PORTABLE int same_colour_within(int at, int side) {
  if (at >= side) at = side - 1 - ((at - side + 1) & 1);
  return at < 0 ? at_most(at & 1, side - 1) : at;
}

// A point is 2x2 pixels with red at the top left, so that no pixel asks for its colour. Inner ones lie two
// pixels from every side.
template <class Sample, bool Inner = false>
struct DemosaicJob : Demosaicing {
  // Vector code makes twice as many of these at once.
  using Sum = std::conditional_t<Inner && sizeof(Sample) == 1, int16_t, int>;
  using Patch = std::array<std::array<Sum, 6>, 6>;  // two pixels more on each side

  BV_PORTABLE void operator()(int quad_x, int quad_y, int /*z*/) const {
    const int left = 2 * quad_x + first_x;
    const int top = 2 * quad_y + first_y;
    const bool inner =
        Inner || (left >= 2 && top >= 2 && left + 4 <= source.width && top + 4 <= source.height);
    inner ? make_quad<true>(left, top) : make_quad<false>(left, top);
  }

  template <bool Unchecked>
  BV_PORTABLE void make_quad(int left, int top) const {
    const auto within = [](int at, int side) { return Unchecked ? at : same_colour_within(at, side); };
    Patch patch;
    BV_UNROLL
    for (int y = 0; y < 6; ++y) {
      const uint8_t* row = source.pixel(0, within(top - 2 + y, source.height));
      BV_UNROLL
      for (int x = 0; x < 6; ++x)
        patch[y][x] = value_of(reinterpret_cast<const Sample*>(row)[within(left - 2 + x, source.width)]);
    }
    BV_UNROLL
    for (int site = 0; site < 4; ++site) {
      const int x = left + site % 2;
      const int y = top + site / 2;
      if (Unchecked || (x >= 0 && x < source.width && y >= 0 && y < source.height))
        reinterpret_cast<uint32_t*>(colour + y * colour_pitch)[x] = colour_at(patch, site);
    }
  }

  [[nodiscard]] BV_PORTABLE int value_of(int sample) const {
    const int swap = sizeof(Sample) == 2 && source.big_endian ? 8 : 0;
    return static_cast<Sample>(sample << swap | sample >> swap);
  }

  // The sites are red, green, green and blue. The filters are in sixteenths.
  [[nodiscard]] BV_PORTABLE uint32_t colour_at(const Patch& patch, int site) const {
    const auto at = [&](int dx, int dy) { return patch[2 + site / 2 + dy][2 + site % 2 + dx]; };
    const Sum own = at(0, 0);
    const Sum beside = at(-1, 0) + at(1, 0);
    const Sum above = at(0, -1) + at(0, 1);
    const Sum far_beside = at(-2, 0) + at(2, 0);
    const Sum far_above = at(0, -2) + at(0, 2);
    const Sum diagonal = at(-1, -1) + at(1, -1) + at(-1, 1) + at(1, 1);
    if (site == 0 || site == 3) {
      const Sum green = 8 * own + 4 * (beside + above) - 2 * (far_beside + far_above);
      const Sum opposite = 12 * own + 4 * diagonal - 3 * (far_beside + far_above);
      return site == 0 ? packed(16 * own, green, opposite) : packed(opposite, green, 16 * own);
    }
    const Sum of_row = 10 * own + 8 * beside - 2 * (diagonal + far_beside) + far_above;
    const Sum of_column = 10 * own + 8 * above - 2 * (diagonal + far_above) + far_beside;
    return site == 1 ? packed(of_row, 16 * own, of_column) : packed(of_column, 16 * own, of_row);
  }

  [[nodiscard]] BV_PORTABLE uint32_t packed(Sum red, Sum green, Sum blue) const {
    const int shift = 4 + (sizeof(Sample) == 1 ? 0 : bits - 8);
    const auto level = [&](Sum sum) -> uint16_t {
      return clamped<Sum>(static_cast<Sum>(sum + (1 << (shift - 1))) >> shift, 0, 255);
    };
    const uint16_t low = level(red) | level(green) << 8, high = level(blue) | 0xff00;
    return low | uint32_t{high} << 16;
  }
};

struct PeakJob {
  ConstSamples source;
  uint32_t* peak;

  BV_PORTABLE void operator()(int x, int y, int /*z*/) const {
    raise_shared(peak, source.load<uint16_t>(source.pixel(x, y), 0));
  }
};

// Calls `X` with each job that there is.
#define BV_SENSOR_JOBS(X)           \
  X(sensor::DemosaicJob<uint8_t>);  \
  X(sensor::DemosaicJob<uint16_t>); \
  X(sensor::PeakJob)

}  // namespace beltvision::sensor
