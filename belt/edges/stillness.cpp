#include "belt/edges/stillness.hpp"

#include "belt/edges/cells.hpp"

namespace beltvision {
namespace {

constexpr double kStillAfter = 1;
// A codec that refreshes a frozen picture moves its patches by less.
constexpr uint8_t kNoiseLevels = 2;
constexpr int kNoisePatches = 4;
constexpr double kClockShare = 0.05;  // of the picture

}  // namespace

// All four bytes of two cells are averaged at once, rounding up, and the two of luma are kept.
Stillness::Patches Stillness::patches_of(const Thumbnail& thumbnail) {
  std::array<uint16_t, kPatches / 2> pairs;
  for (size_t row = 0; row < thumbnail.size(); ++row) {
    for (size_t i = 0; i < probe::kThumbnailColumns / 2; ++i) {
      const auto left = word_of(thumbnail[row][2 * i]);
      const auto right = word_of(thumbnail[row][2 * i + 1]);
      pairs[row * probe::kThumbnailColumns / 2 + i] =
          static_cast<uint16_t>((left | right) - ((left ^ right) >> 1 & 0x7F7F7F7F));
    }
  }
  return std::bit_cast<Patches>(pairs);
}

// A clock changes the same few patches again and again. A small item changes few too, but new ones in every
// frame.
bool Stillness::update(const Thumbnail& thumbnail, double time) {
  const Patches now = patches_of(thumbnail);
  Patches changed;
  uint16_t all = 0;
  uint16_t fresh = 0;
  for (int i = 0; i < kPatches; ++i) {
    changed[i] =
        ticking_[i] |
        (static_cast<uint8_t>(at_least(now[i], held_[i]) - at_most(now[i], held_[i])) > kNoiseLevels ? 1 : 0);
    all += changed[i];
    fresh += changed[i] ^ ticking_[i];
  }
  if (!since_ || all > kClockShare * kPatches) {
    held_ = now;
    ticking_ = {};
    since_ = time;
    spread_at_.fill(time - kStillAfter);
  } else if (fresh > kNoisePatches) {
    ticking_ = changed;
    if (time - spread_at_[0] < kStillAfter) since_ = time;
    spread_at_ = {spread_at_[1], time};
  }
  return time - *since_ >= kStillAfter;
}

}  // namespace beltvision
