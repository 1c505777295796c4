#include "tests/support/device_line.hpp"

namespace beltvision::test {

Clip Clip::render(Size size, int count, const std::string& after, const std::string& sink) {
  Clip clip;
  cli::Pipeline pipeline(fmt::format(
      "belttestsrc num-buffers={} ! video/x-raw,format=NV12,width={},height={},framerate=4/1 ! {} ! "
      "identity name=end ! {}",
      count, size.width, size.height, after, sink));
  clip.take_from(pipeline);
  return clip;
}

void Clip::take_from(cli::Pipeline& pipeline) {
  pipeline.watch("end", [this](GstBuffer* frame, GstPad* pad) {
    caps = Ref(gst_pad_get_current_caps(pad));
    frames.push_back(Ref<GstBuffer>::share(frame));
  });
  pipeline.play();
}

DeviceLine::DeviceLine(const Clip& clip, const std::string& chain, Source source)
    : clip_(clip),
      records_(clip.frames.size()),
      pipeline_(chain + " async=false enable-last-sample=false"),
      source_(Ref<GstPad>::share(gst_pad_new("src", GST_PAD_SRC))) {
  pipeline_.watch("monitor", [this](GstBuffer* frame, GstPad* /*pad*/) {
    const std::shared_ptr<const Record>& record = Meta<RecordMeta>::find(frame)->record;
    records_[record->frame % records_.size()] = record;
    if (!device_) device_ = Meta<ChainMeta>::find(frame)->placement.device;
  });
  const auto answer_as_live = [](GstPad* pad, GstObject* parent, GstQuery* query) -> gboolean {
    if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY) return gst_pad_query_default(pad, parent, query);
    gst_query_set_latency(query, TRUE, 0, GST_CLOCK_TIME_NONE);
    return TRUE;
  };
  if (source == Source::live) gst_pad_set_query_function(source_.get(), answer_as_live);
  GstElement* top = pipeline_.get();
  gst_pad_link(source_.get(), Ref(gst_bin_find_unlinked_pad(GST_BIN(top), GST_PAD_SINK)).get());
  gst_pad_set_active(source_.get(), TRUE);
  gst_element_set_state(top, GST_STATE_PLAYING);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_push_event(source_.get(), gst_event_new_stream_start("clip"));
  gst_pad_push_event(source_.get(), gst_event_new_caps(clip.caps.get()));
  gst_pad_push_event(source_.get(), gst_event_new_segment(&segment));
}

DeviceLine::~DeviceLine() { gst_pad_set_active(source_.get(), FALSE); }

void DeviceLine::push(int frames) {
  for (int i = 0; i < frames; ++i, ++pushed_) {
    GstBuffer* frame = clip_.frames[pushed_ % clip_.frames.size()].get();
    GST_BUFFER_PTS(frame) = pushed_ * GST_SECOND / 30;
    if (pushed_ > 0) GST_BUFFER_FLAG_UNSET(frame, GST_BUFFER_FLAG_DISCONT);
    if (gst_pad_push(source_.get(), gst_buffer_ref(frame)) != GST_FLOW_OK) {
      pipeline_.play([] { return false; });  // throws the error that is on the bus
      throw std::runtime_error("the chain refused a frame");
    }
  }
  gst_pad_peer_query(source_.get(), Ref(gst_query_new_drain()).get());
}

}  // namespace beltvision::test
