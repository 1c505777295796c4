// The part of beltmonitor that sees the belt's edges.
#pragma once

#include "belt/edges/edges.hpp"
#include "elements/base/frame.hpp"
#include "elements/memory/staging.hpp"

namespace beltvision {

struct Sighting {
  Edges edges;
  BeltRecord belt;
};

// Lives as long as the stream, across changes of its settings. The view must have a belt.
class EdgeWatch {
 public:
  void configure(const Stream& stream);
  // Queues the work on a frame, and the copy of its results.
  void start(Frame& frame);
  // After the frame was waited for.
  [[nodiscard]] Sighting finish(const Frame& frame);

 private:
  const Stream* stream_ = nullptr;
  Array<Span> visible_;
  Array<LineProfiles> profiles_, host_profiles_;
  Staging<Array<Line>> staged_lines_;
};

}  // namespace beltvision
