#pragma once

#include <span>
#include <vector>

#include "kernels/draw/math.hpp"

namespace beltvision {

// Strokes that follow each other lie close together, as a word's do. A GPU first tries the box around each
// group.
inline constexpr int kStrokesPerGroup = 32;

class Painter {
 public:
  explicit Painter(const DevicePtr& device) : strokes_(device, 1024) {}

  [[nodiscard]] const DevicePtr& device() const { return strokes_.device(); }
  // Paints the strokes in order. They lie in ordinary host memory.
  void paint(std::span<const Stroke> strokes, const Image& image);

 private:
  Array<Stroke> strokes_;
  std::vector<Stroke> upload_;  // the strokes, and then the diagonals of their groups' boxes
};

namespace cpu {
void paint(Device& device, std::span<const Stroke> strokes, const Stroke* groups, const Image& image);
}
namespace cuda {
void paint(Device& device, std::span<const Stroke> strokes, const Stroke* groups, const Image& image);
}

}  // namespace beltvision
