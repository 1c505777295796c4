// A stand-in for a GPU, preloaded as libcuda.so.1, so that machines without one test negotiation, pools and
// waiting. It proves nothing about the CUDA kernels: the CPU's run in their place.
//
// Work is put off until somebody waits, so a missing wait or a buffer that is let go too early gives wrong
// results every time, and not now and then.
#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>

namespace beltvision::simulation {

// Null if the GPU is full.
void* allocate(size_t bytes);
void release(void* memory);
bool is_allocated(const void* address);

void enqueue(std::function<void()> work);
void drain();

inline void require_on_device(const void* address) {
  if (address != nullptr && !simulation::is_allocated(address))
    throw std::logic_error("a kernel was given host memory");
}

}  // namespace beltvision::simulation
