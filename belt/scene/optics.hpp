// What light, air, lens and sensor do to a rendered picture. None of it moves an edge.
#pragma once

#include <vector>

#include "belt/scene/scenario.hpp"
#include "kernels/core/homography.hpp"
#include "kernels/core/image.hpp"

namespace beltvision {

class Optics {
 public:
  static constexpr int kMaxWidth = 4096;

  // The glare lies around `glare_centre`, in pixels.
  Optics(const Nuisances& nuisances, Size size, uint32_t seed, Point glare_centre);

  // `to_belt` takes pixels to millimetres in belt coordinates.
  void spoil(double seconds, const Homography& to_belt, Plane luma) const;
  // Paints what the sensor sees through a rag.
  void cover(double seconds, const Image& image) const;

 private:
  struct Speck {
    Point centre;
    double radius;
    float luma;
  };

  void light(double seconds, const Homography& to_belt, Plane luma) const;
  void add_specks(double seconds, Plane luma) const;
  void add_noise(double seconds, Plane luma) const;

  Nuisances nuisances_;
  uint32_t seed_;
  std::vector<float> glare_across_, glare_down_;
  std::vector<Speck> dirt_;
  std::vector<int8_t> noise_;
};

}  // namespace beltvision
