// gst_cuda.hpp for a build without the CUDA toolkit, in which there is never a context.
#include "elements/memory/gst_cuda.hpp"

namespace beltvision::gst_cuda {

Context* context_of(GstBuffer* /*buffer*/) { return nullptr; }
Context* context_in(GstContext* /*offer*/) { return nullptr; }
int device_index(Context* /*context*/) { return -1; }
std::optional<std::string> fault_of(Context* /*context*/) { return std::nullopt; }
void* busy_stream(GstBuffer* /*buffer*/) { return nullptr; }
Ref<Context> primary_context(int /*index*/) { return {}; }
DevicePtr open_stream(Context* /*context*/) { return nullptr; }
Ref<GstBufferPool> make_pool(Context* /*context*/) { return {}; }
bool ensure_context(GstElement* /*element*/, int /*index*/, Context** /*slot*/) { return false; }
void accept_context(GstElement* /*element*/, GstContext* /*offer*/, int /*index*/, Context** /*slot*/) {}
bool answer_context_query(GstElement* /*element*/, GstQuery* /*query*/, Context* /*context*/) {
  return false;
}

}  // namespace beltvision::gst_cuda
