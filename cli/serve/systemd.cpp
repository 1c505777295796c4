#include <systemd/sd-daemon.h>

#include "cli/serve/outputs.hpp"

namespace beltvision::cli {

void tell_systemd(const char* state) { sd_notify(0, state); }

}  // namespace beltvision::cli
