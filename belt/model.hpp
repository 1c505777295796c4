// A taught item detector, and its file.
#pragma once

#include "belt/files.hpp"
#include "belt/record.hpp"
#include "belt/view.hpp"
#include "kernels/cohog/scanner.hpp"
#include "kernels/cohog/window_scanner.hpp"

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
  std::vector<double> scales{1};  // the sizes to look for, as factors of the taught size

  // A view's pixels per template pixel. Throws an InputError if the model does not fit such a view.
  [[nodiscard]] double scale_for(const View& view) const;
  // The same for each size to look for: the `factors`, or the model's own if there are none.
  [[nodiscard]] std::vector<double> scales_for(const View& view,
                                               const std::vector<double>& factors = {}) const;
};

// Throws an InputError unless a model can look for these sizes.
void check_scales(std::span<const double> factors);

Model load_model(const Path& path);
void save_model(const Path& path, const Model& model);

// A model that was made for libcohog. It has one class, which its file does not name.
inline constexpr auto kLiblinearClass = "item";
bool is_liblinear_model(const Path& path);
LinearModel load_liblinear_model(const Path& path);

}  // namespace beltvision
