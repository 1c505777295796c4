#include "cli/live/recipe.hpp"

#include <algorithm>
#include <tuple>

#include "belt/model.hpp"

namespace beltvision::cli {
namespace {

// Each was just read within a limit of its own.
std::string bytes_of(const Path& path) { return path.empty() ? "" : read_bytes(path, "file", 256); }

ClassNames classes_of(const Config& config) {
  const View view = View::rectified(config.belt, config.belt.image_size);
  if (config.model.empty()) return nullptr;
  if (is_liblinear_model(config.model)) {
    load_liblinear_model(config.model);
    return std::make_shared<const std::vector<std::string>>(1, kLiblinearClass);
  }
  const Model model = load_model(config.model);
  static_cast<void>(model.scales_for(view));
  return std::make_shared<const std::vector<std::string>>(model.class_names);
}

}  // namespace

std::shared_ptr<const Recipe> Recipe::load(const Path& path) {
  if (path.empty()) return std::make_shared<Recipe>();
  const auto config = std::make_shared<const Config>(load_config(path));
  try {
    return std::make_shared<Recipe>(
        Recipe{path,
               config,
               AlarmRules::from(config->alarms, config->belt.width_mm),
               classes_of(*config),
               {bytes_of(path), bytes_of(config->belt.lens ? config->belt.lens->path : Path()),
                bytes_of(config->model)}});
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

bool Recipe::aims_like(const Recipe& other) const {
  return config && other.config && config->belt.image_size == other.config->belt.image_size &&
         files.lens == other.files.lens &&
         std::ranges::equal(config->belt.corners, other.config->belt.corners,
                            [](Point a, Point b) { return a.x == b.x && a.y == b.y; });
}

bool Recipe::measures_like(const Recipe& other) const {
  const auto lengths = [](const Calibration& belt) {
    return std::tie(belt.width_mm, belt.length_mm, belt.length_ratio);
  };
  return aims_like(other) && lengths(config->belt) == lengths(other.config->belt) &&
         files.model == other.files.model;
}

}  // namespace beltvision::cli
