#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <cstring>

#include "kernels/core/cuda_device.cuh"
#include "kernels/core/nvidia_card.hpp"

namespace beltvision {
namespace cuda {
namespace {

constexpr int kDeliveryBlocks = 8, kDeliveryThreads = 256;

// Writes straight into pinned memory. Handing each parcel to the copy engine would cost several microseconds.
__global__ void deliver_kernel(const __grid_constant__ Parcels parcels) {
  begin_kernel();
  const Parcel& parcel = parcels[blockIdx.y];
  for (size_t i = blockIdx.x * kDeliveryThreads + threadIdx.x; i < parcel.bytes / sizeof(uint32_t);
       i += kDeliveryBlocks * kDeliveryThreads)
    static_cast<uint32_t*>(parcel.to)[i] = static_cast<const uint32_t*>(parcel.from)[i];
}

// Only loading a kernel tells whether a card can run this build: its number does not.
cudaFuncAttributes load_a_kernel(const Card& card) {
  cudaFuncAttributes attributes{};
  const cudaError_t result = cudaFuncGetAttributes(&attributes, deliver_kernel);
  if (result == cudaSuccess) return attributes;
  cudaGetLastError();
  const std::string cure =
      result == cudaErrorMemoryAllocation
          ? "free some of its memory"
          : "build beltvision with -Dgpu_archs=" + std::to_string(card.generation) + ", or update the driver";
  throw std::runtime_error(card.name + " cannot load a kernel: " + cudaGetErrorString(result) + " (" + cure +
                           ")");
}

class Event final : public Milestone {
 public:
  explicit Event(DevicePtr device) : device_(std::move(device)) {
    const DeviceScope scope(*device_);
    check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "create an event");
  }
  ~Event() override {
    try {
      const DeviceScope scope(*device_);
      cudaEventDestroy(event_);
    } catch (const std::exception&) {  // the context is gone, and its events with it
    }
  }

  void set(Device& queue) override {
    check(cudaEventRecord(event_, CudaDevice::from(queue).stream()), "record an event");
  }
  void await(Device& queue) override {
    check(cudaStreamWaitEvent(CudaDevice::from(queue).stream(), event_), "follow a stream");
  }
  void wait(Device& /*queue*/) override { check(cudaEventSynchronize(event_), "finish its work"); }

 private:
  DevicePtr device_;
  cudaEvent_t event_ = nullptr;
};

}  // namespace

void check(cudaError_t result, const char* doing) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // or the next call would be blamed too
  throw std::runtime_error(std::string("CUDA could not ") + doing + ": " + cudaGetErrorString(result));
}

Card Card::of(int index) {
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, index), "read the GPU's properties");
  return {card.name, card.multiProcessorCount, card.sharedMemPerBlockOptin, 10 * card.major + card.minor};
}

CudaDevice::CudaDevice(std::shared_ptr<CudaContext> context, GpuLimits limits)
    : context_(std::move(context)) {
  const DeviceScope scope(*this);
  int index = 0;
  check(cudaGetDevice(&index), "identify the GPU");
  card_ = Card::of(index);
  if (limits.shared_bytes != 0) card_.shared_bytes = std::min(card_.shared_bytes, limits.shared_bytes);
  // Code for an older card has no wait in begin_kernel(), even where a newer card runs it.
  starts_kernels_early_ = load_a_kernel(card_).ptxVersion >= 90;
  // A blocking stream: GStreamer downloads a mapped frame on the default stream, which then waits for our
  // work.
  check(cudaStreamCreate(&stream_), "create a stream");
  owns_stream_ = true;
}

// A branch starts from its trunk's work and ends in it, so it need not hold up the default stream too.
CudaDevice::CudaDevice(CudaDevice& parent, Urgency urgency)
    : trunk_(parent.trunk_ ? parent.trunk_ : parent.shared_from_this()),
      context_(parent.context_),
      card_(parent.card_),
      starts_kernels_early_(parent.starts_kernels_early_) {
  const DeviceScope scope(*this);
  int usual = 0, high = 0;
  check(cudaDeviceGetStreamPriorityRange(&usual, &high), "read the GPU's properties");
  check(
      cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, urgency == Urgency::high ? high : usual),
      "create a stream");
  owns_stream_ = true;
}

DevicePtr CudaDevice::branch(Urgency urgency) { return DevicePtr(new CudaDevice(*this, urgency)); }

std::unique_ptr<Milestone> CudaDevice::make_milestone() {
  return std::make_unique<Event>(shared_from_this());
}

CudaDevice::~CudaDevice() {
  if (followed_ == nullptr && !owns_stream_ && graphs_.empty()) return;
  try {
    const DeviceScope scope(*this);
    graphs_.clear();
    if (followed_ != nullptr) cudaEventDestroy(followed_);
    if (owns_stream_) cudaStreamDestroy(stream_);
  } catch (const std::exception&) {  // the context is gone, and its streams with it
  }
}

void* CudaDevice::allocate(size_t bytes, Place place) {
  const DeviceScope scope(*this);
  bytes = std::max<size_t>(bytes, 1);
  void* memory = nullptr;
  if (place == Place::host) {
    check(cudaMallocHost(&memory, bytes), "allocate pinned memory");
    return std::memset(memory, 0, bytes);
  }
  check(cudaMalloc(&memory, bytes), "allocate device memory");
  return cleared(memory, bytes);
}

void* CudaDevice::cleared(void* memory, size_t bytes) {
  if (const cudaError_t result = cudaMemsetAsync(memory, 0, bytes, stream())) {
    release(memory, Place::device);
    check(result, "clear device memory");
  }
  return memory;
}

void CudaDevice::clear(void* memory, size_t bytes) {
  check(cudaMemsetAsync(memory, 0, bytes, stream()), "clear device memory");
}

void CudaDevice::release(void* memory, Place place) noexcept {
  try {
    const DeviceScope scope(*this);
    stream();  // starts the kernels that were held back, which may use it
    place == Place::host ? cudaFreeHost(memory) : cudaFree(memory);
  } catch (const std::exception&) {  // the context is gone, and its memory with it
  }
}

void CudaDevice::copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes,
                           size_t rows) {
  if (row_bytes == 0 || rows == 0) return;
  check(rows == 1
            ? cudaMemcpyAsync(to, from, row_bytes, cudaMemcpyDefault, stream())
            : cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, row_bytes, rows, cudaMemcpyDefault, stream()),
        "copy memory");
}

void CudaDevice::deliver(const Parcels& parcels) {
  if (std::any_of(parcels.begin(), parcels.end(), [](const Parcel& parcel) { return parcel.bytes > 0; }))
    launch(deliver_kernel, {dim3(kDeliveryBlocks, parcels.size()), kDeliveryThreads}, parcels);
}

void CudaDevice::follow(void* cuda_stream) {
  const auto other = static_cast<cudaStream_t>(cuda_stream);
  const std::lock_guard lock(following_);
  if (followed_ == nullptr)
    check(cudaEventCreateWithFlags(&followed_, cudaEventDisableTiming), "create an event");
  // A stream of another context takes no event of ours.
  if (cudaEventRecord(followed_, other) != cudaSuccess) {
    cudaGetLastError();
    return check(cudaStreamSynchronize(other), "wait for a stream");
  }
  check(cudaStreamWaitEvent(stream(), followed_), "follow a stream");
}

void CudaDevice::hold_back() {
  if (!GraphCache::kWorks) return;
  const std::lock_guard lock(launching_);
  if (holder_ != std::this_thread::get_id()) launch_held();
  holder_ = std::this_thread::get_id();
}

void CudaDevice::submit() {
  const std::lock_guard lock(launching_);
  launch_held();
  holder_ = {};
}

cudaStream_t CudaDevice::stream() {
  const std::lock_guard lock(launching_);
  launch_held();
  return stream_;
}

// Another thread cuts the list short at any place, which is not worth a graph.
void CudaDevice::launch_held() {
  const std::unique_ptr<LaunchList, void (*)(LaunchList*)> once(&held_,
                                                                [](LaunchList* done) { done->clear(); });
  if (held_.size() > 1 && holder_ == std::this_thread::get_id())
    return graphs_.launch(held_, stream_, starts_kernels_early_);
  for (size_t i = 0; i < held_.size(); ++i) {
    LaunchList::Arguments arguments;
    const cudaKernelNodeParams kernel = held_.at(i, arguments);
    launch_now(kernel.func, {kernel.gridDim, kernel.blockDim, kernel.sharedMemBytes}, arguments.data());
  }
}

void CudaDevice::launch_now(const void* kernel, Grid grid, void** arguments) const {
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{grid.blocks, grid.threads, grid.shared_bytes,
                                  stream_,     &early,       starts_kernels_early_ ? 1U : 0U};
  check(cudaLaunchKernelExC(&config, kernel, arguments), "start a kernel");
}

void CudaDevice::wait() { check(cudaStreamSynchronize(stream()), "finish its work"); }

namespace {

class PrimaryContext final : public CudaContext {
 public:
  explicit PrimaryContext(int index) : index_(index) {}
  void push() override { check(cudaSetDevice(index_), "select the GPU"); }
  void pop() noexcept override {}

 private:
  int index_;
};

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

std::string why_no_gpu(cudaError_t result, bool has_card) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) {
    return has_card ? "an NVIDIA card is fitted, but its driver library libcuda.so.1 is missing "
                      "(install the driver)"
                    : "this machine has no NVIDIA GPU and no NVIDIA driver";
  }
  if (result == cudaErrorInsufficientDriver) {
    return "the NVIDIA driver supports CUDA " + version_text(driver) + ", and this build needs " +
           version_text(CUDART_VERSION) + " (update the driver)";
  }
  if (result == cudaErrorNoDevice) {
    return "the NVIDIA driver shows no GPU (check nvidia-smi and CUDA_VISIBLE_DEVICES)";
  }
  return std::string("the NVIDIA driver failed: ") + cudaGetErrorString(result) + " (check nvidia-smi)";
}

}  // namespace
}  // namespace cuda

TraceRange::TraceRange(const char* name) { nvtxRangePushA(name); }
TraceRange::~TraceRange() { nvtxRangePop(); }

GpuStatus probe_gpu(int index) {
  int count = 0;
  cudaDeviceProp card{};
  cudaError_t result = cudaGetDeviceCount(&count);
  if (result == cudaSuccess && index >= count) {
    return {true, false,
            "there is no GPU number " + std::to_string(index) + " (choose one from 0 to " +
                std::to_string(count - 1) + ")"};
  }
  if (result == cudaSuccess) result = cudaGetDeviceProperties(&card, index);
  if (result != cudaSuccess) {
    const bool has_card = has_nvidia_card();
    return {has_card, false, cuda::why_no_gpu(result, has_card)};
  }
  constexpr int kCompiledFor[] = {__CUDA_ARCH_LIST__};
  if (card.major * 100 + card.minor * 10 < kCompiledFor[0]) {
    return {true, false,
            std::string(card.name) + " is too old: this build needs compute capability " +
                cuda::version_text(kCompiledFor[0] / 100 * 1000 + kCompiledFor[0] % 100) + " or later"};
  }
  return {true, true, card.name};
}

DevicePtr open_gpu(std::shared_ptr<CudaContext> context, GpuLimits limits) {
  return std::make_shared<cuda::CudaDevice>(std::move(context), limits);
}

DevicePtr open_gpu(int index, GpuLimits limits) {
  return open_gpu(std::make_shared<cuda::PrimaryContext>(index), limits);
}

}  // namespace beltvision
