#include "cli/media/analysis.hpp"

namespace beltvision::cli {

AnalysisPipeline::AnalysisPipeline(Input* input, const AnalysisSettings& settings, const std::string& sink)
    : Pipeline(fmt::format(
          "{}beltvision name=belt backend={} cuda-device-id={} overlay={} ! {}",
          input != nullptr
              ? input->description() + " ! queue name=decoded max-size-buffers=4 max-size-bytes=0 ! "
              : "",
          settings.backend, settings.gpu, settings.overlay, sink)) {
  const std::shared_ptr<const BeltLine>& line = settings.line;
  static_cast<void>(line->classes());  // a bad model fails now, and not at the first frame
  give_line(element("cudawarp").get(), line);
  if (line->model && is_network(line->model->path())) expect_network(element("cudainfer").get());
  give_monitor(element("beltmonitor").get(), settings.monitor);
  if (settings.threads > 0) set("belt", "n-threads", std::to_string(settings.threads));
  set("belt", "location", settings.records);
  set("beltmonitor", "post-messages", "false");
  if (settings.share_context) settings.share_context(get());
  if (input == nullptr) return;
  if (line->config) input->vet_stills([line](Size size) { rectified_size(line->config->belt, size); });
  input->intake().settings.fps = settings.fps;
  input->set_bit_depth(line->bit_depth(settings.bit_depth));
  input->set_decoders(settings.decoders);
  input->connect(*this);
  watch("frames",
        [input, queue = element("decoded").get(), leaks = false, is_long = false](auto&&...) mutable {
          // Dealt frames come in bursts, between which the next run is read.
          if (input->intake().has_dealt() && !std::exchange(is_long, true))
            g_object_set(queue, "max-size-buffers", 16U, "max-size-bytes", 64U << 20, nullptr);
          // Frames that are timed as they come must not be kept waiting.
          if (input->intake().time_basis() == FrameTimer::Basis::arrival && !std::exchange(leaks, true))
            gst_util_set_object_arg(G_OBJECT(queue), "leaky", "downstream");
        });
}

void AnalysisPipeline::watch_records(std::function<void(const Record&, GstBuffer*, GstPad*)> watcher) {
  watch("belt", [this, watcher = std::move(watcher)](GstBuffer* frame, GstPad* pad) {
    if (device_.empty()) device_ = Meta<ChainMeta>::find(frame)->placement.device->name();
    watcher(*Meta<RecordMeta>::find(frame)->record, frame, pad);
  });
}

}  // namespace beltvision::cli
