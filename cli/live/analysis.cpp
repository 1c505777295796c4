#include "cli/live/analysis.hpp"

#include <sys/mman.h>

#include "cli/descriptor.hpp"
#include "elements/meta/metas.hpp"

namespace beltvision::cli {
namespace {

// Elements take paths. This one needs no disk, which may be full.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes) : file_(memfd_create("beltvision", MFD_CLOEXEC)) {
    if (!file_) throw std::system_error(errno, std::generic_category(), "No file can be made in memory");
    write_bytes(path(), "file in memory", bytes);
  }

  [[nodiscard]] Path path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

 private:
  Descriptor file_;
};

}  // namespace

Analysis::Analysis(const Recipe& recipe, Gpu* gpu, int threads)
    : pipeline_(fmt::format("beltvision name=belt backend={} cuda-device-id={} n-threads={} ! "
                            "fakesink sync=false async=false enable-last-sample=false",
                            gpu != nullptr ? "cuda" : "cpu", gpu != nullptr ? gpu->index() : -1, threads)),
      input_(gst_element_get_static_pad(pipeline_.element("belt").get(), "sink")),
      bus_(gst_element_get_bus(pipeline_.get())) {
  if (gpu != nullptr) gpu->share_with(pipeline_.get());
  // The elements read all three as they start. The alarm is not theirs to judge.
  const MemoryFile config("");
  const MemoryFile lens(recipe.files.lens);
  const MemoryFile model(recipe.files.model);
  const Calibration& belt = recipe.config->belt;
  save_config(config.path(),
              {{belt.image_size, belt.corners, belt.width_mm, belt.length_mm, belt.length_ratio}});
  pipeline_.set("belt", "config", config.path());
  if (!recipe.files.lens.empty()) pipeline_.set("cudawarp", "lens", lens.path());
  if (!recipe.files.model.empty()) pipeline_.set("belt", "model", model.path());
  pipeline_.set("beltmonitor", "post-messages", "false");
  pipeline_.set("beltmonitor", "no-video-timeout", "0");
  pipeline_.watch("belt", [this](GstBuffer* frame, GstPad* /*pad*/) {
    if (device_.empty()) device_ = Meta<ChainMeta>::find(frame)->placement.device->name();
    record_ = Meta<RecordMeta>::find(frame)->record;
  });
  gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
  throw_any_error();
  gst_pad_send_event(input_.get(), gst_event_new_stream_start("camera"));
}

std::shared_ptr<const Record> Analysis::analyse(const Arrival& frame) {
  if (caps_.get() != frame.caps.get()) {
    const bool first = !std::exchange(caps_, frame.caps);
    gst_pad_send_event(input_.get(), gst_event_new_caps(caps_.get()));
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    if (first) gst_pad_send_event(input_.get(), gst_event_new_segment(&segment));
  }
  const GstFlowReturn flow = gst_pad_chain(input_.get(), gst_buffer_ref(frame.buffer.get()));
  throw_any_error();
  if (!record_)
    throw std::runtime_error(fmt::format("The frames cannot be analysed: {}.", gst_flow_get_name(flow)));
  return std::move(record_);
}

// Also empties the bus, which nobody else reads.
void Analysis::throw_any_error() const {
  const Ref message(gst_bus_pop_filtered(bus_.get(), GST_MESSAGE_ERROR));
  if (message) throw BusError(message.get());
}

}  // namespace beltvision::cli
