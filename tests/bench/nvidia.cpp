#include "tests/bench/nvidia.hpp"

#include <dlfcn.h>

#include <stdexcept>

namespace beltvision::bench {
namespace {

// The library stays loaded.
template <class Function>
Function* find_function(std::initializer_list<const char*> libraries, const char* name) {
  for (const char* library : libraries) {
    if (void* handle = dlopen(library, RTLD_LAZY)) return reinterpret_cast<Function*>(dlsym(handle, name));
  }
  return nullptr;
}

template <class... Args>
void call_driver(const char* name, Args... args) {
  const auto function = find_function<int(Args...)>({"libcuda.so.1"}, name);
  if (function == nullptr || function(args...) != 0) throw std::runtime_error(std::string(name) + " failed");
}

// The numbers are those of CUdevice_attribute.
enum Attribute {
  kThreadsPerBlock = 1,
  kSharedBytes = 8,
  kMultiprocessors = 16,
  kThreadsPerMultiprocessor = 39,
  kMajor = 75,
  kMinor = 76
};

int attribute(Attribute which) {
  int value = 0;
  call_driver("cuDeviceGetAttribute", &value, static_cast<int>(which), 0);
  return value;
}

// These two are laid out as NppiRect and NppStreamContext.
struct Rectangle {
  int x, y;
  Size size;
};
struct StreamContext {
  void* stream = nullptr;
  int device = 0, multiprocessors = attribute(kMultiprocessors);
  int threads_per_multiprocessor = attribute(kThreadsPerMultiprocessor),
      threads_per_block = attribute(kThreadsPerBlock);
  size_t shared_bytes = attribute(kSharedBytes);
  int major = attribute(kMajor), minor = attribute(kMinor);
  unsigned stream_flags = 0;
  int reserved = 0;
};

}  // namespace

size_t used_device_memory() {
  size_t free = 0;
  size_t total = 0;
  call_driver("cuMemGetInfo_v2", &free, &total);
  return total - free;
}

void wait_for_all_streams() { call_driver("cuCtxSynchronize"); }

NppWarp load_npp_warp(int channels) {
  constexpr int kLinear = 2;
  const auto warp = find_function<int(const uint8_t*, Size, int, Rectangle, uint8_t*, int, Rectangle,
                                      const double*, int, StreamContext)>(
      {"libnppig.so.13", "libnppig.so.12", "/usr/local/cuda/lib64/libnppig.so"},
      channels == 1 ? "nppiWarpPerspective_8u_C1R_Ctx" : "nppiWarpPerspective_8u_C4R_Ctx");
  if (warp == nullptr) return nullptr;
  return [warp, context = StreamContext{}](ConstPlane source, Plane target, const Homography& forward) {
    if (warp(source.data, source.size(), source.pitch, {0, 0, source.size()}, target.data, target.pitch,
             {0, 0, target.size()}, forward.m.data(), kLinear, context) < 0)
      throw std::runtime_error("NPP refused the warp");
  };
}

}  // namespace beltvision::bench
