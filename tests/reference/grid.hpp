// A plain picture for the references, which share no code with the product.
#pragma once

#include <cstdint>
#include <vector>

namespace beltvision::reference {

struct Grid {
  int width = 0, height = 0;  // the width is in bytes
  std::vector<uint8_t> bytes = std::vector<uint8_t>(static_cast<size_t>(width) * height);

  template <class Value>
  static Grid of(int width, int height, Value value) {
    Grid grid{width, height};
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) grid.at(x, y) = static_cast<uint8_t>(value(x, y));
    }
    return grid;
  }

  uint8_t& at(int x, int y) { return bytes.at(static_cast<size_t>(y) * width + x); }
  [[nodiscard]] int at(int x, int y) const { return bytes.at(static_cast<size_t>(y) * width + x); }
  [[nodiscard]] bool has(int x, int y) const { return x >= 0 && x < width && y >= 0 && y < height; }
  bool operator==(const Grid&) const = default;
};

}  // namespace beltvision::reference
