#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <numeric>

#include "kernels/warp/arrays.hpp"
#include "python/native/module.hpp"

namespace beltvision::python {
namespace {

using Pair = std::array<int, 2>;
using Numbers = std::array<double, 9>;

Size size_of(Pair pair) { return {pair[0], pair[1]}; }
Pair pair_of(Size size) { return {size.width, size.height}; }

// Of [H, W], [H, W, C] or [N, H, W, C].
template <class Void, class AnyArray>
ImageArrayOf<Void> images_of(const AnyArray& array) {
  const auto bytes = static_cast<ptrdiff_t>(array.itemsize());
  ImageArrayOf<Void> images{array.data(), bytes == 1   ? SampleType::uint8
                                          : bytes == 2 ? SampleType::uint16
                                          : bytes == 4 ? SampleType::float32
                                                       : SampleType::float64};
  images.shape.fill(1);
  images.strides = {0, 0, 0, bytes};
  const size_t first = array.ndim() < images.shape.size() ? 1 : 0;
  for (size_t axis = 0; axis < array.ndim(); ++axis) {
    images.shape.at(first + axis) = length_of(array, axis);
    images.strides.at(first + axis) = array.stride(axis) * bytes;
  }
  return images;
}

// `matrices` is packed, on the host, with one row of 6 or 9 numbers for each of `images`.
ArrayWarp warp_of(std::array<Pair, 2> sizes, std::vector<int> images, const Input& matrices, bool inverse,
                  Method method, Border border, std::vector<double> border_values,
                  const std::optional<Lens>& lens) {
  ArrayWarp how{std::move(images), {}, method, border, std::move(border_values), lens};
  for (size_t i = 0; i < matrices.shape(0); ++i) {
    const std::span numbers(data_of<const double>(matrices) + i * matrices.shape(1), matrices.shape(1));
    how.to_source.push_back(
        matrix_map(Homography::from_numbers(numbers), inverse, size_of(sizes[0]), size_of(sizes[1])));
  }
  return how;
}

void run_warp(const ArrayWarp& how, const Queue& queue, const Input& source, const Output& target) {
  const DeviceScope scope(*queue.device);
  warp_arrays(queue.device, images_of<const void>(source), images_of<void>(target), how);
}

// Every image through one matrix of 6 or 9 numbers.
void warp_alike(const Queue& queue, const Input& source, const Output& target,
                const std::vector<double>& matrix, bool inverse, Method method, Border border,
                std::vector<double> border_values, const std::optional<Lens>& lens) {
  const ConstImageArray from = images_of<const void>(source);
  const ImageArray to = images_of<void>(target);
  ArrayWarp how{std::vector<int>(to.shape[0]), {}, method, border, std::move(border_values), lens};
  std::iota(how.images.begin(), how.images.end(), 0);
  how.to_source.assign(to.shape[0],
                       matrix_map(Homography::from_numbers(matrix), inverse, from.size(), to.size()));
  const DeviceScope scope(*queue.device);
  warp_arrays(queue.device, from, to, how);
}

void add_gradient(const ArrayWarp& how, const Queue& queue, const Output& source, const Input& target) {
  const DeviceScope scope(*queue.device);
  add_warp_gradient(*queue.device, images_of<void>(source), images_of<const void>(target), how);
}

}  // namespace

void bind_warp(nb::module_& module) {
  nb::enum_<Method>(module, "Method")
      .value("nearest", Method::nearest)
      .value("lower", Method::lower)
      .value("bilinear", Method::bilinear)
      .value("bicubic", Method::bicubic);
  nb::enum_<Border>(module, "Border")
      .value("constant", Border::constant)
      .value("replicate", Border::replicate)
      .value("cut", Border::cut);
  nb::class_<Lens>(module, "Lens")
      .def_static("of",
                  [](const Numbers& camera_matrix, const std::vector<double>& coefficients, bool fisheye) {
                    return Lens(Homography::from_numbers(camera_matrix), coefficients,
                                fisheye ? LensModel::fisheye : LensModel::pinhole);
                  });
  nb::class_<ArrayWarp>(module, "Warp")
      .def_static("of", warp_of, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
                  nb::arg().none())
      .def("run", run_warp, WithoutGil())
      .def("add_gradient", add_gradient, WithoutGil());
  module.def("warp", warp_alike, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg().none(), WithoutGil());
  module.def("rotation_map", [](double degrees, Pair input, Pair output) {
    return rotation_map(degrees, size_of(input), size_of(output)).m;
  });
  module.def("rotated_size",
             [](double degrees, Pair input) { return pair_of(rotated_size(degrees, size_of(input))); });
  module.def("corners_map", [](const std::array<double, 8>& corners, Pair output) {
    return corners_map(quad_of(corners), size_of(output)).m;
  });
  module.def("size_between",
             [](const std::array<double, 8>& corners) { return pair_of(size_between(quad_of(corners))); });
}

}  // namespace beltvision::python
