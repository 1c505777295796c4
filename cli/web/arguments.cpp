#include "cli/arguments.hpp"

#include "cli/web/setup.hpp"

namespace beltvision::cli {
namespace {

Endpoint listen_address(const std::string& text) {
  if (const std::optional<Endpoint> found = Endpoint::parse_listen(text, SiteSettings::kUsualPort))
    return *found;
  throw InputError(
      "\"{}\" is no address to listen on. Give an IP address and a port, as in 127.0.0.1:8080 or [::1]:8080.",
      text);
}

}  // namespace

void declare_setup(CLI::App& app) {
  const auto options = std::make_shared<SetupOptions>();
  CLI::App* command = app.add_subcommand("setup", "Calibrate, teach and watch a camera in the browser");
  command->callback([options] { setup(*options); });
  command->add_option("INPUT", options->input, fmt::format("{}; or a GStreamer launch line", kInputHelp))
      ->required();
  add_path(command, "--config", options->config, "The configuration to make or change (default: line.toml)");
  command
      ->add_option_function<std::string>(
          "--listen", [options](const std::string& text) { options->site.listen = listen_address(text); },
          "Any address but loopback needs a token")
      ->type_name("ADDRESS:PORT")
      ->default_str(options->site.listen.text());
  add_path(command, "--token-file", options->token_file,
           "The file with the token (default: $BELTVISION_TOKEN, or a new one where one is needed)");
  command->add_option("--host", options->site.hosts, "A name to answer to, besides addresses and localhost")
      ->type_name("NAME")
      ->allow_extra_args(false);
  add_backend(command, options->backend);
}

}  // namespace beltvision::cli
