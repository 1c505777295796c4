// Follows the edges from frame to frame. It guides the search, and never stands in for a measurement.
#pragma once

#include "belt/edges/choice.hpp"

namespace beltvision {

class EdgeTrack {
 public:
  explicit EdgeTrack(double calibrated_width) : calibrated_width_(calibrated_width) {}

  // Times are in seconds, and never go back.
  [[nodiscard]] Expectation expectation(double time) const;
  // Learns from a frame's edges. Returns them, with one that is poorly measured steadied by the other.
  Edges update(Edges edges, double time);

 private:
  void drop_ragged_edge(Edges& edges, double elapsed);
  void steady(Edge& left, Edge& right, double elapsed);
  void learn_width(double width, double variance, double elapsed);

  double calibrated_width_;
  Edges last_;
  double last_time_ = 0;
  std::array<std::optional<double>, probe::kSides> crispness_;  // the share of the time lately
  std::optional<double> width_;
  double width_variance_ = 0, width_jitter_ = 0;
};

}  // namespace beltvision
