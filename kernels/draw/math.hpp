// Everything that is drawn, text included, is a straight stroke with round ends.
#pragma once

#include "kernels/core/samples.hpp"

namespace beltvision {

struct Ink {
  uint8_t y, u, v, opacity;
};

struct Stroke {
  float x0, y0, x1, y1, radius;
  Ink ink;
};

namespace drawing {

// A stroke, ready to be held against many points.
struct Spine {
  Spine() = default;
  BV_PORTABLE explicit Spine(const Stroke& s)
      : x(s.x0),
        y(s.y0),
        along_x(s.x1 - s.x0),
        along_y(s.y1 - s.y0),
        scale(1 / (along_x * along_x + along_y * along_y)) {}

  [[nodiscard]] BV_PORTABLE float squared_distance_to(float column, float row) const {
    const float t = clamped(((column - x) * along_x + (row - y) * along_y) * scale, 0.F, 1.F);
    const float dx = (column - x) - t * along_x;
    const float dy = (row - y) - t * along_y;
    return dx * dx + dy * dy;
  }

  float x, y, along_x, along_y, scale;
};

// A picture in any format.
struct Canvas {
  explicit Canvas(const Image& image) : layout(image.layout()), mosaic(image.sensor.mosaic) {
    for (int c = 0; c < component_count(); ++c) components[c] = component_of(image, c);
  }

  [[nodiscard]] BV_PORTABLE int component_count() const { return at_most(layout.count, 3); }

  PixelLayout layout;
  Mosaic mosaic;
  std::array<Samples, 3> components{};
};

// The ink is BT.709, in limited range.
BV_PORTABLE int ink_of(Ink ink, int component, bool rgb) {
  if (!rgb) return component == 0 ? ink.y : component == 1 ? ink.u : ink.v;
  const int u = ink.u - 128;
  const int v = ink.v - 128;
  const int tint = component == 0 ? 459 * v : component == 1 ? -55 * u - 136 * v : 541 * u;
  return clamped((298 * (ink.y - 16) + tint + 128) / 256, 0, 255);
}

// Red, green or blue.
BV_PORTABLE int filter_at(Mosaic mosaic, int x, int y) {
  const int red = static_cast<int>(mosaic);
  return ((x ^ red) & 1) + ((y ^ red / 2) & 1);
}

// Of a sample that stands for so many pixels.
BV_PORTABLE float centre_of(int sample, int pixels) {
  return static_cast<float>(sample * pixels) + 0.5F * static_cast<float>(pixels - 1);
}

// A stroke, ready for one canvas.
struct Brush {
  Brush() = default;
  BV_PORTABLE Brush(const Stroke& s, const PixelLayout& layout, Mosaic mosaic)
      : spine(s), reach(s.radius + 0.5F), opacity(s.ink.opacity) {
    const int depth = layout.sample_bytes() > 1 ? layout.bits - 8 + layout.shift() : 0;
    BV_UNROLL
    for (int c = 0; c < 3; ++c) inks[c] = ink_of(s.ink, c, layout.rgb || mosaic != Mosaic::none) << depth;
  }

  // Of 255, with a smooth edge.
  [[nodiscard]] BV_PORTABLE int weight_at(float x, float y) const {
    const float squared = spine.squared_distance_to(x, y);
    return squared < reach * reach ? static_cast<int>(clamped(reach - sqrtf(squared), 0.F, 1.F) * opacity)
                                   : 0;
  }

  Spine spine;
  float reach, opacity;
  std::array<int, 3> inks;  // the level of each component, or of each filter of a mosaic
};

// The samples of the 2x2 pixels from (2 x, 2 y). They are read and written once, however many strokes cross
// them.
template <class Sample>
class Patch {
 public:
  BV_PORTABLE Patch(const Canvas& canvas, int x, int y) : canvas_(canvas), x_(x), y_(y) {
    each_sample([&](int component, int i, uint8_t* pixel) {
      levels_[component][i] = canvas_.components[component].template load<Sample>(pixel, 0);
    });
  }

  // The two colours lie at the same places, so they share their weights.
  BV_PORTABLE void paint(const Brush& brush) {
    each_place(0, [&](int i, int column, int row) {
      const int filter = canvas_.mosaic == Mosaic::none ? 0 : filter_at(canvas_.mosaic, i % 2, i / 2);
      const int ink = filter == 0 ? brush.inks[0] : filter == 1 ? brush.inks[1] : brush.inks[2];
      mix(levels_[0][i], ink, brush.weight_at(centre_of(column, 1), centre_of(row, 1)));
    });
    each_place(1, [&](int i, int column, int row) {
      const int weight = brush.weight_at(centre_of(column, canvas_.layout.chroma_columns),
                                         centre_of(row, canvas_.layout.chroma_rows));
      mix(levels_[1][i], brush.inks[1], weight);
      mix(levels_[2][i], brush.inks[2], weight);
    });
  }

  BV_PORTABLE void store() const {
    each_sample([&](int component, int i, uint8_t* pixel) {
      canvas_.components[component].store(pixel, 0, static_cast<Sample>(levels_[component][i]));
    });
  }

 private:
  BV_PORTABLE void mix(uint32_t& level, int ink, int weight) const {
    level = (level * (255 - weight) + ink * weight + 127) / 255;
    if (sizeof(Sample) > 1 && weight > 0) level &= 0xffff << canvas_.layout.shift();
  }

  // Also those past the picture's border.
  template <class Visit>
  BV_PORTABLE void each_place(int component, Visit visit) const {
    if (component >= canvas_.component_count()) return;
    const int across = component == 0 || canvas_.layout.chroma_columns == 1 ? 2 : 1;
    const int down = component == 0 || canvas_.layout.chroma_rows == 1 ? 2 : 1;
    BV_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (i % 2 < across && i / 2 < down) visit(i, across * x_ + i % 2, down * y_ + i / 2);
    }
  }

  template <class Visit>
  BV_PORTABLE void each_sample(Visit visit) const {
    BV_UNROLL
    for (int component = 0; component < 3; ++component) {
      const Samples& samples = canvas_.components[component];
      each_place(component, [&](int i, int column, int row) {
        if (column < samples.width && row < samples.height) visit(component, i, samples.pixel(column, row));
      });
    }
  }

  const Canvas& canvas_;
  int x_, y_;
  std::array<std::array<uint32_t, 4>, 3> levels_{};
};

}  // namespace drawing
}  // namespace beltvision
