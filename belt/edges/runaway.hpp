// Remembers a belt that has run far off or out of the search bands, where its bed, a rail or a row of items
// would pass for its edge.
#pragma once

#include "belt/edges/edges.hpp"

namespace beltvision {

class Runaway {
 public:
  // Whether a frame's edges can be the belt's. Times are in seconds, and never go back.
  bool admits(const BeltFrame& belt, const Edges& edges, double time);

 private:
  // Of a pair of edges. The width is a fraction of the calibrated one.
  struct Look {
    double width, confidence;
  };

  [[nodiscard]] bool looks_usual(const Look& look) const;

  double drift_ = 0, time_ = 0;  // of the last edges that were admitted
  bool has_crept_off_ = false;   // they were far from home, and had been followed all the way there
  std::optional<Look> usual_;
  std::optional<double> usual_since_;  // for a pair that is not yet admitted
};

}  // namespace beltvision
