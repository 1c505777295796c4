// A taught item detector, and its file.
#pragma once

#include "belt/files.hpp"
#include "belt/record.hpp"
#include "belt/view.hpp"
#include "kernels/cohog/scanner.hpp"

namespace beltvision {

inline constexpr size_t kMaxClasses = 16;

struct Model {
  // The pictures that it was taught on.
  struct Taught {
    Size size;
    std::optional<double> belt_width_px;  // set if they were rectified
    std::optional<double> belt_width_mm;
    double scale = 1;  // their pixels per template pixel
  };

  std::vector<std::string> class_names;
  Templates templates;
  double threshold = 0;
  Taught taught;

  // A view's pixels per template pixel. Throws an InputError if the model does not fit such a view.
  [[nodiscard]] double scale_for(const View& view) const;
};

Model load_model(const Path& path);
void save_model(const Path& path, const Model& model);

}  // namespace beltvision
