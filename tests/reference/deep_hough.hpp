// The Deep Hough transform of one plane, from its definition.
#pragma once

#include <cmath>
#include <numbers>
#include <span>
#include <vector>

namespace beltvision::reference {

inline std::vector<float> deep_hough(std::span<const float> from, bool forward, int width, int height,
                                     int angles, int rhos) {
  std::vector<float> to(forward ? angles * rhos : width * height);
  const float step = std::trunc(std::sqrt(static_cast<float>(width * width + height * height)) + 1) /
                     static_cast<float>(rhos - 1);
  float angle = 0;
  for (int a = 0; a < angles; ++a) {
    const float cos = static_cast<float>(std::cos(double{angle})) / step;
    const float sin = static_cast<float>(std::sin(double{angle})) / step;
    for (int pixel = 0; pixel < width * height; ++pixel) {
      const int right = pixel % width - width / 2;
      const int down = pixel / width - height / 2;
      const auto bin =
          a * rhos + rhos / 2 + std::lround(static_cast<float>(right) * cos + static_cast<float>(down) * sin);
      to.at(forward ? bin : pixel) += from[forward ? pixel : bin];
    }
    angle += static_cast<float>(std::numbers::pi / angles);
  }
  return to;
}

}  // namespace beltvision::reference
