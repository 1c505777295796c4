// Where the cells of a grid of boxes lie. A few boxes that are far larger than the others, or far from them,
// must not make the cells large: then every box would meet all the others.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "kernels/rbox/math.hpp"

namespace beltvision::cpu {

struct GridShape {
  static constexpr int kBoxesPerCell = 16;  // at least, on average

  GridShape() = default;
  template <class Real>
  explicit GridShape(std::span<const DetectionOf<Real>> boxes) {
    const std::array ranges{range_of(boxes, &BoxOf<Real>::x), range_of(boxes, &BoxOf<Real>::y)};
    max_radius = quickest_radius(boxes, ranges);
    const int most = static_cast<int>(boxes.size()) / kBoxesPerCell + 1;
    std::array<double, 2> wanted{};
    for (const size_t axis : {0, 1})
      wanted[axis] = clamped<double>(ranges[axis].length / (2 * max_radius), 1, most);
    const double thinning = at_least(std::sqrt(wanted[0] * wanted[1] / most), 1.0);
    for (const size_t axis : {0, 1}) {
      counts[axis] = at_least(static_cast<int>(wanted[axis] / thinning), 1);
      if (axis == 1) counts[1] = at_most(counts[1], most / counts[0]);
      first_[axis] = ranges[axis].first;
      per_pixel_[axis] = counts[axis] / ranges[axis].length;
    }
  }

  // What lies outside the grid belongs to the cells at its edge.
  [[nodiscard]] int step_of(size_t axis, double at) const {
    return static_cast<int>(clamped((at - first_[axis]) * per_pixel_[axis], 0.0, counts[axis] - 1.0));
  }

  std::array<int, 2> counts{1, 1};  // of columns and rows
  double max_radius = 0;            // two circles up to this touch only if their cells are neighbours

 private:
  struct Range {
    double first, length;
  };

  // It reaches no further past the bulk of a sample than that bulk is long.
  template <class Real>
  static Range range_of(std::span<const DetectionOf<Real>> boxes, Real BoxOf<Real>::*axis) {
    constexpr size_t kSamples = 32, kFewBoxes = 8 * kSamples;
    double first = INFINITY;
    double last = -INFINITY;
    for (const DetectionOf<Real>& one : boxes) {
      first = at_most<double>(first, one.box.*axis);
      last = at_least<double>(last, one.box.*axis);
    }
    if (boxes.size() <= kFewBoxes) return {first, last - first};
    std::array<double, kSamples> sample{};
    for (size_t i = 0; i < kSamples; ++i) sample[i] = boxes[i * boxes.size() / kSamples].box.*axis;
    std::ranges::sort(sample);
    const double low = sample[kSamples / 8];
    const double high = sample[kSamples - 1 - kSamples / 8];
    first = at_least(first, 2 * low - high);
    return {first, at_most(last, 2 * high - low) - first};
  }

  // A box with a larger circle than the result meets all the others, and they all meet it.
  template <class Real>
  static double quickest_radius(std::span<const DetectionOf<Real>> boxes, std::array<Range, 2> ranges) {
    struct Octave {
      int count;
      double largest;
    };
    std::array<Octave, 64> octaves{};  // by a float's exponent, from 2^-32
    for (const DetectionOf<Real>& one : boxes) {
      const double radius = rbox::radius(one.box);
      const auto exponent =
          static_cast<int>(bits_of(static_cast<float>(clamped(radius, 0x1p-32, 0x1p31))) >> 23);
      Octave& octave = octaves[exponent - (127 - 32)];
      octave = {octave.count + 1, at_least(octave.largest, radius)};
    }
    double best = 0;
    double least_meetings = INFINITY;
    int larger = 0;
    for (auto octave = octaves.rbegin(); octave != octaves.rend(); larger += octave++->count) {
      if (octave->count == 0) continue;
      auto near = static_cast<double>(boxes.size());  // in nine cells
      for (const Range range : ranges) near *= at_most(6 * octave->largest / range.length, 1.0);
      const double meetings = 2.0 * larger + at_least(near, 9.0 * kBoxesPerCell);
      if (2 * meetings > least_meetings) continue;  // the estimate is rough
      least_meetings = meetings;
      best = octave->largest;
    }
    return best;
  }

  std::array<double, 2> first_{}, per_pixel_{};
};

}  // namespace beltvision::cpu
