#include <cstdio>
#include <cstdlib>

#include "belt/record/summary.hpp"
#include "cli/commands/arguments.hpp"
#include "cli/media/belt_search.hpp"
#include "cli/media/input.hpp"
#include "cli/media/video_file.hpp"
#include "support/progress_line.hpp"
#include "support/signal.hpp"
#include "support/warning.hpp"

namespace beltvision::cli {
namespace {

void refuse_to_overwrite(const RunOptions& options, const Input& input, const BeltLine& line) {
  for (const Path& written : {options.output == "-" ? "/dev/stdout" : options.output, options.video}) {
    // A terminal or a socket may well be both.
    if (written == "/dev/stdout" && !std::filesystem::is_regular_file(written)) continue;
    refuse_same_file(written, line.files());
    refuse_same_file(written, input.files());
  }
  refuse_same_file(options.video, options.output);
}

Config find_config(const std::string& name, std::shared_ptr<SampleDepth> depth) {
  Input input(name, std::move(depth));
  if (!input.can_be_read_again()) {
    throw InputError(
        "{} can be read only once, so the belt cannot be found in it first. Give --config from \"beltvision "
        "calibrate\".",
        name);
  }
  choose_decoders(false);
  const Opening opening(input, Opening::Speed::unchecked);
  const BeltSearch search(opening);
  search.require_belt("Run \"beltvision calibrate\", which shows it on a picture and takes --corners.");
  fmt::print(
      stderr,
      "No configuration was given, so the belt was found from the first frames, {}.\nDrift is measured from "
      "there. \"beltvision calibrate\" keeps such a zero, and adds millimetres.\n",
      search.description());
  Config config{{search.picture.format.size(), search.finding.corners.value()}};
  config.edges.reference = std::make_shared<Reference>(opening.reference(config.belt));
  return config;
}

}  // namespace

void run(const RunOptions& options) {
  Input input(options.input);
  input.set_bit_depth(options.analysis.bit_depth);
  BeltLine line = BeltLine::load(options.config, options.model);
  refuse_to_overwrite(options, input, line);
  if (!line.config && !line.model)
    line.config = std::make_shared<Config>(find_config(options.input, input.intake().depth));
  choose_decoders(options.analysis.backend != "cpu");

  Summary summary;
  std::atomic<bool> decoded_on_gpu = false;
  std::atomic<int64_t> frames = 0;
  const bool with_video = !options.video.empty();
  AnalysisSettings analysis = options.analysis;
  analysis.line = std::make_shared<BeltLine>(std::move(line));
  analysis.records = options.output == "-" ? "/dev/stdout" : options.output;
  analysis.overlay = with_video;
  // One engine outruns the encoder.
  if (with_video && input.stills().empty()) analysis.decoders.count = std::max(analysis.decoders.count, 1);
  AnalysisPipeline pipeline(
      &input, analysis,
      with_video ? video_file_description(options.video, analysis.backend != "cpu") : "fakesink");
  std::optional<DraftFile> video;
  if (with_video) connect_video_file(pipeline, video.emplace(options.video, "video").path());
  pipeline.watch("frames", [&](GstBuffer* frame, GstPad* /*pad*/) {
    decoded_on_gpu = gst_cuda::context_of(frame) != nullptr;
  });
  pipeline.watch_records([&](const Record& record, GstBuffer* frame, GstPad* pad) {
    ++frames;
    summary.add(record);
    if (options.observer) options.observer(record, frame, pad);
  });

  // Stopping a card's decoders takes tenths of a second, and the system takes them back much sooner. A camera
  // must be told of the end, and a video be closed.
  std::error_code ignored;
  const bool ends_process =
      options.may_end_process && !with_video && std::filesystem::is_regular_file(options.input, ignored);
  if (ends_process) pipeline.stay_up_at_end();

  bool interrupted = false;
  try {
    Interrupt interrupt;
    ProgressLine progress;
    input.play(pipeline, [&] {
      progress.tick(frames, input.progress(pipeline));
      if (interrupt.has_just_come()) {
        interrupted = true;
        pipeline.request_end();
      }
      return true;
    });
  } catch (const BrokenOff& error) {
    throw BrokenOff(fmt::format("{} The records so far are kept.", error.what()));
  }
  if (video) video->publish();
  fmt::print(options.output == "-" ? stderr : stdout, "{}",
             summary.text(pipeline.device() + (decoded_on_gpu ? ", decoding too" : "")));
  if (analysis.fps && frames > 1 && input.intake().time_basis() == FrameTimer::Basis::own)
    warn("--fps is not used: it is only for a video that has no times of its own.");
  if (!interrupted) input.report_losses();
  if (!ends_process) return;
  std::fflush(nullptr);
  std::quick_exit(EXIT_SUCCESS);
}

void declare_run(CLI::App& app) {
  const auto [command, options] = add_command(app, "run", "Measure the belt and find its items", run);
  options->may_end_process = true;
  command->add_option("INPUT", options->input, kInputHelp)->required();
  add_path(command, "--config", options->config,
           "The camera's configuration (with no model either: find the belt)");
  add_path(command, "--model", options->model, "The item model or ONNX network, if not the configuration's");
  add_fps(command, options->analysis.fps);
  add_bit_depth(command, options->analysis.bit_depth);
  add_backend(command, options->analysis.backend);
  command
      ->add_option("--threads", options->analysis.threads,
                   "The CPU's threads for the analysis (0: one a core, up to 8)")
      ->check(CLI::Range(0, kMaxThreads))
      ->capture_default_str();
  add_decoders(command, options->analysis.decoders);
  add_path(command, "-o,--output", options->output,
           "Write a record a frame: JSON Lines, CSV for a .csv file, or - for standard output");
  add_path(command, "--video", options->video, "Write an annotated video, .mp4 or .mkv");
}

}  // namespace beltvision::cli
