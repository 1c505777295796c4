// Notices a picture that has stopped changing.
#pragma once

#include <optional>

#include "kernels/probe/math.hpp"

namespace beltvision {

class Stillness {
 public:
  // Whether the picture has been the same for a second, apart from noise. Times are in seconds.
  bool update(const Thumbnail& thumbnail, double time);

 private:
  Thumbnail held_{};  // from the last change, so that a slow one adds up
  std::optional<double> since_;
};

}  // namespace beltvision
