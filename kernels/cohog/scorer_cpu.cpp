// Scores on the CPU. Each cell is multiplied once, for every place that it can have in a window and every
// rotation.
#include <algorithm>
#include <vector>

#include "kernels/cohog/backends.hpp"
#include "kernels/cohog/sparse.hpp"
#include "kernels/core/workers.hpp"

namespace beltvision::cpu {
namespace {

using namespace cohog;

constexpr int kUsedColumns = kWindow * kWindow * kRotations;
static_assert(kUsedColumns <= kColumns);

constexpr size_t kMostSums = 1 << 27;  // of all threads

// A matrix for each twelve templates: [count][window y][window x][template], padded.
Array<int8_t> matrices_of(const DevicePtr& device, std::span<const int8_t> weights) {
  Array<int8_t> matrices(
      device, ceil_div(static_cast<int>(weights.size() / kTemplateWeights), kRotations) * kMatrixBytes);
  for (size_t i = 0; i < weights.size(); ++i) {
    const size_t window =
        kWindow * kWindow - 1 - i % kTemplateWeights / kCellCounts;  // of those that hold the cell
    const size_t rotation = i / kTemplateWeights % kRotations;
    const size_t matrix = i / kTemplateWeights / kRotations;
    matrices.data()[matrix * kMatrixBytes + i % kCellCounts * kColumns + window * kRotations + rotation] =
        weights[i];
  }
  return matrices;
}

// Sums are kept with twelve templates side by side, and a margin around the map. A cell's products for one
// row of windows are then one run of them.
class LevelScorer {
 public:
  LevelScorer(Device& device, Size bins, int templates, const Array<int8_t>& matrices)
      : device_(&device),
        cells_(cells_of(bins)),
        templates_(templates),
        weights_(matrices.data(), matrices.size()),
        sums_(device, index_of(ceil_div(templates_, kRotations), 0, 0), kMostSums),
        batches_(sums_.workers()),
        map_(static_cast<size_t>(templates_) * cells_.width * cells_.height) {}

  ScoreMap score(ConstPlane bins) {
    constexpr int kCellsWorthAThread = 100;
    in_parallel(*device_, cells_.height,
                sums_.workers() > 1 ? kCellsWorthAThread / cells_.width : cells_.height,
                [&](Span rows, int worker) {
                  for (int y = rows.begin; y < rows.end; ++y)
                    add_row(bins, y, batches_[worker], sums_.of(worker));
                });
    const int32_t* sums = sums_.join(*device_);
    for (int y = 0; y < cells_.height; ++y) {
      for (int t = 0; t < templates_; ++t) {
        const int32_t* from = sums + index_of(t / kRotations, kWindow / 2, y + kWindow / 2) + t % kRotations;
        int32_t* to = &map_[(static_cast<size_t>(t) * cells_.height + y) * cells_.width];
        for (ptrdiff_t x = 0, width = cells_.width; x < width; ++x) to[x] = from[x * kRotations];
      }
    }
    return {map_.data(), cells_.width, cells_.height};
  }

 private:
  // Of a row's cells that have terms. They share the weights that they read, and their products stay in the
  // cache.
  struct Batch {
    static constexpr size_t kRoom = 16;
    std::array<SparseCell, kRoom> cells;
    std::array<int, kRoom> columns;
    alignas(64) std::array<Products, kRoom> products;  // zero between batches
  };

  // x and y count the margin.
  [[nodiscard]] size_t index_of(size_t matrix, int x, int y) const {
    return ((matrix * (cells_.height + kWindow - 1) + y) * (cells_.width + kWindow - 1) + x) * kRotations;
  }

  void add_row(ConstPlane bins, int y, Batch& batch, int32_t* sums) const {
    for (int x = 0; x < cells_.width;) {
      size_t count = 0;
      for (; x < cells_.width && count < Batch::kRoom; ++x) {
        if (list_cell(bins, x * kCell, y * kCell, batch.cells[count])) batch.columns[count++] = x;
      }
      for (size_t matrix = 0; matrix < weights_.size() / kMatrixBytes; ++matrix) {
        multiply(std::span(batch.cells).first(count), weights_.data() + matrix * kMatrixBytes, kUsedColumns,
                 batch.products);
        for (size_t i = 0; i < count; ++i)
          move_to_windows(batch.products[i], sums + index_of(matrix, batch.columns[i], y),
                          static_cast<ptrdiff_t>(index_of(0, 0, 1)));
      }
    }
  }

  Device* device_;
  Size cells_;
  int templates_;
  std::span<const int8_t> weights_;
  Tallies<int32_t> sums_;
  std::vector<Batch> batches_;  // for each worker
  std::vector<int32_t> map_;
};

class CpuScorer final : public Scorer {
 public:
  CpuScorer(const DevicePtr& device, std::span<const Size> levels, std::span<const int8_t> weights)
      : Scorer(levels), matrices_(matrices_of(device, weights)) {
    for (const Size bins : levels)
      levels_.emplace_back(*device, bins, static_cast<int>(weights.size() / kTemplateWeights), matrices_);
  }

 private:
  void score(std::span<const ConstPlane> levels, std::span<ScoreMap> maps) override {
    for (size_t i = 0; i < levels.size(); ++i) maps[i] = levels_[i].score(levels[i]);
  }

  Array<int8_t> matrices_;
  std::vector<LevelScorer> levels_;
};

}  // namespace

std::unique_ptr<Scorer> make_scorer(const DevicePtr& device, std::span<const Size> levels,
                                    std::span<const int8_t> weights) {
  return std::make_unique<CpuScorer>(device, levels, weights);
}

}  // namespace beltvision::cpu
