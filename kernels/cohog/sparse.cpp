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

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3

using Bytes = hn::ScalableTag<int8_t>;
using Shorts = hn::Repartition<int16_t, Bytes>;

// Highway lacks this: each unsigned count times its signed weight, added in pairs.
HWY_INLINE hn::Vec<Shorts> add_products(hn::Vec<Shorts> counts, hn::Vec<Bytes> weights) {
#if HWY_TARGET <= HWY_AVX3
  return {_mm512_maddubs_epi16(counts.raw, weights.raw)};
#elif HWY_TARGET == HWY_AVX2
  return {_mm256_maddubs_epi16(counts.raw, weights.raw)};
#else
  return {_mm_maddubs_epi16(counts.raw, weights.raw)};
#endif
}

// Takes two terms at a time. Interleaving their rows puts the first eight of every sixteen columns in one
// sum, and the others in the next.
void add_terms(std::span<const Term> terms, const int8_t* matrix, int32_t* products) {
  const Bytes bytes;
  const Shorts shorts;
  constexpr size_t kLanes = hn::MaxLanes(bytes);
  constexpr size_t kVectors = kLanes == 64 ? 10 : 5;  // twice that many sums stay in registers
  static_assert(kColumns % (kVectors * kLanes) == 0);
  for (size_t first = 0; first < kColumns; first += kVectors * kLanes) {
    std::array<hn::Vec<Shorts>, kVectors> low{};
    std::array<hn::Vec<Shorts>, kVectors> high{};
    for (size_t at = 0; at < terms.size(); at += 2) {
      const Term one = terms[at];
      const Term other = at + 1 < terms.size() ? terms[at + 1] : Term{one.index, 0};
      const auto counts = hn::Set(shorts, static_cast<int16_t>(one.count | other.count << 8));
      BV_UNROLL
      for (size_t i = 0; i < kVectors; ++i) {
        const auto a = hn::LoadU(bytes, matrix + size_t{one.index} * kColumns + first + i * kLanes);
        const auto b = hn::LoadU(bytes, matrix + size_t{other.index} * kColumns + first + i * kLanes);
        low[i] = hn::Add(low[i], add_products(counts, hn::InterleaveLower(bytes, a, b)));
        high[i] = hn::Add(high[i], add_products(counts, hn::InterleaveUpper(bytes, a, b)));
      }
    }
    alignas(64) std::array<std::array<int16_t, kVectors * kLanes / 2>, 2> halves;
    BV_UNROLL
    for (size_t i = 0; i < kVectors; ++i) {
      hn::Store(low[i], shorts, &halves[0][i * kLanes / 2]);
      hn::Store(high[i], shorts, &halves[1][i * kLanes / 2]);
    }
    const hn::CappedTag<int32_t, 8> ints;
    const hn::Rebind<int16_t, decltype(ints)> few_shorts;
    BV_UNROLL
    for (size_t column = 0; column < kVectors * kLanes; column += hn::MaxLanes(ints)) {
      const auto sums =
          hn::PromoteTo(ints, hn::Load(few_shorts, &halves[column / 8 % 2][column / 16 * 8 + column % 8]));
      hn::StoreU(hn::Add(hn::LoadU(ints, products + first + column), sums), ints, products + first + column);
    }
  }
}

#else

void add_terms(std::span<const Term> terms, const int8_t* matrix, int32_t* products) {
  std::array<int16_t, kColumns> sums{};
  for (const Term& term : terms) {
    const int8_t* row = matrix + size_t{term.index} * kColumns;
    for (size_t i = 0; i < kColumns; ++i)
      sums[i] = static_cast<int16_t>(sums[i] + row[i] * static_cast<int16_t>(term.count));
  }
  for (size_t i = 0; i < kColumns; ++i) products[i] += sums[i];
}

#endif

}  // namespace beltvision::cohog::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beltvision::cohog {
HWY_EXPORT(find_terms);
HWY_EXPORT(add_terms);

bool count_cell(ConstPlane bins, int left, int top, uint8_t* counts) {
  constexpr int kPatchWidth = 16, kPatchRows = kCell + kReach;
  std::array<uint8_t, size_t{kPatchWidth} * kPatchRows> patch;
  const uint8_t* from = bins.row(top) + left - kReach;
  if (left >= kReach && left - kReach + kPatchWidth <= bins.width && top + kPatchRows <= bins.height) {
    for (ptrdiff_t y = 0; y < kPatchRows; ++y)
      std::memcpy(&patch[y * kPatchWidth], from + y * bins.pitch, kPatchWidth);
  } else {
    patch.fill(kNoBin);
    const Span columns{at_least(kReach - left, 0), at_most(kPatchWidth, bins.width - left + kReach)};
    for (ptrdiff_t y = 0; y < at_most(kPatchRows, bins.height - top); ++y)
      std::copy(from + y * bins.pitch + columns.begin, from + y * bins.pitch + columns.end,
                &patch[y * kPatchWidth + columns.begin]);
  }
  bool any = false;
  for (size_t y = 0; y < kCell; ++y) {
    const uint8_t* row = &patch[y * kPatchWidth + kReach];
    uint64_t pixels = 0;
    std::memcpy(&pixels, row, sizeof pixels);
    for (uint64_t oriented = ~pixels & 0x808080808080; oriented != 0; oriented &= oriented - 1) {
      const uint8_t* pixel = row + std::countr_zero(oriented) / 8;
      uint8_t* pairs = counts + static_cast<size_t>(*pixel % kBins) * kBins;
      any = true;
#pragma GCC unroll 31
      for (int i = 0; i < kOffsets; ++i) {
        const uint8_t neighbour = pixel[offset(i).y * kPatchWidth + offset(i).x];
        pairs[i * kPairs + neighbour % kBins] += neighbour != kNoBin ? 1 : 0;
      }
    }
  }
  return any;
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
