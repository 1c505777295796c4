// How the service is doing: for Prometheus, for the health check and for the log.
#pragma once

#include "cli/serve/station.hpp"

namespace beltvision::cli {

struct ServiceStatus {
  struct Mqtt {
    std::string problem;
    size_t waiting = 0;
    int64_t lost = 0;
  };

  Fleet::Members members;
  std::optional<Mqtt> mqtt;
  std::string storage_problem, reload_problem;
  uint64_t storage_bytes = 0;
};

std::string metrics_text(const ServiceStatus& service);

// For each part by its name, what is wrong with it, or nothing.
std::map<std::string, std::string> findings(const ServiceStatus& service);

}  // namespace beltvision::cli
