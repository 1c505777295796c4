#include "kernels/cohog/gram.hpp"

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

#include "kernels/cohog/math.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cohog/gram.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beltvision::cohog::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kTileRows = 4, kTileColumns = 3;

// Adds the products of kTileRows cells with kTileColumns cells.
HWY_INLINE void add_tile(const int16_t* rows, const int16_t* columns, int32_t* out, size_t pitch) {
  const hn::CappedTag<int16_t, 32> shorts;
  const hn::Repartition<int32_t, decltype(shorts)> ints;
  std::array<hn::Vec<decltype(ints)>, kTileRows * kTileColumns> sums{};
  std::array<hn::Vec<decltype(ints)>, kTileRows * kTileColumns> other_halves{};  // x86 leaves these at zero
  for (size_t k = 0; k < kCellCounts; k += hn::Lanes(shorts)) {
#pragma GCC unroll 12
    for (size_t i = 0; i < sums.size(); ++i) {
      sums[i] = hn::ReorderWidenMulAccumulate(ints, hn::LoadU(shorts, rows + i / kTileColumns * kCellCounts + k),
                                              hn::LoadU(shorts, columns + i % kTileColumns * kCellCounts + k),
                                              sums[i], other_halves[i]);
    }
  }
#pragma GCC unroll 12
  for (size_t i = 0; i < sums.size(); ++i) {
    out[i / kTileColumns * pitch + i % kTileColumns] += hn::GetLane(hn::SumOfLanes(ints, hn::Add(sums[i], other_halves[i])));
  }
}

// Adds the products of two blocks of `length` cells each, which is a multiple of both sides of a tile.
void add_block(const int16_t* rows, const int16_t* columns, size_t length, int32_t* out) {
  for (size_t i = 0; i < length; i += kTileRows) {
    for (size_t j = 0; j < length; j += kTileColumns) {
      add_tile(rows + i * kCellCounts, columns + j * kCellCounts, out + i * length + j, length);
    }
  }
}

}  // namespace beltvision::cohog::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beltvision {
namespace cohog {
HWY_EXPORT(add_block);

namespace {

constexpr size_t kBlock = 48;  // windows: one cell of two such blocks fits the cache

void widen_cell(std::span<const uint8_t* const> windows, size_t cell, int16_t* out) {
  for (size_t i = 0; i < windows.size(); ++i) std::copy_n(windows[i] + cell * kCellCounts, kCellCounts, out + i * kCellCounts);
}

void fill_block(std::span<const uint8_t* const> windows, size_t top, size_t left, std::span<int32_t> gram) {
  const auto rows = windows.subspan(top, std::min(kBlock, windows.size() - top));
  const auto columns = windows.subspan(left, std::min(kBlock, windows.size() - left));
  const DevicePtr aligned = open_cpu();
  const Array<int16_t> wide_rows(aligned, kBlock * kCellCounts);
  const Array<int16_t> wide_columns(aligned, kBlock * kCellCounts);
  std::vector<int32_t> products(kBlock * kBlock);
  for (size_t cell = 0; cell < size_t{kWindow} * kWindow; ++cell) {
    widen_cell(rows, cell, wide_rows.data());
    widen_cell(columns, cell, wide_columns.data());
    HWY_DYNAMIC_DISPATCH(add_block)(wide_rows.data(), wide_columns.data(), kBlock, products.data());
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    std::copy_n(&products[i * kBlock], columns.size(), &gram[(top + i) * windows.size() + left]);
  }
}

}  // namespace
}  // namespace cohog

void window_products(std::span<const uint8_t* const> windows, std::span<int32_t> gram) {
  const size_t workers = std::max(1U, std::thread::hardware_concurrency());
  const auto work = [&](size_t worker) {
    size_t turn = 0;
    for (size_t top = 0; top < windows.size(); top += cohog::kBlock) {
      for (size_t left = 0; left <= top; left += cohog::kBlock) {
        if (turn++ % workers == worker) cohog::fill_block(windows, top, left, gram);
      }
    }
  };
  std::vector<std::future<void>> running;
  for (size_t worker = 0; worker < workers; ++worker) running.push_back(std::async(std::launch::async, work, worker));
  for (auto& worker : running) worker.get();
}

}  // namespace beltvision
#endif
