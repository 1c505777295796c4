#include "cli/media/side_coder.hpp"

#include <gst/video/video.h>

#include "elements/coding/coding_watch.hpp"
#include "elements/memory/gst_cuda.hpp"

namespace beltvision::cli {

SideCoder::Setup::Setup(GstElement* model, std::string element_description)
    : description(std::move(element_description)),
      input(gst_pad_get_current_caps(Ref(gst_element_get_static_pad(model, "sink")).get())),
      context_(gst_query_new_context(gst_cuda::kContextType)) {
  const Ref source(gst_element_get_static_pad(model, "src"));
  output = Ref(gst_pad_get_current_caps(source.get()));
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_query(source.get(), context_.get());
}

GstContext* SideCoder::Setup::cuda_context() const {
  GstContext* context = nullptr;
  gst_query_parse_context(context_.get(), &context);
  return context;
}

SideCoder::SideCoder(const Setup& setup)
    : output_(setup.output),
      pipeline_(setup.description +
                " name=coder ! capsfilter name=filter ! fakesink async=false enable-last-sample=false"),
      sink_(gst_element_get_static_pad(pipeline_.element("coder").get(), "sink")),
      source_(gst_element_get_static_pad(pipeline_.element("coder").get(), "src")) {
  g_object_set(pipeline_.element("filter").get(), "caps", output_.get(), nullptr);
  gst_bus_set_flushing(Ref(gst_element_get_bus(pipeline_.get())).get(), TRUE);  // nobody reads it
  if (GstContext* context = setup.cuda_context()) gst_element_set_context(pipeline_.get(), context);
  watch_coding(pipeline_.get());
  pipeline_.watch("coder",
                  [this](GstBuffer* made, GstPad* /*pad*/) { made_.push_back(Ref<GstBuffer>::share(made)); });
  gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
  for (GstEvent* event : {gst_event_new_stream_start("side"), gst_event_new_caps(setup.input.get()),
                          gst_event_new_segment(&setup.segment)})
    gst_pad_send_event(sink_.get(), event);
}

std::optional<Buffers> SideCoder::code(const Buffers& input) {
  for (Ref<GstBuffer> buffer : input) {
    if (gst_pad_chain(sink_.get(), buffer.release()) != GST_FLOW_OK) return std::nullopt;
  }
  drain_decoder(sink_.get());
  const Ref caps(gst_pad_get_current_caps(source_.get()));
  if (!caps || !gst_caps_is_equal(caps.get(), output_.get())) return std::nullopt;
  Buffers made = std::exchange(made_, {});
  for (Ref<GstBuffer>& buffer : made) {
    buffer = Ref(gst_buffer_make_writable(buffer.release()));
    GST_BUFFER_FLAG_UNSET(buffer.get(), GST_BUFFER_FLAG_DISCONT);  // they go on from the model's
  }
  return made;
}

void drain_decoder(GstPad* sink) {
  auto* decoder = reinterpret_cast<GstVideoDecoder*>(GST_PAD_PARENT(sink));
  if (!GST_IS_VIDEO_DECODER(decoder) || GST_VIDEO_DECODER_GET_CLASS(decoder)->drain == nullptr) return;
  // Each event that would do this also means something to the elements that follow.
  GST_VIDEO_DECODER_STREAM_LOCK(decoder);
  GST_VIDEO_DECODER_GET_CLASS(decoder)->drain(decoder);
  GST_VIDEO_DECODER_STREAM_UNLOCK(decoder);
}

}  // namespace beltvision::cli
