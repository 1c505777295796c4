// How much a strip of a picture looks like a belt.
#pragma once

#include "belt/edges/finder/strip.hpp"

namespace beltvision::finder {

class Likeness {
 public:
  // The sketch must outlive this.
  Likeness(const Sketch& sketch, std::span<const Ray> lines);

  // The logarithm of the odds that the strip is a belt, against there being none.
  [[nodiscard]] double of(const Strip& strip) const;

 private:
  // A line as a rival to the edges of a strip.
  struct Rival {
    std::array<Point, 2> ends;
    double strength;
  };

  [[nodiscard]] double rivals_inside(const Strip& strip) const;

  const Sketch& sketch_;
  std::vector<Rival> rivals_;
};

}  // namespace beltvision::finder
