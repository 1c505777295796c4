// The circles of the boxes that suppression has kept so far, by place, so that a box meets only those near
// it. Those too large for the grid have one more cell, which every box meets.
#pragma once

#include <vector>

#include "kernels/core/image.hpp"
#include "kernels/rbox/grid_shape.hpp"

namespace beltvision::cpu {

template <class Real>
class KeptGrid {
 public:
  static constexpr int kMostLanes = 16;  // that may be read from any place

  explicit KeptGrid(int capacity) : xs(capacity + kMostLanes), ys(xs), radii(xs), indices(capacity) {
    cells_.reserve(capacity / GridShape::kBoxesPerCell + 2);
  }

  // Empties it, and gives each cell room for its share of these.
  void lay_out(std::span<const DetectionOf<Real>> boxes) {
    shape_ = GridShape(boxes);
    cells_.assign(static_cast<size_t>(shape_.counts[0]) * shape_.counts[1] + 1, {});
    for (const DetectionOf<Real>& one : boxes) ++cell_of(one.box).end;
    int start = 0;
    for (Span& cell : cells_) start += std::exchange(cell, {start, start}).end;
  }

  // The places of all that the box may touch. Its own cell, where a box that removes it most likely lies,
  // comes first. The result holds until the next call.
  [[nodiscard]] std::span<const Span> around(BoxOf<Real> box) {
    if (is_large(box)) return cells_;
    const int column = shape_.step_of(0, box.x);
    const int row = shape_.step_of(1, box.y);
    size_t count = 0;
    for (const int y : {row, row - 1, row + 1}) {
      for (const int x : {column, column - 1, column + 1}) {
        if (x >= 0 && x < shape_.counts[0] && y >= 0 && y < shape_.counts[1])
          near_[count++] = cells_[y * shape_.counts[0] + x];
      }
    }
    near_[count++] = cells_.back();
    return {near_.data(), count};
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
  [[nodiscard]] bool is_large(BoxOf<Real> box) const { return rbox::radius(box) > shape_.max_radius; }

  Span& cell_of(BoxOf<Real> box) {
    if (is_large(box)) return cells_.back();
    return cells_[shape_.step_of(1, box.y) * shape_.counts[0] + shape_.step_of(0, box.x)];
  }

  GridShape shape_;
  std::vector<Span> cells_;
  std::array<Span, 10> near_{};
};

}  // namespace beltvision::cpu
