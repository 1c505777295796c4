// What record and check do with one recording. Both throw what keeps them from a verdict.
#pragma once

#include <atomic>
#include <future>
#include <stop_token>

#include "cli/regression/outcome.hpp"
#include "cli/regression/recordings.hpp"
#include "support/json_lines.hpp"

namespace beltvision::cli::regression {

struct Job {
  const Recording& recording;
  const BatchOptions& options;
  Json made_with;  // all but the input, and the decoder and the back end, which the first frame shows
  std::shared_future<Json> input;  // which is hashed meanwhile
  std::stop_token stop;
  std::atomic<int64_t>& frames_done;  // by all jobs

  // Waits for the input's hash.
  const Json& identified() {
    if (!made_with.contains("input")) made_with["input"] = input.get();
    return made_with;
  }
};

Outcome record_one(Job job);
Outcome check_one(Job job);

}  // namespace beltvision::cli::regression
