// Scores on the CPU. Most of a cell's counts are zero, so only the others are multiplied, each with its row of
// weights: one for every place that the cell can have in a window, and every rotation.
#include <algorithm>
#include <bit>
#include <vector>

#include "kernels/cohog/cohog.hpp"

#ifndef BELTVISION_SCORES_CPU_ONCE
#define BELTVISION_SCORES_CPU_ONCE
namespace beltvision::cohog {

// A cell has 36 pairs at each offset, so the sum over this many offsets fits 16 bits.
constexpr int kGroupOffsets = 7;
constexpr int kGroups = ceil_div(kOffsets, kGroupOffsets);
constexpr int kRowWeights = round_up(kWindow * kWindow * kRotations, 160);  // [cell y][cell x][rotation], padded

struct Term {
  int32_t row;  // where the count's weights start
  int16_t count;
};

struct SparseCell {
  std::array<Term, size_t{kOffsets} * kCell * kCell> terms;
  std::array<int, kGroups + 1> group_start;
};

}  // namespace beltvision::cohog
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cohog/scores_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beltvision::cohog::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Lists the counts that are not zero, and clears them.
void take_terms(uint8_t* counts, SparseCell& cell) {
  const hn::CappedTag<uint8_t, kPairs> bytes;
  const int lanes = static_cast<int>(hn::Lanes(bytes));
  int length = 0;
  for (int first = 0; first < kCellCounts; first += lanes) {
    if (first % (kGroupOffsets * kPairs) == 0) cell.group_start[first / (kGroupOffsets * kPairs)] = length;
    uint64_t used = 0;
    hn::StoreMaskBits(bytes, hn::Ne(hn::LoadU(bytes, counts + first), hn::Zero(bytes)), reinterpret_cast<uint8_t*>(&used));
    for (; used != 0; used &= used - 1) {
      const int index = first + std::countr_zero(used);
      cell.terms[length++] = {index * kRowWeights, counts[index]};
    }
    hn::StoreU(hn::Zero(bytes), bytes, counts + first);
  }
  cell.group_start[kGroups] = length;
}

void add_terms(std::span<const Term> terms, const int8_t* weights, int32_t* products) {
  const hn::CappedTag<int16_t, 32> shorts;
  const hn::Rebind<int8_t, decltype(shorts)> bytes;
  constexpr size_t kLanes = hn::MaxLanes(shorts);
  constexpr size_t kVectors = 10;  // that many sums stay in registers
  static_assert(kRowWeights % (kVectors * kLanes) == 0);
  for (size_t first = 0; first < kRowWeights; first += kVectors * kLanes) {
    std::array<hn::Vec<decltype(shorts)>, kVectors> sums{};
    for (const Term& term : terms) {
      const auto count = hn::Set(shorts, term.count);
      const int8_t* row = weights + term.row + first;
#pragma GCC unroll 10
      for (size_t i = 0; i < kVectors; ++i) {
        sums[i] = hn::Add(sums[i], hn::Mul(hn::PromoteTo(shorts, hn::LoadU(bytes, row + i * kLanes)), count));
      }
    }
    std::array<int16_t, kVectors * kLanes> stored{};
#pragma GCC unroll 10
    for (size_t i = 0; i < kVectors; ++i) hn::StoreU(sums[i], shorts, stored.data() + i * kLanes);
    for (size_t i = 0; i < stored.size(); ++i) products[first + i] += stored[i];
  }
}

}  // namespace beltvision::cohog::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beltvision {
namespace cohog {
HWY_EXPORT(take_terms);
HWY_EXPORT(add_terms);

namespace {

class CpuScorer final : public Scorer {
 public:
  CpuScorer(Size bins, std::span<const int8_t> weights)
      : cells_(cells_of(bins)),
        classes_(weights.size() / (size_t{kRotations} * kTemplateWeights)),
        weights_(classes_ * kClassWeights),
        sums_(classes_ * kRotations * cells_.width * cells_.height),
        row_(cells_.width),
        products_(cells_.width) {
    for (size_t i = 0; i < weights.size(); ++i) {
      const size_t place = i % kTemplateWeights / kCellCounts;
      const size_t rotation = i / kTemplateWeights % kRotations;
      const size_t label = i / kTemplateWeights / kRotations;
      weights_[label * kClassWeights + i % kCellCounts * kRowWeights + place * kRotations + rotation] = weights[i];
    }
  }

  ScoreMap run(ConstPlane bins) override {
    std::fill(sums_.begin(), sums_.end(), 0);
    for (int y = 0; y < cells_.height; ++y) {
      for (int x = 0; x < cells_.width; ++x) {
        count_cell(bins, x * kCell, y * kCell, counts_.data());
        HWY_DYNAMIC_DISPATCH(take_terms)(counts_.data(), row_[x]);
      }
      for (size_t label = 0; label < classes_; ++label) {
        multiply_row(weights_.data() + label * kClassWeights);
        for (int x = 0; x < cells_.width; ++x) spread(label, x, y);
      }
    }
    return {sums_.data(), cells_.width, cells_.height};
  }

 private:
  static constexpr size_t kClassWeights = size_t{kCellCounts} * kRowWeights;

  // A group's weights stay in the cache while the whole row of cells uses them.
  void multiply_row(const int8_t* weights) {
    for (int group = 0; group < kGroups; ++group) {
      for (int x = 0; x < cells_.width; ++x) {
        const SparseCell& cell = row_[x];
        const std::span terms(cell.terms.data() + cell.group_start[group], cell.terms.data() + cell.group_start[group + 1]);
        if (!terms.empty()) HWY_DYNAMIC_DISPATCH(add_terms)(terms, weights, products_[x].data());
      }
    }
  }

  // Adds a cell's products to the windows that hold the cell, and clears them.
  void spread(size_t label, int x, int y) {
    if (row_[x].group_start[kGroups] == 0) return;
    const size_t plane = static_cast<size_t>(cells_.width) * cells_.height;
    for (int place = 0; place < kWindow * kWindow; ++place) {
      const int window_x = x + kWindow / 2 - place % kWindow;
      const int window_y = y + kWindow / 2 - place / kWindow;
      if (window_x < 0 || window_x >= cells_.width || window_y < 0 || window_y >= cells_.height) continue;
      int32_t* sums = &sums_[label * kRotations * plane + static_cast<size_t>(window_y) * cells_.width + window_x];
      for (int rotation = 0; rotation < kRotations; ++rotation) {
        sums[rotation * plane] += products_[x][place * kRotations + rotation];
      }
    }
    products_[x].fill(0);
  }

  Size cells_;
  size_t classes_;
  std::vector<int8_t> weights_;  // [class][count][kRowWeights]
  std::vector<int32_t> sums_;
  std::array<uint8_t, kCellCounts> counts_{};
  std::vector<SparseCell> row_;
  std::vector<std::array<int32_t, kRowWeights>> products_;
};

}  // namespace
}  // namespace cohog

void count_cell(ConstPlane bins, int left, int top, uint8_t* counts) {
  using namespace cohog;
  constexpr int kPatchWidth = 16;
  std::array<uint8_t, size_t{kPatchWidth} * (kCell + kReach)> patch{};
  patch.fill(kNoBin);
  const Span columns{at_least(left - kReach, 0), at_most(left + kCell + kReach, bins.width)};
  for (int y = top; y < at_most(top + kCell + kReach, bins.height); ++y) {
    std::copy(bins.row(y) + columns.begin, bins.row(y) + columns.end,
              &patch[(y - top) * kPatchWidth + columns.begin - (left - kReach)]);
  }
  for (int y = 0; y < kCell; ++y) {
    for (int x = kReach; x < kReach + kCell; ++x) {
      const uint8_t* pixel = &patch[y * kPatchWidth + x];
      if (*pixel == kNoBin) continue;
      uint8_t* pairs = counts + static_cast<size_t>(*pixel) * kBins;
#pragma GCC unroll 31
      for (int i = 0; i < kOffsets; ++i) {
        const uint8_t neighbour = pixel[offset(i).y * kPatchWidth + offset(i).x];
        pairs[i * kPairs + neighbour % kBins] += neighbour != kNoBin ? 1 : 0;
      }
    }
  }
}

std::unique_ptr<Scorer> cpu::make_scorer(const DevicePtr& /*device*/, Size bins, std::span<const int8_t> weights) {
  return std::make_unique<cohog::CpuScorer>(bins, weights);
}

}  // namespace beltvision
#endif
