// Runs a small job once for each point of a grid, on either back end. The job is shared maths: a plain struct
// with a portable operator()(x, y, z). A CUDA file names it once, with BV_EACH_ON_GPU.
#pragma once

#include "kernels/core/dispatch.hpp"
#include "kernels/core/workers.hpp"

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
[[gnu::flatten]] void each_plainly(Extent end, const Job job, Extent begin = {0, 0, 0}) {
  for (int z = begin.z; z < end.z; ++z) {
    for (int y = begin.y; y < end.y; ++y) {
      for (int x = begin.x; x < end.x; ++x) job(x, y, z);
    }
  }
}

#ifdef __x86_64__
// Without the instruction, each fma() is a call.
template <class Job>
[[gnu::flatten, gnu::target("avx2,fma")]] void each_with_fma(Extent end, const Job& job, Extent begin) {
  each_plainly(end, job, begin);
}
#endif

template <class Job>
void each(Device& device, Extent extent, const Job& job) {
  constexpr int64_t kPointsWorthAThread = 1 << 13;
  auto axis = extent.y > 1 ? &Extent::y : &Extent::x;
  if constexpr (requires { Job::kThreadsShareOnlyZ; }) axis = &Extent::z;
  const int64_t slice = int64_t{extent.x} * extent.y * extent.z / extent.*axis;
  in_parallel(device, extent.*axis, static_cast<int>(kPointsWorthAThread / slice),
              [&](Span part, int /*worker*/) {
                Extent begin{0, 0, 0};
                Extent end = extent;
                begin.*axis = part.begin;
                end.*axis = part.end;
#ifdef __x86_64__
                if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
                  return each_with_fma(end, job, begin);
#endif
                each_plainly(end, job, begin);
              });
}

}  // namespace cpu

template <class Job>
void each(Device& device, Extent extent, const Job& job) {
  if (extent.x > 0 && extent.y > 0 && extent.z > 0) BV_DISPATCH(device, each(device, extent, job));
}

}  // namespace beltvision
