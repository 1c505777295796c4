// The subcommands. Each throws an InputError for bad usage or input, and any other exception for a failure.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/media/analysis.hpp"

namespace beltvision::cli {

void declare_calibrate(CLI::App& app);
void declare_train(CLI::App& app);
void declare_run(CLI::App& app);
void declare_record(CLI::App& app);
void declare_check(CLI::App& app);
void declare_compare(CLI::App& app);
void declare_report(CLI::App& app);
void declare_serve(CLI::App& app);
void declare_setup(CLI::App& app);
void declare_doctor(CLI::App& app);
void declare_demo(CLI::App& app);

// The demo does these two as a user would.
struct TrainOptions {
  Path folder, config, output;
  std::vector<double> scales{1};
  int bit_depth = 0;
};
void train(const TrainOptions& options);

struct RunOptions {
  std::string input;
  Path config, model, output, video;
  AnalysisSettings analysis;
  std::function<void(const Record&, GstBuffer*, GstPad*)> observer;  // on the streaming thread
  bool may_end_process = false;                                      // once all is written
};
void run(const RunOptions& options);

}  // namespace beltvision::cli
