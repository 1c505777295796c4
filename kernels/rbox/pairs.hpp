// IoU between arrays of boxes.
#pragma once

#include "kernels/core/device.hpp"
#include "kernels/rbox/math.hpp"

namespace beltvision {

enum class Pairing {
  matched,   // result[i] is of a[i] and b[i]
  pairwise,  // result[i * b.size() + j] is of a[i] and b[j]
};

// Shape is BoxOf or CuboidOf, of float or double. All three arrays lie on the device.
template <class Shape>
void iou_of(Device& device, std::span<const Shape> a, std::span<const Shape> b, Pairing pairing,
            decltype(Shape::x)* result);

namespace rbox {

template <class Shape>
struct IouJob {
  const Shape* a;
  const Shape* b;
  decltype(Shape::x)* result;
  size_t row_length;  // 0: matched

  BV_PORTABLE void operator()(int column, int row, int /*z*/) const {
    const Shape first = a[row_length == 0 ? column : row];
    const Shape second = b[column];
    result[row * row_length + column] =
        circles_touch(footprint(first), footprint(second)) ? iou(first, second) : 0;
  }
};

}  // namespace rbox
}  // namespace beltvision
