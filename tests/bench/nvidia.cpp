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

template <class... Args>
class NppFunction {
 public:
  explicit NppFunction(std::string name)
      : name_(std::move(name)),
        function_(find_function<int(Args..., StreamContext)>(
            {"libnppig.so.13", "libnppig.so.12", "/usr/local/cuda/lib64/libnppig.so"}, name_.c_str())) {}

  explicit operator bool() const { return function_ != nullptr; }
  void operator()(Args... args) const {
    if (function_ == nullptr || function_(args..., context_) < 0) throw std::runtime_error(name_ + " failed");
  }

 private:
  std::string name_;
  int (*function_)(Args..., StreamContext);
  StreamContext context_;
};

}  // namespace

size_t used_device_memory() {
  size_t free = 0;
  size_t total = 0;
  call_driver("cuMemGetInfo_v2", &free, &total);
  return total - free;
}

void wait_for_all_streams() { call_driver("cuCtxSynchronize"); }

std::optional<Npp> Npp::load(const std::string& pixels, Method method) {
  const int filter = method == Method::bicubic    ? 4
                     : method == Method::bilinear ? 2
                                                  : 1;  // NppiInterpolationMode
  const auto named = [&](const char* name) { return name + pixels + "R_Ctx"; };
  const NppFunction<const uint8_t*, Size, int, Rectangle, uint8_t*, int, Rectangle, const double*, int> warp(
      named("nppiWarpPerspective_"));
  if (!warp) return std::nullopt;
  const NppFunction<const uint8_t*, Size, int, Rectangle, const float*, int, const float*, int, uint8_t*, int,
                    Size, int>
      remap(named("nppiRemap_"));
  const NppFunction<Picture*, unsigned> start_batch("nppiWarpPerspectiveBatchInit_Ctx");
  const NppFunction<Size, Rectangle, Rectangle, int, Picture*, unsigned> warp_batch(
      named("nppiWarpPerspectiveBatch_"));
  return Npp{[=](ConstPlane source, Plane target, const Homography& forward) {
               warp(source.data, source.size(), source.pitch, {0, 0, source.size()}, target.data,
                    target.pitch, {0, 0, target.size()}, forward.m.data(), filter);
             },
             [=](ConstPlane source, Plane target, const float* us, const float* vs) {
               const int pitch = target.width * static_cast<int>(sizeof(float));
               remap(source.data, source.size(), source.pitch, {0, 0, source.size()}, us, pitch, vs, pitch,
                     target.data, target.pitch, target.size(), filter);
             },
             [=](Size source, Size target, Picture* list, int count) {
               start_batch(list, count);
               warp_batch(source, {0, 0, source}, {0, 0, target}, filter, list, count);
             }};
}

}  // namespace beltvision::bench
