// Notices a picture that has stopped changing.
#pragma once

#include <optional>

#include "kernels/probe/math.hpp"

namespace beltvision {

class Stillness {
 public:
  // Whether the picture has been the same for a second, apart from noise and a burnt-in clock. Times are in
  // seconds.
  bool update(const Thumbnail& thumbnail, double time);

 private:
  // Each has two columns, and half a cell's rows.
  static constexpr int kPatches = probe::kStretches * probe::kThumbnailColumns;
  using Patches = std::array<uint8_t, kPatches>;

  static Patches patches_of(const Thumbnail& thumbnail);

  Patches held_{};     // from the last change, so that a slow one adds up
  Patches ticking_{};  // 1 for those that have changed while the rest stood
  std::optional<double> since_;
  std::array<double, 2> spread_at_{};  // the last times at which more began to tick
};

}  // namespace beltvision
