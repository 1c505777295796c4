// Teaches a model from a few labelled pictures.
#pragma once

#include "belt/labels.hpp"
#include "belt/model.hpp"

namespace beltvision {

struct LabelledPicture {
  ImageBuffer luma;  // the camera's picture, on the host
  uint8_t black = 0;
  std::vector<Label> labels;  // every item in it; what has no label is taught as background
};

// With a calibration, the model is taught on the rectified belt. The same pictures give the same model.
Model train(std::span<const LabelledPicture> pictures, const std::optional<Calibration>& calibration);

}  // namespace beltvision
