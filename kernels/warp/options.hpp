#pragma once

namespace beltvision {

enum class Method {
  nearest,  // the floor of u + 0.5
  lower,    // the floor of u
  bilinear,
  bicubic,
};

// Whatever the border, what lies beyond the horizon or the lens's reach takes the border's value.
enum class Border {
  constant,   // each tap outside takes the border's value
  replicate,  // each tap outside takes the nearest pixel
  cut,        // the border's value unless 0 <= u < width and 0 <= v < height; within that, as replicate
};

enum class SampleType { uint8, uint16, float32, float64 };

}  // namespace beltvision
