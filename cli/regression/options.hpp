// The commands record, check and report.
#pragma once

#include <optional>
#include <vector>

#include "belt/files.hpp"
#include "cli/regression/tolerances.hpp"

namespace beltvision::cli::regression {

inline constexpr int kMaxJobs = 64;

struct Analysis {
  Path config, model;
  std::string backend = "auto";
  int threads = 0;
};

struct BatchOptions {
  std::vector<std::string> recordings;
  Analysis analysis;
  Path baselines, root;
  Path outcomes, junit, page;
  int jobs = 0;
  bool list = false;
  bool replace = false;                  // record only
  std::optional<Tolerances> tolerances;  // check only
  std::string unused = "warn";           // check only
};
void record(const BatchOptions& options);
void check(const BatchOptions& options);

struct ReportOptions {
  std::vector<std::string> files;
  Path recording, page, junit;
};
void report(const ReportOptions& options);

}  // namespace beltvision::cli::regression
