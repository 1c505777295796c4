#include "cli/media/play_out.hpp"

#include <algorithm>
#include <utility>

#include "elements/base/bins.hpp"

namespace beltvision::cli {
namespace {

bool has_ended(const Ref<GstElement>& sink) {
  const Ref pad(gst_element_get_static_pad(sink.get(), "sink"));
  return !pad || gst_pad_get_last_flow_return(pad.get()) == GST_FLOW_EOS;
}

// Most readers do this by themselves. A pad that has ended drops the event.
gboolean end_stream(GstElement* /*reader*/, GstPad* source, gpointer /*data*/) noexcept {
  if (const Ref next(gst_pad_get_peer(source)); next && GST_PAD_MODE(source) == GST_PAD_MODE_PUSH)
    gst_pad_send_event(next.get(), gst_event_new_eos());
  return TRUE;
}

}  // namespace

bool is_flow_error(GstMessage* error) {
  const GstStructure* details = nullptr;
  gst_message_parse_error_details(error, &details);
  return details != nullptr && gst_structure_has_field(details, "flow-return");
}

bool PlayOut::follows(GstMessage* error) {
  GstElement* element = GST_ELEMENT(error->src);
  return (has_class(element, "Source") || has_class(element, "Demux") || has_class(element, "Parser")) &&
         element->numsrcpads > 0 && !is_flow_error(error);
}

// After an error a pipeline goes no further toward playing. It would not tell of its end, and a sink that has
// only prerolled would block its frames.
PlayOut::PlayOut(GstElement* pipeline, GstMessage* error)
    : reader_(Ref<GstElement>::share(GST_ELEMENT(error->src))), sinks_(elements_in(pipeline)) {
  std::erase_if(sinks_, [](const Ref<GstElement>& element) {
    return !GST_OBJECT_FLAG_IS_SET(element.get(), GST_ELEMENT_FLAG_SINK);
  });
  for (const Ref<GstElement>& sink : sinks_) gst_element_set_state(sink.get(), GST_STATE_PLAYING);
}

bool PlayOut::is_over(int64_t frames) {
  constexpr std::chrono::seconds kPatience(10);  // a GPU or a network may be starting
  if (std::exchange(frames_, frames) != frames) {
    last_frame_ = Clock::now();
  } else if (const Ref<GstElement> reader = std::exchange(reader_, {})) {
    gst_element_foreach_src_pad(reader.get(), end_stream, nullptr);
    last_frame_ = Clock::now();
  }
  return std::ranges::all_of(sinks_, has_ended) || Clock::now() - last_frame_ > kPatience;
}

}  // namespace beltvision::cli
