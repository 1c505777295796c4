// For the forward Deep Hough transform of large planes: digital lines to walk along.
//
// Let v be the axis that an angle's lines follow most, and u the other, both from the middle pixel. A walk is
// u = start + round(slope v) over a stretch of v. Neighbouring walks read neighbouring pixels, and each meets
// only a few bins. A plane is first folded, each pixel beside its mirror image, so only v >= 0 is walked.
#pragma once

#include <vector>

#include "kernels/hough/deep_math.hpp"

namespace beltvision::deep_hough {

inline constexpr int kWalksEach = 3, kWalksPerWarp = 32 * kWalksEach;

// Where a folded plane lies in the scratch, in pairs of floats. Its margins stay zero.
struct Fold {
  int origin, pitch;
};

// The walks of one angle over one stretch.
struct Strip {
  float per_u, per_v;  // the normal, turned so that per_u is positive
  float slope;
  Span stretch;
  int first_u, walks;
  Fold fold;

  [[nodiscard]] BV_PORTABLE int middle() const { return (stretch.begin + stretch.end) / 2; }
  // The step across, plus kRounder.
  [[nodiscard]] BV_PORTABLE float shift_at(float from_middle) const {
    return fmaf(from_middle, slope, kRounder);
  }
};

struct AngleStrips {
  int first, step, count;
  int sign;  // that made per_u positive
};

struct WalkPlan {
  // Looks at every pixel, so that bins_met is certain.
  WalkPlan(DeepHoughShape shape, std::span<const Normal> normals);

  // The walks of all strips, before a plan is made.
  static int64_t walk_count(DeepHoughShape shape);

  std::array<Fold, 2> folds{};  // with y as v, and with x
  int folded_length = 0;
  int walks_per_strip;
  int reach;         // bins from the middle one that first_walks covers
  int bins_met = 2;  // by one walk, at most
  std::vector<Strip> strips;
  std::vector<AngleStrips> angles;
  std::vector<int16_t> lowest_bins;  // [strip][walk]
  std::vector<int16_t> first_walks;  // [strip][reach + bin]: the first whose lowest bin is at least that

 private:
  void add_strips(DeepHoughShape shape, std::span<const Normal> normals, bool along_x);
  void find_bins(const Strip& strip);
};

}  // namespace beltvision::deep_hough
