// A rendered conveyor, seen at an angle, whose drift and items are known exactly.
#pragma once

#include "belt/record.hpp"
#include "belt/view.hpp"

namespace beltvision {

enum class SceneKind {
  drifting,  // cartons on a belt that wanders and skews
  centred,   // cartons on a belt that runs true
  empty,     // a bare belt that wanders
};

class Scene {
 public:
  Scene(SceneKind kind, Size size, uint32_t seed);

  // The calibration that a careful user would make with the belt centred.
  static Calibration calibration(Size size);

  // In limited range, on the host.
  void render(double seconds, const Image& image) const;

  // Sets the belt and the items whose centres lie on the calibrated stretch, as a perfect monitor would.
  void tell_truth(double seconds, Record& record) const;

 private:
  struct Moment;
  struct Colour;

  // What a pixel shows of the belt's plane. Distances are millimetres in belt coordinates.
  struct Sample {
    float x, y;
    float pixels_per_mm;  // across the belt
    float ground;
  };

  [[nodiscard]] Moment moment(double seconds) const;
  [[nodiscard]] Colour shade(const Moment& now, const Sample& sample) const;
  [[nodiscard]] float grain(float x, float y) const;

  SceneKind kind_;
  uint32_t seed_;
  View view_;
  ClassNames classes_;
  std::vector<float> grain_;
  std::vector<Sample> samples_;
};

}  // namespace beltvision
