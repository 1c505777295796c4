#include <algorithm>
#include <vector>

#include "kernels/core/each.hpp"
#include "kernels/rbox/backends.hpp"
#include "kernels/rbox/kept_grid.hpp"

namespace beltvision::cpu {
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
    // As a job, it gets the processor's fma() for its IoUs.
    cpu::each(*cpu_, {}, [&](int /*x*/, int /*y*/, int /*z*/) {
      *kept.count() = keep_greedily(params, {kept.items(), static_cast<size_t>(kept.capacity())});
    });
  }

  int keep_greedily(const NmsParamsOf<Real>& params, std::span<DetectionOf<Real>> kept) {
    grid_.lay_out(ranked_, params);
    size_t count = 0;
    for (std::span<const DetectionOf<Real>> rest(ranked_); !rest.empty() && count < kept.size();) {
      for (const auto& search : grid_.plan(rest)) {
        const DetectionOf<Real>& next = rest.front();
        rest = rest.subspan(1);
        const auto removes = [&](int index, const rbox::Spot<Real>& spot) {
          return spot.touches(search.spot) && params.removes(kept[index], next);
        };
        if (count == kept.size() || grid_.finds(search, removes)) continue;
        grid_.add(search);
        kept[count++] = next;
      }
    }
    return static_cast<int>(count);
  }

  DevicePtr cpu_ = open_cpu();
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
