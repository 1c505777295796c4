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

// In 1.22, two pipelines that load the driver at once can abort the process.
inline bool load_cuda() {
  static const bool kLoaded = gst_cuda_load_library() != FALSE;
  return kLoaded;
}

// The stream on which the memory may still be being written, or null. Before 1.24, producers always wait.
inline void* busy_stream([[maybe_unused]] GstCudaMemory* memory) {
#if GST_CHECK_VERSION(1, 24, 0)
  if (GST_MEMORY_FLAG_IS_SET(memory, GST_CUDA_MEMORY_TRANSFER_NEED_SYNC)) {
    return gst_cuda_stream_get_handle(gst_cuda_memory_get_stream(memory));
  }
#endif
  return nullptr;
}

// A stream of GStreamer's, and the memory that it makes of others' pointers. Before 1.24 there is neither.
#if GST_CHECK_VERSION(1, 24, 0)
class WrappingStream {
 public:
  static constexpr bool kAvailable = true;

  explicit WrappingStream(GstCudaContext* context) : stream_(gst_cuda_stream_new(context)) {}
  WrappingStream(const WrappingStream&) = delete;
  WrappingStream& operator=(const WrappingStream&) = delete;
  ~WrappingStream() { gst_clear_cuda_stream(&stream_); }

  // Null if none could be created.
  [[nodiscard]] CUstream handle() const { return gst_cuda_stream_get_handle(stream_); }

  // Its readers wait for this stream. Without `release`, GStreamer would free the pointer.
  [[nodiscard]] GstMemory* wrap_unfinished(const GstVideoInfo& layout, CUdeviceptr data,
                                           GDestroyNotify release, gpointer user_data) const {
    GstMemory* memory = gst_cuda_allocator_alloc_wrapped(nullptr, stream_->context, stream_, &layout, data,
                                                         user_data, release);
    if (memory != nullptr) GST_MINI_OBJECT_FLAG_SET(memory, GST_CUDA_MEMORY_TRANSFER_NEED_SYNC);
    return memory;
  }

 private:
  GstCudaStream* stream_;
};
#else
struct WrappingStream {
  static constexpr bool kAvailable = false;

  explicit WrappingStream(GstCudaContext* /*context*/) {}
  [[nodiscard]] CUstream handle() const { return nullptr; }
  [[nodiscard]] GstMemory* wrap_unfinished(const GstVideoInfo& /*layout*/, CUdeviceptr /*data*/,
                                           GDestroyNotify /*release*/, gpointer /*user_data*/) const {
    return nullptr;
  }
};
#endif

}  // namespace beltvision::compat
