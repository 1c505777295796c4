// A small stroke font: digits, capitals and a few signs.
#pragma once

#include <string_view>
#include <vector>

#include "kernels/core/homography.hpp"
#include "kernels/draw/math.hpp"

namespace beltvision {

double text_width(std::string_view text, double height);

// Small letters are drawn as capitals, and any other character as a question mark.
void add_text(std::vector<Stroke>& strokes, std::string_view text, Point top_left, double height, Ink ink);

Stroke stroke_between(Point from, Point to, double radius, Ink ink);

}  // namespace beltvision
