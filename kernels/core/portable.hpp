// What the maths shared by both back ends is written with.
#pragma once

#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numbers>

#ifdef __CUDACC__
#define BV_PORTABLE __host__ __device__ inline
#else
#define BV_PORTABLE inline
#endif

#ifdef __CUDA_ARCH__
#define BV_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define BV_UNROLL
#else
#define BV_UNROLL _Pragma("GCC unroll 32")
#endif

namespace beltvision {

inline constexpr double kPi = std::numbers::pi;
constexpr double radians(double degrees) { return degrees * kPi / 180; }
constexpr double degrees(double radians) { return radians * 180 / kPi; }

// These take values, so that device code can pass them the host's constants. A NaN gives the bound.
template <class T>
BV_PORTABLE constexpr T at_least(T value, T bound) {
  return value > bound ? value : bound;
}
template <class T>
BV_PORTABLE constexpr T at_most(T value, T bound) {
  return value < bound ? value : bound;
}
template <class T>
BV_PORTABLE constexpr T clamped(T value, T low, T high) {
  return at_most(at_least(value, low), high);
}

BV_PORTABLE constexpr int ceil_div(int value, int divisor) { return (value + divisor - 1) / divisor; }
BV_PORTABLE constexpr int round_up(int value, int multiple) { return ceil_div(value, multiple) * multiple; }

BV_PORTABLE uint32_t bits_of(float value) {
  uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

BV_PORTABLE float float_of(uint32_t bits) {
  float value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// These pick the float or the double function alike on both back ends.
BV_PORTABLE float fused(float a, float b, float c) { return fmaf(a, b, c); }
BV_PORTABLE double fused(double a, double b, double c) { return fma(a, b, c); }
BV_PORTABLE float absolute(float value) { return fabsf(value); }
BV_PORTABLE double absolute(double value) { return fabs(value); }
BV_PORTABLE float root(float value) { return sqrtf(value); }
BV_PORTABLE double root(double value) { return sqrt(value); }
template <class Real>
BV_PORTABLE bool is_finite(Real value) {
  return absolute(value) < INFINITY;
}

// For a place that other threads change too. Returns what was there before.
template <class T>
BV_PORTABLE T add_shared(T* place, T value) {
#ifdef __CUDA_ARCH__
  return atomicAdd(place, value);
#else
  return std::atomic_ref(*place).fetch_add(value, std::memory_order_relaxed);
#endif
}

BV_PORTABLE void raise_shared(uint32_t* place, uint32_t value) {
#ifdef __CUDA_ARCH__
  if (value > *place) atomicMax(place, value);
#else
  const std::atomic_ref shared(*place);
  for (uint32_t seen = shared.load(std::memory_order_relaxed); value > seen;) {
    if (shared.compare_exchange_weak(seen, value, std::memory_order_relaxed)) return;
  }
#endif
}

// Where the parabola through three evenly spaced samples peaks, from -0.5 to 0.5 about the middle one.
BV_PORTABLE float peak_offset(float before, float peak, float after) {
  const float bend = (peak - before) + (peak - after);
  return bend > 0 ? clamped(0.5F * (after - before) / bend, -0.5F, 0.5F) : 0.F;
}

// Adding this, 1.5 * 2^23, to a small float rounds it, and leaves the whole number in its low bits.
inline constexpr float kRounder = 12582912.F;

template <class T>
struct Direction {
  T cos, sin;
};

// The direction of the angle high + low, up to a half turn, which neither a box nor a line can see.
// The maths libraries of host and device differ in their last bits; this does not.
BV_PORTABLE Direction<float> axis_of(float high, float low = 0) {
  const float quarters = fmaf(high, 0.636619772F, kRounder) - kRounder;
  const float rest = fmaf(quarters, 4.37113883e-8F, fmaf(quarters, -1.57079637F, high)) + low;
  const float z = rest * rest;
  const float sin =
      fmaf(rest * z, fmaf(z, fmaf(z, fmaf(z, 1.F / 362880, -1.F / 5040), 1.F / 120), -1.F / 6), rest);
  const float cos = fmaf(z, fmaf(z, fmaf(z, fmaf(z, 1.F / 40320, -1.F / 720), 1.F / 24), -0.5F), 1.F);
  if (static_cast<int>(quarters) % 2 != 0) return {-sin, cos};
  return {cos, sin};
}

BV_PORTABLE Direction<double> precise_axis_of(double angle) {
  const double quarters = rint(angle * 0.6366197723675814);
  const double rest = fma(quarters, -6.123233995736766e-17, fma(quarters, -1.5707963267948966, angle));
  double sinc = 1;
  double cos = 1;
  for (int k = 16; k > 0; k -= 2) {
    sinc = fma(rest * rest * (-1.0 / (k * (k + 1))), sinc, 1.0);
    cos = fma(rest * rest * (-1.0 / (k * (k - 1))), cos, 1.0);
  }
  if (quarters != 2 * rint(quarters * 0.5)) return {-sinc * rest, cos};
  return {cos, sinc * rest};
}

}  // namespace beltvision
