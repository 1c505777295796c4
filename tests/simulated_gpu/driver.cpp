// As much of the CUDA driver as GStreamer 1.22 needs for contexts and memory.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "tests/simulated_gpu/simulation.hpp"

namespace beltvision::simulation {
namespace {

constexpr size_t kMemoryBytes = size_t{1} << 30, kContextBytes = size_t{1} << 26;

struct Machine {
  std::recursive_mutex mutex;
  std::map<const char*, size_t, std::greater<>> allocations;
  size_t bytes_in_use = 0;
  std::vector<std::function<void()>> queue;
};

Machine& machine() {
  static auto* const kMachine = new Machine;  // outlives whatever is freed at exit
  return *kMachine;
}

int& pushed_contexts() {
  thread_local int count = 0;
  return count;
}

void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "simulated GPU: %s\n", rule);
  std::abort();
}

size_t free_bytes() {
  const std::lock_guard lock(machine().mutex);
  return kMemoryBytes - machine().bytes_in_use;
}

CUresult result_of(const void* memory) { return memory != nullptr ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY; }

}  // namespace

void* allocate(size_t bytes) {
  require(pushed_contexts() > 0, "memory was allocated with no context pushed");
  bytes = (bytes / 256 + 1) * 256;
  const std::lock_guard lock(machine().mutex);
  if (bytes > free_bytes()) return nullptr;
  void* memory = std::memset(std::aligned_alloc(256, bytes), 0, bytes);
  machine().allocations[static_cast<char*>(memory)] = bytes;
  machine().bytes_in_use += bytes;
  return memory;
}

void release(void* memory) {
  const std::lock_guard lock(machine().mutex);
  drain();  // as the real driver does
  machine().bytes_in_use -= machine().allocations.extract(static_cast<char*>(memory)).mapped();
  std::free(memory);
}

bool is_allocated(const void* address) {
  const std::lock_guard lock(machine().mutex);
  const auto below = machine().allocations.lower_bound(static_cast<const char*>(address));
  return below != machine().allocations.end() && address < below->first + below->second;
}

void enqueue(std::function<void()> work) {
  require(pushed_contexts() > 0, "work was queued with no context pushed");
  const std::lock_guard lock(machine().mutex);
  machine().queue.push_back(std::move(work));
}

void drain() {
  const std::lock_guard lock(machine().mutex);
  for (const auto& work : std::exchange(machine().queue, {})) work();
}

}  // namespace beltvision::simulation

namespace sim = beltvision::simulation;

// NOLINTBEGIN: the names and the integer pointers are NVIDIA's.
CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int* count) { return *count = 1, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice* device, int index) { return *device = index, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char* name, int room, CUdevice) {
  return std::snprintf(name, room, "simulated"), CUDA_SUCCESS;
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute, CUdevice) { return *value = 512, CUDA_SUCCESS; }
CUresult cuDeviceCanAccessPeer(int* can, CUdevice, CUdevice) { return *can = 0, CUDA_SUCCESS; }
CUresult cuGetErrorName(CUresult, const char** name) { return *name = "simulated", CUDA_SUCCESS; }
CUresult cuGetErrorString(CUresult, const char** text) { return *text = "not simulated", CUDA_SUCCESS; }

extern "C" CUresult cuCtxCreate_v2(CUcontext* context, unsigned, CUdevice) {
  if (sim::free_bytes() < sim::kContextBytes) return CUDA_ERROR_OUT_OF_MEMORY;
  *context = reinterpret_cast<CUcontext>(new char);
  return cuCtxPushCurrent(*context);
}
CUresult cuCtxDestroy(CUcontext context) { return delete reinterpret_cast<char*>(context), CUDA_SUCCESS; }
CUresult cuCtxPushCurrent(CUcontext) { return ++sim::pushed_contexts(), CUDA_SUCCESS; }
CUresult cuCtxPopCurrent(CUcontext*) { return --sim::pushed_contexts(), CUDA_SUCCESS; }

CUresult cuMemAllocPitch(CUdeviceptr* memory, size_t* pitch, size_t row_bytes, size_t rows, unsigned) {
  *pitch = (row_bytes + 511) / 512 * 512;
  void* rows_memory = sim::allocate(*pitch * rows);
  if (rows_memory != nullptr) std::memset(rows_memory, 0xa5, *pitch * rows);  // the driver clears nothing
  return *memory = reinterpret_cast<CUdeviceptr>(rows_memory), sim::result_of(rows_memory);
}
CUresult cuMemAllocHost(void** memory, size_t bytes) {
  return sim::result_of(*memory = sim::allocate(bytes));
}
CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return *free = sim::free_bytes(), *total = sim::kMemoryBytes, CUDA_SUCCESS;
}
CUresult cuMemFree(CUdeviceptr memory) { return sim::release(reinterpret_cast<void*>(memory)), CUDA_SUCCESS; }
CUresult cuMemFreeHost(void* memory) { return sim::release(memory), CUDA_SUCCESS; }

// GStreamer's own copies do not wait for our queue here, just as another element's stream would not.
CUresult cuMemcpy2D(const CUDA_MEMCPY2D* c) {
  auto* to = c->dstMemoryType == CU_MEMORYTYPE_HOST ? static_cast<char*>(c->dstHost)
                                                    : reinterpret_cast<char*>(c->dstDevice);
  auto* from = c->srcMemoryType == CU_MEMORYTYPE_HOST ? static_cast<const char*>(c->srcHost)
                                                      : reinterpret_cast<const char*>(c->srcDevice);
  for (size_t y = 0; y < c->Height; ++y)
    std::memcpy(to + y * c->dstPitch, from + y * c->srcPitch, c->WidthInBytes);
  return CUDA_SUCCESS;
}
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream) { return cuMemcpy2D(copy); }
CUresult cuStreamSynchronize(CUstream) { return CUDA_SUCCESS; }
CUresult cuStreamQuery(CUstream) { return CUDA_SUCCESS; }

// GStreamer looks these up, and does not call them.
extern "C" CUresult not_simulated() { return CUDA_ERROR_NOT_SUPPORTED; }
#define ABSENT(name) \
  extern "C" CUresult absent_##name() __asm__(#name) __attribute__((alias("not_simulated")));
// clang-format off
ABSENT(cuCtxEnablePeerAccess) ABSENT(cuCtxDisablePeerAccess) ABSENT(cuDriverGetVersion) ABSENT(cuMemAlloc_v2)
ABSENT(cuStreamCreate) ABSENT(cuStreamDestroy) ABSENT(cuStreamDestroy_v2) ABSENT(cuLaunchKernel)
ABSENT(cuModuleLoadData) ABSENT(cuModuleUnload) ABSENT(cuModuleGetFunction)
ABSENT(cuTexObjectCreate) ABSENT(cuTexObjectDestroy) ABSENT(cuGLGetDevices_v2)
ABSENT(cuGraphicsMapResources) ABSENT(cuGraphicsUnmapResources) ABSENT(cuGraphicsUnregisterResource)
ABSENT(cuGraphicsGLRegisterImage) ABSENT(cuGraphicsGLRegisterBuffer) ABSENT(cuGraphicsResourceSetMapFlags_v2)
ABSENT(cuGraphicsSubResourceGetMappedArray) ABSENT(cuGraphicsResourceGetMappedPointer_v2)
// NOLINTEND
