// A camera's configuration as it was when it was found to be usable.
#pragma once

#include "belt/config.hpp"
#include "belt/record.hpp"

namespace beltvision::cli {

struct Recipe {
  // Throws an InputError if the configuration or its model is bad. An empty path gives a recipe for nothing.
  static std::shared_ptr<const Recipe> load(const Path& path);

  // Whether both expect the belt at the same place in the picture.
  [[nodiscard]] bool aims_like(const Recipe& other) const;
  // Whether they differ in their alarms at most.
  [[nodiscard]] bool measures_like(const Recipe& other) const;

  // The files' bytes. An analysis may start days later, when someone is halfway through editing them.
  struct Files {
    std::string config, lens, model;
    bool operator==(const Files&) const = default;
  };

  Path path;
  std::shared_ptr<const Config> config;
  std::optional<AlarmRules> rules;
  ClassNames classes;  // null without an item model
  Files files;
};

}  // namespace beltvision::cli
