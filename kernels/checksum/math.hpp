// CRC-32 is linear. So each thread takes a share of a tile's bytes, and multiplies its remainder by x to the
// power of the bits that follow. The tile's remainder is the exclusive or of those products.
#pragma once

#include "kernels/core/image.hpp"

namespace beltvision::checksum {

inline constexpr int kTilesASide = 4, kTiles = kTilesASide * kTilesASide;
inline constexpr int kShares = 2048, kParts = 32;  // of a tile, before and after the device has joined them

BV_PORTABLE Span part_of(int length, int index) {
  return {length * index / kTilesASide, length * (index + 1) / kTilesASide};
}
BV_PORTABLE Span columns_of(int width, int tile) { return part_of(width, tile % kTilesASide); }
BV_PORTABLE Span rows_of(int height, int tile) { return part_of(height, tile / kTilesASide); }

// Polynomials are modulo that of IEEE 802.3, and have x^0 in their top bit.
BV_PORTABLE constexpr uint32_t times_x(uint32_t value) {
  return value >> 1 ^ (0xedb88320U & (0U - (value & 1)));
}

BV_PORTABLE constexpr uint32_t product(uint32_t a, uint32_t b) {
  uint32_t sum = 0;
  for (int bit = 31; bit >= 0; --bit, b = times_x(b)) sum ^= b & (0U - (a >> bit & 1));
  return sum;
}

// What 1, 2, 4 and so on further bytes multiply a remainder by.
using Powers = std::array<uint32_t, 31>;
constexpr Powers powers_of_bytes() {
  Powers powers{0x80000000U >> 8};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = product(powers[i - 1], powers[i - 1]);
  return powers;
}

struct ShareJob {
  ConstPlane source;
  uint32_t* shares;
  Powers powers;

  BV_PORTABLE void operator()(int share, int /*y*/, int tile) const {
    const Span columns = columns_of(source.width, tile);
    const Span rows = rows_of(source.height, tile);
    const int width = columns.end - columns.begin;
    const int bytes = width * (rows.end - rows.begin);
    const int each = ceil_div(bytes, kShares);
    const int begin = at_most(share * each, bytes);
    const int end = at_most(begin + each, bytes);
    uint32_t remainder = share == 0 ? ~0U : 0;
    for (int at = begin; at < end;) {
      const int x = at % width;
      const int count = at_most(width - x, end - at);
      const uint8_t* pixels = source.row(rows.begin + at / width) + columns.begin + x;
      for (int i = 0; i < count; ++i) {
        remainder ^= pixels[i];
        for (int bit = 0; bit < 8; ++bit) remainder = times_x(remainder);
      }
      at += count;
    }
    for (int after = bytes - end, i = 0; after != 0; after >>= 1, ++i) {
      if ((after & 1) != 0) remainder = product(remainder, powers[i]);
    }
    shares[tile * kShares + share] = remainder;
  }
};

struct JoinJob {
  const uint32_t* shares;
  uint32_t* parts;

  BV_PORTABLE void operator()(int part, int /*y*/, int tile) const {
    uint32_t sum = 0;
    for (int i = 0; i < kShares / kParts; ++i) sum ^= shares[tile * kShares + i * kParts + part];
    parts[tile * kParts + part] = sum;
  }
};

}  // namespace beltvision::checksum
