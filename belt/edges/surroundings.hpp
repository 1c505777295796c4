// The pattern of what lies beside the belt, which stays in place unless the camera moves.
#pragma once

#include "belt/edges/edges.hpp"
#include "kernels/probe/math.hpp"

namespace beltvision {

// In cells of the thumbnail.
struct Shift {
  int across = 0, along = 0;
};

class Surroundings {
 public:
  static constexpr int kMaxShift = 8;

  // `belt` is the columns to leave out.
  Surroundings(const Thumbnail& thumbnail, Span belt);

  // From -1 to 1: how well this pattern, shifted, matches the other. Null if either shows too little.
  [[nodiscard]] std::optional<float> likeness(const Surroundings& other, Shift shift) const;

 private:
  static constexpr int kColumns = 32;  // at each side of the thumbnail
  static constexpr int kPitch = 2 * (kColumns + kMaxShift), kCells = probe::kThumbnailRows * kPitch;
  static constexpr int kPadding = kMaxShift * (kPitch + 1);

  // Rows one after the other, with empty cells between the sides and around them, so that a shift is an
  // offset.
  using Cells = std::array<int16_t, kCells + 2 * kPadding>;
  // Slopes are clipped, so that a shadow's border counts no more than the grain of the floor.
  Cells across_{}, along_{};
  Cells energy_{}, known_{};
};

}  // namespace beltvision
