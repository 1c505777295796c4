#include "kernels/draw/draw.hpp"

#include "kernels/core/dispatch.hpp"

namespace beltvision {

void Painter::paint(std::span<const Stroke> strokes, const Image& image) {
  if (strokes.empty()) return;
  if (strokes.size() > strokes_.size()) strokes_ = Array<Stroke>(strokes_.device(), 2 * strokes.size());
  Device& device = *strokes_.device();
  device.copy(strokes_.data(), strokes.data(), strokes.size_bytes());
  BV_DISPATCH(device, paint(device, {strokes_.data(), strokes.size()}, image));
}

}  // namespace beltvision
