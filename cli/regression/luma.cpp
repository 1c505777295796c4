#include "cli/regression/luma.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <charconv>

namespace beltvision::cli::regression {
namespace {

constexpr size_t kDigits = 8;

}  // namespace

LumaHash LumaHash::of(ConstPlane luma) {
  LumaHash hash{luma.size()};
  for (int tile = 0; tile < kTiles; ++tile) {
    const Span columns = hash.columns_of(tile);
    const Span rows = hash.rows_of(tile);
    for (int y = rows.begin; y < rows.end; ++y)
      hash.tiles[tile] = crc32(hash.tiles[tile], luma.row(y) + columns.begin, columns.end - columns.begin);
  }
  return hash;
}

std::optional<LumaHash> LumaHash::from_hex(Size size, std::string_view hex) {
  if (hex.size() != kTiles * kDigits) return std::nullopt;
  LumaHash hash{size};
  for (uint32_t& tile : hash.tiles) {
    const char* end = hex.data() + kDigits;
    if (std::from_chars(hex.data(), end, tile, 16).ptr != end) return std::nullopt;
    hex.remove_prefix(kDigits);
  }
  return hash;
}

std::string LumaHash::hex() const {
  std::string text;
  for (const uint32_t tile : tiles) text += fmt::format("{:08x}", tile);
  return text;
}

LumaHash::Tiles LumaHash::differences_from(const LumaHash& other) const {
  Tiles different;
  for (int tile = 0; tile < kTiles; ++tile)
    different[tile] = size != other.size || tiles[tile] != other.tiles[tile];
  return different;
}

std::string LumaHash::place_of(Tiles some) const {
  if (some.all()) return "all over the picture";
  Span columns{size.width, 0};
  Span rows{size.height, 0};
  for (int tile = 0; tile < kTiles; ++tile) {
    if (!some[tile]) continue;
    columns = {std::min(columns.begin, columns_of(tile).begin), std::max(columns.end, columns_of(tile).end)};
    rows = {std::min(rows.begin, rows_of(tile).begin), std::max(rows.end, rows_of(tile).end)};
  }
  return fmt::format("within x {} to {}, y {} to {}", columns.begin, columns.end - 1, rows.begin,
                     rows.end - 1);
}

}  // namespace beltvision::cli::regression
