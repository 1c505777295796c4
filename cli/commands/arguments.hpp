// The flags that several subcommands have.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/commands/commands.hpp"
#include "cli/regression/options.hpp"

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

inline void add_fps(CLI::App* command, std::optional<double>& fps) {
  const auto set = [&fps](double value) {
    if (!(value >= kLeastFps && value <= kMostFps))
      throw InputError("--fps must be from {} to {}.", kLeastFps, kMostFps);
    fps = value;
  };
  command->add_option_function<double>("--fps", set, "The frame rate of a recording that states none")
      ->type_name("RATE");
}

inline void add_bit_depth(CLI::App* command, int& bits) {
  command
      ->add_option("--bit-depth", bits, "The bits in use in 16-bit samples, such as 12 for a Mono12 camera")
      ->check(CLI::Range(8, 16));
}

inline void add_decoders(CLI::App* command, Decoders& decoders) {
  command
      ->add_option("--decoders", decoders.count,
                   "Decoders for one file or folder; the results are the same (0: enough for the hardware)")
      ->check(CLI::Range(0, kMaxDecoders));
}

// Returns the subcommand, and the options that it owns and will do its work with.
template <class Options>
std::pair<CLI::App*, Options*> add_command(CLI::App& app, const char* name, const char* help,
                                           void (*work)(const Options&)) {
  const auto options = std::make_shared<Options>();
  return {app.add_subcommand(name, help)->callback([options, work] { work(*options); }), options.get()};
}

// Of record and check.
void add_batch_flags(CLI::App* command, regression::BatchOptions& options);

}  // namespace beltvision::cli
