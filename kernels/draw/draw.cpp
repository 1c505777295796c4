#include "kernels/draw/draw.hpp"

#include <algorithm>

#include "kernels/core/dispatch.hpp"

namespace beltvision {
namespace {

Stroke box_around(std::span<const Stroke> group) {
  Stroke box{INFINITY, INFINITY, -INFINITY, -INFINITY};
  for (const Stroke& s : group) {
    box.x0 = std::min(box.x0, at_most(s.x0, s.x1) - s.radius);
    box.y0 = std::min(box.y0, at_most(s.y0, s.y1) - s.radius);
    box.x1 = std::max(box.x1, at_least(s.x0, s.x1) + s.radius);
    box.y1 = std::max(box.y1, at_least(s.y0, s.y1) + s.radius);
  }
  return box;
}

}  // namespace

void Painter::paint(std::span<const Stroke> strokes, const Image& image) {
  if (strokes.empty()) return;
  upload_.assign(strokes.begin(), strokes.end());
  for (size_t first = 0; first < strokes.size(); first += kStrokesPerGroup)
    upload_.push_back(
        box_around(strokes.subspan(first, at_most<size_t>(kStrokesPerGroup, strokes.size() - first))));
  if (upload_.size() > strokes_.size()) strokes_ = Array<Stroke>(strokes_.device(), 2 * upload_.size());
  Device& device = *strokes_.device();
  device.copy(strokes_.data(), upload_.data(), std::span(upload_).size_bytes());
  BV_DISPATCH(device,
              paint(device, {strokes_.data(), strokes.size()}, strokes_.data() + strokes.size(), image));
}

}  // namespace beltvision
