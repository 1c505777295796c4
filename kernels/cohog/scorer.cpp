#include "kernels/cohog/scorer.hpp"

#include <algorithm>
#include <vector>

#include "kernels/cohog/backends.hpp"
#include "kernels/core/dispatch.hpp"
#include "kernels/core/error.hpp"

namespace beltvision {

std::unique_ptr<Scorer> make_scorer(const DevicePtr& device, std::span<const Size> levels,
                                    std::span<const int8_t> weights, Size window) {
  using namespace cohog;
  constexpr size_t kMaxScores = 1 << 30;
  check_argument(!levels.empty() && levels.size() <= Scorer::kMaxLevels,
                 "a scorer has too few or too many levels");
  size_t cells = 0;
  for (const Size bins : levels) {
    check_size(bins, "The picture to score");
    cells += static_cast<size_t>(cells_of(bins).width) * cells_of(bins).height;
  }
  if (window.width < 1 || window.height < 1 || window.width > kWindow || window.height > kWindow)
    throw InputError("A window cannot have {}x{} cells. Give from 1 to {} each way.", window.width,
                     window.height, kWindow);
  const size_t row_length = size_t{kCellCounts} * window.width;
  check_argument(!weights.empty() && weights.size() % (row_length * window.height) == 0,
                 "a scorer needs the weights of a whole number of templates");
  const size_t rows = weights.size() / row_length;
  const size_t templates = rows / window.height;
  if (templates * cells > kMaxScores)
    throw InputError("There would be more than {} scores. Take the templates in parts.", kMaxScores);

  // Both back ends know one window. A smaller one lies in its middle, among zeros.
  const size_t corner = (kWindow / 2 - window.height / 2) * kWindow + kWindow / 2 - window.width / 2;
  std::vector<int8_t> padded(templates * kTemplateWeights);
  for (size_t row = 0; row < rows; ++row) {
    std::copy_n(&weights[row * row_length], row_length,
                &padded[row / window.height * kTemplateWeights +
                        (corner + row % window.height * kWindow) * kCellCounts]);
  }
  return BV_DISPATCH(*device, make_scorer(device, levels, padded));
}

}  // namespace beltvision
