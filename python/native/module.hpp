// The compiled half of the Python package. The Python half checks devices, types and shapes, makes the
// results' arrays, and packs whatever is read here without its strides.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "kernels/core/image.hpp"

namespace beltvision::python {

namespace nb = nanobind;

using Input = nb::ndarray<nb::ro>;
using Output = nb::ndarray<>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

struct Queue {
  DevicePtr device;
};

template <class T, class AnyArray>
T* data_of(const AnyArray& array) {
  return static_cast<T*>(array.data());
}

// The sizes that matter are limited further on, with a message.
template <class AnyArray>
int length_of(const AnyArray& array, size_t axis) {
  if (array.shape(axis) > 1U << 30)
    throw std::invalid_argument("An array has an axis of more than 2^30. Take it in parts.");
  return static_cast<int>(array.shape(axis));
}

// Calls `work` with a zero of the array's type, which is float or double.
template <class Work>
auto with_real(const Queue& queue, const Input& array, Work work) {
  const DeviceScope scope(*queue.device);
  return array.itemsize() == sizeof(float) ? work(0.F) : work(0.0);
}

void bind_warp(nb::module_& module);
void bind_cohog(nb::module_& module);
void bind_hough(nb::module_& module);
void bind_boxes(nb::module_& module);

}  // namespace beltvision::python
