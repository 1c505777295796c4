// cuda.hpp for a build without the CUDA toolkit.
#include "plugin/calls.hpp"
#include "plugin/cuda.hpp"

namespace beltvision::api {
namespace {

[[noreturn]] void refuse() {
  throw Unsupported("This beltvision was built without CUDA. Install the CUDA toolkit, and build it again.");
}

}  // namespace

void* handle_of(gst_cuda::Context* /*context*/) { return nullptr; }
GstContext* primary_context(int /*device_index*/) { refuse(); }
GstContext* wrapped_context(void* /*cuda_context*/) { refuse(); }
std::unique_ptr<MemoryWrapper> make_memory_wrapper(GstContext* /*context*/, const GstVideoInfo& /*layout*/) {
  refuse();
}

}  // namespace beltvision::api
