#include "kernels/cohog/gram.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "kernels/cohog/sparse.hpp"
#include "kernels/core/workers.hpp"

namespace beltvision {
namespace {

using namespace cohog;

// One part for each thread, since each part has sums of its own to add.
template <class Work>
void share_cells(Device& cpu, const Work& work) {
  constexpr int kCells = kWindow * kWindow;
  in_parallel(cpu, kCells, kCells / worker_count(cpu), [&](Span cells, int /*worker*/) { work(cells); });
}

std::span<const Term> terms_of(const SparseCell& cell) {
  return std::span(cell.terms).first(cell.group_start[kGroups]);
}

// Up to kColumns windows play the matrix, and all of them the cells.
std::vector<Products> products_with(std::span<const uint8_t* const> windows,
                                    std::span<const uint8_t* const> columns, Span share) {
  constexpr size_t kBatch = 256;  // of cells, which then stay in the cache
  std::vector<Products> products(windows.size());
  std::vector<SparseCell> cells(kBatch);
  std::vector<int8_t> matrix;
  for (ptrdiff_t cell = share.begin; cell < share.end; ++cell) {
    matrix.assign(kMatrixBytes, 0);
    for (size_t column = 0; column < columns.size(); ++column) {
      list_terms(columns[column] + cell * kCellCounts, cells[0]);
      for (const Term& term : terms_of(cells[0]))
        matrix[size_t{term.index} * kColumns + column] = static_cast<int8_t>(term.count);
    }
    for (size_t first = 0; first < windows.size(); first += kBatch) {
      const size_t count = std::min(kBatch, windows.size() - first);
      for (size_t i = 0; i < count; ++i) list_terms(windows[first + i] + cell * kCellCounts, cells[i]);
      multiply(std::span(cells).first(count), matrix.data(), columns.size(),
               std::span(products).subspan(first, count));
    }
  }
  return products;
}

void add_weighted(const SparseCell& cell, std::span<const float> coefficients, float* sums) {
  for (size_t first = 0; first < coefficients.size(); first += kRotations) {
    std::array<float, kRotations> factors{};
    std::copy_n(&coefficients[first], kRotations, factors.begin());
    for (const Term& term : terms_of(cell)) {
      float* row = sums + term.index * coefficients.size() + first;
      for (size_t i = 0; i < kRotations; ++i) row[i] += static_cast<float>(term.count) * factors[i];
    }
  }
}

}  // namespace

void window_products(Device& cpu, std::span<const uint8_t* const> windows, size_t fresh,
                     std::span<int32_t> products) {
  std::fill(products.begin(), products.end(), 0);
  std::mutex mutex;
  for (size_t left = 0; left < fresh; left += kColumns) {
    const auto columns = windows.last(fresh).subspan(left, std::min<size_t>(kColumns, fresh - left));
    share_cells(cpu, [&](Span share) {
      const std::vector<Products> part = products_with(windows, columns, share);
      const std::lock_guard lock(mutex);
      for (size_t i = 0; i < windows.size(); ++i) {
        int32_t* row = &products[i * fresh + left];
        std::transform(row, row + columns.size(), part[i].begin(), row, std::plus<>());
      }
    });
  }
}

void weigh_windows(Device& cpu, std::span<const uint8_t* const> windows, std::span<const float> coefficients,
                   std::span<float> sums) {
  std::fill(sums.begin(), sums.end(), 0);
  const size_t columns = coefficients.size() / windows.size();
  share_cells(cpu, [&](Span share) {
    SparseCell terms{};
    for (ptrdiff_t cell = share.begin; cell < share.end; ++cell) {
      for (size_t i = 0; i < windows.size(); ++i) {
        list_terms(windows[i] + cell * kCellCounts, terms);
        add_weighted(terms, coefficients.subspan(i * columns, columns), &sums[cell * kCellCounts * columns]);
      }
    }
  });
}

}  // namespace beltvision
