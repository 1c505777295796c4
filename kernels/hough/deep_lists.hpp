// For the forward Deep Hough transform of many planes: each bin's pixels, listed for a warp to read.
#pragma once

#include <vector>

#include "kernels/hough/deep_math.hpp"

namespace beltvision::deep_hough {

inline constexpr int kPlanesAtOnce = 4;
inline constexpr int kBanks = 32 / kPlanesAtOnce;  // lanes that read at once

// A plane is taken in as many bands as it needs to fit shared memory. Their rows are interleaved, so that
// each has a like share of every bin. A band lies in slots, padded to an odd width and between two runs of
// kBanks zeros. The last slot mirrors the first, so the list of a bin at or above the middle one also serves
// the bin opposite.
struct SlotLayout {
  Size size;
  int bands;

  [[nodiscard]] BV_PORTABLE int pitch() const { return size.width | 1; }
  [[nodiscard]] BV_PORTABLE int half_rows() const { return ceil_div(size.height / 2 + 1, bands); }
  [[nodiscard]] BV_PORTABLE int slots() const { return pitch() * 2 * half_rows() + 2 * kBanks; }
  // From the plane's middle row, which the first band has twice.
  [[nodiscard]] BV_PORTABLE int down_of(int band, int row, int half) const {
    return row >= half ? (row - half) * bands + band : (row + 1 - half) * bands - band;
  }
};

struct PixelLists {
  // Four slots that one lane reads.
  struct alignas(8) Step {
    std::array<uint16_t, 4> slots;
  };
  // A lane's two bins, or -1.
  struct alignas(8) Targets {
    int bin, opposite;
  };

  // A task is the lists of 32 lanes. Tasks run from the longest to the shortest.
  PixelLists(DeepHoughShape shape, std::span<const Normal> normals, SlotLayout layout);

  std::vector<int> starts{0};    // of the steps of each [band][task], and their end
  std::vector<Step> steps;       // [step][lane], with two more to read ahead
  std::vector<Targets> targets;  // [task][lane]
};

}  // namespace beltvision::deep_hough
