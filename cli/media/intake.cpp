#include "cli/media/intake.hpp"

#include "cli/media/decoders.hpp"
#include "elements/base/bins.hpp"

namespace beltvision::cli {

void Intake::attach(Pipeline& pipeline, const char* frames) {
  const Ref<GstElement> last = pipeline.element(frames);
  timer_.restart();
  chose_nvdec_ = false;
  for_each_element_ever(pipeline.get(),
                        [this](GstElement* element) { deal_out(element, settings.decoders, has_dealt_); });
  watch_coding(pipeline.get());
  depth->attach(last.get());
  for_each_element_ever(pipeline.get(),
                        [this, reporter = last.get()](GstElement* element) { prepare(element, reporter); });
  add_probe(Ref(gst_element_get_static_pad(last.get(), "src")).get(), GST_PAD_PROBE_TYPE_BUFFER,
            [this](GstPad* pad, GstPadProbeInfo& info) { timer_.stamp(pad, info, settings.fps); });
}

void Intake::prepare(GstElement* element, GstElement* reporter) {
  supervise(element, reporter);
  const std::string_view name = factory_name(element);
  if (is_nvdec(name)) chose_nvdec_ = true;
  if (name == "rtspsrc") {
    using Transport = RtspSession::Transport;
    rtsp_.prepare(element, settings.is_launch_line  ? Transport::as_given
                           : settings.fallbacks.udp ? Transport::udp
                                                    : Transport::tcp);
  } else if (name == "souphttpsrc") {
    note_arrivals(element);
    if (!settings.is_launch_line) forgive_bad_multipart(element);
  } else if (name == "decodebin") {
    skip_decoders(element, [this](std::string_view decoder) {
      return settings.fallbacks.cpu_decoder && is_nvdec(decoder);
    });
  }
}

Fallbacks Intake::next_fallbacks() const {
  // A decoder is chosen only once the transport has worked.
  if (chose_nvdec_ && !settings.fallbacks.cpu_decoder) return {settings.fallbacks.udp, true};
  return {rtsp_.refused_tcp(), false};
}

}  // namespace beltvision::cli
