// The subcommands. Each throws an InputError for bad usage or input, and any other exception for a failure.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <optional>
#include <vector>

#include "belt/files.hpp"

namespace beltvision::cli {

// Thrown by a check that ran, and found some.
struct Differences : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct CalibrateOptions {
  std::string input, corners;
  std::optional<double> width_mm, length_mm, length_ratio;
  Path output, picture, lens;
  std::optional<std::string> chessboard;
  bool fisheye = false;
};
void calibrate(const CalibrateOptions& options);
void measure_lens(const CalibrateOptions& options);

struct TrainOptions {
  Path folder, config, output;
  std::vector<double> scales{1};
};
void train(const TrainOptions& options);

struct RunOptions {
  std::string input;
  Path config, model, output, video;
  std::string backend = "auto";
  int threads = 0;
};
// The observer sees each finished frame, on the streaming thread.
void run(const RunOptions& options, const std::function<void(GstBuffer*, GstPad*)>& observer = nullptr);

struct ServeOptions {
  Path plant;
  bool check = false;
};
void serve(const ServeOptions& options);

void doctor();

void demo(const Path& folder);

}  // namespace beltvision::cli
