// Working on an application's own streams.
#include "kernels/core/cuda_device.cuh"

namespace beltvision {
namespace cuda {
namespace {

// Leaves the thread on the GPU that it was on, for the application's sake.
class Visit final : public CudaContext {
 public:
  explicit Visit(int index) : index_(index) {}

  void push() override {
    if (depth_ == 0) {
      check(cudaGetDevice(&home_), "identify the GPU");
      check(cudaSetDevice(index_), "select the GPU");
    }
    ++depth_;
  }
  void pop() noexcept override {
    if (--depth_ == 0 && home_ != index_) cudaSetDevice(home_);
  }

 private:
  int index_, home_ = 0, depth_ = 0;
};

using Pool = std::shared_ptr<std::remove_pointer_t<cudaMemPool_t>>;

// Its memory is taken and given back in the stream's order, so that nothing makes the host wait.
class BorrowedStream final : public CudaDevice {
 public:
  BorrowedStream(int index, const Card& card, cudaStream_t stream, Pool pool)
      : CudaDevice(std::make_shared<Visit>(index), card, stream), pool_(std::move(pool)) {}

  void* allocate(size_t bytes, Place place) override {
    if (place == Place::host) return CudaDevice::allocate(bytes, place);
    const DeviceScope scope(*this);
    void* memory = nullptr;
    check(cudaMallocFromPoolAsync(&memory, at_least<size_t>(bytes, 1), pool_.get(), stream()),
          "allocate device memory");
    return cleared(memory, bytes);
  }

  void release(void* memory, Place place) noexcept override {
    if (place == Place::host) return CudaDevice::release(memory, place);
    try {
      const DeviceScope scope(*this);
      cudaFreeAsync(memory, stream());
    } catch (const std::exception&) {  // the context is gone, and its memory with it
    }
  }

 private:
  Pool pool_;
};

}  // namespace
}  // namespace cuda

DevicePtr visit_gpu(int index) { return open_gpu(std::make_shared<cuda::Visit>(index)); }

StreamBorrower borrow_streams(int index) {
  using namespace cuda;
  const GpuStatus status = probe_gpu(index);
  if (!status.usable) throw std::runtime_error("The GPU cannot be used: " + status.detail + ".");
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, index};
  cudaMemPool_t created = nullptr;
  check(cudaMemPoolCreate(&created, &properties), "create a memory pool");
  const Pool pool(created, cudaMemPoolDestroy);
  uint64_t kept_bytes = 128 << 20;  // or every wait would hand the pool back to the driver
  check(cudaMemPoolSetAttribute(created, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
        "set up a memory pool");
  return [index, pool, card = Card::of(index)](void* stream) {
    return std::make_shared<BorrowedStream>(index, card, static_cast<cudaStream_t>(stream), pool);
  };
}

}  // namespace beltvision
