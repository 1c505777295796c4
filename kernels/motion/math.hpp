// How well a picture matches earlier ones that are moved along y.
//
// Narrow lanes run down the picture. Only whether a lane's brightness rises or falls is kept, so the faint
// grain of a belt weighs as much as the edge of a shadow, and many places are compared at once.
#pragma once

#include "kernels/core/image.hpp"

namespace beltvision::motion {

inline constexpr int kLaneWidth = 16;  // pixels
inline constexpr int kMaxLanes = 32, kMaxSamples = 1024;
inline constexpr int kMaxMatches = 10, kMaxReach = 63;
inline constexpr int kPatch = 32;   // samples of a lane
inline constexpr int kWhole = 256;  // of a share
// Each picture's share in the background. It never varies, since it moves the places of the changes.
inline constexpr int kFade = 112;

// The first layers hold the signs of what has lately changed, each at a third of the resolution of the one
// before. The last two hold those of the slopes that are no part of the picture's fixed pattern: the grain is
// all of them, and the marks are the bold ones.
inline constexpr int kScales = 3, kShrink = 3, kGrain = kScales, kMarks = kGrain + 1, kLayers = kMarks + 1;

// How many samples a place of the layer stands for.
BV_PORTABLE constexpr int stride_of(int layer) {
  return layer == 1 ? kShrink : layer == 2 ? kShrink * kShrink : 1;
}
// Each layer ends in at least 32 empty places, for shifts to read.
BV_PORTABLE constexpr int room_of(int layer) { return round_up(kMaxSamples / stride_of(layer), 32) + 32; }
BV_PORTABLE constexpr int start_of(int layer) {
  return layer < 2 ? layer * room_of(0)
                   : room_of(1) + (layer == 2 ? room_of(0) : room_of(2) + (layer - 2) * room_of(0));
}
inline constexpr int kPlaces = start_of(kLayers);

using LaneSet = uint32_t;  // a bit for each

struct Lane {
  int16_t left;        // a multiple of kLaneWidth
  int16_t begin, end;  // the samples that may be grain or marks
};

struct Layout {
  int top, sample_rows;  // a sample is the sum of that many rows of a lane
  int samples;
  int lane_count;
  std::array<Lane, kMaxLanes> lanes;
  LaneSet belt;                   // only these have a fixed pattern, and add to the change
  std::array<LaneSet, 2> beside;  // to the left and the right of it

  [[nodiscard]] BV_PORTABLE int places(int layer) const { return samples / stride_of(layer); }
  // The slope across a step of one grey level.
  [[nodiscard]] BV_PORTABLE int level() const { return 2 * kLaneWidth * sample_rows; }
};

// A bit for each place of each lane. Each back end orders them in its own way.
struct Signs {
  std::array<uint32_t, kPlaces> sloped, rising;
};

// What is carried from picture to picture for each sample of each lane, in the back end's own order too.
struct Traces {
  using Values = std::array<int32_t, size_t{kMaxSamples} * kMaxLanes>;
  Values background;  // a running mean of the sample, in sixteenths
  Values slope;
  Values fixed;  // a running mean of the slope, in sixteenths
};

// One layer of this picture against that of an earlier one, at the shifts from centre - reach to centre +
// reach.
struct Match {
  int picture, layer;
  LaneSet lanes;
  int centre, reach;
};

struct Plan {
  int picture;  // where this one's signs go
  int learn;    // its share in the fixed pattern
  int match_count;
  std::array<Match, kMaxMatches> matches;
};

struct Curve {
  // Signs alike, less signs opposed, with the centre in the middle.
  std::array<int32_t, 2 * kMaxReach + 1> agreement;
  int32_t signs;  // how many this picture has
};

struct Totals {
  int32_t change;   // of the belt's slopes, since the earlier traces
  int32_t patches;  // of the belt that have a mark
  std::array<Curve, kMaxMatches> curves;
};

struct Job {
  ConstPlane luma;
  Layout layout;
  Plan plan;
  Signs* pictures;
  const Traces* traces;
  Traces* next_traces;
  Totals* totals;       // zero beforehand
  Totals* next_totals;  // set to zero for the next job
};

// Of the values around one, which lie `step` apart. It must be at least 2 from either end.
BV_PORTABLE int32_t slope_at(const int32_t* value, ptrdiff_t step) {
  return value[2 * step] + value[step] - value[-step] - value[-2 * step];
}

// A place of the next layer, from the `count` values of a lane. Its weights are a triangle, since a plain sum
// would let a weave through.
BV_PORTABLE int32_t shrunk_at(const int32_t* values, ptrdiff_t step, int count, int place) {
  const auto at = [&](int index) { return values[clamped(kShrink * place + index, 0, count - 1) * step]; };
  return at(-1) + 2 * at(0) + 3 * at(1) + 2 * at(2) + at(3);
}

BV_PORTABLE int32_t share_of(int32_t value, int share) { return (value * share + kWhole / 2) >> 8; }
BV_PORTABLE int32_t size_of(int32_t value) { return value < 0 ? -value : value; }

// What the background lacks of a sample.
BV_PORTABLE int32_t novelty_of(int32_t sample, int32_t background) { return 16 * sample - background; }
BV_PORTABLE int32_t faded(int32_t background, int32_t novelty) {
  return background + share_of(novelty, kFade);
}
BV_PORTABLE int32_t learned(int32_t fixed, int32_t slope, int share) {
  return fixed + share_of(16 * slope - fixed, share);
}

// Whether a slope of the novelty is more than the trail that rounding and old pictures leave.
BV_PORTABLE bool is_sloped(int32_t slope, int layer, int level) {
  return size_of(slope) > level * stride_of(layer) * stride_of(layer);
}

BV_PORTABLE bool is_grain(int32_t slope, int32_t fixed) {
  return (slope != 0) & (size_of(16 * slope - fixed) > 8 * size_of(slope));
}
BV_PORTABLE bool is_bold(int32_t slope, int level) { return 2 * size_of(slope) > 3 * level; }

// Limited, so that the digits of a clock weigh little.
BV_PORTABLE int32_t change_of(int32_t slope, int32_t before, int level) {
  return at_most(size_of(slope - before), 16 * level);
}

}  // namespace beltvision::motion
