// The files of cli/web/page, which are built into the program.
#pragma once

#include <optional>

#include "cli/web/http.hpp"

namespace beltvision::cli::web {

// For a path such as /style.css.
std::optional<Reply> page_file(const std::string& path);

}  // namespace beltvision::cli::web
