// What a run was made with, in a form that holds on any machine.
#pragma once

#include <future>
#include <stop_token>

#include "cli/regression/options.hpp"
#include "cli/regression/outcome.hpp"
#include "support/json_lines.hpp"

namespace beltvision::cli::regression {

// The version, the configuration's values and the model. Throws an InputError if either cannot be used.
Json identify_setup(const BeltLine& line);

// A file, or a folder of stills. Throws an InputError for what cannot be read twice.
// It is hashed on a thread of its own.
std::shared_future<Json> identify_input(const Path& path, const std::string& name,
                                        const std::stop_token& stop);

// These take two runs' "made_with".
bool same_input(const Json& one, const Json& other);
// A sentence for each change of the configuration or the model.
std::vector<std::string> setup_changes(const Json& then, const Json& now);

// A column for each run.
Table made_with_table(const std::vector<std::pair<std::string, Json>>& runs);

}  // namespace beltvision::cli::regression
