#include "belt/edges/columns.hpp"

#include <algorithm>

namespace beltvision {

using probe::kThumbnailColumns;
using probe::kThumbnailRows;

int column_at(const View& view, double offset) {
  const double x = view.belt->origin.x + offset + 0.5;
  return static_cast<int>(clamped(x * kThumbnailColumns / view.size.width, 0.0, kThumbnailColumns - 1.0));
}

Columns::Columns(const View& view, const Thumbnail& thumbnail) : view_(view) {
  constexpr uint8_t kMaxChange = 24;  // so that one item or shadow does not make a column rough
  // In bytes and without branches, 16 columns an instruction. Eight rows of changes fit a byte.
  constexpr int kRowsPerByte = 8;
  for (int first = 1; first < kThumbnailRows; first += kRowsPerByte) {
    std::array<uint8_t, kThumbnailColumns> changes{};
    std::array<uint8_t, kThumbnailColumns> cells{};
    Sums levels = levels_;
    for (int row = first; row < std::min(first + kRowsPerByte, kThumbnailRows); ++row) {
      for (int i = 0; i < kThumbnailColumns; ++i) {
        const uint8_t low = at_most(thumbnail[row - 1][i], thumbnail[row][i]);
        const uint8_t high = at_least(thumbnail[row - 1][i], thumbnail[row][i]);
        const uint8_t in_view = low != 0 ? 0xff : 0;
        levels[i] += static_cast<uint8_t>(thumbnail[row][i] & in_view);
        changes[i] += at_most(static_cast<uint8_t>(high - low), kMaxChange) & in_view;
        cells[i] -= in_view;
      }
    }
    levels_ = levels;
    for (int i = 0; i < kThumbnailColumns; ++i) {
      changes_[i] += changes[i];
      cells_[i] += cells[i];
    }
  }
}

float Columns::mean(const Sums& sums, double from, double to) const {
  const int last = column_at(view_, std::max(from, to));
  int sum = 0;
  int cells = 0;
  for (int i = column_at(view_, std::min(from, to)); i <= last; ++i) {
    sum += sums[i];
    cells += cells_[i];
  }
  return static_cast<float>(sum) / static_cast<float>(std::max(cells, 1));
}

int Columns::stripes(double from, double to, float height) const {
  constexpr int kPlainness = 2;  // times the roughness
  const int last = column_at(view_, std::max(from, to));
  int count = 0;
  for (int i = column_at(view_, std::min(from, to)); i + 2 <= last; ++i) {
    const int step = std::abs(levels_[i + 2] - levels_[i]);
    if (cells_[i] != cells_[i + 2] || static_cast<float>(step) <= height * static_cast<float>(cells_[i]) ||
        step < kPlainness * (changes_[i] + changes_[i + 2])) {
      continue;
    }
    ++count;
    i += 3;
  }
  return count;
}

}  // namespace beltvision
