// Sorts a list whose length only the device knows. Each key finds its own place: in a short run by counting
// those before it, and among several sorted runs by searching each. So even a short list fills the card.
//
// An Order has count(), key_of(index), and place(position, key), which gets the result. Keys must differ.
// Its begin() is called by the first 32 threads.
#pragma once

#include <cmath>

#include "kernels/core/cuda_device.cuh"

namespace beltvision::cuda {

struct alignas(16) SortKey {
  unsigned long long major, minor;

  // 1 or 0. It is the borrow of a subtraction, which takes half the instructions of the comparisons.
  __device__ int is_before(const SortKey& other) const {
    int borrow;
    asm("{.reg .u64 t; sub.cc.u64 t,%1,%2; subc.cc.u64 t,%3,%4; subc.s32 %0,0,0;}"
        : "=r"(borrow)
        : "l"(minor), "l"(other.minor), "l"(major), "l"(other.major));
    return -borrow;
  }
};

// A list up to this long takes one launch.
inline constexpr int kLongestRun = 2048;

namespace merge_sort {

// A block places blockDim.x keys, and blockDim.y threads share the work for each.
constexpr int kUsualThreads = 256, kMostThreads = 1024;
constexpr int kShortRun = kUsualThreads;
constexpr int kRunsEach = 5;

struct Pass {
  const SortKey* from;
  SortKey* to;    // null in the last pass
  int run, runs;  // so many of this length become one
};

// `before` is this thread's share of the keys before its own.
template <class Order>
__device__ void put(const Order& order, const Pass& pass, bool exists, int start, int before, SortKey key) {
  __shared__ int shares[kMostThreads];
  shares[threadIdx.y * blockDim.x + threadIdx.x] = before;
  __syncthreads();
  if (threadIdx.y == 0 && exists) {
#pragma unroll 8
    for (unsigned sharer = 0; sharer < blockDim.y; ++sharer)
      start += shares[sharer * blockDim.x + threadIdx.x];
    if (pass.to != nullptr) pass.to[start] = key;
    if (pass.to == nullptr) order.place(start, key);
  }
  __syncthreads();
}

template <class Order>
__global__ void __launch_bounds__(kMostThreads) count_kernel(const __grid_constant__ Order order, Pass pass) {
  extern __shared__ SortKey run_keys[];
  begin_kernel();
  const int count = order.count(), id = threadIdx.y * blockDim.x + threadIdx.x;
  if (blockIdx.x == 0 && id < 32) order.begin(id);
  for (int first = blockIdx.x * blockDim.x; first < count; first += gridDim.x * blockDim.x) {
    const int own = first + threadIdx.x, start = first / pass.run * pass.run,
              length = min(pass.run, count - start);
#pragma unroll 1
    for (int i = id; i < length; i += blockDim.x * blockDim.y) run_keys[i] = order.key_of(start + i);
    __syncthreads();
    const SortKey mine = run_keys[min(own, count - 1) - start];
    const int share = ceil_div(length, blockDim.y),
              end = min(share * static_cast<int>(threadIdx.y + 1), length);
    int before = 0;
#pragma unroll 8
    for (int i = share * threadIdx.y; i < end; ++i) before += run_keys[i].is_before(mine);
    put(order, pass, own < count, start, before, mine);
  }
}

template <class Order>
__global__ void __launch_bounds__(kUsualThreads, 4)
    merge_kernel(const __grid_constant__ Order order, Pass pass) {
  begin_kernel();
  const int count = order.count(), merged = pass.run * pass.runs;
  for (int first = blockIdx.x * blockDim.x; first < count; first += gridDim.x * blockDim.x) {
    const int own = min(first + static_cast<int>(threadIdx.x), count - 1);
    const int start = first / merged * merged, end = min(start + merged, count);
    const SortKey mine = pass.from[own];
    int passed[kRunsEach], ends[kRunsEach],
        before = 0;  // in each run, the last key known to be before this one
#pragma unroll
    for (int k = 0; k < kRunsEach; ++k) {
      passed[k] = start + (k * blockDim.y + threadIdx.y) * pass.run - 1;
      ends[k] = min(passed[k] + 1 + pass.run, end);
      before -= passed[k];
    }
    for (int step = 1 << (31 - __clz(min(pass.run, count))); step > 0; step /= 2) {
      SortKey others[kRunsEach];  // their loads overlap
#pragma unroll
      for (int k = 0; k < kRunsEach; ++k)
        others[k] = pass.from[passed[k] + step < ends[k] ? passed[k] + step : own];
#pragma unroll
      for (int k = 0; k < kRunsEach; ++k) passed[k] += others[k].is_before(mine) * step;
    }
#pragma unroll
    for (int k = 0; k < kRunsEach; ++k) before += passed[k];
    put(order, pass, first + static_cast<int>(threadIdx.x) < count, start, before, mine);
  }
}

}  // namespace merge_sort

// The scratch has room for twice the capacity.
template <class Order>
void sort(Device& device, const Order& order, int capacity, SortKey* scratch) {
  using namespace merge_sort;
  if (capacity <= kLongestRun) {
    return launch(device, count_kernel<Order>,
                  {dim3(ceil_div(capacity, 32)), dim3(32, kMostThreads / 32), capacity * sizeof(SortKey)},
                  order, Pass{nullptr, nullptr, capacity, 1});
  }
  // More runs at once save launches but cost work, so there are only as many as idle threads can take.
  const int threads_at_once = 2048 * CudaDevice::from(device).multiprocessors();
  int sharers = kUsualThreads / 32;
  while (sharers > 1 && sharers * capacity > threads_at_once) sharers /= 2;
  int merges = 0, runs = 1;  // the fewest of the first, and then of the second
  while (kShortRun * std::pow(sharers * kRunsEach, merges) < capacity) ++merges;
  while (kShortRun * std::pow(runs, merges) < capacity) ++runs;
  const dim3 threads(kUsualThreads / sharers, sharers);
  const dim3 blocks(at_most(ceil_div(capacity, threads.x), 2 * threads_at_once / kUsualThreads));
  Pass pass{nullptr, scratch, kShortRun, 1};
  launch(device, count_kernel<Order>, {blocks, threads, kShortRun * sizeof(SortKey)}, order, pass);
  while (merges-- > 0) {
    SortKey* other = pass.to == scratch ? scratch + capacity : scratch;
    pass = {pass.to, merges > 0 ? other : nullptr, pass.run * pass.runs, runs};
    launch(device, merge_kernel<Order>, {blocks, threads}, order, pass);
  }
}

}  // namespace beltvision::cuda
