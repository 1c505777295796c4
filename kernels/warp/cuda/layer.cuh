// What a thread of the general kernel knows of its part of a picture.
#pragma once

#include "kernels/warp/sampling.hpp"

namespace beltvision::cuda {

// A thread's pixels lie in a row, this far apart.
inline constexpr int kSpacing = 32;

struct Steps {
  int pixel, row;  // in bytes; 0 along a side of one pixel
};

template <class Real>
struct Layer : warping::Setup<Real> {
  int lane_bits;  // 2^this of a warp's lanes lie abreast
  Steps source_steps, target_steps;
  // A warp whose top left taps all lie below these takes the quick way, with no checks and with offsets of 32
  // bits. They are 0 if the layer does not suit it.
  uint32_t quick_columns, quick_rows;

  // In fixed point.
  bool packed;            // a pixel of several bytes moves as a whole
  uint32_t border_pixel;  // in the order of a wide pixel's bytes, or else of the channels

  // In double precision.
  SampleType type;
  bool may_guess;  // the floors of its coordinates
  double shift;
  warping::Rounding rounding;
  std::array<float, kMaxChannels> border_floats;
};

template <class Real>
struct Picture {
  warping::Matrix<Real> map;
  const uint8_t* source;
  uint8_t* target;
};

// Keeps the compiler from working out, before a loop over channels, what it would then have no registers for.
__device__ inline int afresh(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

template <bool Quick, class Byte>
__device__ Byte* pixel_at(Byte* picture, Steps steps, int x, int y) {
  if constexpr (Quick) return picture + static_cast<uint32_t>(y * steps.row + x * steps.pixel);
  return picture + int64_t{y} * steps.row + int64_t{x} * steps.pixel;
}

// Calls `make` in a loop that stays rolled, for long code, and yet keeps its results in registers.
template <class T, int Count, class Make>
__device__ void fill_in_turn(T (&results)[Count], Make make) {
#pragma unroll 1
  for (int i = 0; i < Count; ++i) {
#pragma unroll
    for (int j = 1; j < Count; ++j) results[j - 1] = results[j];
    results[Count - 1] = make(i);
  }
}

}  // namespace beltvision::cuda
