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

  struct Match {
    Verdict verdict;
    int across = 0;  // cells, if it is shifted
  };

  struct Reference {
    Surroundings pattern;
    double time;
  };

  // Where the belt has run of late, and how far it strays from there, as fractions of its width.
  struct Course {
    double drift = 0, wander = 0;
    int looks = 0;
  };

  [[nodiscard]] Span belt_columns(const Edges& edges) const;
  [[nodiscard]] bool has_jumped(const Edges& edges) const;
  [[nodiscard]] bool lie_as_before(const Edges& edges) const;
  [[nodiscard]] static Match compare(const Surroundings& now, const Surroundings& before, float least);
  [[nodiscard]] bool is_put_back(const Surroundings& now, Verdict verdict, const Edges& edges, double time);
  void look(const Surroundings& now, const Edges& edges, double time);
  void look_for_creep(const Surroundings& now);
  void settle(const Surroundings& now, const Edges& edges, double time);

  const View* view_;
  // The first is kept, so that a slow creep adds up. The recent one follows the light.
  std::optional<Reference> first_, recent_;
  double first_drift_ = 0;
  Course course_;
  Edges settled_;  // from when the camera was last seen at rest
  double next_look_ = 0;
  std::optional<double> doubted_since_, as_before_since_;
  bool knocked_ = false, crept_ = false;
};

}  // namespace beltvision
