// Where everything lies at one moment. scene.cpp works it out, and painting.cpp draws it.
#pragma once

#include "belt/scene/scene.hpp"

namespace beltvision {
namespace scene {

// Millimetres and seconds. At these proportions the rectified picture is 16:9, and a carton is 1/12 of its
// width.
inline constexpr double kBeltWidth = 1200, kBeltLength = 945;

struct ItemShape {
  float length, width;
};
inline constexpr int kCarton = 0, kTray = 1;
inline constexpr std::array<ItemShape, 2> kShapes{{{140, 72}, {124, 92}}};

// Items lie near the middles of a grid on the belt, which keeps them apart, except for pairs that share a
// place.
inline constexpr int kLanes = 5, kRows = 12, kRowsBefore = 4;
inline constexpr size_t kPlaces = size_t{kRows} * kLanes, kHeaps = 2;

}  // namespace scene

// One item, or two that touch along their long sides.
struct Scene::Place {
  int64_t id;
  float x, y, angle, cos, sin, brightness;
  int label, items;

  // Half the sides of an upright rectangle around it.
  [[nodiscard]] Point reach() const {
    const float length = scene::kShapes[label].length;
    const float width = scene::kShapes[label].width * static_cast<float>(items);
    return 0.5 * Point{length * std::abs(cos) + width * std::abs(sin),
                       length * std::abs(sin) + width * std::abs(cos)};
  }

  [[nodiscard]] Colour over(Colour belt, const Sample& sample, float texture) const;
};

struct Scene::Heap {
  float across, y, half_length;
};

struct Scene::Moment {
  double speed;
  float drift, slope;
  float grain_shift;
  float first_row_y;
  std::array<Place, scene::kPlaces> places;
  std::array<Heap, scene::kHeaps> heaps;

  [[nodiscard]] float centre_at(float y) const {
    return drift + slope * (y - static_cast<float>(scene::kBeltLength / 2));
  }
};

}  // namespace beltvision
