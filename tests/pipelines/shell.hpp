// Runs commands as a user would, with beltvision on PATH and the plugin on GST_PLUGIN_PATH.
#pragma once

#include <fmt/core.h>
#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "tests/support/environment.hpp"

namespace beltvision::test {

using Json = nlohmann::json;

struct Finished {
  int code;
  std::string out, err;
};

class Shell : public Scratch {
 public:
  // In this folder.
  [[nodiscard]] Finished attempt(const std::string& command) const {
    const int status =
        std::system(fmt::format("cd '{}' && ({}) >.out 2>.err </dev/null", *this / "", command).c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, content_of(*this / ".out"),
            content_of(*this / ".err")};
  }

  // Throws unless the command succeeds. Returns what it printed.
  std::string run(const std::string& command) const {
    const Finished finished = attempt(command);
    if (finished.code != 0)
      throw std::runtime_error(
          fmt::format("{}\nexited with {}:\n{}{}", command, finished.code, finished.out, finished.err));
    return finished.out;
  }

  [[nodiscard]] std::vector<Json> records(const std::string& name) const {
    std::ifstream file(*this / name);
    std::vector<Json> all;
    for (std::string line; std::getline(file, line);) all.push_back(Json::parse(line));
    return all;
  }
};

inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace beltvision::test
