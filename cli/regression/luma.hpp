// What a baseline keeps of a decoded picture.
#pragma once

#include <bitset>
#include <optional>
#include <string>

#include "kernels/checksum/math.hpp"

namespace beltvision::cli::regression {

// A CRC-32 for each tile of the luma, so that a change can be placed. One changed pixel always shows.
struct LumaHash {
  static constexpr int kTiles = checksum::kTiles;
  using Tiles = std::bitset<kTiles>;  // row by row

  Size size;
  std::array<uint32_t, kTiles> tiles{};

  static LumaHash of(ConstPlane luma);
  static std::optional<LumaHash> from_hex(Size size, std::string_view hex);
  [[nodiscard]] std::string hex() const;

  [[nodiscard]] Tiles differences_from(const LumaHash& other) const;
  [[nodiscard]] Span columns_of(int tile) const { return checksum::columns_of(size.width, tile); }
  [[nodiscard]] Span rows_of(int tile) const { return checksum::rows_of(size.height, tile); }
  // Words for the rectangle that holds these tiles, of which there must be one at least.
  [[nodiscard]] std::string place_of(Tiles some) const;
};

}  // namespace beltvision::cli::regression
