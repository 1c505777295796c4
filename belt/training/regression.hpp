// Ridge regression from windows' counts to their targets. There are far fewer windows than counts, so it is
// solved for one coefficient a window. Windows can be added without starting again.
#pragma once

#include "belt/training/windows.hpp"

namespace beltvision::training {

class Regression {
 public:
  // The most windows that will be added.
  explicit Regression(size_t capacity) : capacity_(capacity), factor_(capacity * capacity) {}

  // The first ones must not all be blank.
  void add(std::vector<Window> windows);
  // Sets the weights, rounded to 8 bits, and each class's gain and biases.
  void solve(Templates& templates) const;

 private:
  DevicePtr cpu_ = open_cpu(0);
  size_t capacity_;
  std::vector<Window> windows_;
  std::vector<const uint8_t*> counts_;
  std::vector<float> factor_;  // the lower Cholesky factor of the system, by columns
  double mean_square_ = 0;     // of the first windows
};

}  // namespace beltvision::training
