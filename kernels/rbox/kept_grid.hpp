// The circles of the boxes that suppression has kept so far, by place, so that a box meets only those near
// it.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "kernels/core/image.hpp"
#include "kernels/rbox/math.hpp"

namespace beltvision::cpu {

template <class Real>
class KeptGrid {
 public:
  static constexpr int kMostLanes = 16;  // that may be read from any place

  explicit KeptGrid(int capacity)
      : xs(capacity + kMostLanes),
        ys(xs),
        radii(xs),
        indices(capacity),
        cells_(capacity / kBoxesPerCell + 1) {}

  // Empties it, and gives each cell room for its share of these. A cell is as wide as the largest circle.
  void lay_out(std::span<const DetectionOf<Real>> boxes) {
    std::array<double, 2> last{-INFINITY, -INFINITY};
    first_ = {INFINITY, INFINITY};
    double side = 0;
    for (const DetectionOf<Real>& one : boxes) {
      first_ = {at_most<double>(first_[0], one.box.x), at_most<double>(first_[1], one.box.y)};
      last = {at_least<double>(last[0], one.box.x), at_least<double>(last[1], one.box.y)};
      side = at_least<double>(side, 2 * rbox::radius(one.box));
    }
    const double most = std::floor(static_cast<double>(boxes.size()) / kBoxesPerCell) + 1;
    std::array<double, 2> counts{};
    for (const size_t axis : {0, 1}) counts[axis] = clamped((last[axis] - first_[axis]) / side, 1.0, most);
    const double thinning = at_least(std::sqrt(counts[0] * counts[1] / most), 1.0);
    for (const size_t axis : {0, 1}) {
      counts_[axis] = at_least(static_cast<int>(counts[axis] / thinning), 1);
      per_pixel_[axis] = counts_[axis] / (last[axis] - first_[axis]);
    }
    counts_[1] = at_most(counts_[1], static_cast<int>(cells_.size()) / counts_[0]);

    const std::span cells = std::span(cells_).first(static_cast<size_t>(counts_[0]) * counts_[1]);
    std::ranges::fill(cells, Span{});
    for (const DetectionOf<Real>& one : boxes) ++cell_of(one.box).end;
    int start = 0;
    for (Span& cell : cells) start += std::exchange(cell, {start, start}).end;
  }

  // The places of the box's own cell, where a box that removes it most likely lies, and then of its
  // neighbours.
  [[nodiscard]] std::array<Span, 9> around(BoxOf<Real> box) const {
    const int column = step_of(0, box.x);
    const int row = step_of(1, box.y);
    std::array<Span, 9> places{};
    size_t count = 0;
    for (const int y : {row, row - 1, row + 1}) {
      for (const int x : {column, column - 1, column + 1}) {
        if (x >= 0 && x < counts_[0] && y >= 0 && y < counts_[1])
          places[count++] = cells_[y * counts_[0] + x];
      }
    }
    return places;
  }

  void add(BoxOf<Real> box, int index) {
    const int place = cell_of(box).end++;
    xs[place] = box.x;
    ys[place] = box.y;
    radii[place] = rbox::radius(box);
    indices[place] = index;
  }

  // By place.
  std::vector<Real> xs, ys, radii;
  std::vector<int> indices;

 private:
  static constexpr int kBoxesPerCell = 16;  // at least, on average

  [[nodiscard]] int step_of(size_t axis, double at) const {
    return static_cast<int>(clamped((at - first_[axis]) * per_pixel_[axis], 0.0, counts_[axis] - 1.0));
  }
  Span& cell_of(BoxOf<Real> box) { return cells_[step_of(1, box.y) * counts_[0] + step_of(0, box.x)]; }

  std::vector<Span> cells_;
  std::array<double, 2> first_{}, per_pixel_{};
  std::array<int, 2> counts_{1, 1};
};

}  // namespace beltvision::cpu
