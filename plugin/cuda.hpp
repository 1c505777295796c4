// An application's own CUDA objects as GStreamer's, behind names that a build without CUDA has too.
#pragma once

#include <gst/video/video.h>

#include "elements/memory/gst_cuda.hpp"

namespace beltvision::api {

// The CUcontext.
void* handle_of(gst_cuda::Context* context);

// Each returns a reference.
GstContext* primary_context(int device_index);
GstContext* wrapped_context(void* cuda_context);

// Makes CUDA memory of frames that have one layout.
class MemoryWrapper {
 public:
  MemoryWrapper() = default;
  MemoryWrapper(const MemoryWrapper&) = delete;
  MemoryWrapper& operator=(const MemoryWrapper&) = delete;
  virtual ~MemoryWrapper() = default;

  // Returns a reference. `release` is not null, and is not called if this throws.
  virtual GstMemory* wrap(void* data, void* cuda_stream, GDestroyNotify release, void* user_data) = 0;
};

std::unique_ptr<MemoryWrapper> make_memory_wrapper(GstContext* context, const GstVideoInfo& layout);

}  // namespace beltvision::api
