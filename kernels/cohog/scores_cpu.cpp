// Scores on the CPU. Each cell is multiplied once, for every place that it can have in a window and every
// rotation.
#include <algorithm>
#include <vector>

#include "kernels/cohog/cohog.hpp"
#include "kernels/cohog/sparse.hpp"

namespace beltvision::cpu {
namespace {

using namespace cohog;

static_assert(kWindow * kWindow * kRotations <= kColumns);

class CpuScorer final : public Scorer {
 public:
  CpuScorer(Size bins, std::span<const int8_t> weights)
      : cells_(cells_of(bins)),
        classes_(weights.size() / (size_t{kRotations} * kTemplateWeights)),
        weights_(classes_ * kMatrixBytes),
        sums_(classes_ * kRotations * cells_.width * cells_.height),
        row_(cells_.width),
        products_(cells_.width) {
    for (size_t i = 0; i < weights.size(); ++i) {
      const size_t place = i % kTemplateWeights / kCellCounts;
      const size_t rotation = i / kTemplateWeights % kRotations;
      const size_t label = i / kTemplateWeights / kRotations;
      weights_[label * kMatrixBytes + i % kCellCounts * kColumns + place * kRotations + rotation] =
          weights[i];
    }
  }

  ScoreMap run(ConstPlane bins) override {
    std::fill(sums_.begin(), sums_.end(), 0);
    for (int y = 0; y < cells_.height; ++y) {
      for (int x = 0; x < cells_.width; ++x) {
        std::array<uint8_t, kCellCounts> counts{};
        count_cell(bins, x * kCell, y * kCell, counts.data());
        list_terms(counts.data(), row_[x]);
      }
      for (size_t label = 0; label < classes_; ++label) {
        multiply(row_, &weights_[label * kMatrixBytes], products_);
        for (int x = 0; x < cells_.width; ++x) spread(label, x, y);
      }
    }
    return {sums_.data(), cells_.width, cells_.height};
  }

 private:
  // Adds a cell's products to the windows that hold the cell, and clears them.
  void spread(size_t label, int x, int y) {
    if (row_[x].empty()) return;
    const size_t plane = static_cast<size_t>(cells_.width) * cells_.height;
    for (int place = 0; place < kWindow * kWindow; ++place) {
      const int window_x = x + kWindow / 2 - place % kWindow;
      const int window_y = y + kWindow / 2 - place / kWindow;
      if (window_x < 0 || window_x >= cells_.width || window_y < 0 || window_y >= cells_.height) continue;
      int32_t* sums =
          &sums_[label * kRotations * plane + static_cast<size_t>(window_y) * cells_.width + window_x];
      for (int rotation = 0; rotation < kRotations; ++rotation) {
        sums[rotation * plane] += products_[x][place * kRotations + rotation];
      }
    }
    products_[x].fill(0);
  }

  Size cells_;
  size_t classes_;
  std::vector<int8_t> weights_;  // [class][count][cell y][cell x][rotation], padded
  std::vector<int32_t> sums_;
  std::vector<SparseCell> row_;
  std::vector<Products> products_;
};

}  // namespace

std::unique_ptr<Scorer> make_scorer(const DevicePtr& /*device*/, Size bins, std::span<const int8_t> weights) {
  return std::make_unique<CpuScorer>(bins, weights);
}

}  // namespace beltvision::cpu
