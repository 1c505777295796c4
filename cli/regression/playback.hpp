// Playing a recording from end to end, without ever dropping a frame.
#pragma once

#include <functional>
#include <stop_token>

#include "belt/record/record.hpp"
#include "cli/media/input.hpp"
#include "cli/regression/luma.hpp"
#include "cli/regression/options.hpp"
#include "cli/regression/outcome.hpp"

namespace beltvision::cli::regression {

struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("It was interrupted.") {}
};

// How a decoder paints over damage depends on all that it has decoded before. So a recording with damage is
// played again, through one decoder.
struct NeedsOneDecoder : std::runtime_error {
  NeedsOneDecoder() : std::runtime_error("It needs one decoder.") {}
};

enum class Luma { plausible, unexpected };

struct AnalysedFrame {
  Picture picture;  // as it was decoded, maybe on the GPU
  LumaHash luma;
  std::shared_ptr<const Record> record;
  std::string json;  // of the record
  std::string decoder, backend;
};

// `visit` is called on a streaming thread. Throws NeedsOneDecoder only if it used several.
void analyse(const Path& recording, const AnalysisSettings& analysis, const std::stop_token& stop,
             const std::function<Luma(const AnalysedFrame&)>& visit);

// In system memory, and of no pool.
Picture copy_of(const Picture& picture);

void show_picture(Exhibit& exhibit, const Picture& picture);
// Gives each exhibit the picture of its frame.
void show_pictures(std::vector<Exhibit>& exhibits, const Path& recording, int bit_depth);

}  // namespace beltvision::cli::regression
