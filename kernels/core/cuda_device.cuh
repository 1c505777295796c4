// What the CUDA side of each operation needs from its device.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#include "kernels/core/gpu.hpp"
#include "kernels/core/image.hpp"

namespace beltvision::cuda {

inline constexpr unsigned kWholeWarp = ~0U;

void check(cudaError_t result, const char* doing);

class CudaDevice final : public Device {
 public:
  CudaDevice(std::shared_ptr<CudaContext> context, GpuLimits limits);
  ~CudaDevice() override;

  static CudaDevice& from(Device& device) { return static_cast<CudaDevice&>(device); }

  Backend backend() const override { return Backend::cuda; }
  std::string name() const override { return name_; }
  void enter() override { context_->push(); }
  void leave() noexcept override { context_->pop(); }
  void* allocate(size_t bytes, Place place) override;
  void release(void* memory, Place place) noexcept override;
  void copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes,
                 size_t rows) override;
  void follow(void* cuda_stream) override;
  void wait() override;

  cudaStream_t stream() const { return stream_; }
  int multiprocessors() const { return multiprocessors_; }
  size_t shared_bytes() const { return shared_bytes_; }

 private:
  std::shared_ptr<CudaContext> context_;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t followed_ = nullptr;
  std::string name_;
  int multiprocessors_ = 0;
  size_t shared_bytes_ = 0;
};

struct Grid {
  dim3 blocks, threads;
  size_t shared_bytes = 0;
};

template <class... Params, class... Args>
void launch(Device& device, void (*kernel)(Params...), Grid grid, const Args&... args) {
  cudaLaunchConfig_t config{grid.blocks, grid.threads, grid.shared_bytes, CudaDevice::from(device).stream()};
  check(cudaLaunchKernelEx(&config, kernel, args...), "start a kernel");
}

inline void require_aligned(ConstPlane plane) {
  if (!plane.aligned())
    throw std::invalid_argument("a plane on the GPU must be aligned to 16 bytes in every row");
}

}  // namespace beltvision::cuda
