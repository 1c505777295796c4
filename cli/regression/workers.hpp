#pragma once

#include <functional>
#include <stop_token>
#include <string>

namespace beltvision::cli::regression {

// Calls `work`, which must not throw, for each index below `count`, on so many threads. Ctrl-C and SIGTERM
// ask it to stop, and a second one kills the process. `progress` is printed now and then.
void work_through(size_t count, int threads, const std::function<void(size_t, const std::stop_token&)>& work,
                  const std::function<std::string()>& progress);

}  // namespace beltvision::cli::regression
