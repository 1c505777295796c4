// Every difference between the GStreamer versions that we support.
#pragma once

#include <gst/gst.h>

#define GST_USE_UNSTABLE_API
#if GST_CHECK_VERSION(1, 24, 0)
#include <gst/cuda/gstcuda.h>
#else
#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudamemory.h>
#include <gst/cuda/gstcudautils.h>
#endif

namespace beltvision::compat {

// The stream on which the memory may still be being written, or null. Before 1.24, producers always wait.
inline void* busy_stream([[maybe_unused]] GstCudaMemory* memory) {
#if GST_CHECK_VERSION(1, 24, 0)
  if (GST_MEMORY_FLAG_IS_SET(memory, GST_CUDA_MEMORY_TRANSFER_NEED_SYNC)) {
    return gst_cuda_stream_get_handle(gst_cuda_memory_get_stream(memory));
  }
#endif
  return nullptr;
}

}  // namespace beltvision::compat
