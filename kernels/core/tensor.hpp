// A view of a network's output.
#pragma once

#include <array>
#include <cstddef>

#include "kernels/core/portable.hpp"

namespace beltvision {

enum class TensorType { float32, float16, uint8 };

constexpr size_t size_of(TensorType type) {
  return type == TensorType::float32 ? 4 : type == TensorType::float16 ? 2 : 1;
}

BV_PORTABLE float from_half(uint16_t half) {
  const uint32_t magnitude = (half & 0x7fffU) << 13;
  const float value =
      magnitude >= 0x0f800000 ? float_of(magnitude | 0x7f800000) : float_of(magnitude) * 0x1p112F;
  return (half & 0x8000) != 0 ? -value : value;
}

// Three axes, of which the first ones may have length 1. Strides are in elements.
struct TensorView {
  const void* data = nullptr;
  TensorType type = TensorType::float32;
  std::array<int, 3> shape{}, strides{};

  // Bytes count from 0 to 1.
  [[nodiscard]] BV_PORTABLE float at(int plane, int row, int column) const {
    const int index = plane * strides[0] + row * strides[1] + column * strides[2];
    if (type == TensorType::float32) return static_cast<const float*>(data)[index];
    if (type == TensorType::float16) return from_half(static_cast<const uint16_t*>(data)[index]);
    return static_cast<float>(static_cast<const uint8_t*>(data)[index]) / 255;
  }
};

}  // namespace beltvision
