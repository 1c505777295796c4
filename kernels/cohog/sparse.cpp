#include "kernels/cohog/sparse.hpp"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cohog/sparse.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beltvision::cohog::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void find_terms(const uint8_t* counts, SparseCell& cell) {
  const hn::CappedTag<uint8_t, kPairs> bytes;
  const int lanes = static_cast<int>(hn::Lanes(bytes));
  int length = 0;
  for (int first = 0; first < kCellCounts; first += lanes) {
    if (first % (kGroupOffsets * kPairs) == 0) cell.group_start[first / (kGroupOffsets * kPairs)] = length;
    uint64_t used = 0;
    hn::StoreMaskBits(bytes, hn::Ne(hn::LoadU(bytes, counts + first), hn::Zero(bytes)),
                      reinterpret_cast<uint8_t*>(&used));
    for (; used != 0; used &= used - 1) {
      const int index = first + std::countr_zero(used);
      cell.terms[length++] = {static_cast<uint16_t>(index), counts[index]};
    }
  }
  cell.group_start[kGroups] = length;
}

void add_terms(std::span<const Term> terms, const int8_t* matrix, int32_t* products) {
  const hn::CappedTag<int16_t, 32> shorts;
  const hn::Rebind<int8_t, decltype(shorts)> bytes;
  constexpr size_t kLanes = hn::MaxLanes(shorts);
  constexpr size_t kVectors = 10;  // that many sums stay in registers
  static_assert(kColumns % (kVectors * kLanes) == 0);
  for (size_t first = 0; first < kColumns; first += kVectors * kLanes) {
    std::array<hn::Vec<decltype(shorts)>, kVectors> sums{};
    for (const Term& term : terms) {
      const auto count = hn::Set(shorts, static_cast<int16_t>(term.count));
      const int8_t* row = matrix + size_t{term.index} * kColumns + first;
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
namespace beltvision::cohog {
HWY_EXPORT(find_terms);
HWY_EXPORT(add_terms);

void count_cell(ConstPlane bins, int left, int top, uint8_t* counts) {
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

void list_terms(const uint8_t* counts, SparseCell& cell) { HWY_DYNAMIC_DISPATCH(find_terms)(counts, cell); }

void multiply(std::span<const SparseCell> cells, const int8_t* matrix, std::span<Products> products) {
  // A group's rows stay in the cache while all the cells use them.
  for (int group = 0; group < kGroups; ++group) {
    for (size_t i = 0; i < cells.size(); ++i) {
      const SparseCell& cell = cells[i];
      const std::span terms(cell.terms.data() + cell.group_start[group],
                            cell.terms.data() + cell.group_start[group + 1]);
      if (!terms.empty()) HWY_DYNAMIC_DISPATCH(add_terms)(terms, matrix, products[i].data());
    }
  }
}

}  // namespace beltvision::cohog
#endif
