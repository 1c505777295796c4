// Sources: kernels/cohog/liblinear.cpp
#include "kernels/cohog/liblinear.hpp"

#include "tests/fuzz/fuzz.hpp"

void beltvision::fuzz::try_input(std::string_view bytes) {
  const LinearModel model = parse_liblinear(bytes);
  require(!model.weights.empty() && std::isfinite(model.bias), "a model has weights and a finite bias");
  for (const double weight : model.weights) require(std::isfinite(weight), "a weight is finite");
}
