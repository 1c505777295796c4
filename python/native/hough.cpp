#include "kernels/core/gpu.hpp"
#include "kernels/hough/deep.hpp"
#include "python/native/module.hpp"

namespace beltvision::python {
namespace {

// Its tables outlive any stream of the application's, so they are on one of their own.
struct Transform {
  DeepHough hough;

  // Without a GPU's index, it is for the CPU.
  static Transform of(int gpu, int height, int width, int angles, int rhos) {
    return {{gpu < 0 ? open_cpu() : visit_gpu(gpu), {{width, height}, angles, rhos}}};
  }

  // Both arrays are packed [planes, rows, columns].
  void run(const Queue& queue, const Input& from, const Output& to, bool forward, bool add) const {
    const auto store = add ? DeepHough::Store::add : DeepHough::Store::replace;
    with_real(queue, from, [&]<class Real>(Real /*zero*/) {
      const DeepHough here = hough.on(queue.device);
      if (forward)
        return here.forward(data_of<const Real>(from), length_of(from, 0), data_of<Real>(to), store);
      here.backward(data_of<const Real>(from), length_of(from, 0), data_of<Real>(to), store);
    });
  }
};

}  // namespace

void bind_hough(nb::module_& module) {
  nb::class_<Transform>(module, "DeepHough")
      .def_static("of", &Transform::of)
      .def("run", &Transform::run, WithoutGil());
}

}  // namespace beltvision::python
