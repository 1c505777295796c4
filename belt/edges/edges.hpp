// Chooses the belt's two edges among the lines of one frame.
#pragma once

#include <optional>
#include <span>

#include "belt/view.hpp"
#include "kernels/hough/hough.hpp"
#include "kernels/probe/math.hpp"

namespace beltvision {

// In rectified pixels.
struct Edge {
  double offset = 0;  // from the calibrated centre line, halfway along
  double slope = 0;   // across, per pixel along
  double confidence = 0;
  double seen = 1;  // the share of its length that is in view
};

struct Edges {
  std::optional<Edge> left, right;
};

inline constexpr int kLinesPerEdge = 6, kProbedLines = 2 * kLinesPerEdge;

// The search that serves this: near-vertical lines in a band around each calibrated edge, left then right.
HoughParams edge_search(const View& view);

// Takes the profiles of the lines of all bands, in any order.
Edges choose_edges(const BeltFrame& belt, std::span<const LineProfiles, kProbedLines> lines);

// Whether a point of the rectified picture lies between the edges, as far as they are known.
bool on_belt(const BeltFrame& belt, const Edges& edges, Point point);

}  // namespace beltvision
