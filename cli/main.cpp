#include <csignal>
#include <cstdio>

#include "cli/arguments.hpp"
#include "elements/elements.hpp"
#include "kernels/build_config.hpp"
#include "kernels/core/device.hpp"

namespace beltvision::cli {
namespace {

enum ExitCode { kDone = 0, kDifferent = 1, kBadInput = 2, kFailure = 3 };

void declare(CLI::App& app, CalibrateOptions& options) {
  CLI::App* command = add_command(
      app, "calibrate", "Write a camera's configuration from a picture of the belt", options, calibrate);
  command->add_option("INPUT", options.input, kInputHelp)->required();
  command
      ->add_option("--corners", options.corners,
                   "In camera pixels: far left, far right, near right, near left (default: find the belt)")
      ->type_name("X,Y,X,Y,X,Y,X,Y");
  command->add_option("--width-mm", options.width_mm, "The belt's width");
  command->add_option("--length-mm", options.length_mm, "The distance from the far corners to the near ones");
  command->add_option("--length-ratio", options.length_ratio, "That distance over the belt's width");
  add_path(command, "-o,--output", options.output, "The configuration or lens file to write")->required();
  add_path(command, "--picture", options.picture,
           "The PNG picture to check the corners on (default without --corners: beside the configuration)");
  add_path(command, "--lens", options.lens, "The camera's lens file, from --chessboard or from OpenCV");
  CLI::Option* chessboard =
      command
          ->add_option_function<std::string>(
              "--chessboard",
              [&options](const std::string& text) { options.chessboard = text.empty() ? "9x6" : text; },
              "Measure the lens instead, from a board with this many inner corners (default: 9x6)")
          ->expected(0, 1)
          ->type_name("COLUMNSxROWS");
  for (const char* other :
       {"--corners", "--width-mm", "--length-mm", "--length-ratio", "--picture", "--lens"})
    chessboard->excludes(other);
  command->add_flag("--fisheye", options.fisheye, "The lens to measure is a fisheye")->needs(chessboard);
}

void declare(CLI::App& app, TrainOptions& options) {
  CLI::App* command =
      add_command(app, "train", "Teach an item model from a few labelled pictures", options, train);
  add_path(command, "DIR", options.folder, "images/ and labels/, or pictures with labels beside them")
      ->required();
  add_path(command, "--config", options.config, "Teach on the rectified belt of this configuration");
  command
      ->add_option("--scales", options.scales,
                   "The sizes to look for, as factors of the taught one, like 0.8,1,1.25")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_path(command, "-o,--output", options.output, "The model to write")->required();
}

void declare(CLI::App& app, RunOptions& options) {
  CLI::App* command = add_command<RunOptions>(app, "run", "Measure the belt and find its items", options,
                                              [](const RunOptions& o) { run(o); });
  command->add_option("INPUT", options.input, kInputHelp)->required();
  add_path(command, "--config", options.config,
           "The camera's configuration (with no model either: find the belt)");
  add_path(command, "--model", options.model, "The item model, if not the configuration's");
  add_backend(command, options.backend);
  command
      ->add_option("--threads", options.threads,
                   "The CPU's threads for the analysis (0: one a core, up to 8)")
      ->check(CLI::Range(0, kMaxThreads))
      ->capture_default_str();
  add_path(command, "-o,--output", options.output,
           "Write a record a frame: JSON Lines, CSV for a .csv file, or - for standard output");
  add_path(command, "--video", options.video, "Write an annotated video, .mp4 or .mkv");
}

void declare(CLI::App& app, ServeOptions& options) {
  CLI::App* command =
      add_command(app, "serve", "Watch live cameras unattended, and talk to the plant", options, serve);
  add_path(command, "PLANT", options.plant, "The plant file: cameras, Modbus, MQTT, HTTP and storage")
      ->required();
  command->add_flag("--check", options.check, "Only check the file and all that it names");
}

ExitCode fail(ExitCode code, const char* message) {
  std::fprintf(stderr, "beltvision: %s\n", message);
  return code;
}

ExitCode parse_and_run(int argc, char** argv) {
  CLI::App app("Watches a conveyor belt: edges, drift and items.", "beltvision");
  app.set_version_flag("--version", BELTVISION_VERSION);
  app.require_subcommand(1);
  app.footer(
      "Exit codes: 0 done, 1 a check found differences, 2 bad usage or input, 3 a failure while running.");
  app.parse_complete_callback([] {
    gst_init(nullptr, nullptr);
    register_elements(nullptr);
  });

  CalibrateOptions calibrate_options;
  TrainOptions train_options;
  RunOptions run_options;
  ServeOptions serve_options;
  Path demo_folder = "demo";
  declare(app, calibrate_options);
  declare(app, train_options);
  declare(app, run_options);
  declare_regression(app);
  declare(app, serve_options);
  declare_setup(app);
  app.add_subcommand("doctor", "Say what is installed, and whether the GPU will be used")->callback(doctor);
  add_path(add_command(app, "demo", "Teach, watch and measure a rendered belt", demo_folder, demo), "DIR",
           demo_folder, "Where to put its files (default: demo)");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0)
      return fail(kBadInput, fmt::format("{}. See --help.", error.what()).c_str());
    app.exit(error);
  }
  return kDone;
}

}  // namespace
}  // namespace beltvision::cli

int main(int argc, char** argv) {
  using namespace beltvision::cli;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // keeps its lines in order with those of standard error
  std::signal(SIGPIPE, SIG_IGN);  // a closed pipe is then an error like any other, and files are tidied up
  try {
    return parse_and_run(argc, argv);
  } catch (const Differences& error) {
    return fail(kDifferent, error.what());
  } catch (const beltvision::InputError& error) {
    return fail(kBadInput, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return fail(kBadInput, error.what());
  } catch (const std::exception& error) {
    return fail(kFailure, error.what());
  }
}
