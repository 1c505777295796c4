// Declares the command line.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"

namespace beltvision::cli {

inline constexpr const char* kInputHelp =
    "A video file, a URI, a camera device, a still, or a folder of stills";

// CLI11 would read a path through a stream, which ends it at the first space.
inline CLI::Option* add_path(CLI::App* command, const char* name, Path& path, const char* help) {
  return command
      ->add_option_function<std::string>(
          name, [&path](const std::string& text) { path = text; }, help)
      ->type_name("PATH");
}

inline void add_backend(CLI::App* command, std::string& backend) {
  command->add_option("--backend", backend, "Where to work; the results are the same")
      ->transform(CLI::IsMember({"auto", "cuda", "cpu"}, CLI::ignore_case))
      ->capture_default_str();
}

template <class Options>
CLI::App* add_command(CLI::App& app, const char* name, const char* help, const Options& options,
                      void (*command)(const Options&)) {
  return app.add_subcommand(name, help)->callback([&options, command] { command(options); });
}

// record, check and report.
void declare_regression(CLI::App& app);
void declare_setup(CLI::App& app);

}  // namespace beltvision::cli
