#include "cli/media/pipeline.hpp"

#include <set>

#include "cli/media/keep_alive.hpp"
#include "cli/media/play_out.hpp"
#include "elements/base/bins.hpp"
#include "elements/base/messages.hpp"
#include "elements/memory/gst_cuda.hpp"
#include "support/warning.hpp"

namespace beltvision::cli {
namespace {

Owned<GError> error_in(GstMessage* message) {
  GError* error = nullptr;
  (message->type == GST_MESSAGE_ERROR ? gst_message_parse_error : gst_message_parse_warning)(message, &error,
                                                                                             nullptr);
  return Owned<GError>(error);
}

void warn_once(GstMessage* message, std::set<std::string>& told) {
  const Owned<GError> warning = error_in(message);
  // A missing decoder matters only if no video is left, and then an error follows.
  if (g_error_matches(warning.get(), GST_STREAM_ERROR, GST_STREAM_ERROR_CODEC_NOT_FOUND)) return;
  // Lost packets show as damaged pictures.
  if (std::string_view(warning->message).starts_with("CONTINUITY")) return;
  if (told.insert(warning->message).second) warn("{}", warning->message);
}

// decodebin swallows an error that a demuxer posts in its first moment.
void report_if_given_up(GstElement* demuxer) {
  const Ref sink(gst_element_get_static_pad(demuxer, "sink"));
  if (demuxer->numsrcpads == 0 && sink && gst_pad_get_task_state(sink.get()) == GST_TASK_PAUSED)
    GST_ELEMENT_ERROR(demuxer, STREAM, DEMUX, ("It holds no stream that can be read."), (nullptr));
}

// A multiqueue leaves it to the demuxer to report a refusal, but that may have read its file to the end.
gboolean report_if_refused(GstElement* queue, GstPad* source, gpointer /*data*/) noexcept {
  const GstFlowReturn flow = gst_pad_get_last_flow_return(source);
  if (flow < GST_FLOW_EOS) GST_ELEMENT_FLOW_ERROR(queue, flow);
  return TRUE;
}

// Nothing else would end the pipeline after these.
void report_silent_failures(GstElement* pipeline) {
  for (const Ref<GstElement>& element : elements_in(pipeline)) {
    if (has_class(element.get(), "Demux")) report_if_given_up(element.get());
    if (factory_name(element.get()) == "multiqueue")
      gst_element_foreach_src_pad(element.get(), report_if_refused, nullptr);
  }
}

// What a pipeline's messages say of its end.
struct Ending {
  GstElement* pipeline;
  bool plays_out;
  std::exception_ptr failure;
  std::optional<PlayOut> play_out;

  // Whether the pipeline is to stop now.
  bool comes_with(GstMessage* message) {
    if (message->type == GST_MESSAGE_APPLICATION) failure = nullptr;
    if (message->type != GST_MESSAGE_ERROR) return message->type != GST_MESSAGE_WARNING;
    if (failure) return !is_flow_error(message);
    if (const std::optional<BusError> cause = BusError::of_broken_gpu(pipeline)) {
      failure = std::make_exception_ptr(*cause);
      return true;
    }
    // Stopping takes a decoder out of its bin, and so its path.
    failure = std::make_exception_ptr(BusError(message));
    if (plays_out && PlayOut::follows(message)) play_out.emplace(pipeline, message);
    return !play_out;
  }
};

}  // namespace

BusError::BusError(GstMessage* message) : BusError(*error_in(message), message->src) {
  // rtspsrc gives 403, and whatever answers its SETUP, only in these words.
  char* details = nullptr;
  gst_message_parse_error(message, nullptr, &details);
  const std::string text = take_text(details);
  const std::string_view last_line = std::string_view(text).substr(text.rfind('\n') + 1);
  is_refused_login = domain == GST_RESOURCE_ERROR && (code == GST_RESOURCE_ERROR_NOT_AUTHORIZED ||
                                                      last_line.find("(401)") != std::string_view::npos ||
                                                      last_line.find("(403)") != std::string_view::npos);
}

BusError::BusError(const GError& error, GstObject* element)
    : std::runtime_error(error.message),
      domain(error.domain),
      code(error.code),
      path(take_text(gst_object_get_path_string(element))) {}

std::optional<BusError> BusError::of_broken_gpu(GstElement* pipeline) {
  const Ref shared(gst_element_get_context(pipeline, gst_cuda::kContextType));
  gst_cuda::Context* context = gst_cuda::context_in(shared.get());
  const std::optional<std::string> fault = context != nullptr ? gst_cuda::fault_of(context) : std::nullopt;
  if (!fault) return std::nullopt;
  const Owned<GError> error(g_error_new(GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED,
                                        "The GPU has failed: %s. Start again. If it recurs, look for \"Xid\" "
                                        "in the kernel's log, and use the CPU back end meanwhile.",
                                        fault->c_str()));
  BusError broken(*error, GST_OBJECT(pipeline));
  broken.is_broken_gpu = true;
  return broken;
}

Pipeline::Pipeline(const std::string& description) {
  KeepAlive::offer_extension();
  GError* raw_error = nullptr;
  pipeline_ = Ref<GstElement>::share(
      gst_parse_launch_full(description.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &raw_error));
  if (const Owned<GError> error{raw_error}) {
    throw std::runtime_error(
        fmt::format("GStreamer says: {}. \"beltvision doctor\" shows what to install.", error->message));
  }
}

Ref<GstElement> Pipeline::element(const char* name) const {
  return Ref(gst_bin_get_by_name(GST_BIN(pipeline_.get()), name));
}

void Pipeline::set(const char* name, const char* property, const std::string& value) const {
  if (value.empty()) return;
  const Ref<GstElement> target = element(name);
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(target.get()), property)->value_type == G_TYPE_STRING) {
    g_object_set(target.get(), property, value.c_str(), nullptr);
  } else {
    gst_util_set_object_arg(G_OBJECT(target.get()), property, value.c_str());
  }
}

void Pipeline::watch(const char* name, FrameWatcher watcher) {
  const auto probe = [](GstPad* pad, GstPadProbeInfo* info, gpointer data) noexcept {
    guarded(GST_PAD_PARENT(pad),
            [&] { (*static_cast<FrameWatcher*>(data))(GST_PAD_PROBE_INFO_BUFFER(info), pad); });
    return GST_PAD_PROBE_OK;
  };
  watchers_.emplace_back([this, watcher = std::move(watcher)](GstBuffer* frame, GstPad* pad) {
    ++frames_watched_;
    watcher(frame, pad);
  });
  gst_pad_add_probe(Ref(gst_element_get_static_pad(element(name).get(), "src")).get(),
                    GST_PAD_PROBE_TYPE_BUFFER, probe, &watchers_.back(), nullptr);
}

void Pipeline::play(const std::function<bool()>& tick, Warnings warnings) {
  constexpr GstClockTime kTick = 100 * GST_MSECOND;
  const Ref bus(gst_element_get_bus(pipeline_.get()));
  const bool refused = gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE;
  constexpr auto kWanted = static_cast<GstMessageType>(GST_MESSAGE_ERROR | GST_MESSAGE_WARNING |
                                                       GST_MESSAGE_EOS | GST_MESSAGE_APPLICATION);
  std::set<std::string> told;
  Ending ending{pipeline_.get(), plays_out_ && !refused};
  for (GstClockTime last_tick = gst_util_get_timestamp();;) {
    const Ref message(gst_bus_timed_pop_filtered(bus.get(), kTick, kWanted));
    if (!message && refused)
      throw std::runtime_error("The pipeline would not start. Run again with GST_DEBUG=2 to see why.");
    if (message && message->type == GST_MESSAGE_EOS && stays_up_ && !ending.failure) return;
    if (message && ending.comes_with(message.get())) break;
    if (message && message->type == GST_MESSAGE_WARNING && warnings == Warnings::printed)
      warn_once(message.get(), told);
    // A source that warns without pause must not keep the ticks away.
    if (message && gst_util_get_timestamp() - last_tick < kTick) continue;
    report_silent_failures(pipeline_.get());
    if ((tick && !tick()) || (ending.play_out && ending.play_out->is_over(frames_watched_))) break;
    last_tick = gst_util_get_timestamp();
  }
  stop();
  if (ending.failure) std::rethrow_exception(ending.failure);
}

bool Pipeline::preroll() const {
  constexpr GstClockTime kPatience = 60 * GST_SECOND;
  if (gst_element_set_state(pipeline_.get(), GST_STATE_PAUSED) == GST_STATE_CHANGE_FAILURE) return false;
  const Ref message(
      gst_bus_timed_pop_filtered(Ref(gst_element_get_bus(pipeline_.get())).get(), kPatience,
                                 static_cast<GstMessageType>(GST_MESSAGE_ASYNC_DONE | GST_MESSAGE_ERROR)));
  return message && message->type == GST_MESSAGE_ASYNC_DONE;
}

void Pipeline::request_end() const { gst_element_send_event(pipeline_.get(), gst_event_new_eos()); }

void Pipeline::interrupt() const {
  gst_element_post_message(pipeline_.get(),
                           gst_message_new_application(nullptr, gst_structure_new_empty("interrupt")));
}

void Pipeline::stop() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

}  // namespace beltvision::cli
