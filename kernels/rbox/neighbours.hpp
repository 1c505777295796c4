// Which boxes can remove each other, and a spatial hash that finds them. Boxes are parted by label and by
// level of size, and each level has cells that suit its largest box. So no box that is huge, empty, far away
// or of another label makes the others meet more often.
#pragma once

#include "kernels/rbox/math.hpp"

namespace beltvision::rbox {

template <class Real>
class Nearness {
 public:
  Nearness() = default;
  explicit Nearness(Real iou_threshold) {
    const double least = at_least(0.98 * iou_threshold - 1e-4, 0.0);  // with room for an IoU's rounding
    share_ = iou_threshold < 1 ? static_cast<Real>((1 - least) / (1 + least)) : NAN;
    size_ratio_ = static_cast<float>(least / std::numbers::sqrt2);
  }

  // Two boxes have an IoU above the threshold only if circles of these radii touch. A NaN touches nothing.
  //
  // At most (1 - s) / 2 of a box lies beyond a line that passes s radii from its centre. So two whose centres
  // are s times the sum of their radii apart have an IoU of at most (1 - s) / (1 + s).
  [[nodiscard]] BV_PORTABLE Real reach_of(BoxOf<Real> box) const {
    return box.w > 0 && box.h > 0 ? share_ * radius(box) : NAN;
  }

  // The same holds only if the smaller radius is this much of the larger: a box covers no more of another's
  // long side than its own diagonal.
  [[nodiscard]] BV_PORTABLE float least_size_ratio() const { return size_ratio_; }

 private:
  Real share_ = 1;
  float size_ratio_ = 0;
};

template <class Real>
struct alignas(16) Spot {
  Real x, y, reach;
  int link;  // the back end's own

  [[nodiscard]] BV_PORTABLE bool can_touch() const { return reach >= 0; }
  [[nodiscard]] BV_PORTABLE bool touches(const Spot& other) const {
    return circles_touch(other.x - x, other.y - y, other.reach + reach);
  }
};

// A level holds the reaches within a factor of four. The first and the last hold all beyond them too.
inline constexpr int kLevels = 32;
inline constexpr int kFirstLevelExponent = 127 - 24;

// Never less than the reach, and never 0.
template <class Real>
BV_PORTABLE float bound_of(Real reach) {
  return at_least(1.001F * static_cast<float>(reach), 1e-30F);
}

BV_PORTABLE int level_of(float bound) {
  return clamped((static_cast<int>(bits_of(bound) >> 23) - kFirstLevelExponent) / 2, 0, kLevels - 1);
}

// A rectangle of one level's cells. Their numbers wrap around.
struct Cells {
  uint32_t left = 0, top = 0;
  int columns = 0, rows = 0;

  static constexpr int kTooMany = 1 << 12;  // along one side

  // Those within `range` of a point, in a level whose largest bound is given. A box meets at most two by two
  // of its own level's.
  BV_PORTABLE static Cells around(double x, double y, double range, float largest) {
    const double per_pixel = 0.25F / largest;
    const double first_x = floor((x - range) * per_pixel), first_y = floor((y - range) * per_pixel);
    const auto wrapped = [](double cell) {
      return static_cast<uint32_t>(static_cast<int64_t>(clamped(cell, -0x1p62, 0x1p62)));
    };
    const auto length = [&](double first, double end) {
      return static_cast<int>(at_most<double>(floor(end * per_pixel) - first + 1, kTooMany));
    };
    return {wrapped(first_x), wrapped(first_y), length(first_x, x + range), length(first_y, y + range)};
  }

  // Those that may hold a box that removes this one. `largest` is 0 for a level without boxes.
  template <class Real>
  BV_PORTABLE static Cells to_search(const Spot<Real>& spot, const Nearness<Real>& nearness, int level,
                                     float largest) {
    const float own = bound_of(spot.reach), ratio = nearness.least_size_ratio();
    const float smallest =
        level == 0 ? 0 : float_of(static_cast<uint32_t>(kFirstLevelExponent + 2 * level) << 23);
    if (largest == 0 || (level != level_of(own) && (largest < ratio * own || own < ratio * smallest)))
      return {};
    return around(spot.x, spot.y, static_cast<double>(own) + largest, largest);
  }

  // More than any list has boxes, if a side is too long.
  [[nodiscard]] BV_PORTABLE int count() const {
    return at_least(columns, rows) < kTooMany ? columns * rows : kTooMany * kTooMany;
  }
};

// Cells side by side mostly share a cache line.
inline constexpr uint32_t kBucketsInARow = 8;

BV_PORTABLE int buckets_for(int boxes) { return round_up(2 * boxes, kBucketsInARow); }

BV_PORTABLE int bucket_of(int label, int level, uint32_t column, uint32_t row, int buckets) {
  uint64_t hash = (uint64_t{row} << 32 | column / kBucketsInARow) * 0x9e3779b97f4a7c15 +
                  (uint64_t{static_cast<uint32_t>(label)} * kLevels + level) * 0xc2b2ae3d27d4eb4f;
  hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
  const auto first = static_cast<uint32_t>((hash >> 32) * static_cast<uint32_t>(buckets) >> 32);
  return static_cast<int>(first - first % kBucketsInARow + (first + column) % kBucketsInARow);
}

// The bucket that holds a box. `largest` is each level's.
template <class Real>
BV_PORTABLE int home_of(const Spot<Real>& spot, int label, const float* largest, int buckets) {
  const int level = level_of(bound_of(spot.reach));
  const Cells cell = Cells::around(spot.x, spot.y, 0, largest[level]);
  return bucket_of(label, level, cell.left, cell.top, buckets);
}

}  // namespace beltvision::rbox
