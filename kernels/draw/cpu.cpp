#include "kernels/draw/draw.hpp"

namespace beltvision::cpu {
namespace {

// The chroma samples, of `count`, between two luma coordinates and `reach` beyond them.
Span samples_near(float from, float to, float reach, int count) {
  const auto limited = [&](float luma) {
    return static_cast<int>(clamped(luma / 2, 0.F, static_cast<float>(count)));
  };
  return {limited(at_most(from, to) - reach), limited(at_least(from, to) + reach + 2)};
}

}  // namespace

void paint(Device& /*device*/, std::span<const Stroke> strokes, const Stroke* /*groups*/,
           const Image& image) {
  const drawing::Canvas canvas(image);
  const Size quads = plane_size(image.size(), 1);
  for (const Stroke& s : strokes) {
    const float reach = s.radius + 2;
    const Span rows = samples_near(s.y0, s.y1, reach, quads.height);
    for (int y = rows.begin; y < rows.end; ++y) {
      const auto x_at = [&](float row) {
        return s.x0 + (s.x1 - s.x0) * clamped((row - s.y0) / (s.y1 - s.y0), 0.F, 1.F);
      };
      const auto row = static_cast<float>(2 * y);
      const Span columns = samples_near(x_at(row - reach), x_at(row + reach), reach, quads.width);
      for (int x = columns.begin; x < columns.end; ++x) drawing::paint_patch(s, canvas, x, y);
    }
  }
}

}  // namespace beltvision::cpu
