#include "cli/pipeline.hpp"

#include <set>

#include "cli/warning.hpp"
#include "elements/base/messages.hpp"

namespace beltvision::cli {

Pipeline::Pipeline(const std::string& description) {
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
  gst_pad_add_probe(Ref(gst_element_get_static_pad(element(name).get(), "src")).get(),
                    GST_PAD_PROBE_TYPE_BUFFER, probe, &watchers_.emplace_back(std::move(watcher)), nullptr);
}

void Pipeline::play(const std::function<bool()>& tick) {
  const Ref bus(gst_element_get_bus(pipeline_.get()));
  const bool refused = gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE;
  constexpr auto kWanted = static_cast<GstMessageType>(GST_MESSAGE_ERROR | GST_MESSAGE_WARNING |
                                                       GST_MESSAGE_EOS | GST_MESSAGE_APPLICATION);
  std::set<std::string> warnings;
  for (bool more = true; more;) {
    const Ref message(gst_bus_timed_pop_filtered(bus.get(), 100 * GST_MSECOND, kWanted));
    if (!message) {
      if (refused)
        throw std::runtime_error("The pipeline would not start. Run again with GST_DEBUG=2 to see why.");
      more = !tick || tick();
      continue;
    }
    if (message->type == GST_MESSAGE_EOS || message->type == GST_MESSAGE_APPLICATION) break;
    GError* raw_error = nullptr;
    (message->type == GST_MESSAGE_ERROR ? gst_message_parse_error : gst_message_parse_warning)(
        message.get(), &raw_error, nullptr);
    const Owned<GError> error(raw_error);
    if (message->type == GST_MESSAGE_ERROR) {
      const std::string path = take_text(gst_object_get_path_string(message->src));
      stop();
      throw BusError(*error, path);
    }
    // A missing decoder matters only if no video is left, and then an error follows.
    if (!g_error_matches(error.get(), GST_STREAM_ERROR, GST_STREAM_ERROR_CODEC_NOT_FOUND) &&
        warnings.insert(error->message).second) {
      warn("{}", error->message);
    }
  }
  stop();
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
