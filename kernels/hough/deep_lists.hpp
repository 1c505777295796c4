// For the forward Deep Hough transform of small planes: each bin's pixels, listed for a warp to read.
#pragma once

#include <vector>

#include "kernels/hough/deep_math.hpp"

namespace beltvision::deep_hough {

// A plane lies in slots, padded to odd sides and between two runs of zeros. The last slot mirrors the first,
// so the list of a bin at or above the middle one also serves the bin opposite.
struct SlotLayout {
  Size size;
  int banks;  // lanes that read at once, which is also the length of each run of zeros

  [[nodiscard]] BV_PORTABLE int pitch() const { return size.width | 1; }
  [[nodiscard]] BV_PORTABLE int slots() const { return pitch() * (size.height | 1) + 2 * banks; }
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
  PixelLists(DeepHoughShape shape, std::span<const Normal> normals, int banks);

  std::vector<int> starts{0};    // of each task's steps, and their end
  std::vector<Step> steps;       // [step][lane], with one more to read ahead
  std::vector<Targets> targets;  // [task][lane]
};

}  // namespace beltvision::deep_hough
