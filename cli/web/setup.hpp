#pragma once

#include "cli/web/site.hpp"

namespace beltvision::cli {

struct SetupOptions {
  std::string input, backend = "auto";
  Path config = "line.toml", token_file;
  SiteSettings site;
};

// Serves the page for one camera, until SIGINT or SIGTERM.
void setup(const SetupOptions& options);

}  // namespace beltvision::cli
