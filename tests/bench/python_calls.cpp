// What a call of the Python package costs around a small kernel. A script times and checks them.
#include "tests/bench/python_calls.hpp"

#include <fmt/core.h>

#include "elements/base/ref.hpp"
#include "support/text.hpp"

namespace beltvision::bench {

void time_python_calls(const Bench& bench) {
  if (!bench.on_gpu()) return;
  const char* source = std::getenv("BELTVISION_SOURCE");
  std::string script = std::string(source != nullptr ? source : ".") + "/tests/bench/python_calls.py";
  std::string python = "python3";
  std::array<char*, 3> command{python.data(), script.data(), nullptr};
  char* output = nullptr;
  int status = 0;
  g_spawn_sync(nullptr, command.data(), nullptr, G_SPAWN_SEARCH_PATH, nullptr, nullptr, &output, nullptr,
               &status, nullptr);
  const std::string text = take_text(output);
  require(status == 0, "Python's calls");
  if (text.empty())
    fmt::print("Python's calls are not timed: they need PyTorch, and the package built for its Python.\n");
  for (const std::string& line : split(text, "\n")) {
    const std::vector<std::string> fields = split(line, "\t");
    if (fields.size() < 3) continue;
    const auto number = [&](size_t field) { return to_number(fields[field]).value_or(0); };
    Row row{fields[0], number(1), {}, {number(2)}, 10};
    if (fields.size() == 5) row.peer = {fields[3], number(4)};
    bench.add(row);
  }
}

}  // namespace beltvision::bench
