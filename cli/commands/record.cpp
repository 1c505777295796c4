#include "cli/commands/arguments.hpp"

namespace beltvision::cli {

void add_batch_flags(CLI::App* command, regression::BatchOptions& options) {
  command->add_option("RECORDING", options.recordings, "Video files, folders of them, or folders of stills")
      ->required();
  add_path(command, "--config", options.config, "The camera's configuration");
  add_path(command, "--model", options.model, "The item model or ONNX network, if not the configuration's");
  add_path(command, "--baseline", options.baselines, "The folder of baselines")->required();
  add_path(command, "--root", options.root, "Name each recording by its path below this folder");
  add_fps(command, options.analysis.fps);
  add_bit_depth(command, options.analysis.bit_depth);
  add_backend(command, options.analysis.backend);
  command->add_option("-j,--jobs", options.jobs, "Recordings at a time (0: one a core, up to 8)")
      ->check(CLI::Range(0, regression::kMaxJobs));
  command
      ->add_option("--threads", options.analysis.threads, "The CPU's threads for each (0: share the cores)")
      ->check(CLI::Range(0, kMaxThreads));
  add_decoders(command, options.analysis.decoders);
  add_path(command, "--junit", options.junit, "Write JUnit XML");
  add_path(command, "--outcomes", options.outcomes, "Write a JSON line a recording, for \"report\" to merge");
  command->add_flag("--list", options.list, "Only print the recordings and their baselines, as JSON");
}

void declare_record(CLI::App& app) {
  const auto [command, options] =
      add_command(app, "record", "Store a baseline for each recording", regression::record);
  add_batch_flags(command, *options);
  command->add_flag("--replace", options->replace, "Also replace a baseline that was made from another file");
}

}  // namespace beltvision::cli
