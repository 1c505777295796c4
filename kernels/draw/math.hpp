// Everything that is drawn, text included, is a straight stroke with round ends.
#pragma once

#include "kernels/core/image.hpp"

namespace beltvision {

struct Ink {
  uint8_t y, u, v, opacity;
};

struct Stroke {
  float x0, y0, x1, y1, radius;
  Ink ink;
};

namespace drawing {

BV_PORTABLE float distance_to(const Stroke& s, float x, float y) {
  const float along_x = s.x1 - s.x0;
  const float along_y = s.y1 - s.y0;
  const float t = clamped(
      ((x - s.x0) * along_x + (y - s.y0) * along_y) / (along_x * along_x + along_y * along_y), 0.F, 1.F);
  const float dx = (x - s.x0) - t * along_x;
  const float dy = (y - s.y0) - t * along_y;
  return sqrtf(dx * dx + dy * dy);
}

// Paints a sample at (x, y) luma pixels, with a smooth edge.
BV_PORTABLE void paint(const Stroke& s, float x, float y, uint8_t ink, uint8_t& sample) {
  const int weight =
      static_cast<int>(clamped(s.radius + 0.5F - distance_to(s, x, y), 0.F, 1.F) * s.ink.opacity);
  if (weight > 0) sample = static_cast<uint8_t>((sample * (255 - weight) + ink * weight + 127) / 255);
}

// Paints the 2x2 pixels that share chroma sample (x, y).
BV_PORTABLE void paint_quad(const Stroke& s, const Image& image, int x, int y) {
  const Plane luma = image.planes[0];
  for (int row = 2 * y; row < at_most(2 * y + 2, luma.height); ++row) {
    for (int column = 2 * x; column < at_most(2 * x + 2, luma.width); ++column) {
      paint(s, static_cast<float>(column), static_cast<float>(row), s.ink.y, luma.row(row)[column]);
    }
  }
  if (image.format == PixelFormat::gray8) return;
  const bool interleaved = image.format == PixelFormat::nv12;
  uint8_t* u = image.planes[1].row(y) + (interleaved ? 2 * x : x);
  uint8_t* v = interleaved ? u + 1 : image.planes[2].row(y) + x;
  const float centre_x = static_cast<float>(2 * x) + 0.5F;
  const float centre_y = static_cast<float>(2 * y) + 0.5F;
  paint(s, centre_x, centre_y, s.ink.u, *u);
  paint(s, centre_x, centre_y, s.ink.v, *v);
}

}  // namespace drawing
}  // namespace beltvision
