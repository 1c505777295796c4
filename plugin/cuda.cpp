#include "plugin/cuda.hpp"

#include "elements/compat.hpp"
#include "elements/memory/driver.hpp"
#include "kernels/core/gpu.hpp"
#include "plugin/calls.hpp"

namespace beltvision::api {
namespace {

// GStreamer aborts if its CUDA library is used without a driver.
void require_gpu(int index) {
  const GpuStatus gpu = probe_gpu(index);
  if (!gpu.usable) throw InputError("No CUDA context can be shared, because {}.", gpu.detail);
  if (!compat::load_cuda()) throw std::runtime_error("GStreamer cannot load the NVIDIA driver.");
  check_driver(CUDA_DRIVER(cuInit)(0), "start");
}

class Current {
 public:
  explicit Current(CUcontext context) : pop_(CUDA_DRIVER(cuCtxPopCurrent)) {
    check_driver(CUDA_DRIVER(cuCtxPushCurrent)(context), "use the context");
  }
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() {
    CUcontext popped = nullptr;
    pop_(&popped);
  }

 private:
  decltype(&cuCtxPopCurrent) pop_;
};

Ref<GstCudaContext> wrap_context(CUcontext context, CUdevice device) {
  Ref wrapped(gst_cuda_context_new_wrapped(context, device));
  if (!wrapped) throw std::runtime_error("GStreamer cannot use the CUDA context.");
  return wrapped;
}

Ref<GstCudaContext> cuda_context_in(GstContext* context) {
  gst_cuda::Context* found = gst_cuda::context_in(context);
  if (found == nullptr)
    throw InputError("The context is null or not CUDA's. Give one from beltvision_context_new_primary().");
  return Ref<GstCudaContext>::share(GST_CUDA_CONTEXT(found));
}

// GStreamer cannot wrap a stream. So the memory gets one of GStreamer's, which waits for the application's:
// then every element, and a map on the host, waits as it would for a decoder's frame.
class FollowingWrapper final : public MemoryWrapper {
 public:
  FollowingWrapper(Ref<GstCudaContext> context, const GstVideoInfo& layout)
      : context_(std::move(context)),
        handle_(static_cast<CUcontext>(gst_cuda_context_get_handle(context_.get()))),
        layout_(layout),
        stream_(context_.get()),
        written_(nullptr, CUDA_DRIVER(cuEventDestroy)) {
    if (stream_.handle() == nullptr) throw std::runtime_error("CUDA could not create a stream.");
    gst_cuda_memory_init_once();
    const Current current(handle_);
    CUevent event = nullptr;
    check_driver(CUDA_DRIVER(cuEventCreate)(&event, CU_EVENT_DISABLE_TIMING), "create an event");
    written_.reset(event);
  }

  ~FollowingWrapper() override {
    if (!gst_cuda_context_push(context_.get())) return;
    written_.reset();
    gst_cuda_context_pop(nullptr);
  }

  GstMemory* wrap(void* data, void* cuda_stream, GDestroyNotify release, void* user_data) override {
    const Current current(handle_);
    const auto first = reinterpret_cast<CUdeviceptr>(data);
    if (!is_known(first) || !is_known(first + layout_.size - 1)) {
      throw InputError(
          "The frame is not {} bytes of CUDA memory. Give a device pointer, and its real layout.",
          layout_.size);
    }
    if (CUDA_DRIVER(cuEventRecord)(written_.get(), static_cast<CUstream>(cuda_stream)) != CUDA_SUCCESS)
      throw InputError(
          "The stream cannot be followed. Give one of the context that the wrapper was made for.");
    check_driver(CUDA_DRIVER(cuStreamWaitEvent)(stream_.handle(), written_.get(), 0), "follow the stream");
    GstMemory* memory = stream_.wrap_unfinished(layout_, first, release, user_data);
    if (memory == nullptr) throw std::runtime_error("GStreamer cannot wrap the frame.");
    return memory;
  }

 private:
  // A kernel that read ordinary host memory would spoil the context for good.
  static bool is_known(CUdeviceptr address) {
    unsigned type = 0;
    return CUDA_DRIVER(cuPointerGetAttribute)(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) ==
           CUDA_SUCCESS;
  }

  Ref<GstCudaContext> context_;
  CUcontext handle_;
  GstVideoInfo layout_;
  compat::WrappingStream stream_;
  std::unique_ptr<std::remove_pointer_t<CUevent>, decltype(&cuEventDestroy)> written_;
};

}  // namespace

void* handle_of(gst_cuda::Context* context) {
  return gst_cuda_context_get_handle(reinterpret_cast<GstCudaContext*>(context));
}

GstContext* primary_context(int device_index) {
  require_gpu(device_index);
  return gst_context_new_cuda_context(GST_CUDA_CONTEXT(gst_cuda::primary_context(device_index).get()));
}

GstContext* wrapped_context(void* cuda_context) {
  const auto context = static_cast<CUcontext>(cuda_context);
  if (!compat::load_cuda()) require_gpu(0);  // which says why there is no driver
  CUdevice device = 0;
  {
    const Current current(context);
    check_driver(CUDA_DRIVER(cuCtxGetDevice)(&device), "find the context's GPU");
  }
  require_gpu(device);
  return gst_context_new_cuda_context(wrap_context(context, device).get());
}

std::unique_ptr<MemoryWrapper> make_memory_wrapper(GstContext* context, const GstVideoInfo& layout) {
  if (!compat::WrappingStream::kAvailable) {
    throw Unsupported(
        "Wrapping device memory needs GStreamer 1.24, and beltvision was built with {}.{}. Build it with a "
        "later one, or copy each frame into a buffer from gst_cuda_buffer_pool_new().",
        GST_VERSION_MAJOR, GST_VERSION_MINOR);
  }
  return std::make_unique<FollowingWrapper>(cuda_context_in(context), layout);
}

}  // namespace beltvision::api
