// What became of one recording, with all that a report shows of it.
#pragma once

#include <array>
#include <string>

#include "cli/regression/series.hpp"

namespace beltvision::cli::regression {

// The most pressing first. A `run` was only drawn, and compared with nothing.
enum class Status { failed, bad_input, different, passed, recorded, run, skipped };

// As files spell them.
inline constexpr std::array kStatusKeys{"failed",   "bad-input", "different", "passed",
                                        "recorded", "run",       "skipped"};
inline const char* key_of(Status status) { return kStatusKeys.at(static_cast<size_t>(status)); }

struct Difference {
  int64_t frame = 0;
  std::string field;  // as in belt.drift_mm or items.score
  std::string item;   // as in "carton 7"
  std::string expected, actual;
  std::string detail;
  double severity = 0;                       // 1 is about a default tolerance
  int expected_item = -1, actual_item = -1;  // places in the records' lists
};

struct FieldTally {
  int64_t frames = 0, last_frame = -1;
  Difference first, worst;
};

struct Table {
  std::string title;
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> rows;
};

struct Trace {
  std::string label, style;
  std::vector<Range> stretches;
};

struct Chart {
  std::string title;
  std::vector<Trace> lines;
};

struct Timeline {
  std::string unit;              // of time; empty for frames
  std::vector<Range> stretches;  // in that unit
  std::vector<Chart> charts;
  std::vector<Trace> bands;  // marked wherever they are known
};

struct Shape {
  std::string style, label;
  std::vector<double> points;  // x and y of each, in camera pixels
  std::string tag;             // written beside it
};

struct Panel {
  std::string title, caption;
  std::vector<Shape> shapes;
};

// One frame, drawn once for each run.
struct Exhibit {
  int64_t frame = 0;
  std::string title;
  int width = 0, height = 0;  // 0 without a picture
  std::string jpeg_base64;
  std::vector<Panel> panels;
  std::vector<Difference> differences;
};

struct Outcome {
  std::string name;
  Status status = Status::failed;
  std::string message;             // one sentence
  std::vector<std::string> notes;  // what has changed since the baseline
  std::string comparison;          // as in "exactly"
  int64_t frames = 0, differing_frames = 0;
  double seconds = 0;
  std::vector<FieldTally> fields;
  // Only for the page:
  std::vector<Table> tables;
  Timeline timeline;
  std::vector<Exhibit> exhibits;
};

}  // namespace beltvision::cli::regression
