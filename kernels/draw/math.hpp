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

// One component's samples of the 2x2 pixels from (2 x, 2 y). They are read and written once, however many
// strokes cross them.
class Patch {
 public:
  BV_PORTABLE Patch(const Canvas& canvas, int component, int x, int y)
      : canvas_(canvas),
        samples_(canvas.components[component]),
        component_(component),
        pixels_{component == 0 ? 1 : canvas.layout.chroma_columns,
                component == 0 ? 1 : canvas.layout.chroma_rows},
        left_(pixels_.width == 1 ? 2 * x : x),
        top_(pixels_.height == 1 ? 2 * y : y) {}

  // With a smooth edge.
  BV_PORTABLE void paint(const Stroke& s) {
    const PixelLayout& layout = canvas_.layout;
    const Spine spine(s);
    const float reach = s.radius + 0.5F;
    each_sample([&](int& level, int column, int row) {
      const auto centre = [](int place, int pixels) {
        return (static_cast<float>(place) + 0.5F) * static_cast<float>(pixels) - 0.5F;
      };
      const float squared =
          spine.squared_distance_to(centre(column, pixels_.width), centre(row, pixels_.height));
      if (!(squared < reach * reach)) return;
      const int weight = static_cast<int>(clamped(reach - sqrtf(squared), 0.F, 1.F) * s.ink.opacity);
      if (weight == 0) return;
      const uint8_t* pixel = samples_.pixel(column, row);
      if (level == kUnread)
        level = is_deep() ? samples_.load<uint16_t>(pixel, 0) : samples_.load<uint8_t>(pixel, 0);
      const int ink = canvas_.mosaic == Mosaic::none
                          ? ink_of(s.ink, component_, layout.rgb)
                          : ink_of(s.ink, filter_at(canvas_.mosaic, column, row), true);
      const int depth = is_deep() ? layout.bits - 8 + layout.shift() : 0;
      level = (level * (255 - weight) + (ink << depth) * weight + 127) / 255;
      if (is_deep()) level &= 0xffff << layout.shift();
    });
  }

  BV_PORTABLE void store() {
    each_sample([&](int& level, int column, int row) {
      if (level == kUnread) return;
      uint8_t* pixel = samples_.pixel(column, row);
      is_deep() ? samples_.store<uint16_t>(pixel, 0, level) : samples_.store<uint8_t>(pixel, 0, level);
    });
  }

 private:
  static constexpr int kUnread = -1;

  [[nodiscard]] BV_PORTABLE bool is_deep() const { return canvas_.layout.sample_bytes() > 1; }

  template <class Visit>
  BV_PORTABLE void each_sample(Visit visit) {
    BV_UNROLL
    for (int i = 0; i < 4; ++i) {
      const int column = left_ + i % 2;
      const int row = top_ + i / 2;
      if (i % 2 * pixels_.width < 2 && i / 2 * pixels_.height < 2 && column < samples_.width &&
          row < samples_.height)
        visit(levels_[i], column, row);
    }
  }

  const Canvas& canvas_;
  const Samples& samples_;
  int component_;
  Size pixels_;  // of a sample
  int left_, top_;
  std::array<int, 4> levels_{kUnread, kUnread, kUnread, kUnread};
};

}  // namespace drawing
}  // namespace beltvision
