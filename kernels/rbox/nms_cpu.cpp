#include <algorithm>
#include <bit>
#include <vector>

#include "kernels/rbox/backends.hpp"
#include "kernels/rbox/kept_grid.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/rbox/nms_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beltvision::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Vectors of circles rule out nearly every pair, and the few that are left get an exact IoU.
template <class Real>
HWY_INLINE bool is_removed(const DetectionOf<Real>& next, const NmsParamsOf<Real>& params,
                           const KeptGrid<Real>& grid, Span places, const DetectionOf<Real>* kept) {
  constexpr int kMostLanes = KeptGrid<Real>::kMostLanes;
  const hn::CappedTag<Real, kMostLanes> reals;
  const auto radius = hn::Set(reals, rbox::radius(next.box));
  for (int first = places.begin; first < places.end; first += static_cast<int>(hn::Lanes(reals))) {
    const auto dx = hn::Sub(hn::LoadU(reals, &grid.xs[first]), hn::Set(reals, next.box.x));
    const auto dy = hn::Sub(hn::LoadU(reals, &grid.ys[first]), hn::Set(reals, next.box.y));
    const auto reach = hn::Add(hn::LoadU(reals, &grid.radii[first]), radius);
    const auto touch = hn::Le(hn::Add(hn::Mul(dx, dx), hn::Mul(dy, dy)), hn::Mul(reach, reach));
    uint16_t lanes = 0;
    static_assert(8 * sizeof lanes >= kMostLanes);
    hn::StoreMaskBits(reals, hn::And(touch, hn::FirstN(reals, at_most(places.end - first, kMostLanes))),
                      reinterpret_cast<uint8_t*>(&lanes));
    for (; lanes != 0; lanes &= lanes - 1) {
      if (params.removes(kept[grid.indices[first + std::countr_zero(lanes)]], next)) return true;
    }
  }
  return false;
}

template <class Real>
HWY_INLINE int keep_greedily(std::span<const DetectionOf<Real>> ranked, const NmsParamsOf<Real>& params,
                             std::span<DetectionOf<Real>> kept, KeptGrid<Real>& grid) {
  grid.lay_out(ranked);
  size_t count = 0;
  for (const DetectionOf<Real>& next : ranked) {
    if (count == kept.size()) break;
    bool removed = false;
    for (const Span places : grid.around(next.box)) {
      removed = places.end > places.begin && is_removed(next, params, grid, places, kept.data());
      if (removed) break;
    }
    if (removed) continue;
    grid.add(next.box, static_cast<int>(count));
    kept[count++] = next;
  }
  return static_cast<int>(count);
}

HWY_FLATTEN int keep_floats(std::span<const DetectionOf<float>> ranked, const NmsParamsOf<float>& params,
                            std::span<DetectionOf<float>> kept, KeptGrid<float>& grid) {
  return keep_greedily(ranked, params, kept, grid);
}

HWY_FLATTEN int keep_doubles(std::span<const DetectionOf<double>> ranked, const NmsParamsOf<double>& params,
                             std::span<DetectionOf<double>> kept, KeptGrid<double>& grid) {
  return keep_greedily(ranked, params, kept, grid);
}

}  // namespace beltvision::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beltvision::cpu {
HWY_EXPORT(keep_floats);
HWY_EXPORT(keep_doubles);

namespace {

template <class Real>
class CpuNms final : public NmsOf<Real> {
 public:
  explicit CpuNms(int capacity) : NmsOf<Real>(capacity), grid_(capacity) { ranked_.reserve(capacity); }

 private:
  void keep_best(const DetectionListOf<Real>& candidates, const NmsParamsOf<Real>& params,
                 const DetectionListOf<Real>& kept) override {
    ranked_.clear();
    for (const DetectionOf<Real>& candidate : candidates.span()) {
      if (params.admits(candidate)) ranked_.push_back(candidate);
    }
    std::sort(ranked_.begin(), ranked_.end(), [](const DetectionOf<Real>& a, const DetectionOf<Real>& b) {
      return rbox::ranks_before(a.score, a.index, b.score, b.index);
    });
    const std::span<DetectionOf<Real>> room(kept.items(), kept.capacity());
    if constexpr (std::is_same_v<Real, float>) {
      *kept.count() = HWY_DYNAMIC_DISPATCH(keep_floats)(ranked_, params, room, grid_);
    } else {
      *kept.count() = HWY_DYNAMIC_DISPATCH(keep_doubles)(ranked_, params, room, grid_);
    }
  }

  KeptGrid<Real> grid_;
  std::vector<DetectionOf<Real>> ranked_;
};

}  // namespace

template <class Real>
std::unique_ptr<NmsOf<Real>> make_nms(int capacity) {
  return std::make_unique<CpuNms<Real>>(capacity);
}

template std::unique_ptr<NmsOf<float>> make_nms(int);
template std::unique_ptr<NmsOf<double>> make_nms(int);

}  // namespace beltvision::cpu
#endif
