// What the CUDA side of each operation needs from its device.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#include "kernels/core/gpu.hpp"
#include "kernels/core/image.hpp"

namespace beltvision::cuda {

inline constexpr unsigned kWholeWarp = ~0U;
inline constexpr int kMaxGridRows = 65535;

void check(cudaError_t result, const char* doing);

struct Card {
  std::string name;
  int multiprocessors;
  size_t shared_bytes;  // that a block may have

  static Card of(int index);
};

class CudaDevice : public Device {
 public:
  // With a stream of its own.
  CudaDevice(std::shared_ptr<CudaContext> context, GpuLimits limits);
  ~CudaDevice() override;

  static CudaDevice& from(Device& device) { return static_cast<CudaDevice&>(device); }

  Backend backend() const override { return Backend::cuda; }
  std::string name() const override { return "CUDA (" + card_.name + ")"; }
  void enter() override { context_->push(); }
  void leave() noexcept override { context_->pop(); }
  void* allocate(size_t bytes, Place place) override;
  void release(void* memory, Place place) noexcept override;
  void copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes,
                 size_t rows) override;
  void clear(void* memory, size_t bytes) override;
  void follow(void* cuda_stream) override;
  void wait() override;

  cudaStream_t stream() const { return stream_; }
  int multiprocessors() const { return card_.multiprocessors; }
  size_t shared_bytes() const { return card_.shared_bytes; }

 protected:
  CudaDevice(std::shared_ptr<CudaContext> context, Card card, cudaStream_t borrowed)
      : context_(std::move(context)), card_(std::move(card)), stream_(borrowed) {}

  // Releases the new memory if it cannot be cleared.
  void* cleared(void* memory, size_t bytes);

 private:
  std::shared_ptr<CudaContext> context_;
  Card card_{};
  cudaStream_t stream_ = nullptr;
  bool owns_stream_ = false;
  cudaEvent_t followed_ = nullptr;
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

__device__ inline int warp_sum(int value) {
  for (int lanes = 16; lanes > 0; lanes /= 2) value += __shfl_xor_sync(kWholeWarp, value, lanes);
  return value;
}

inline void require_aligned(ConstPlane plane) {
  if (!plane.aligned())
    throw std::invalid_argument("a plane on the GPU must be aligned to 16 bytes in every row");
}

}  // namespace beltvision::cuda
