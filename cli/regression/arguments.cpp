#include "cli/arguments.hpp"

#include "cli/regression/options.hpp"
#include "kernels/core/device.hpp"

namespace beltvision::cli {
namespace {

using regression::BatchOptions;
using regression::ReportOptions;
using regression::Tolerances;

// The command owns its options.
template <class Options>
std::pair<CLI::App*, Options*> add_owning_command(CLI::App& app, const char* name, const char* help,
                                                  void (*work)(const Options&)) {
  const auto options = std::make_shared<Options>();
  return {app.add_subcommand(name, help)->callback([options, work] { work(*options); }), options.get()};
}

void declare_batch(CLI::App* command, BatchOptions& options) {
  command->add_option("RECORDING", options.recordings, "Video files, folders of them, or folders of stills")
      ->required();
  add_path(command, "--config", options.analysis.config, "The camera's configuration");
  add_path(command, "--model", options.analysis.model, "The item model, if not the configuration's");
  add_path(command, "--baseline", options.baselines, "The folder of baselines")->required();
  add_path(command, "--root", options.root, "Name each recording by its path below this folder");
  add_backend(command, options.analysis.backend);
  command->add_option("-j,--jobs", options.jobs, "Recordings at a time (0: one a core, up to 8)")
      ->check(CLI::Range(0, regression::kMaxJobs));
  command
      ->add_option("--threads", options.analysis.threads, "The CPU's threads for each (0: share the cores)")
      ->check(CLI::Range(0, kMaxThreads));
  add_path(command, "--junit", options.junit, "Write JUnit XML");
  add_path(command, "--outcomes", options.outcomes, "Write a JSON line a recording, for \"report\" to merge");
  command->add_flag("--list", options.list, "Only print the recordings and their baselines, as JSON");
}

void declare_tolerances(CLI::App* command, std::optional<Tolerances>& tolerances) {
  const auto add = [&](const char* name, double Tolerances::*member, double most, const char* help) {
    const auto set = [&tolerances, name, member, most](double value) {
      if (!(value >= 0 && value <= most)) throw InputError("{} must be from 0 to {}.", name, most);
      if (!tolerances) tolerances.emplace();
      (*tolerances).*member = value;
    };
    command
        ->add_option_function<double>(name, set, fmt::format("{} (default: {})", help, Tolerances{}.*member))
        ->group("Tolerances (with none, the check is exact; with any, the rest take their defaults)");
  };
  add("--tolerance-mm", &Tolerances::mm, 1e6, "For drift, width and the edges");
  add("--tolerance-percent", &Tolerances::percent, 100, "The same, for a belt of unknown width");
  add("--tolerance-deg", &Tolerances::degrees, 90, "For skew and items' angles");
  add("--tolerance-mm-s", &Tolerances::mm_per_s, 1e6, "For the belt's speed");
  add("--min-iou", &Tolerances::min_iou, 1, "The least overlap of an item with its baseline");
  add("--max-outliers-percent", &Tolerances::outliers_percent, 100,
      "The percentage of frames that may differ by more");
}

}  // namespace

void declare_regression(CLI::App& app) {
  const auto [record, recording] =
      add_owning_command(app, "record", "Store a baseline for each recording", regression::record);
  declare_batch(record, *recording);
  record->add_flag("--replace", recording->replace,
                   "Also replace a baseline that was made from another file");

  const auto [check, checking] = add_owning_command(
      app, "check", "Run recordings again, and compare with their baselines", regression::check);
  declare_batch(check, *checking);
  add_path(check, "--report", checking->page, "Write an HTML page with charts and the worst frames");
  check->add_option("--unused", checking->unused, "What to do about a baseline whose recording is not given")
      ->transform(CLI::IsMember({"warn", "fail", "ignore"}, CLI::ignore_case))
      ->capture_default_str();
  declare_tolerances(check, checking->tolerances);

  const auto [report, reporting] =
      add_owning_command(app, "report", "Draw a run's results as an HTML page", regression::report);
  report
      ->add_option("FILE", reporting->files, "Results as JSON Lines, baselines, or the --outcomes of checks")
      ->required();
  add_path(report, "-o,--output", reporting->page, "The page to write (default: the first FILE, with .html)");
  add_path(report, "--recording", reporting->recording, "What the results were made from, for its pictures");
  add_path(report, "--junit", reporting->junit, "Write outcomes as JUnit XML too");
}

}  // namespace beltvision::cli
