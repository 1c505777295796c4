// The steps of libcohog's sliding window.
#pragma once

#include "kernels/cohog/descriptor.hpp"

namespace beltvision::cohog {

// OpenCV's bilinear resize of 8-bit pictures, with its rounding, since that is what libcohog's pyramid sees.
struct ResizeJob {
  struct Taps {
    int first, second, first_weight, second_weight;  // the weights add up to 2048
  };
  ConstPlane source;
  Plane target;
  const Taps* columns;
  const Taps* rows;

  BV_PORTABLE void operator()(int x, int y, int /*z*/) const {
    const Taps across = columns[x];
    const Taps down = rows[y];
    const auto share = [&](int row, int weight) {
      const uint8_t* pixels = source.row(row);
      return ((pixels[across.first] * across.first_weight + pixels[across.second] * across.second_weight) >>
              4) *
                 weight >>
             16;
    };
    target.row(y)[x] = static_cast<uint8_t>(
        (share(down.first, down.first_weight) + share(down.second, down.second_weight) + 2) >> 2);
  }
};

using WindowSum = unsigned long long;  // a signed sum, in the type that the GPU can add to

// Adds row z + 1 of window (x, y) to that window's sum. The weights are integers, so the order does not
// matter.
struct WindowRowJob {
  ConstPlane bins;  // of the whole picture; a window's own border is left out here
  DescriptorLayout layout;
  Size stride;
  const int32_t* weights;
  WindowSum* sums;
  int windows_across;

  BV_PORTABLE void operator()(int x, int y, int z) const {
    const Size window = layout.window();
    const int row = z + 1;
    const ptrdiff_t offset_length = layout.offset_length();
    const uint8_t* pixels = bins.row(y * stride.height + row) + static_cast<ptrdiff_t>(x) * stride.width;
    int64_t sum = 0;
    for (int column = 1; column < window.width - 1; ++column) {
      if (pixels[column] == kNoBin) continue;
      const int32_t* pairs = weights + layout.start_of(column, row, pixels[column]);
      BV_UNROLL
      for (int i = 0; i < kOffsets; ++i) {
        const int near = column + offset(i).x;
        if (near < 1 || near > window.width - 2 || row + offset(i).y > window.height - 2) continue;
        const int neighbour = pixels[offset(i).y * bins.pitch + near];
        const bool valid = neighbour != kNoBin;
        sum += pairs[i * offset_length + (valid ? neighbour : 0)] & -static_cast<int32_t>(valid);
      }
    }
    add_shared(&sums[y * windows_across + x], static_cast<WindowSum>(sum));
  }
};

// Lists the windows that reach the threshold, and clears the sums.
struct WindowListJob {
  WindowSum* sums;
  int windows_across, first_index;
  Size window, stride;
  float scale;  // of this level
  double unit, bias;
  float threshold;
  Detection* list;
  int32_t* count;

  BV_PORTABLE void operator()(int x, int y, int /*z*/) const {
    const int index = y * windows_across + x;
    const auto score =
        static_cast<float>(static_cast<double>(static_cast<int64_t>(sums[index])) * unit + bias);
    sums[index] = 0;
    if (!(score >= threshold)) return;
    const auto in_picture = [&](int pixels) {
      return truncf(static_cast<float>(pixels) / scale);
    };  // as libcohog does
    const float w = in_picture(window.width);
    const float h = in_picture(window.height);
    list[add_shared(count, 1)] = {
        {in_picture(x * stride.width) + (w - 1) / 2, in_picture(y * stride.height) + (h - 1) / 2, w, h, 0},
        score,
        0,
        first_index + index};
  }
};

}  // namespace beltvision::cohog
