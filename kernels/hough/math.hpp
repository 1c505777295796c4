// Votes and peaks of the line transform, in integers.
#pragma once

#include "kernels/cohog/math.hpp"
#include "kernels/core/image.hpp"

namespace beltvision {

// x cos + y sin = rho, from the top-left pixel, with theta in [0, pi).
struct Line {
  float rho, theta, cos, sin;
  uint32_t votes;    // 0: an empty place in a list
  int32_t polarity;  // +1 if the side that (cos, sin) points to is the brighter, else -1; 0 if unknown
};

namespace hough {

// A vote is the gradient's strength up to this, so that a short bright streak cannot outvote a long edge.
inline constexpr int kMaxVote = 120;
inline constexpr double kMaxRhoStep = 1000;  // or a bin's votes could overflow
inline constexpr int kFractionBits = 16;
inline constexpr int kMaxPolarities = 2;
inline constexpr int kMaxOrientations = 16;
// A peak beats this many bins on each side.
inline constexpr int kPeakRhos = 2, kPeakAngles = 1;

struct Angle {
  int32_t cos, sin;  // divided by the rho step, in fixed point
  uint32_t bins;     // bit b: orientation b votes here, with the bright side ahead; bit 16 + b: behind
};

// A band of columns with votes of its own. Rho is measured from its centre, which keeps peaks compact.
struct Band {
  Span columns;
  int centre_x, centre_y;
};

struct Space {
  int angles, rhos;  // rhos is odd, with rho = 0 in the middle
  bool wraps;        // the angles fill a half turn
  float first_angle, angle_step, rho_step;
  uint32_t threshold;
  int polarities;    // 1 for voters without orientations
  int echo_angles;   // how far from a peak to look for a line that explains it
  float echo_votes;  // what a line gives to another that crosses it at one angle step
  float echo_rhos;   // how far apart their rhos can be
  float picture_scale, vote_scale;

  [[nodiscard]] BV_PORTABLE int bins() const { return polarities * angles * rhos; }
  // The most peaks that a band can have.
  [[nodiscard]] BV_PORTABLE int max_peaks() const {
    return polarities * ceil_div(angles, kPeakAngles + 1) * ceil_div(rhos, kPeakRhos + 1);
  }
};

struct Bin {
  int polarity, angle, rho;
};

// Each back end lays out its votes as suits it. Ties are settled by index_of() alone.
struct Votes {
  const uint32_t* data;
  int polarity_stride, angle_stride, rho_stride;

  [[nodiscard]] BV_PORTABLE uint32_t at(Bin b) const {
    return data[b.polarity * polarity_stride + b.angle * angle_stride + b.rho * rho_stride];
  }
};

// 0 or 1, or -1 if a pixel of this orientation does not vote at this angle.
BV_PORTABLE int polarity_of(const Angle& angle, uint32_t orientation) {
  if ((angle.bins >> orientation & 1) != 0) return 0;
  return (angle.bins >> (kMaxOrientations + orientation) & 1) != 0 ? 1 : -1;
}

// x and y are from the band's centre, and the result is from the middle bin.
BV_PORTABLE int rho_of(const Angle& angle, int x, int y) {
  return (x * angle.cos + y * angle.sin + (1 << (kFractionBits - 1))) >> kFractionBits;
}

BV_PORTABLE int index_of(const Space& space, Bin b) {
  return (b.polarity * space.angles + b.angle) * space.rhos + b.rho;
}

// Moves a bin. Past the end of a half turn, rho and polarity change sign. False if it leaves the space.
BV_PORTABLE bool step(const Space& space, Bin& b, int angles, int rhos) {
  b = {b.polarity, b.angle + angles, b.rho + rhos};
  if (b.angle < 0 || b.angle >= space.angles) {
    if (!space.wraps) return false;
    b = {space.polarities - 1 - b.polarity, b.angle + (b.angle < 0 ? space.angles : -space.angles),
         space.rhos - 1 - b.rho};
  }
  return b.rho >= 0 && b.rho < space.rhos;
}

// Sorts by falling votes, ties to the lower index, and is never 0.
using PeakKey = unsigned long long;
BV_PORTABLE PeakKey key_of(const Space& space, Bin b, uint32_t votes) {
  return PeakKey{votes} << 32 | ~static_cast<uint32_t>(index_of(space, b));
}

BV_PORTABLE Bin bin_of(const Space& space, PeakKey key) {
  const int index = static_cast<int>(~static_cast<uint32_t>(key));
  return {index / space.rhos / space.angles, index / space.rhos % space.angles, index % space.rhos};
}

// Lines that cross at a small angle share many pixels, so a short or strong line has a fan of echoes. This
// is whether a line so many angles apart can give a bin all of these votes.
BV_PORTABLE bool may_be_echo(const Space& space, uint32_t sum, int apart) {
  return apart <= space.echo_angles &&
         static_cast<float>(sum) * static_cast<float>(apart) <= space.echo_votes;
}

// How many rhos away such a line can be.
BV_PORTABLE int echo_reach(const Space& space, int apart) {
  return static_cast<int>(space.echo_rhos * static_cast<float>(apart)) + 1;
}

// Whether the bin that lies so far from a peak's is the stronger.
BV_PORTABLE bool is_outvoted(const Space& space, const Votes& votes, Bin bin, PeakKey own, int angles,
                             int rhos) {
  Bin other = bin;
  if (!step(space, other, angles, rhos)) other = bin;
  return key_of(space, other, votes.at(other)) > own;
}

// Whether a stronger bin at a near angle explains all of this one's votes.
BV_PORTABLE bool is_echo(const Space& space, const Votes& votes, Bin bin) {
  const PeakKey own = key_of(space, bin, votes.at(bin));
  for (int apart = 1; may_be_echo(space, votes.at(bin), apart); ++apart) {
    for (int rhos = -echo_reach(space, apart); rhos <= echo_reach(space, apart); ++rhos) {
      if (is_outvoted(space, votes, bin, own, apart, rhos) ||
          is_outvoted(space, votes, bin, own, -apart, rhos))
        return true;
    }
  }
  return false;
}

// For a bin above the threshold.
BV_PORTABLE bool is_peak(const Space& space, const Votes& votes, Bin bin) {
  const PeakKey own = key_of(space, bin, votes.at(bin));
  bool peak = true;
  // A neighbour outside the space is replaced by one inside.
  BV_UNROLL
  for (int angles = -kPeakAngles; angles <= kPeakAngles; ++angles) {
    Bin beside = bin;
    if (!step(space, beside, angles, 0)) beside = bin;
    BV_UNROLL
    for (int rhos = -kPeakRhos; rhos <= kPeakRhos; ++rhos) {
      const Bin other{beside.polarity, beside.angle, clamped(beside.rho + rhos, 0, space.rhos - 1)};
      peak &= key_of(space, other, votes.at(other)) <= own;
    }
  }
  return peak && !is_echo(space, votes, bin);
}

// The line of a peak, placed between the bins around it.
BV_PORTABLE Line line_of(const Space& space, const Band& band, const Votes& votes, PeakKey key) {
  const Bin bin = bin_of(space, key);
  const auto between = [&](int angles, int rhos) {
    Bin before = bin;
    Bin after = bin;
    if (!step(space, before, -angles, -rhos) || !step(space, after, angles, rhos)) before = after = bin;
    return peak_offset(static_cast<float>(votes.at(before)), static_cast<float>(votes.at(bin)),
                       static_cast<float>(votes.at(after)));
  };
  const int middle = space.rhos / 2;
  float rho = (static_cast<float>(bin.rho - middle) + between(0, 1)) * space.rho_step;
  float theta = fmaf(static_cast<float>(bin.angle) + between(1, 0), space.angle_step, space.first_angle);
  int polarity = space.polarities == 1 ? 0 : 1 - 2 * bin.polarity;
  constexpr auto kHalfTurn = static_cast<float>(kPi);
  if (theta < 0 && theta + kHalfTurn >= kHalfTurn) theta = 0;
  if (theta < 0 || theta >= kHalfTurn) {
    theta += theta < 0 ? kHalfTurn : -kHalfTurn;
    rho = -rho;
    polarity = -polarity;
  }
  auto normal = axis_of(theta);
  if (theta > 0.75F * kHalfTurn   ? normal.cos > 0
      : theta > 0.25F * kHalfTurn ? normal.sin < 0
                                  : normal.cos < 0) {
    normal = {-normal.cos, -normal.sin};  // axis_of() is blind to a half turn
  }
  rho += fmaf(static_cast<float>(band.centre_x), normal.cos, static_cast<float>(band.centre_y) * normal.sin);
  rho = fmaf(rho, space.picture_scale, (space.picture_scale - 1) / 2 * (normal.cos + normal.sin));
  const double sum = static_cast<double>(key >> 32) * space.vote_scale;
  return {rho, theta, normal.cos, normal.sin, static_cast<uint32_t>(clamped(rint(sum), 1.0, 4e9)), polarity};
}

}  // namespace hough
}  // namespace beltvision
