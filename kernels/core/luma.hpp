#pragma once

#include "kernels/core/samples.hpp"

namespace beltvision {

struct LumaJob {
  ConstSamples source;
  Plane luma;
  bool rgb;

  BV_PORTABLE void operator()(int x, int y, int /*z*/) const {
    const auto channel = [&](int c) { return source.load<uint8_t>(source.pixel(x, y), c); };
    luma.row(y)[x] =
        rgb ? (77 * channel(0) + 150 * channel(1) + 29 * channel(2) + 128) >> 8 : channel(0);  // BT.601
  }
};

}  // namespace beltvision
