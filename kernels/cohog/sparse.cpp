#include "kernels/cohog/sparse.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#ifndef BV_SPARSE_PATCH  // Highway reads this file once for each target
#define BV_SPARSE_PATCH
namespace beltvision::cohog {
// A cell with its neighbours, from kReach columns to its left, and padded to whole vectors.
constexpr int kPatchWidth = 16, kPatchRows = kCell + kReach;
using Patch = std::array<uint8_t, size_t{kPatchWidth} * 12>;
}  // namespace beltvision::cohog
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cohog/sparse.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beltvision::cohog::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE void form_groups(SparseCell& cell, int length) {
  cell.group_start.fill(length);
  cell.group_start[0] = 0;
  for (int i = 0, group = 0, sum = 0; i < length; ++i) {
    sum += cell.terms[i].count;
    if (sum <= kGroupCount) continue;
    cell.group_start[++group] = i;
    sum = cell.terms[i].count;
  }
}

void find_terms(const uint8_t* counts, SparseCell& cell) {
  const hn::CappedTag<uint8_t, kPairs> bytes;
  const int lanes = static_cast<int>(hn::Lanes(bytes));
  int length = 0;
  for (int first = 0; first < kCellCounts; first += lanes) {
    uint64_t used = 0;
    hn::StoreMaskBits(bytes, hn::Ne(hn::LoadU(bytes, counts + first), hn::Zero(bytes)),
                      reinterpret_cast<uint8_t*>(&used));
    for (; used != 0; used &= used - 1) {
      const int index = first + std::countr_zero(used);
      cell.terms[length++] = {static_cast<uint16_t>(index), counts[index]};
    }
  }
  form_groups(cell, length);
}

// Which pixels of a patch have one bin.
class BinMask {
 public:
  HWY_INLINE void find(const Patch& patch, uint8_t bin) {
    const hn::CappedTag<uint8_t, 64> bytes;
    for (size_t first = 0; first < patch.size(); first += hn::Lanes(bytes)) {
      uint64_t bits = 0;
      hn::StoreMaskBits(bytes, hn::Eq(hn::LoadU(bytes, &patch[first]), hn::Set(bytes, bin)),
                        reinterpret_cast<uint8_t*>(&bits));
      words_[first / 64] |= bits << first % 64;
    }
  }
  [[nodiscard]] HWY_INLINE bool any() const { return (words_[0] | words_[1] | words_[2]) != 0; }

  // The 36 bits of the cell, moved by an offset. Its lower three rows lie between the upper three.
  [[nodiscard]] HWY_INLINE uint64_t cell_at(Offset by) const {
    constexpr uint64_t kThreeRows = 0x003f003f003f;
    return (rows_from(by.y) >> (kReach + by.x) & kThreeRows) |
           (rows_from(by.y + 3) >> (kReach + by.x) & kThreeRows) << 8;
  }

 private:
  [[nodiscard]] HWY_INLINE uint64_t rows_from(int y) const {
    const int shift = y % 4 * kPatchWidth;
    return shift == 0 ? words_[y / 4] : words_[y / 4] >> shift | words_[y / 4 + 1] << (64 - shift);
  }

  std::array<uint64_t, 3> words_{};
};

constexpr int kPaddedOffsets = 32;
using MovedCells = std::array<uint64_t, kPaddedOffsets>;

// Compress(). Without the instruction, Highway 1.0 copies a table to the stack for each call.
template <class D>
HWY_INLINE hn::Vec<D> moved_to_the_front(D words, hn::Vec<D> values, hn::Mask<D> used) {
#if HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 && HWY_TARGET <= HWY_SSSE3
  static constexpr auto kSetBits = [] {
    std::array<std::array<uint8_t, 8>, 256> places{};
    for (unsigned mask = 0; mask < places.size(); ++mask) {
      for (unsigned bits = mask, count = 0; bits != 0; bits &= bits - 1)
        places[mask][count++] = static_cast<uint8_t>(std::countr_zero(bits));
    }
    return places;
  }();
  std::array<uint8_t, 8> mask{};
  hn::StoreMaskBits(words, used, mask.data());
  const auto places = hn::PromoteTo(words, hn::LoadU(hn::Rebind<uint8_t, D>(), kSetBits[mask[0]].data()));
  return hn::TableLookupLanes(values, hn::IndicesFromVec(words, places));
#else
  static_cast<void>(words);
  return hn::Compress(values, used);
#endif
}

// A count is the number of bits that a bin's mask shares with another's, moved. Returns the end of the terms.
HWY_INLINE Term* add_pair(uint64_t own, const MovedCells& moved, uint32_t pair, Term* terms) {
  static_assert(sizeof(Term) == sizeof(uint32_t) && std::endian::native == std::endian::little);
#if HWY_TARGET == HWY_SCALAR
  for (size_t i = 0; i < kOffsets; ++i) {
    *terms = {static_cast<uint16_t>(i * kPairs + pair), static_cast<uint16_t>(std::popcount(moved[i] & own))};
    terms += terms->count != 0 ? 1 : 0;
  }
#else
  static constexpr auto kFirstIndices = [] {
    std::array<uint32_t, kPaddedOffsets> indices{};
    for (uint32_t i = 0; i < kPaddedOffsets; ++i) indices[i] = i * kPairs;
    return indices;
  }();
  const hn::CappedTag<uint64_t, 8> longs;
  const hn::Repartition<uint32_t, decltype(longs)> words;
  const hn::Repartition<uint16_t, decltype(longs)> shorts;
  const hn::Repartition<uint8_t, decltype(longs)> bytes;
  const auto counts_from = [&](size_t first) HWY_ATTR {
    const auto shared = hn::And(hn::LoadU(longs, &moved[first]), hn::Set(longs, own));
    return hn::SumsOf8(hn::PopulationCount(hn::BitCast(bytes, shared)));
  };
  for (size_t i = 0; i < kPaddedOffsets; i += hn::Lanes(words)) {
    const auto counts = hn::ConcatEven(words, hn::BitCast(words, counts_from(i + hn::Lanes(longs))),
                                       hn::BitCast(words, counts_from(i)));
    const auto indices = hn::Add(hn::LoadU(words, &kFirstIndices[i]), hn::Set(words, pair));
    const auto used = hn::Ne(counts, hn::Zero(words));
    const auto packed = moved_to_the_front(words, hn::Or(indices, hn::ShiftLeft<16>(counts)), used);
    hn::StoreU(hn::BitCast(shorts, packed), shorts, reinterpret_cast<uint16_t*>(terms));
    terms += hn::CountTrue(words, used);
  }
#endif
  return terms;
}

void count_terms(const Patch& patch, SparseCell& cell) {
  std::array<uint64_t, kBins> own;
  std::array<MovedCells, kBins> moved;
  unsigned in_patch = 0, in_cell = 0;
  for (int bin = 0; bin < kBins; ++bin) {
    BinMask mask;
    mask.find(patch, static_cast<uint8_t>(bin));
    if (!mask.any()) continue;
    own[bin] = mask.cell_at({0, 0});
    in_patch |= 1U << bin;
    in_cell |= unsigned{own[bin] != 0} << bin;
    BV_UNROLL
    for (int i = 0; i < kPaddedOffsets; ++i) moved[bin][i] = i < kOffsets ? mask.cell_at(offset(i)) : 0;
  }
  Term* end = cell.terms.data();
  for (; in_patch != 0; in_patch &= in_patch - 1) {
    const int neighbour = std::countr_zero(in_patch);
    for (unsigned bins = in_cell; bins != 0; bins &= bins - 1) {
      const int bin = std::countr_zero(bins);
      end = add_pair(own[bin], moved[neighbour], bin * kBins + neighbour, end);
    }
  }
  form_groups(cell, static_cast<int>(end - cell.terms.data()));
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

// Interleaving two rows puts the first eight of every sixteen columns in one half, and the others in the
// next.
using HalvedSums = std::array<std::array<int16_t, kColumns / 2>, 2>;
constexpr size_t kTermsAtOnce = 8;

// Whole rows are read from end to end, which the processor foresees.
HWY_INLINE void add_rows(const Term* terms, const int8_t* matrix, size_t columns, HalvedSums& sums) {
  const Bytes bytes;
  const Shorts shorts;
  std::array<const int8_t*, kTermsAtOnce> rows;
  std::array<hn::Vec<Shorts>, kTermsAtOnce / 2> counts;
  BV_UNROLL
  for (size_t j = 0; j < kTermsAtOnce; ++j) rows[j] = matrix + size_t{terms[j].index} * kColumns;
  BV_UNROLL
  for (size_t j = 0; j < kTermsAtOnce; j += 2)
    counts[j / 2] = hn::Set(shorts, static_cast<int16_t>(terms[j].count | terms[j + 1].count << 8));
  for (size_t i = 0; i < columns; i += hn::Lanes(bytes)) {
    auto low = hn::Load(shorts, &sums[0][i / 2]), high = hn::Load(shorts, &sums[1][i / 2]);
    BV_UNROLL
    for (size_t j = 0; j < kTermsAtOnce; j += 2) {
      auto one = hn::LoadU(bytes, rows[j] + i), other = hn::LoadU(bytes, rows[j + 1] + i);
      asm("" : "+v"(one.raw), "+v"(other.raw));  // or the compiler loads each twice
      low = hn::Add(low, add_products(counts[j / 2], hn::InterleaveLower(bytes, one, other)));
      high = hn::Add(high, add_products(counts[j / 2], hn::InterleaveUpper(bytes, one, other)));
    }
    hn::Store(low, shorts, &sums[0][i / 2]);
    hn::Store(high, shorts, &sums[1][i / 2]);
  }
}

void add_terms(std::span<const Term> terms, const int8_t* matrix, size_t columns, int32_t* products) {
  static_assert(kColumns % hn::MaxLanes(Bytes()) == 0);
  alignas(64) HalvedSums sums{};
  for (; terms.size() >= kTermsAtOnce; terms = terms.subspan(kTermsAtOnce))
    add_rows(terms.data(), matrix, columns, sums);
  if (!terms.empty()) {
    std::array<Term, kTermsAtOnce> last;
    BV_UNROLL
    for (size_t j = 0; j < kTermsAtOnce; ++j) last[j] = j < terms.size() ? terms[j] : Term{terms[0].index, 0};
    add_rows(last.data(), matrix, columns, sums);
  }
  const hn::CappedTag<int32_t, 8> ints;
  const hn::Rebind<int16_t, decltype(ints)> few_shorts;
  for (size_t block = 0; 16 * block < columns; ++block) {
    BV_UNROLL
    for (size_t i = 0; i < 16; i += hn::MaxLanes(ints)) {
      int32_t* to = products + 16 * block + i;
      const auto wide = hn::PromoteTo(ints, hn::Load(few_shorts, &sums[i / 8][8 * block + i % 8]));
      hn::StoreU(hn::Add(hn::LoadU(ints, to), wide), ints, to);
    }
  }
}

#else

void add_terms(std::span<const Term> terms, const int8_t* matrix, size_t /*columns*/, int32_t* products) {
  std::array<int16_t, kColumns> sums{};
  for (const Term& term : terms) {
    const int8_t* row = matrix + size_t{term.index} * kColumns;
    for (size_t i = 0; i < kColumns; ++i)
      sums[i] = static_cast<int16_t>(sums[i] + row[i] * static_cast<int16_t>(term.count));
  }
  for (size_t i = 0; i < kColumns; ++i) products[i] += sums[i];
}

#endif

void move_products(int32_t* products, int32_t* sums, ptrdiff_t pitch) {
  constexpr ptrdiff_t kRunLength = ptrdiff_t{kWindow} * kRotations, kWideLength = kRunLength / 16 * 16;
  const auto move = [](auto ints, int32_t* from, int32_t* to, ptrdiff_t length) HWY_ATTR {
    BV_UNROLL
    for (ptrdiff_t i = 0; i < length; i += static_cast<ptrdiff_t>(hn::Lanes(ints))) {
      hn::StoreU(hn::Add(hn::LoadU(ints, to + i), hn::LoadU(ints, from + i)), ints, to + i);
      hn::StoreU(hn::Zero(ints), ints, from + i);
    }
  };
  for (int down = 0; down < kWindow; ++down, products += kRunLength, sums += pitch) {
    move(hn::CappedTag<int32_t, 16>(), products, sums, kWideLength);
    move(hn::CappedTag<int32_t, 4>(), products + kWideLength, sums + kWideLength, kRunLength - kWideLength);
  }
}

}  // namespace beltvision::cohog::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beltvision::cohog {
HWY_EXPORT(find_terms);
HWY_EXPORT(count_terms);
HWY_EXPORT(add_terms);
HWY_EXPORT(move_products);

namespace {

Patch patch_of(ConstPlane bins, int left, int top) {
  Patch patch;
  patch.fill(kNoBin);
  const uint8_t* from = bins.row(top) + left - kReach;
  if (left >= kReach && left - kReach + kPatchWidth <= bins.width && top + kPatchRows <= bins.height) {
    for (ptrdiff_t y = 0; y < kPatchRows; ++y)
      std::memcpy(&patch[y * kPatchWidth], from + y * bins.pitch, kPatchWidth);
  } else {
    const Span columns{at_least(kReach - left, 0), at_most(kPatchWidth, bins.width - left + kReach)};
    for (ptrdiff_t y = 0; y < at_most(kPatchRows, bins.height - top); ++y)
      std::copy(from + y * bins.pitch + columns.begin, from + y * bins.pitch + columns.end,
                &patch[y * kPatchWidth + columns.begin]);
  }
  return patch;
}

// The top bit of each byte of a cell's row that has a bin.
uint64_t oriented_in(const uint8_t* row) {
  uint64_t pixels = 0;
  std::memcpy(&pixels, row, sizeof pixels);
  return ~pixels & 0x808080808080;
}

}  // namespace

bool count_cell(ConstPlane bins, int left, int top, uint8_t* counts) {
  const Patch patch = patch_of(bins, left, top);
  bool any = false;
  for (size_t y = 0; y < kCell; ++y) {
    const uint8_t* row = &patch[y * kPatchWidth + kReach];
    for (uint64_t oriented = oriented_in(row); oriented != 0; oriented &= oriented - 1) {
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

bool list_cell(ConstPlane bins, int left, int top, SparseCell& cell) {
  cell.group_start = {};
  if (left + 8 <= bins.width && top + kCell <= bins.height) {  // most cells are bare
    uint64_t oriented = 0;
    for (int y = 0; y < kCell; ++y) oriented |= oriented_in(bins.row(top + y) + left);
    if (oriented == 0) return false;
  }
  HWY_DYNAMIC_DISPATCH(count_terms)(patch_of(bins, left, top), cell);
  return !cell.empty();
}

void move_to_windows(Products& products, int32_t* sums, ptrdiff_t pitch) {
  HWY_DYNAMIC_DISPATCH(move_products)(products.data(), sums, pitch);
}

void multiply(std::span<const SparseCell> cells, const int8_t* matrix, size_t columns,
              std::span<Products> products) {
  // Where all counts are in use, a group has much the same rows in each cell, and they stay in the cache.
  for (int group = 0; group < kGroups; ++group) {
    for (size_t i = 0; i < cells.size(); ++i) {
      const SparseCell& cell = cells[i];
      const std::span terms(cell.terms.data() + cell.group_start[group],
                            cell.terms.data() + cell.group_start[group + 1]);
      if (!terms.empty()) HWY_DYNAMIC_DISPATCH(add_terms)(terms, matrix, columns, products[i].data());
    }
  }
}

}  // namespace beltvision::cohog
#endif
