#include "belt/edges/stillness.hpp"

namespace beltvision {
namespace {

constexpr double kStillAfter = 1;
// A codec that refreshes a frozen picture moves its cells by less.
constexpr uint8_t kNoiseLevels = 2;
constexpr int kNoiseCells = 4;

bool differ(const Thumbnail& a, const Thumbnail& b) {
  int changed = 0;
  for (int row = 0; row < probe::kThumbnailRows && changed <= kNoiseCells; ++row) {
    for (int i = 0; i < probe::kThumbnailColumns; ++i) {
      const uint8_t change = at_least(a[row][i], b[row][i]) - at_most(a[row][i], b[row][i]);
      changed += change > kNoiseLevels ? 1 : 0;
    }
  }
  return changed > kNoiseCells;
}

}  // namespace

bool Stillness::update(const Thumbnail& thumbnail, double time) {
  if (!since_ || differ(held_, thumbnail)) {
    held_ = thumbnail;
    since_ = time;
  }
  return time - *since_ >= kStillAfter;
}

}  // namespace beltvision
