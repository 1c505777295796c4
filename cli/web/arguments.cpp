#include "cli/arguments.hpp"

#include "cli/web/setup.hpp"

namespace beltvision::cli {

void declare_setup(CLI::App& app) {
  const auto options = std::make_shared<SetupOptions>();
  CLI::App* command = app.add_subcommand("setup", "Calibrate, teach and watch a camera in the browser");
  command->callback([options] { setup(*options); });
  command->add_option("INPUT", options->input, fmt::format("{}; or a GStreamer launch line", kInputHelp))
      ->required();
  add_path(command, "--config", options->config, "The configuration to make or change (default: line.toml)");
  command->add_option("--listen", options->site.listen, "Any address but loopback needs a token")
      ->type_name("ADDRESS:PORT")
      ->capture_default_str();
  add_path(command, "--token-file", options->token_file,
           "The file with the token (default: $BELTVISION_TOKEN, or a new one where one is needed)");
  command->add_option("--host", options->site.hosts, "A name to answer to, besides addresses and localhost")
      ->type_name("NAME")
      ->allow_extra_args(false);
  add_backend(command, options->backend);
}

}  // namespace beltvision::cli
