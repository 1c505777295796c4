#pragma once

#include <algorithm>
#include <span>

#include "kernels/warp/sampling.hpp"

namespace beltvision {
namespace warping {

// With floats they are FixedPointJobs, and with doubles the filter's PreciseJobs.
template <class Real>
struct Warps {
  std::span<const Setup<Real>> parts;  // at most kMaxPlanes
  std::span<const Task<Real>> tasks;   // if there are any, there is one part, and each makes a picture of it
  Filter filter;

  // The part of a task.
  [[nodiscard]] Setup<Real> picture(size_t index) const {
    Setup<Real> one = parts[0];
    one.source.data = one.source.pixel(0, 0, tasks[index].image);
    one.target.data = one.target.pixel(0, 0, static_cast<int>(index));
    one.map = tasks[index].map;
    return one;
  }
};

// Whether a pixel's samples, of this size, fill it without a gap.
template <class Byte>
bool is_packed(const SamplesOf<Byte>& samples, int channels, ptrdiff_t bytes) {
  return samples.pixel_step == channels * bytes &&
         std::is_permutation(samples.offsets.begin(), samples.offsets.begin() + channels,
                             std::array<ptrdiff_t, kMaxChannels>{0, bytes, 2 * bytes, 3 * bytes}.begin());
}

// How far the source's coordinates move, either way, for a step in the target. NaN beyond the horizon.
struct Slopes {
  float u_across, u_down, v_across, v_down;
};

template <class Real>
Slopes slopes_at(const Matrix<Real>& m, int x, int y) {
  Spot2<Real> spot{static_cast<Real>(x), static_cast<Real>(y)};
  const Real depth = m[6] * spot.x + m[7] * spot.y + m[8];
  const Real scale = project(m, spot) ? 1 / depth : NAN;
  const auto slope = [&](Real top, Real at, Real bottom) {
    return static_cast<float>(std::abs(top - at * bottom) * scale);
  };
  return {slope(m[0], spot.x, m[6]), slope(m[1], spot.x, m[7]), slope(m[3], spot.y, m[6]),
          slope(m[4], spot.y, m[7])};
}

// In pixels, in the middle of the target, and leaving the lens's distortion out.
template <class Real>
Slopes typical_slopes(const Setup<Real>& setup, const Matrix<Real>& map) {
  const float units = std::is_same_v<Real, float> ? kOne : 1;
  const float u = (setup.has_lens ? std::abs(setup.to_pixels[0]) : 1) / units;
  const float v = (setup.has_lens ? std::abs(setup.to_pixels[4]) : 1) / units;
  const Slopes slopes = slopes_at(map, setup.target.width / 2, setup.target.height / 2);
  return {slopes.u_across * u, slopes.u_down * u, slopes.v_across * v, slopes.v_down * v};
}

}  // namespace warping

namespace cpu {
template <class Real>
void warp(Device& device, const warping::Warps<Real>& warps);
}
namespace cuda {
template <class Real>
void warp(Device& device, const warping::Warps<Real>& warps);
}

}  // namespace beltvision
