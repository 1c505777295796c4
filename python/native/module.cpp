#include "python/native/module.hpp"

#include "kernels/build_config.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/gpu.hpp"

NB_MODULE(_native, module) {
  using namespace beltvision;
  using namespace python;
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const InputError& error) {
      PyErr_SetString(PyExc_ValueError, error.what());
    }
  });

  nb::set_leak_warnings(false);  // each GPU's memory pool is kept until the process ends
  module.attr("version") = BELTVISION_VERSION;
  nb::class_<Queue>(module, "Queue").def_static("cpu", [] { return Queue{open_cpu(0)}; });

  struct Gpu {
    StreamBorrower borrow;
    std::shared_ptr<KeptScratch> kept;
  };
  nb::class_<Gpu>(module, "Gpu")
      .def_static("open",
                  [](int index) {
                    return Gpu{borrow_streams(index), std::make_shared<KeptScratch>(index)};
                  })
      .def("on_stream", [](const Gpu& gpu, uintptr_t stream) {
        return Queue{gpu.borrow(reinterpret_cast<void*>(stream)), gpu.kept};
      });

  bind_warp(module);
  bind_cohog(module);
  bind_hough(module);
  bind_boxes(module);
  bind_lines(module);
  bind_detectors(module);
}
