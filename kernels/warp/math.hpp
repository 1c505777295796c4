// One pixel of an 8-bit bilinear warp: float32 coordinates rounded to 1/1024 px, then integer blending.
#pragma once

#include "kernels/core/image.hpp"

namespace beltvision::warping {

inline constexpr int kFractionBits = 10;
inline constexpr int kOne = 1 << kFractionBits;

// Adding this to a coordinate from -64 px to kMaxQuickSide, times kOne, leaves it in the float's mantissa.
inline constexpr float kMantissaShift = 8388608.F + 64 * kOne;
inline constexpr int kOrigin = (0x4b000000 >> kFractionBits) + 64;
// A smaller depth is beyond the horizon.
inline constexpr float kMinDepth = 1e-12F;

// From output to input pixels. The first two rows are multiplied by kOne.
using PlaneMap = std::array<float, 9>;

// In place of the `u` of a pixel that sees only the border. No sum with kMantissaShift has these bits.
inline constexpr uint32_t kUnseen = 1;

struct Spot {
  uint32_t u, v;  // the bits of the shifted coordinates
  float depth;
};

// Any float outside the mantissa's range gives a pixel outside every picture.
BV_PORTABLE int whole(uint32_t coordinate) { return static_cast<int>(coordinate >> kFractionBits) - kOrigin; }

// 1 / depth. On the GPU this is the division without its range checks, which no depth above kMinDepth needs.
BV_PORTABLE float reciprocal(float depth) {
#ifdef __CUDA_ARCH__
  float rough;
  asm("rcp.approx.ftz.f32 %0,%1;" : "=f"(rough) : "f"(depth));
  return fmaf(rough, fmaf(-depth, rough, 1.F), rough);
#else
  return 1.F / depth;
#endif
}

BV_PORTABLE Spot locate(const PlaneMap& m, float x, float y) {
  const float depth = fmaf(m[6], x, fmaf(m[7], y, m[8]));
  const float scale = reciprocal(depth);
  return {bits_of(fmaf(fmaf(m[0], x, fmaf(m[1], y, m[2])), scale, kMantissaShift)),
          bits_of(fmaf(fmaf(m[3], x, fmaf(m[4], y, m[5])), scale, kMantissaShift)), depth};
}

struct Taps {
  uint32_t top_left, top_right, bottom_left, bottom_right;
};

// The blend times kOne squared, plus a half.
BV_PORTABLE uint32_t weighted_sum(Taps taps, Spot spot) {
  const uint32_t right = spot.u % kOne;
  const uint32_t down = spot.v % kOne;
  const uint32_t top = taps.top_left * (kOne - right) + taps.top_right * right;
  const uint32_t bottom = taps.bottom_left * (kOne - right) + taps.bottom_right * right;
  return top * (kOne - down) + kOne * kOne / 2 + bottom * down;
}

BV_PORTABLE uint32_t blend(Taps taps, Spot spot) { return weighted_sum(taps, spot) >> 2 * kFractionBits; }

}  // namespace beltvision::warping
