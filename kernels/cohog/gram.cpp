#include "kernels/cohog/gram.hpp"

#include <algorithm>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "kernels/cohog/sparse.hpp"

namespace beltvision {
namespace {

using namespace cohog;

constexpr unsigned kMaxWorkers = 8;

// Adds the products of one cell of the windows at a time. kColumns windows play the matrix, and the rest the
// cells.
class Worker {
 public:
  Worker(std::span<const uint8_t* const> windows, std::span<int32_t> gram, std::mutex& gram_mutex)
      : windows_(windows),
        gram_(gram),
        gram_mutex_(gram_mutex),
        cells_(windows.size()),
        products_(windows.size()) {}

  void add_cell(size_t cell) {
    const size_t count = windows_.size();
    for (size_t i = 0; i < count; ++i) list_terms(windows_[i] + cell * kCellCounts, cells_[i]);
    for (size_t left = 0; left < count; left += kColumns) {
      const size_t columns = std::min<size_t>(kColumns, count - left);
      fill_matrix(std::span(cells_).subspan(left, columns));
      std::fill(products_.begin(), products_.end(), Products{});
      multiply(std::span(cells_).subspan(left), matrix_.data(), products_);

      const std::lock_guard lock(gram_mutex_);
      for (size_t i = left; i < count; ++i) {
        int32_t* row = &gram_[i * count + left];
        std::transform(row, row + columns, products_[i - left].begin(), row, std::plus<>());
      }
    }
  }

 private:
  void fill_matrix(std::span<const SparseCell> columns) {
    matrix_.assign(kMatrixBytes, 0);
    for (size_t column = 0; column < columns.size(); ++column) {
      for (const Term& term : std::span(columns[column].terms).first(columns[column].group_start[kGroups])) {
        matrix_[size_t{term.index} * kColumns + column] = static_cast<int8_t>(term.count);
      }
    }
  }

  std::span<const uint8_t* const> windows_;
  std::span<int32_t> gram_;
  std::mutex& gram_mutex_;
  std::vector<SparseCell> cells_;
  std::vector<Products> products_;
  std::vector<int8_t> matrix_;
};

}  // namespace

void window_products(std::span<const uint8_t* const> windows, std::span<int32_t> gram) {
  std::fill(gram.begin(), gram.end(), 0);
  std::mutex gram_mutex;
  const size_t workers = std::clamp(std::thread::hardware_concurrency(), 1U, kMaxWorkers);
  const auto work = [&](size_t first_cell) {
    Worker worker(windows, gram, gram_mutex);
    for (size_t cell = first_cell; cell < size_t{kWindow} * kWindow; cell += workers) worker.add_cell(cell);
  };
  std::vector<std::future<void>> running;
  for (size_t i = 0; i < workers; ++i) running.push_back(std::async(std::launch::async, work, i));
  for (auto& worker : running) worker.get();
}

}  // namespace beltvision
