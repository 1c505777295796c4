#include <algorithm>
#include <bit>
#include <vector>

#include "kernels/rbox/nms.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/rbox/nms_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beltvision::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// `circles` has three rows of `pitch` numbers, for the centres and radii of the kept boxes.
// Vectors of circles rule out nearly every pair, and the few that are left get an exact IoU.
template <class Real>
HWY_INLINE int keep_greedily(std::span<const DetectionOf<Real>> ranked, const NmsParamsOf<Real>& params,
                             std::span<DetectionOf<Real>> kept, Real* circles, size_t pitch) {
  const hn::CappedTag<Real, 16> reals;
  Real* xs = circles;
  Real* ys = circles + pitch;
  Real* radii = circles + 2 * pitch;
  size_t count = 0;
  for (const DetectionOf<Real>& next : ranked) {
    if (count == kept.size()) break;
    const Real radius = rbox::radius(next.box);
    bool removed = false;
    for (size_t first = 0; first < count && !removed; first += hn::Lanes(reals)) {
      const auto dx = hn::Sub(hn::LoadU(reals, xs + first), hn::Set(reals, next.box.x));
      const auto dy = hn::Sub(hn::LoadU(reals, ys + first), hn::Set(reals, next.box.y));
      const auto reach = hn::Add(hn::LoadU(reals, radii + first), hn::Set(reals, radius));
      const auto touch = hn::Le(hn::Add(hn::Mul(dx, dx), hn::Mul(dy, dy)), hn::Mul(reach, reach));
      uint64_t lanes = 0;
      hn::StoreMaskBits(reals, hn::And(touch, hn::FirstN(reals, at_most<size_t>(count - first, 16))),
                        reinterpret_cast<uint8_t*>(&lanes));
      for (; lanes != 0 && !removed; lanes &= lanes - 1) {
        removed = params.removes(kept[first + std::countr_zero(lanes)], next);
      }
    }
    if (removed) continue;
    xs[count] = next.box.x;
    ys[count] = next.box.y;
    radii[count] = radius;
    kept[count++] = next;
  }
  return static_cast<int>(count);
}

HWY_FLATTEN int keep_floats(std::span<const DetectionOf<float>> ranked, const NmsParamsOf<float>& params,
                            std::span<DetectionOf<float>> kept, float* circles, size_t pitch) {
  return keep_greedily(ranked, params, kept, circles, pitch);
}

HWY_FLATTEN int keep_doubles(std::span<const DetectionOf<double>> ranked, const NmsParamsOf<double>& params,
                             std::span<DetectionOf<double>> kept, double* circles, size_t pitch) {
  return keep_greedily(ranked, params, kept, circles, pitch);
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
  explicit CpuNms(int capacity) : pitch_(round_up(capacity, 16)), circles_(3 * pitch_) {
    ranked_.reserve(capacity);
  }

  void run(const DetectionListOf<Real>& candidates, const NmsParamsOf<Real>& params,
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
      *kept.count() = HWY_DYNAMIC_DISPATCH(keep_floats)(ranked_, params, room, circles_.data(), pitch_);
    } else {
      *kept.count() = HWY_DYNAMIC_DISPATCH(keep_doubles)(ranked_, params, room, circles_.data(), pitch_);
    }
  }

 private:
  size_t pitch_;
  std::vector<Real> circles_;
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
