#include "elements/memory/gst_cuda.hpp"

#include <stdexcept>

#include "elements/compat.hpp"
#include "elements/memory/driver.hpp"
#include "kernels/core/gpu.hpp"

namespace beltvision::gst_cuda {
namespace {

static_assert(kMapOnDevice == GST_MAP_CUDA);
static_assert(std::string_view(kContextType) == GST_CUDA_CONTEXT_TYPE);

GstCudaContext* cast(Context* context) { return reinterpret_cast<GstCudaContext*>(context); }
GstCudaContext** cast(Context** slot) { return reinterpret_cast<GstCudaContext**>(slot); }

GstCudaMemory* cuda_memory_of(GstBuffer* buffer) {
  GstMemory* memory = gst_buffer_n_memory(buffer) == 1 ? gst_buffer_peek_memory(buffer, 0) : nullptr;
  // By name, because gst_is_cuda_memory() registers types on machines that may have no driver.
  return memory != nullptr && gst_memory_is_type(memory, GST_CUDA_MEMORY_TYPE_NAME)
             ? GST_CUDA_MEMORY_CAST(memory)
             : nullptr;
}

// GStreamer's context is not the card's primary one, so every call to CUDA lies between a push and a pop.
class PipelineContext final : public CudaContext {
 public:
  explicit PipelineContext(Context* context) : context_(Ref<Context>::share(context)) {}

  void push() override {
    if (!gst_cuda_context_push(cast(context_.get())))
      throw std::runtime_error("The CUDA context can no longer be used.");
  }
  void pop() noexcept override { gst_cuda_context_pop(nullptr); }

 private:
  Ref<Context> context_;
};

// A hold on a card's primary context.
class Primary {
 public:
  explicit Primary(int index) : release_(CUDA_DRIVER(cuDevicePrimaryCtxRelease)) {
    check_driver(CUDA_DRIVER(cuDeviceGet)(&device_, index), "find the GPU");
    check_driver(CUDA_DRIVER(cuDevicePrimaryCtxRetain)(&context_, device_), "open the GPU's primary context");
  }
  Primary(const Primary&) = delete;
  Primary& operator=(const Primary&) = delete;
  ~Primary() { release_(device_); }

  [[nodiscard]] GstCudaContext* wrap() const { return gst_cuda_context_new_wrapped(context_, device_); }

 private:
  decltype(&cuDevicePrimaryCtxRelease) release_;
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
};

}  // namespace

Ref<Context> primary_context(int index) {
  if (!compat::load_cuda()) throw std::runtime_error("GStreamer cannot load the NVIDIA driver.");
  check_driver(CUDA_DRIVER(cuInit)(0), "start");
  auto primary = std::make_unique<Primary>(index);
  Ref context(GST_OBJECT_CAST(primary->wrap()));
  if (!context) throw std::runtime_error("GStreamer cannot use the CUDA context.");
  g_object_set_data_full(G_OBJECT(context.get()), "beltvision-primary", primary.release(),
                         [](gpointer held) { delete static_cast<Primary*>(held); });
  return context;
}

Context* context_of(GstBuffer* buffer) {
  GstCudaMemory* memory = cuda_memory_of(buffer);
  return memory == nullptr ? nullptr : GST_OBJECT_CAST(memory->context);
}

Context* context_in(GstContext* offer) {
  if (offer == nullptr || !gst_context_has_context_type(offer, kContextType)) return nullptr;
  const GValue* value = gst_structure_get_value(gst_context_get_structure(offer), kContextType);
  return value != nullptr && G_VALUE_TYPE(value) == GST_TYPE_CUDA_CONTEXT
             ? GST_OBJECT(g_value_get_object(value))
             : nullptr;
}

int device_index(Context* context) {
  guint index = 0;
  g_object_get(context, "cuda-device-id", &index, nullptr);
  return static_cast<int>(index);
}

std::optional<std::string> fault_of(Context* context) {
  const auto query = CUDA_DRIVER(cuStreamQuery);
  if (!gst_cuda_context_push(cast(context))) return "its context cannot be used";
  const CUresult result = query(nullptr);
  gst_cuda_context_pop(nullptr);
  if (result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_READY) return std::nullopt;
  return driver_reason(result);
}

void* busy_stream(GstBuffer* buffer) { return compat::busy_stream(cuda_memory_of(buffer)); }

DevicePtr open_stream(Context* context) { return open_gpu(std::make_shared<PipelineContext>(context)); }

Ref<GstBufferPool> make_pool(Context* context) {
  gst_cuda_memory_init_once();
  return Ref(gst_cuda_buffer_pool_new(cast(context)));
}

bool ensure_context(GstElement* element, int index, Context** slot) {
  return compat::load_cuda() && gst_cuda_ensure_element_context(element, index, cast(slot));
}

void accept_context(GstElement* element, GstContext* offer, int index, Context** slot) {
  gst_cuda_handle_set_context(element, offer, index, cast(slot));
}

bool answer_context_query(GstElement* element, GstQuery* query, Context* context) {
  return context != nullptr && gst_cuda_handle_context_query(element, query, cast(context));
}

}  // namespace beltvision::gst_cuda
