// Views of pictures, on the host or on a device.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include "kernels/core/device.hpp"
#include "kernels/core/pixel_format.hpp"
#include "kernels/core/portable.hpp"

namespace beltvision {

// The line transform's distances, in fixed point, would overflow not far beyond this.
inline constexpr int kMaxSide = 16384;
// The quick warps keep a coordinate and its fraction in one float's mantissa, which ends here.
inline constexpr int kMaxQuickSide = 8128;

struct Size {
  int width = 0, height = 0;
  bool operator==(const Size&) const = default;
};

// The columns, rows or places from `begin` up to, but without, `end`.
struct Span {
  int begin = 0, end = 0;
  bool operator==(const Span&) const = default;
};

template <class Byte>
struct PlaneOf {
  Byte* data = nullptr;
  int width = 0, height = 0;  // in pixels
  int pitch = 0;              // in bytes
  int zero = 0;               // in place of padding, which would make equal launches differ

  [[nodiscard]] BV_PORTABLE Byte* row(int y) const { return data + static_cast<ptrdiff_t>(y) * pitch; }
  [[nodiscard]] Size size() const { return {width, height}; }
  // The quick kernels move 16 bytes at a time.
  [[nodiscard]] bool aligned() const {
    return reinterpret_cast<uintptr_t>(data) % 16 == 0 && pitch % 16 == 0;
  }
  template <std::same_as<const uint8_t> ConstByte>
  operator PlaneOf<ConstByte>() const {
    return {data, width, height, pitch};
  }
};
using Plane = PlaneOf<uint8_t>;
using ConstPlane = PlaneOf<const uint8_t>;

constexpr Size plane_size(Size picture, int plane, PixelFormat format = PixelFormat::i420) {
  if (plane == 0) return picture;
  const PixelLayout layout = layout_of(format);
  return {ceil_div(picture.width, layout.chroma_columns), ceil_div(picture.height, layout.chroma_rows)};
}

template <class Byte>
struct ImageOf {
  PixelFormat format = PixelFormat::gray8;
  std::array<PlaneOf<Byte>, kMaxPlanes> planes{};
  Sensor sensor{};  // only for a grey format

  // The format's, with the bits that the sensor uses.
  [[nodiscard]] PixelLayout layout() const {
    PixelLayout of_format = layout_of(format);
    if (sensor.bits == 0) return of_format;
    of_format.bits = sensor.bits;
    of_format.low_bits = true;
    return of_format;
  }
  // Only for a format with plain luma.
  [[nodiscard]] PlaneOf<Byte> luma() const { return planes[0]; }
  [[nodiscard]] Size size() const { return planes[0].size(); }
  template <std::same_as<const uint8_t> ConstByte>
  operator ImageOf<ConstByte>() const {
    return {format, {planes[0], planes[1], planes[2]}, sensor};
  }
};
using Image = ImageOf<uint8_t>;
using ConstImage = ImageOf<const uint8_t>;

template <class Byte>
ImageOf<Byte> gray_image(PlaneOf<Byte> luma) {
  return {PixelFormat::gray8, {luma}};
}

// Owns a picture with aligned planes.
class ImageBuffer {
 public:
  ImageBuffer() = default;
  ImageBuffer(const DevicePtr& device, Size size, PixelFormat format = PixelFormat::gray8);

  [[nodiscard]] Image image() const { return image_; }
  [[nodiscard]] Plane luma() const { return image_.luma(); }
  [[nodiscard]] Size size() const { return image_.size(); }
  [[nodiscard]] const DevicePtr& device() const { return memory_.device(); }

 private:
  Array<uint8_t> memory_;
  Image image_;
};

// Copies the planes that `to` has: of the same format, or plain luma into grey. Either picture may be on the
// host.
void copy_image(Device& device, const Image& to, const ConstImage& from);

// The 8-bit luma of a picture in any format but a mosaic. Both lie on the device.
void extract_luma(Device& device, const ConstImage& from, Plane luma);

// Throws an InputError for an empty picture or one past kMaxSide.
void check_size(Size size, const char* what);

}  // namespace beltvision
