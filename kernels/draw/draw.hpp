#pragma once

#include <span>

#include "kernels/draw/math.hpp"

namespace beltvision {

class Painter {
 public:
  explicit Painter(const DevicePtr& device) : strokes_(device, 1024) {}

  // Paints the strokes in order. They lie in ordinary host memory.
  void paint(std::span<const Stroke> strokes, const Image& image);

 private:
  Array<Stroke> strokes_;
};

namespace cpu {
void paint(Device& device, std::span<const Stroke> strokes, const Image& image);
}
namespace cuda {
void paint(Device& device, std::span<const Stroke> strokes, const Image& image);
}

}  // namespace beltvision
