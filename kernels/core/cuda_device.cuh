// What the CUDA side of each operation needs from its device.
#pragma once

#include <cuda_runtime.h>

#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>

#include "kernels/core/arguments.hpp"
#include "kernels/core/gpu.hpp"
#include "kernels/core/graph_cache.cuh"
#include "kernels/core/image.hpp"
#include "kernels/core/overlap.hpp"

namespace beltvision::cuda {

inline constexpr unsigned kWholeWarp = ~0U;
inline constexpr int kMaxGridRows = 65535;

void check(cudaError_t result, const char* doing);

struct Card {
  std::string name;
  int multiprocessors;
  size_t shared_bytes;  // that a block may have
  int generation;       // as in 90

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
  void deliver(const Parcels& parcels) override;
  void clear(void* memory, size_t bytes) override;
  void follow(void* cuda_stream) override;
  void wait() override;
  DevicePtr branch(Urgency urgency) override;
  const Device& trunk() const override { return *(trunk_ ? trunk_.get() : this); }
  void follow_queue(Device& other) override { follow(from(other).stream()); }
  std::unique_ptr<Milestone> make_milestone() override;
  void hold_back() override;
  void submit() override;

  template <class... Params>
  void launch(void (*kernel)(Params...), Grid grid, const std::type_identity_t<Params>&... arguments) {
    const std::lock_guard lock(launching_);
    if (holder_ == std::this_thread::get_id()) return held_.add(kernel, grid, arguments...);
    launch_held();
    void* pointers[] = {const_cast<void*>(static_cast<const void*>(&arguments))...};
    launch_now(reinterpret_cast<const void*>(kernel), grid, pointers);
  }

  // Whatever is queued in it comes after the kernels that were held back.
  cudaStream_t stream();
  int multiprocessors() const { return card_.multiprocessors; }
  size_t shared_bytes() const { return card_.shared_bytes; }

 protected:
  CudaDevice(std::shared_ptr<CudaContext> context, Card card, cudaStream_t borrowed)
      : context_(std::move(context)), card_(std::move(card)), stream_(borrowed) {}

  // Releases the new memory if it cannot be cleared.
  void* cleared(void* memory, size_t bytes);

 private:
  CudaDevice(CudaDevice& parent, Urgency urgency);

  // These need the lock.
  void launch_held();
  void launch_now(const void* kernel, Grid grid, void** arguments) const;

  DevicePtr trunk_;  // of a branch
  std::shared_ptr<CudaContext> context_;
  Card card_{};
  cudaStream_t stream_ = nullptr;
  bool owns_stream_ = false, starts_kernels_early_ = false;
  std::mutex following_;  // elements on both sides of a queue share the event
  cudaEvent_t followed_ = nullptr;
  std::mutex launching_;  // and these
  std::thread::id holder_;
  LaunchList held_;
  GraphCache graphs_;
};

// Every kernel calls this before it touches any memory but its own tables. From sm_90 on, launch() sets a
// kernel up while the one before it still runs, which hides the gap between them; here it waits for that
// one's results.
//
// A kernel that overlaps has one more column of blocks, with no work. Only they wait, so that it never ends
// before the one before it.
__device__ inline void begin_kernel([[maybe_unused]] Overlap overlap = Overlap::none) {
#if __CUDA_ARCH__ >= 900
  if (overlap == Overlap::none || blockIdx.x == gridDim.x - 1)
    asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

inline int columns_of_blocks(int working, Overlap overlap) {
  return overlap == Overlap::none ? working : working + 1;
}

template <class... Params>
void launch(Device& device, void (*kernel)(Params...), Grid grid,
            const std::type_identity_t<Params>&... arguments) {
  CudaDevice::from(device).launch(kernel, grid, arguments...);
}

// Lets a kernel have all the shared memory that the card gives a block. The limit is the kernel's, for every
// stream, so it must not follow one caller's need.
template <class Kernel>
void allow_all_shared_memory(Kernel* kernel) {
  int index = 0, most = 0;
  cudaFuncAttributes attributes{};
  check(cudaGetDevice(&index), "identify the GPU");
  check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, index),
        "read the GPU's properties");
  check(cudaFuncGetAttributes(&attributes, kernel), "load a kernel");
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             most - static_cast<int>(attributes.sharedSizeBytes)),
        "reserve shared memory");
}

// The sum of this lane's value and those of the lanes below it.
__device__ inline int running_sum(int value, int lane) {
  for (int lanes = 1; lanes < 32; lanes *= 2) {
    const int below = __shfl_up_sync(kWholeWarp, value, lanes);
    if (lane >= lanes) value += below;
  }
  return value;
}

__device__ inline int warp_sum(int value) {
  for (int lanes = 16; lanes > 0; lanes /= 2) value += __shfl_xor_sync(kWholeWarp, value, lanes);
  return value;
}

// Stores as much of four bytes as lies within the plane.
__device__ inline void store_word(const Plane& target, int width_bytes, int x, int y, uint32_t word) {
  if (y >= target.height) return;
  uint8_t* to = target.row(y) + x;
  if (x + 4 <= width_bytes) {
    *reinterpret_cast<uint32_t*>(to) = word;
    return;
  }
#pragma unroll 1
  for (int i = 0; x + i < width_bytes; ++i) to[i] = word >> 8 * i;
}

inline void require_aligned(ConstPlane plane) {
  check_argument(plane.aligned(), "a plane on the GPU must be aligned to 16 bytes in every row");
}

}  // namespace beltvision::cuda
