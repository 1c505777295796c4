// Scores every cell of a picture with linear CoHOG templates.
#pragma once

#include <span>

#include "kernels/cohog/math.hpp"
#include "kernels/core/arguments.hpp"

namespace beltvision {

// Multiplies the co-occurrence counts of every window with every template.
// Pairs are counted across a window's edge, and what lies outside the picture counts nothing.
class Scorer {
 public:
  virtual ~Scorer() = default;

  // `bins` are those of orient() with 8 bins, and on a GPU they must be aligned. The map lies on the device,
  // and holds until the next run.
  cohog::ScoreMap run(ConstPlane bins) {
    check_argument(bins.size() == size_, "a scorer was given another size than it was made for");
    return score(bins);
  }

 protected:
  explicit Scorer(Size bins) : size_(bins) {}

 private:
  virtual cohog::ScoreMap score(ConstPlane bins) = 0;

  Size size_;
};

// `weights` is [template][cell y][cell x][count]; a model's templates run by class and rotation. A window has
// up to 7x7 cells, and its score stands at its cell (width / 2, height / 2).
std::unique_ptr<Scorer> make_scorer(const DevicePtr& device, Size bins, std::span<const int8_t> weights,
                                    Size window = {cohog::kWindow, cohog::kWindow});

constexpr Size cells_of(Size bins) {
  return {ceil_div(bins.width, cohog::kCell), ceil_div(bins.height, cohog::kCell)};
}

}  // namespace beltvision
