// All that the elements use of GStreamer's CUDA library, behind names that a build without it has too.
#pragma once

#include <optional>
#include <string>

#include "elements/base/ref.hpp"
#include "kernels/core/device.hpp"

namespace beltvision::gst_cuda {

using Context = GstObject;  // a GstCudaContext

inline constexpr const char* kCapsFeature = "memory:CUDAMemory";
inline constexpr const char* kContextType = "gst.cuda.context";
inline constexpr auto kMapOnDevice = static_cast<GstMapFlags>(GST_MAP_FLAG_LAST << 1);

// Null unless the buffer is CUDA memory.
Context* context_of(GstBuffer* buffer);
// Null unless the offer holds a CUDA context.
Context* context_in(GstContext* offer);
int device_index(Context* context);
// What has broken the context for good, such as a failed kernel or a lost card. It waits for nothing.
std::optional<std::string> fault_of(Context* context);
// The stream on which a buffer of CUDA memory may still be being written, or null. Ask after mapping it on
// the device, since the map may start an upload.
void* busy_stream(GstBuffer* buffer);

// That of the CUDA runtime, on a card that is usable. Throws if it cannot be opened.
Ref<Context> primary_context(int index);

DevicePtr open_stream(Context* context);
Ref<GstBufferPool> make_pool(Context* context);

// GStreamer's protocol for sharing a context. `slot` holds a reference. An index of -1 accepts any GPU.
// ensure_context() may call the element's set_context, which must pass the same slot to accept_context().
bool ensure_context(GstElement* element, int index, Context** slot);
void accept_context(GstElement* element, GstContext* offer, int index, Context** slot);
bool answer_context_query(GstElement* element, GstQuery* query, Context* context);

}  // namespace beltvision::gst_cuda
