#include "kernels/hough/deep.hpp"
#include "python/native/module.hpp"

namespace beltvision::python {
namespace {

// Both arrays are packed [planes, rows, columns].
void transform(const Queue& queue, const Input& from, const Output& to, bool forward, bool add) {
  const Size from_size{length_of(from, 2), length_of(from, 1)};
  const Size to_size{length_of(to, 2), length_of(to, 1)};
  const Size bins = forward ? to_size : from_size;
  const DeepHough hough(queue.device, {forward ? from_size : to_size, bins.height, bins.width});
  const auto store = add ? DeepHough::Store::add : DeepHough::Store::replace;
  with_real(queue, from, [&]<class Real>(Real /*zero*/) {
    if (forward)
      return hough.forward(data_of<const Real>(from), length_of(from, 0), data_of<Real>(to), store);
    hough.backward(data_of<const Real>(from), length_of(from, 0), data_of<Real>(to), store);
  });
}

}  // namespace

void bind_hough(nb::module_& module) { module.def("deep_hough", transform, WithoutGil()); }

}  // namespace beltvision::python
