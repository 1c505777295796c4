// Scores every cell of a picture with linear CoHOG templates.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "kernels/cohog/math.hpp"
#include "kernels/core/arguments.hpp"

namespace beltvision {

// Multiplies the co-occurrence counts of every window with every template, in each level of a pyramid.
// Pairs are counted across a window's edge, and what lies outside the picture counts nothing.
class Scorer {
 public:
  static constexpr size_t kMaxLevels = 16;

  virtual ~Scorer() = default;

  // A level has the bins of orient() with 8 bins, and on a GPU they must be aligned. The maps lie on the
  // device, and hold until the next run.
  std::span<const cohog::ScoreMap> run(std::span<const ConstPlane> levels) {
    check_argument(std::ranges::equal(levels, sizes_, {}, &ConstPlane::size),
                   "a scorer was given another size than it was made for");
    score(levels, maps_);
    return maps_;
  }
  cohog::ScoreMap run(ConstPlane bins) { return run(std::span(&bins, 1)).front(); }

 protected:
  explicit Scorer(std::span<const Size> levels)
      : sizes_(levels.begin(), levels.end()), maps_(levels.size()) {}

 private:
  virtual void score(std::span<const ConstPlane> levels, std::span<cohog::ScoreMap> maps) = 0;

  std::vector<Size> sizes_;
  std::vector<cohog::ScoreMap> maps_;
};

// `weights` is [template][cell y][cell x][count]; a model's templates run by class and rotation. A window has
// up to 7x7 cells, and its score stands at its cell (width / 2, height / 2).
std::unique_ptr<Scorer> make_scorer(const DevicePtr& device, std::span<const Size> levels,
                                    std::span<const int8_t> weights,
                                    Size window = {cohog::kWindow, cohog::kWindow});

inline std::unique_ptr<Scorer> make_scorer(const DevicePtr& device, Size bins,
                                           std::span<const int8_t> weights,
                                           Size window = {cohog::kWindow, cohog::kWindow}) {
  return make_scorer(device, std::span(&bins, 1), weights, window);
}

constexpr Size cells_of(Size bins) {
  return {ceil_div(bins.width, cohog::kCell), ceil_div(bins.height, cohog::kCell)};
}

}  // namespace beltvision
