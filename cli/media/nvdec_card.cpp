#include "cli/media/nvdec_card.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "elements/memory/gst_cuda.hpp"

namespace beltvision::cli {
namespace {

// CUVIDDECODECAPS, asked of 8-bit H.264 in 4:2:0. An old driver leaves `engines` at 0.
struct DecodeCaps {
  uint32_t codec = 4, chroma_format = 1;
  std::array<uint32_t, 4> unused_input{};
  uint8_t is_supported = 0, engines = 0;
  std::array<uint8_t, 62> unused_output{};
};

template <class... Arguments>
void call_if_loaded(const char* library, const char* name, Arguments... arguments) {
  const std::unique_ptr<void, int (*)(void*)> handle(dlopen(library, RTLD_LAZY | RTLD_NOLOAD), dlclose);
  if (void* function = handle ? dlsym(handle.get(), name) : nullptr)
    reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

}  // namespace

NvdecCard NvdecCard::of(GstContext* context) {
  gst_cuda::Context* cuda = gst_cuda::context_in(context);
  const DevicePtr device = cuda != nullptr ? gst_cuda::open_stream(cuda) : nullptr;
  if (!device) return {};
  const DeviceScope scope(*device);
  DecodeCaps caps;
  size_t free_bytes = 0;
  size_t all_bytes = 0;
  call_if_loaded("libnvcuvid.so.1", "cuvidGetDecoderCaps", &caps);
  call_if_loaded("libcuda.so.1", "cuMemGetInfo_v2", &free_bytes, &all_bytes);
  return {std::max<int>(caps.engines, 1), free_bytes};
}

}  // namespace beltvision::cli
