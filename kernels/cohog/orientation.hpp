// Gradient orientation and strength, for either gradient and any number of bins.
#pragma once

#include <limits>

#include "kernels/cohog/math.hpp"
#include "kernels/core/overlap.hpp"

namespace beltvision {

enum class Gradient {
  prewitt,  // dx: the 3x3 patch's right column minus its left; dy: its top row minus its bottom
  central,  // dx: right minus left; dy: below minus above
};

struct Orientations {
  static constexpr int kMinBins = 4, kMaxBins = 16;

  Gradient gradient = Gradient::prewitt;
  int bins = cohog::kBins;

  bool operator==(const Orientations&) const = default;

  // The direction from dark to bright in the middle of a bin, in degrees clockwise on screen.
  [[nodiscard]] double centre_of(int bin) const {
    return (gradient == Gradient::prewitt ? 2 - bin : bin - 2) * 360.0 / bins;
  }
};

namespace cohog {

// The rule cuts the angle to whole degrees, so bins part at whole degrees, and sign tests against those
// directions give what atan2 would for every gradient of an 8-bit picture.
struct BinRule {
  // Throws an InputError unless there are from 4 to 16.
  explicit BinRule(int bin_count);

  struct Border {
    int32_t cos, sin;
  };
  struct Half {
    std::array<Border, Orientations::kMaxBins / 2> borders;
    int count;
  };
  std::array<Half, 2> halves{};  // for dy >= 0, and for dy < 0
  int bins;

  BV_PORTABLE int operator()(int dx, int dy) const {
    const Half& half = halves[dy < 0 ? 1 : 0];
    const int64_t rise = dy < 0 ? -dy : dy;
    int passed = 0;
    for (int i = 0; i < half.count; ++i)
      passed += rise * half.borders[i].cos >= int64_t{dx} * half.borders[i].sin ? 1 : 0;
    if (dy == 0 && dx >= 0) passed = 0;
    const int bin = dy < 0 ? 2 - passed : 2 + passed;
    return bin < 0 ? bin + bins : bin >= bins ? bin - bins : bin;
  }
};

// Picture z starts z * height rows down each plane. Any alignment will do.
struct OrientationJob {
  ConstPlane luma;
  Plane bins, strength;  // there may be no strength
  Gradient gradient;
  BinRule rule;
  int min_squared;

  BV_PORTABLE void operator()(int x, int y, int z) const {
    const int row = z * luma.height + y;
    int bin = kNoBin;
    int squared = 0;
    if (x > 0 && y > 0 && x < luma.width - 1 && y < luma.height - 1) {
      const uint8_t* above = luma.row(row - 1) + x;
      const uint8_t* here = luma.row(row) + x;
      const uint8_t* below = luma.row(row + 1) + x;
      int dx = here[1] - here[-1];
      int dy = below[0] - above[0];
      if (gradient == Gradient::prewitt) {
        dx += above[1] - above[-1] + below[1] - below[-1];
        dy = above[-1] - below[-1] + above[1] - below[1] - dy;
      }
      squared = dx * dx + dy * dy;
      if (squared >= min_squared) bin = rule(dx, dy);
    }
    bins.row(row)[x] = static_cast<uint8_t>(bin);
    if (strength.data != nullptr)
      strength.row(row)[x] = static_cast<uint8_t>(at_most(sqrtf(static_cast<float>(squared)), 255.F));
  }
};

}  // namespace cohog

// The columns that are wanted. Others may be left as they were.
using Stripes = std::array<Span, 2>;
inline constexpr Stripes kAllColumns{{{0, std::numeric_limits<int>::max()}}};

struct GradientParams {
  Orientations orientations;
  double min_gradient = cohog::kDefaultMinGradient;
  Stripes stripes = kAllColumns;
};

// The bin is cohog::kNoBin on the picture's border and where the gradient is weaker than the minimum.
// Strength is min(255, floor(magnitude)), and its plane may be empty. With a `count`, each plane holds that
// many pictures, one below the other.
void orient(Device& device, ConstPlane luma, const GradientParams& params, Plane bins, Plane strength,
            int count = 1, Overlap overlap = Overlap::none);

}  // namespace beltvision
