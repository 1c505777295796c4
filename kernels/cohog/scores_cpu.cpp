// Scores on the CPU. Each cell is multiplied once, for every place that it can have in a window and every
// rotation.
#include <algorithm>
#include <vector>

#include "kernels/cohog/cohog.hpp"
#include "kernels/cohog/sparse.hpp"
#include "kernels/core/workers.hpp"

namespace beltvision::cpu {
namespace {

using namespace cohog;

static_assert(kWindow * kWindow * kRotations <= kColumns);

class CpuScorer final : public Scorer {
 public:
  CpuScorer(const DevicePtr& device, Size bins, std::span<const int8_t> weights)
      : device_(device),
        cells_(cells_of(bins)),
        templates_(static_cast<int>(weights.size() / kTemplateWeights)),
        weights_(ceil_div(templates_, kRotations) * kMatrixBytes),
        sums_(worker_count(*device), static_cast<size_t>(templates_) * cells_.width * cells_.height),
        rows_(sums_.workers(), {std::vector<SparseCell>(cells_.width), std::vector<Products>(cells_.width)}) {
    for (size_t i = 0; i < weights.size(); ++i) {
      const size_t place = i % kTemplateWeights / kCellCounts;
      const size_t rotation = i / kTemplateWeights % kRotations;
      const size_t matrix = i / kTemplateWeights / kRotations;
      weights_[matrix * kMatrixBytes + i % kCellCounts * kColumns + place * kRotations + rotation] =
          weights[i];
    }
  }

  ScoreMap run(ConstPlane bins) override {
    constexpr int kCellsWorthAThread = 100;
    in_parallel(*device_, cells_.height, kCellsWorthAThread / cells_.width, [&](Span rows, int worker) {
      for (int y = rows.begin; y < rows.end; ++y) add_row(bins, y, rows_[worker], sums_.of(worker));
    });
    return {sums_.join(*device_), cells_.width, cells_.height};
  }

 private:
  struct Row {
    std::vector<SparseCell> cells;
    std::vector<Products> products;
  };

  void add_row(ConstPlane bins, int y, Row& row, int32_t* sums) const {
    for (int x = 0; x < cells_.width; ++x) {
      std::array<uint8_t, kCellCounts> counts{};
      count_cell(bins, x * kCell, y * kCell, counts.data());
      list_terms(counts.data(), row.cells[x]);
    }
    for (int first = 0; first < templates_; first += kRotations) {
      multiply(row.cells, &weights_[first / kRotations * kMatrixBytes], row.products);
      for (int x = 0; x < cells_.width; ++x) {
        if (!row.cells[x].empty()) spread(row.products[x], first, x, y, sums);
      }
    }
  }

  // Adds a cell's products to the windows that hold the cell, and clears them.
  void spread(Products& products, int first_template, int x, int y, int32_t* sums) const {
    const size_t plane = static_cast<size_t>(cells_.width) * cells_.height;
    const int count = at_most(templates_ - first_template, kRotations);
    for (int place = 0; place < kWindow * kWindow; ++place) {
      const int window_x = x + kWindow / 2 - place % kWindow;
      const int window_y = y + kWindow / 2 - place / kWindow;
      if (window_x < 0 || window_x >= cells_.width || window_y < 0 || window_y >= cells_.height) continue;
      int32_t* window =
          sums + first_template * plane + static_cast<size_t>(window_y) * cells_.width + window_x;
      for (int i = 0; i < count; ++i) window[i * plane] += products[place * kRotations + i];
    }
    products.fill(0);
  }

  DevicePtr device_;
  Size cells_;
  int templates_;
  std::vector<int8_t>
      weights_;  // a matrix for each twelve templates: [count][cell y][cell x][template], padded
  Tallies<int32_t> sums_;
  std::vector<Row> rows_;  // for each worker
};

}  // namespace

std::unique_ptr<Scorer> make_scorer(const DevicePtr& device, Size bins, std::span<const int8_t> weights) {
  return std::make_unique<CpuScorer>(device, bins, weights);
}

}  // namespace beltvision::cpu
