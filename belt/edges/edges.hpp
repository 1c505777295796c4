// The belt's two edges in the rectified picture, and where to look for them.
#pragma once

#include <optional>

#include "belt/line/view.hpp"
#include "kernels/hough/hough.hpp"

namespace beltvision {

// In rectified pixels.
struct Edge {
  double offset = 0;  // from the calibrated centre line, halfway along
  double slope = 0;   // across, per pixel along
  double confidence = 0;
  double seen = 1;      // the share of its length that it was measured on
  double variance = 0;  // of the offset
  double contrast = 0;  // the mean height of its step, in levels
  double noise = 0;     // that of the steps beside it
  bool crisp = false;   // its steps lie on it to a fraction of a pixel
};

inline const char* side_name(int side) { return side == 0 ? "left" : "right"; }

struct Edges {
  std::optional<Edge> left, right;

  // Side 0 is the left.
  [[nodiscard]] std::optional<Edge>& on(int side) { return side == 0 ? left : right; }
  [[nodiscard]] const std::optional<Edge>& on(int side) const { return side == 0 ? left : right; }
};

// The offsets of the left and the right edge, of which at least one must be known. A missing one is taken to
// lie at `width`, in pixels, from the other.
std::array<double, 2> both_offsets(const Edges& edges, double width);
// Of the middle between those, as a fraction of the belt's width.
double drift_share(const BeltFrame& belt, const Edges& edges);

// How far an edge may lie from where it was calibrated, as a fraction of the belt's width.
inline constexpr double kEdgeBand = 0.18;
// And how far it can move in a second.
inline constexpr double kMaxDriftSpeed = 0.1;

// The columns around each calibrated edge, left then right.
Stripes edge_bands(const BeltFrame& belt);

// The search that serves this: near-vertical lines in those bands.
HoughParams edge_search(const View& view);

// Whether a point of the rectified picture lies between the edges, as far as they are known.
bool on_belt(const BeltFrame& belt, const Edges& edges, Point point);

}  // namespace beltvision
