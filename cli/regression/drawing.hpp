// A page's charts and pictures, as SVG.
#pragma once

#include "cli/regression/outcome.hpp"

namespace beltvision::cli::regression {

// All but the first chart are left out if they would show only zeros.
std::string charts_html(const Timeline& timeline);

// `id` must be unique in the page.
std::string panels_html(const Exhibit& exhibit, const std::string& id);

}  // namespace beltvision::cli::regression
