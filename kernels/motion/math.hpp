// How well a picture matches an earlier one that is moved along y.
//
// Narrow lanes run down the picture. Only whether a lane's brightness rises or falls is kept, so the faint
// grain of a belt weighs as much as the edge of a shadow, and 64 places are compared at once.
#pragma once

#include <bit>

#include "kernels/core/image.hpp"
#include "kernels/core/overlap.hpp"

namespace beltvision::motion {

inline constexpr int kLaneWidth = 16;  // pixels
inline constexpr int kMaxLanes = 32, kMaxSamples = 1024, kWords = kMaxSamples / 64;
inline constexpr int kMaxReach = kMaxSamples / 2 - 1, kMaxShifts = 2 * kMaxReach + 1;

struct Layout {
  int left, lane_pitch;  // multiples of kLaneWidth
  int lanes;
  int top, sample_rows;  // a sample is the sum of that many rows of a lane
  int samples;
};

// A bit for each sample of a lane. The last word stays empty, for shifts to read.
struct Slopes {
  std::array<uint64_t, kWords + 1> sloped, rising;
};

struct Job {
  ConstPlane luma;
  Layout layout;
  Slopes* slopes;           // out: one for each lane
  const Slopes* reference;  // those of the earlier picture
  int reach;                // the shifts are from -reach to reach, in samples
  int32_t* agreement;       // one for each shift, and zero beforehand: slopes alike, less slopes opposed
  int32_t* next_agreement;  // kMaxShifts places, which are set to zero for the next job
  Overlap overlap = Overlap::none;
};

// Of the samples around `index`, which must be at least 2 from either end.
BV_PORTABLE int slope_at(const int32_t* samples, int index) {
  return samples[index + 2] + samples[index + 1] - samples[index - 1] - samples[index - 2];
}

BV_PORTABLE int count_bits(uint64_t word) {
#ifdef __CUDA_ARCH__
  return __popcll(word);
#else
  return std::popcount(word);
#endif
}

// Between each sample of `before` and the sample of `now` that lies `shift` farther down.
BV_PORTABLE int agreement_at(const Slopes& now, const Slopes& before, int samples, int shift) {
  const Slopes& lower = shift < 0 ? before : now;
  const Slopes& upper = shift < 0 ? now : before;
  const int distance = shift < 0 ? -shift : shift;
  const int words = distance / 64;
  const int bits = distance % 64;
  int sum = 0;
  for (int i = 0; i + words < ceil_div(samples, 64); ++i) {
    const uint64_t sloped = lower.sloped[i + words] >> bits | lower.sloped[i + words + 1] << 1 << (63 - bits);
    const uint64_t rising = lower.rising[i + words] >> bits | lower.rising[i + words + 1] << 1 << (63 - bits);
    const uint64_t both = sloped & upper.sloped[i];
    sum += count_bits(both) - 2 * count_bits(both & (rising ^ upper.rising[i]));
  }
  return sum;
}

}  // namespace beltvision::motion
