// Calls to the CUDA driver that GStreamer does not wrap. It is not linked, so that programs start without
// one.
#pragma once

#include <cuda.h>
#include <dlfcn.h>
#include <glib.h>

#include <stdexcept>
#include <string>

namespace beltvision {

inline void* find_in_driver(const char* name) {
  static void* const kDriver = dlopen("libcuda.so.1", RTLD_NOW);
  void* function = kDriver != nullptr ? dlsym(kDriver, name) : nullptr;
  if (function == nullptr) throw std::runtime_error(std::string("The NVIDIA driver has no ") + name + ".");
  return function;
}

}  // namespace beltvision

// The function, looked up once. cuda.h's macros add the version to its name.
#define CUDA_DRIVER(name)                                                                     \
  ([] {                                                                                       \
    static const auto kFunction =                                                             \
        reinterpret_cast<decltype(&(name))>(::beltvision::find_in_driver(G_STRINGIFY(name))); \
    return kFunction;                                                                         \
  }())

namespace beltvision {

inline std::string driver_reason(CUresult result) {
  const char* reason = nullptr;
  CUDA_DRIVER(cuGetErrorString)(result, &reason);
  return reason != nullptr ? reason : "unknown";
}

inline void check_driver(CUresult result, const char* doing) {
  if (result != CUDA_SUCCESS)
    throw std::runtime_error(std::string("CUDA could not ") + doing + ": " + driver_reason(result) + ".");
}

}  // namespace beltvision
