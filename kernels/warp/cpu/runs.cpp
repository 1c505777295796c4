// The CPU warps a run of a row at a time, in passes: it finds the coordinates, blends the taps, and stores
// the pixels. The processor could not overlap the steps of one long chain.
#include <limits>

#include "kernels/core/prefetch.hpp"
#include "kernels/warp/backends.hpp"
#include "kernels/warp/cpu/plan.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/warp/cpu/runs.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();

// Without fused multiply-adds, vectors would round otherwise than the jobs do.
#if HWY_NATIVE_FMA && !HWY_HAVE_SCALABLE
#include "kernels/warp/cpu/words-inl.hpp"
// Each needs those before it.
#include "kernels/warp/cpu/coordinates-inl.hpp"
#include "kernels/warp/cpu/fixed_point-inl.hpp"
#include "kernels/warp/cpu/pickers-inl.hpp"
#include "kernels/warp/cpu/precise-inl.hpp"
#include "kernels/warp/cpu/windows-inl.hpp"

namespace beltvision::warping::HWY_NAMESPACE {

template <class Real>
void make_rows(const Setup<Real>& setup, Filter filter, const Plan& plan, Span rows) {
  // Where a row crosses many of the source's, the runs below it follow while those are in the cache.
  constexpr float kSteep = 0.15F;
  const bool steep = typical_slopes(setup, setup.map).v_across > kSteep;
  const Size tile = steep ? Size{kRun / 4, 64} : Size{kRun, 1};
  const int width = setup.target.width;
  const bool straight = width >= kLanes && plan.merged_bytes > 0 && plan.merged_bytes != 3;
  Results results;
  const auto make = [&](Run run) HWY_ATTR {
    results.straight = straight ? setup.target.pixel(run.x, run.y) : nullptr;
    prefetch(setup.target.pixel(run.x, run.y + 1), run.length * setup.target.pixel_step);
    make_results(setup, filter, plan, run, results);
    if (!straight) store_run(setup.target, plan, run, results);
  };
  // Straight stores need whole vectors, so the last of a row may overlap the one before.
  const int end = straight ? width - width % kLanes : width;
  for (int top = rows.begin; top < rows.end; top += tile.height) {
    const int bottom = at_most(top + tile.height, rows.end);
    for (int x = 0; x < end; x += tile.width) {
      for (int y = top; y < bottom; ++y) make({x, y, at_most(tile.width, end - x)});
    }
    for (int y = top; y < bottom && end < width; ++y) make({width - kLanes, y, kLanes});
  }
}

RowMakers makers() { return {make_rows<float>, make_rows<double>}; }

}  // namespace beltvision::warping::HWY_NAMESPACE
#elif HWY_ARCH_ARM_A64 && (HWY_TARGETS & HWY_NEON) && HWY_HAVE_SCALABLE
// Scalable vectors cannot be members of a struct. These processors have NEON too.
namespace beltvision::warping {
namespace N_NEON {
RowMakers makers();
}
namespace HWY_NAMESPACE {
RowMakers makers() { return N_NEON::makers(); }
}  // namespace HWY_NAMESPACE
}  // namespace beltvision::warping
#else
namespace beltvision::warping::HWY_NAMESPACE {
RowMakers makers() { return {}; }
}  // namespace beltvision::warping::HWY_NAMESPACE
#endif

HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beltvision::warping {
HWY_EXPORT(makers);
RowMakers row_makers() { return HWY_DYNAMIC_DISPATCH(makers)(); }
}  // namespace beltvision::warping
#endif
