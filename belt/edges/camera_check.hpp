// Tells a camera that was knocked from a belt that drifted, by the belt's surroundings.
#pragma once

#include "belt/edges/surroundings.hpp"

namespace beltvision {

// The camera's right aim is the one that it has when the belt is first seen.
class CameraCheck {
 public:
  // The view must outlive this.
  explicit CameraCheck(const View& view) : view_(&view) {}

  // Goes on with a view of the same belt at another resolution.
  void rescale(const View& view);

  // Whether the camera is off its aim. Times are in seconds, and never go back.
  bool update(const Thumbnail& thumbnail, const Edges& edges, double time);

 private:
  enum class Verdict { in_place, shifted, different, unknown };

  struct Reference {
    Surroundings pattern;
    double time;
  };

  [[nodiscard]] Span belt_columns(const Edges& edges) const;
  [[nodiscard]] bool has_jumped(const Edges& edges) const;
  [[nodiscard]] Verdict compare(const Surroundings& now, const Surroundings& before, int reach) const;
  void look(const Surroundings& now, const Edges& edges, double time);
  void settle(const Surroundings& now, const Edges& edges, double time);

  const View* view_;
  // The first is kept, so that a slow creep adds up. The recent one follows the light.
  std::optional<Reference> first_, recent_;
  Edges settled_;  // from when the camera was last seen in place
  double next_look_ = 0;
  std::optional<double> doubted_since_;
  bool moved_ = false;
};

}  // namespace beltvision
