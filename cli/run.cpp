#include <cstdio>

#include "cli/belt_search.hpp"
#include "cli/commands.hpp"
#include "cli/input.hpp"
#include "cli/progress_line.hpp"
#include "cli/signal.hpp"
#include "cli/summary.hpp"
#include "cli/temporary_file.hpp"
#include "cli/video_file.hpp"
#include "elements/meta/metas.hpp"

namespace beltvision::cli {
namespace {

void refuse_to_overwrite(const RunOptions& options, const Input& input, const Config& config) {
  std::vector<Path> read = input.stills();
  read.insert(read.end(), {options.input, options.config, options.model, config.model});
  if (config.belt.lens) read.push_back(config.belt.lens->path);
  for (const Path& path : read) {
    refuse_same_file(options.output, path);
    refuse_same_file(options.video, path);
  }
  refuse_same_file(options.video, options.output);
}

Calibration find_calibration(const std::string& name) {
  Input input(name);
  if (!input.can_be_read_again()) {
    throw InputError(
        "{} can be read only once, so the belt cannot be found in it first. Give --config from \"beltvision "
        "calibrate\".",
        name);
  }
  choose_decoders(false);
  const BeltSearch search(input);
  search.require_belt("Run \"beltvision calibrate\", which shows it on a picture and takes --corners.");
  fmt::print(
      stderr,
      "No configuration was given, so the belt was found from the first frames, {}.\nDrift is measured from "
      "there. \"beltvision calibrate\" keeps such a zero, and adds millimetres.\n",
      search.description());
  return {search.picture.format.size(), search.finding.corners.value()};
}

}  // namespace

void run(const RunOptions& options, const std::function<void(GstBuffer*, GstPad*)>& observer) {
  Input input(options.input);
  Config config = options.config.empty() ? Config{} : load_config(options.config);
  refuse_to_overwrite(options, input, config);
  std::optional<TemporaryFile> found_config;
  if (options.config.empty() && options.model.empty()) {
    config.belt = find_calibration(options.input);
    save_config(found_config.emplace().path(), config);
  }
  const Path config_path = found_config ? found_config->path() : options.config;
  if (!config_path.empty()) input.vet_stills([belt = config.belt](Size size) { rectified_size(belt, size); });
  choose_decoders(options.backend != "cpu");

  Summary summary;
  std::string back_end;
  std::atomic<bool> decoded_on_gpu = false;
  std::atomic<int64_t> frames = 0;
  const bool with_video = !options.video.empty();
  Pipeline pipeline(fmt::format(
      "{} ! queue max-size-buffers=4 max-size-bytes=0 ! beltvision name=belt overlay={} ! {}",
      input.description(), with_video, with_video ? video_file_description(options.video) : "fakesink"));
  input.connect(pipeline);
  pipeline.set("belt", "config", config_path);
  pipeline.set("belt", "model", options.model);
  pipeline.set("belt", "backend", options.backend);
  if (options.threads > 0) pipeline.set("belt", "n-threads", std::to_string(options.threads));
  pipeline.set("belt", "location", options.output == "-" ? "/dev/stdout" : options.output);
  pipeline.set("beltmonitor", "post-messages", "false");
  std::optional<DraftFile> video;
  if (with_video) connect_video_file(pipeline, video.emplace(options.video, "video").path());
  pipeline.watch("frames", [&](GstBuffer* frame, GstPad* /*pad*/) {
    decoded_on_gpu = gst_cuda::context_of(frame) != nullptr;
  });
  pipeline.watch("belt", [&](GstBuffer* frame, GstPad* pad) {
    if (frames++ == 0) back_end = Meta<ChainMeta>::find(frame)->placement.device->name();
    summary.add(*Meta<RecordMeta>::find(frame)->record);
    if (observer) observer(frame, pad);
  });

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
             summary.text(back_end + (decoded_on_gpu ? ", decoding too" : "")));
  if (!interrupted) input.report_losses();
}

}  // namespace beltvision::cli
