// A cell's counts on the CPU. Most are zero, so only the others are multiplied, each with its row of a
// matrix.
#pragma once

#include <span>

#include "kernels/cohog/math.hpp"

namespace beltvision::cohog {

// Terms go in groups whose counts add up to no more than this, so that a group's sums fit 16 bits.
inline constexpr int kGroupCount = 256;
inline constexpr int kCellPairs = kOffsets * kCell * kCell;
inline constexpr int kGroups = ceil_div(kCellPairs, kGroupCount - kCell * kCell + 1);

// The matrix has a row of this many signed bytes for each count.
inline constexpr int kColumns = 640;
inline constexpr size_t kMatrixBytes = size_t{kCellCounts} * kColumns;
using Products = std::array<int32_t, kColumns>;

struct Term {
  uint16_t index, count;
};

struct SparseCell {
  std::array<Term, kCellPairs + 16> terms;  // list_cell() writes a vector more than it keeps
  std::array<int, kGroups + 1> group_start;

  [[nodiscard]] bool empty() const { return group_start[kGroups] == 0; }
};

// Adds one cell's co-occurrences to kCellCounts counts. The cell starts at pixel (left, top).
// False if it has no orientation, and so nothing was added.
bool count_cell(ConstPlane bins, int left, int top, uint8_t* counts);

void list_terms(const uint8_t* counts, SparseCell& cell);

// The terms of count_cell(), in another order. False if there are none.
bool list_cell(ConstPlane bins, int left, int top, SparseCell& cell);

// Adds each cell times the matrix to its products. Past the first `columns`, the matrix is zero. It is
// quickest if the matrix is aligned to 64 bytes.
void multiply(std::span<const SparseCell> cells, const int8_t* matrix, size_t columns,
              std::span<Products> products);

// Adds a cell's products, by [window y][window x][rotation], to kWindow rows of sums, and leaves them zero.
void move_to_windows(Products& products, int32_t* sums, ptrdiff_t pitch);

}  // namespace beltvision::cohog
