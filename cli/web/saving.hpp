#pragma once

#include "belt/model.hpp"
#include "cli/live/camera.hpp"

namespace beltvision::cli::web {

// What is not given stays as it is.
struct Edit {
  std::optional<Config> config;
  std::optional<Model> model;
  Path model_path;
};

// Each file is replaced whole, and what it held is kept as NAME.previous. Then the camera goes on with the
// configuration at `path`. If any step fails, the files are put back.
void save_and_apply(Camera& camera, const Path& path, const Edit& edit);

}  // namespace beltvision::cli::web
