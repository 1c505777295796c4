#include <glib-unix.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "cli/commands.hpp"
#include "cli/input.hpp"
#include "cli/summary.hpp"
#include "cli/video_file.hpp"
#include "elements/meta/metas.hpp"

namespace beltvision::cli {
namespace {

// Counts Ctrl-C and SIGTERM for as long as it lives.
class Interrupts {
 public:
  Interrupts() = default;
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  ~Interrupts() {
    for (const guint source : sources_) g_source_remove(source);
  }

  int count() {
    g_main_context_iteration(nullptr, FALSE);
    return count_;
  }

 private:
  static gboolean on_signal(gpointer self) {
    ++static_cast<Interrupts*>(self)->count_;
    return G_SOURCE_CONTINUE;
  }

  int count_ = 0;
  std::array<guint, 2> sources_{g_unix_signal_add(SIGINT, on_signal, this),
                                g_unix_signal_add(SIGTERM, on_signal, this)};
};

// One line that is rewritten on a terminal, and a line every two seconds elsewhere.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (terminal_) std::fputs("\r\x1b[K", stderr);
  }

  void tick(int64_t frames, std::optional<double> share) {
    if (frames == 0 || (!terminal_ && ++ticks_ % 20 != 0)) return;
    fmt::print(stderr, "{}{} frames{}{}", terminal_ ? "\r" : "", frames,
               share ? fmt::format(", {:.0f}%", 100 * *share) : "", terminal_ ? "\x1b[K" : "\n");
  }

 private:
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  int ticks_ = 0;
};

void refuse_to_overwrite(const RunOptions& options, const Input& input) {
  std::vector<Path> read = input.stills();
  read.insert(read.end(), {options.input, options.config, options.model});
  if (!options.config.empty()) read.push_back(load_config(options.config).model);
  for (const Path& path : read) {
    refuse_same_file(options.output, path);
    refuse_same_file(options.video, path);
  }
  if (!options.video.empty() && options.video == options.output)
    throw InputError("The results and the video need a file each.");
}

}  // namespace

void run(const RunOptions& options, const std::function<void(GstBuffer*, GstPad*)>& observer) {
  Input input(options.input);
  if (options.config.empty() && options.model.empty()) {
    throw InputError(
        "There is nothing to look for. Give --config from \"beltvision calibrate\", --model from "
        "\"beltvision train\", or both.");
  }
  refuse_to_overwrite(options, input);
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
  pipeline.set("belt", "config", options.config);
  pipeline.set("belt", "model", options.model);
  pipeline.set("belt", "backend", options.backend);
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

  {
    Interrupts interrupts;
    ProgressLine progress;
    bool ending = false;
    input.play(pipeline, [&] {
      progress.tick(frames, input.progress(pipeline));
      const int count = interrupts.count();
      if (count > 1) throw std::runtime_error("Interrupted twice, so the files were not finished.");
      if (count == 1 && !std::exchange(ending, true)) pipeline.request_end();
      return true;
    });
  }
  if (video) video->publish();
  fmt::print(options.output == "-" ? stderr : stdout, "{}",
             summary.text(back_end + (decoded_on_gpu ? ", decoding too" : "")));
}

}  // namespace beltvision::cli
