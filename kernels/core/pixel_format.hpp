// Where each format keeps its samples.
#pragma once

#include <array>
#include <cstddef>

namespace beltvision {

enum class PixelFormat {
  gray8,
  nv12,
  i420,
  yuy2,
  p010,
  p016,
  gray16,
  gray16_be,
  rgb,
  bgr,
  rgbx,
  bgrx,
  xrgb,
  xbgr,
  rgba,
  bgra,
  argb,
  abgr,
};

inline constexpr int kMaxPlanes = 3;

// The shares of red and blue in luma.
struct LumaWeights {
  double red = 0.299, blue = 0.114;
};

// Offset and step are in bytes.
struct Component {
  int plane, offset, step;
};

struct PixelLayout {
  int count;                                // of components
  std::array<Component, 4> components;      // Y, U and V; or R, G, B and alpha or padding
  int bits = 8;                             // more than 8 lie in the top of two bytes
  int chroma_columns = 1, chroma_rows = 1;  // pixels that share a sample of U and V
  bool rgb = false, alpha = false, big_endian = false;

  [[nodiscard]] constexpr int sample_bytes() const { return bits > 8 ? 2 : 1; }
};

constexpr PixelLayout layout_of(PixelFormat format) {
  constexpr auto kPacked = [](int count, int r, int g, int b, int a, bool alpha) {
    return PixelLayout{count, {{{0, r, count}, {0, g, count}, {0, b, count}, {0, a, count}}}, 8, 1, 1, true,
                       alpha};
  };
  using enum PixelFormat;
  switch (format) {
    case nv12: return {3, {{{0, 0, 1}, {1, 0, 2}, {1, 1, 2}}}, 8, 2, 2};
    case i420: return {3, {{{0, 0, 1}, {1, 0, 1}, {2, 0, 1}}}, 8, 2, 2};
    case yuy2: return {3, {{{0, 0, 2}, {0, 1, 4}, {0, 3, 4}}}, 8, 2, 1};
    case p010:
    case p016: return {3, {{{0, 0, 2}, {1, 0, 4}, {1, 2, 4}}}, format == p010 ? 10 : 16, 2, 2};
    case gray16:
    case gray16_be: return {1, {{{0, 0, 2}}}, 16, 1, 1, false, false, format == gray16_be};
    case rgb: return kPacked(3, 0, 1, 2, 0, false);
    case bgr: return kPacked(3, 2, 1, 0, 0, false);
    case rgbx:
    case rgba: return kPacked(4, 0, 1, 2, 3, format == rgba);
    case bgrx:
    case bgra: return kPacked(4, 2, 1, 0, 3, format == bgra);
    case xrgb:
    case argb: return kPacked(4, 1, 2, 3, 0, format == argb);
    case xbgr:
    case abgr: return kPacked(4, 3, 2, 1, 0, format == abgr);
    default: return {1, {{{0, 0, 1}}}};
  }
}

constexpr int plane_count(PixelFormat format) {
  const PixelLayout layout = layout_of(format);
  return layout.components[layout.count - 1].plane + 1;
}

// `width` is the plane's own.
constexpr int row_bytes(PixelFormat format, int plane, int width) {
  return layout_of(format).components[plane].step * (format == PixelFormat::yuy2 ? width + width % 2 : width);
}

// Whether the first plane is luma in plain bytes.
constexpr bool has_plain_luma(PixelFormat format) { return layout_of(format).components[0].step == 1; }

}  // namespace beltvision
