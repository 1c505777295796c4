#include "cli/live/analysis.hpp"

#include "belt/model.hpp"
#include "elements/meta/metas.hpp"

namespace beltvision::cli {
namespace {

size_t digest_of(const Config& config, const Path& path) {
  constexpr size_t kMaxMegabytes = 64;
  std::string bytes;
  for (const Path& file : {path, config.model, config.belt.lens ? config.belt.lens->path : Path()}) {
    if (!file.empty()) bytes += read_bytes(file, "file", kMaxMegabytes);
  }
  return std::hash<std::string>()(bytes);
}

}  // namespace

std::shared_ptr<const Recipe> Recipe::load(const Path& path) {
  if (path.empty()) return std::make_shared<Recipe>();
  const auto config = std::make_shared<const Config>(load_config(path));
  Recipe recipe{path, config};
  try {
    recipe.rules = AlarmRules::from(config->alarms, config->belt.width_mm);
    const View view = View::rectified(config->belt, config->belt.image_size);
    if (!config->model.empty() && !is_liblinear_model(config->model)) {
      const Model model = load_model(config->model);
      static_cast<void>(model.scales_for(view));
      recipe.classes = std::make_shared<const std::vector<std::string>>(model.class_names);
    }
    recipe.digest = digest_of(*config, path);
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
  return std::make_shared<Recipe>(std::move(recipe));
}

Analysis::Analysis(const Path& config, Gpu* gpu, int threads)
    : pipeline_(fmt::format("beltvision name=belt backend={} cuda-device-id={} n-threads={} ! "
                            "fakesink sync=false async=false enable-last-sample=false",
                            gpu != nullptr ? "cuda" : "cpu", gpu != nullptr ? gpu->index() : -1, threads)),
      input_(gst_element_get_static_pad(pipeline_.element("belt").get(), "sink")),
      bus_(gst_element_get_bus(pipeline_.get())) {
  if (gpu != nullptr) gpu->share_with(pipeline_.get());
  pipeline_.set("belt", "config", config);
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
  if (!message) return;
  GError* error = nullptr;
  gst_message_parse_error(message.get(), &error, nullptr);
  throw BusError(*Owned<GError>(error), take_text(gst_object_get_path_string(message->src)));
}

}  // namespace beltvision::cli
