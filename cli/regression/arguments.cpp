#include "cli/arguments.hpp"

namespace beltvision::cli {

void declare_regression(CLI::App& /*app*/) {}

}  // namespace beltvision::cli
