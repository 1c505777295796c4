// Runs a small job once for each point of a grid, on either back end. The job is shared maths: a plain struct
// with a portable operator()(x, y, z). A CUDA file names it once, with BV_EACH_ON_GPU.
#pragma once

#include "kernels/core/dispatch.hpp"

namespace beltvision {

struct Extent {
  int x = 1, y = 1, z = 1;
};

namespace cuda {
template <class Job>
void each(Device& device, Extent extent, const Job& job);
}

namespace cpu {

// The job is a copy, so that the compiler knows that no store changes it.
template <class Job>
[[gnu::flatten]] void each_plainly(Extent extent, const Job job) {
  for (int z = 0; z < extent.z; ++z) {
    for (int y = 0; y < extent.y; ++y) {
      for (int x = 0; x < extent.x; ++x) job(x, y, z);
    }
  }
}

#ifdef __x86_64__
// Without the instruction, each fma() is a call.
template <class Job>
[[gnu::flatten, gnu::target("avx2,fma")]] void each_with_fma(Extent extent, const Job& job) {
  each_plainly(extent, job);
}
#endif

template <class Job>
void each(Device& /*device*/, Extent extent, const Job& job) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return each_with_fma(extent, job);
#endif
  each_plainly(extent, job);
}

}  // namespace cpu

template <class Job>
void each(Device& device, Extent extent, const Job& job) {
  if (extent.x > 0 && extent.y > 0 && extent.z > 0) BV_DISPATCH(device, each(device, extent, job));
}

}  // namespace beltvision
