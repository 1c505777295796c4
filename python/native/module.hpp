// The compiled half of the Python package. The Python half checks devices, types and shapes, makes the
// results' arrays, and packs whatever is read here without its strides.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <mutex>
#include <optional>
#include <vector>

#include "kernels/core/image.hpp"
#include "kernels/core/tensor.hpp"
#include "kernels/rbox/nms_arrays.hpp"

namespace beltvision::python {

namespace nb = nanobind;

using Input = nb::ndarray<nb::ro>;
using Output = nb::ndarray<>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

// What a GPU keeps from one suppression to the next.
struct KeptScratch {
  explicit KeptScratch(int its_gpu) : gpu(its_gpu) {}

  int gpu;
  std::mutex in_use;
  std::optional<SuppressionScratch> scratch;  // made when it is first needed
};

struct Queue {
  DevicePtr device;
  std::shared_ptr<KeptScratch> kept;  // null on the CPU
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

// Of a packed array of float32 or float16 with three axes.
inline TensorView tensor_of(const Input& array) {
  if (array.size() > 1U << 28)
    throw std::invalid_argument("The tensor has more than 2^28 values. Take it in parts.");
  const int rows = length_of(array, 1);
  const int columns = length_of(array, 2);
  return {array.data(),
          array.itemsize() == sizeof(float) ? TensorType::float32 : TensorType::float16,
          {length_of(array, 0), rows, columns},
          {rows * columns, columns, 1}};
}

// Of a packed [1, height, width] of bytes, for the kernels that need aligned rows.
inline ImageBuffer aligned_copy(const DevicePtr& device, const Input& picture) {
  const int width = length_of(picture, 2);
  const ConstPlane given{data_of<const uint8_t>(picture), width, length_of(picture, 1), width};
  ImageBuffer copy(device, given.size());
  copy_image(*device, copy.image(), gray_image(given));
  return copy;
}

// Waits for the device.
template <class T>
std::vector<T> fetch(Device& device, const T* values, size_t count) {
  std::vector<T> on_host(count);
  if (count > 0) device.copy(on_host.data(), values, count * sizeof(T));
  device.wait();
  return on_host;
}

void bind_warp(nb::module_& module);
void bind_cohog(nb::module_& module);
void bind_hough(nb::module_& module);
void bind_boxes(nb::module_& module);
void bind_lines(nb::module_& module);
void bind_detectors(nb::module_& module);

}  // namespace beltvision::python
