// The arithmetic of orientations, of shrinking and of candidates.
#pragma once

#include "kernels/core/image.hpp"
#include "kernels/rbox/math.hpp"

namespace beltvision::cohog {

// ---- Orientation

inline constexpr int kBins = 8;
inline constexpr uint8_t kNoBin = 255;
inline constexpr int kDefaultMinGradient = 10;

// Cutting the angle toward zero puts the borders between bins at +-23, 68, 113 and 158 degrees.
inline constexpr int kTangentOne = 1 << 20, kTangent23 = 445094, kTangent22 = 423652;

// Four sign tests give what atan2 would, for every gradient of an 8-bit picture. dy points up.
BV_PORTABLE int orientation_bin(int dx, int dy) {
  const int rise = dy < 0 ? -dy : dy;
  const int borders = int{dx * kTangent23 < rise * kTangentOne} + int{dx * kTangentOne < rise * kTangent22} +
                      int{dx * kTangentOne < -rise * kTangent23} + int{dx * kTangent22 < -rise * kTangentOne};
  return (dy < 0 ? 2 - borders : 2 + borders) & (kBins - 1);
}

// ---- Shrinking: an output pixel is the mean of a box of input, whose sides lie on sixteenths of a pixel.

inline constexpr int kSubpixels = 16;

struct ShrinkRule {
  int step;  // input pixels per output pixel, times 65536
  int box;   // in sixteenths; never less than one pixel, which enlarges bilinearly

  // In sixteenths from the input's edge. Negative when the first box of an enlargement starts outside.
  [[nodiscard]] BV_PORTABLE int start(int output) const {
    const int64_t centre = static_cast<int64_t>(2 * output + 1) * step;  // in 2^-17 pixels
    return static_cast<int>((centre - static_cast<int64_t>(box) * 4096 + 4096) >> 13);
  }
  // How many sixteenths of a pixel the box from `from` covers.
  [[nodiscard]] BV_PORTABLE int cover(int from, int pixel) const {
    return at_most(from + box, (pixel + 1) * kSubpixels) - at_least(from, pixel * kSubpixels);
  }
  [[nodiscard]] BV_PORTABLE Span pixels(int from) const { return {from >> 4, ((from + box - 1) >> 4) + 1}; }
  [[nodiscard]] BV_PORTABLE uint8_t mean(uint32_t sum) const {
    const uint32_t area = box * box;
    return static_cast<uint8_t>((sum + area / 2) / area);
  }
};

// ---- Co-occurrence counts, laid out as [offset][bin][neighbour's bin] for each cell

inline constexpr int kCell = 6;  // pixels
inline constexpr int kOffsets = 31;
inline constexpr int kPairs = kBins * kBins;
inline constexpr int kCellCounts = kOffsets * kPairs;
inline constexpr int kReach = 4;  // the longest offset

struct Offset {
  int x, y;
};

BV_PORTABLE constexpr Offset offset(int index) {
  const int y = int{index >= 5} + int{index >= 14} + int{index >= 21} + int{index >= 28};
  return {index - static_cast<int>(0x1d18110900ULL >> 8 * y & 0xff),
          y};  // offsets 0, 9, 17, 24 and 29 have x = 0
}

// ---- Templates: each class has one for every 15 degrees of a half turn

inline constexpr int kWindow = 7;  // cells, each way
inline constexpr int kRotations = 12;
inline constexpr int kTemplateWeights = kWindow * kWindow * kCellCounts;

// Turns a class's integer sums into scores, and a peak among them into a box.
struct ClassRule {
  float gain;
  std::array<float, kRotations> bias;
  float w, h;     // the box, in the pixels that the templates see
  bool oriented;  // false: the box stays upright, because the labels gave no angles
};

// One sum for each template and each cell, for the window that is centred on that cell: [template][y][x].
struct ScoreMap {
  const int32_t* sums;
  int width, height;
};

struct CandidateJob {
  ScoreMap map;
  const ClassRule* classes;
  int class_count;
  float threshold;
  float picture_scale;  // picture pixels per template pixel
  int first_index = 0;  // of the candidates; above 0, they are added to those in the list
};

BV_PORTABLE float score_at(const CandidateJob& job, int label, int rotation, int x, int y) {
  const ClassRule& rule = job.classes[label];
  const int32_t sum =
      job.map.sums[((label * kRotations + rotation) * job.map.height + y) * job.map.width + x];
  return fmaf(static_cast<float>(sum), rule.gain, rule.bias[rotation]);
}

BV_PORTABLE float best_score_at(const CandidateJob& job, int label, int x, int y) {
  float best = score_at(job, label, 0, x, y);
  for (int rotation = 1; rotation < kRotations; ++rotation)
    best = at_least(best, score_at(job, label, rotation, x, y));
  return best;
}

BV_PORTABLE float angle_at(const CandidateJob& job, int label, int x, int y, float best) {
  int rotation = 0;
  for (int r = kRotations - 1; r >= 0; --r) rotation = score_at(job, label, r, x, y) == best ? r : rotation;
  const float between = peak_offset(score_at(job, label, (rotation + kRotations - 1) % kRotations, x, y),
                                    best, score_at(job, label, (rotation + 1) % kRotations, x, y));
  return (static_cast<float>(rotation) + between) * static_cast<float>(kPi / kRotations);
}

// A candidate is a cell that reaches the threshold and beats its eight neighbours, ties to the lower index.
// Its position and angle lie between the scores around it. best_at(x, y) gives best_score_at() for its class.
template <class BestAt>
BV_PORTABLE bool find_candidate(const CandidateJob& job, int label, int x, int y, BestAt best_at,
                                Detection& found) {
  const int width = job.map.width;
  const int height = job.map.height;
  const float score = best_at(x, y);
  if (!(score >= job.threshold)) return false;

  std::array<float, 9> around{};  // past the map's edge, a copy of the edge
  bool peak = true;
  for (int i = 0; i < 9; ++i) {
    const int near_x = clamped(x + i % 3 - 1, 0, width - 1);
    const int near_y = clamped(y + i / 3 - 1, 0, height - 1);
    around[i] = best_at(near_x, near_y);
    peak = peak && !rbox::ranks_before(around[i], near_y * width + near_x, score, y * width + x);
  }
  if (!peak) return false;

  const auto to_picture = [&](int cell, int cells, float before, float after) {
    const float between = cell > 0 && cell < cells - 1 ? peak_offset(before, score, after) : 0.F;
    return (static_cast<float>(cell) + 0.5F + between) * (kCell * job.picture_scale) - 0.5F;
  };
  const ClassRule& rule = job.classes[label];
  found = {{to_picture(x, width, around[3], around[5]), to_picture(y, height, around[1], around[7]),
            rule.w * job.picture_scale, rule.h * job.picture_scale,
            rule.oriented ? angle_at(job, label, x, y, score) : 0.F},
           score,
           label,
           job.first_index + (label * height + y) * width + x};
  return true;
}

}  // namespace beltvision::cohog
