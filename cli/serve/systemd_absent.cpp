#include "cli/serve/outputs.hpp"

namespace beltvision::cli {

void tell_systemd(const char* /*state*/) {}

}  // namespace beltvision::cli
