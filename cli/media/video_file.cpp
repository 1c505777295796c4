#include "cli/media/video_file.hpp"

#include <algorithm>
#include <deque>
#include <future>

#include "cli/media/side_coder.hpp"
#include "elements/base/bins.hpp"
#include "elements/memory/video_frames.hpp"
#include "support/text.hpp"

namespace beltvision::cli {
namespace {

constexpr auto kNvenc = "nvh264enc rc-mode=constqp qp-const=23";
constexpr auto kOpenH264 =
    "openh264enc complexity=low qp-min=20 qp-max=26 bitrate=20000000 scene-change-detection=false";

// GStreamer lists NVENC if the card has one, but a newer driver may still refuse its settings.
bool nvenc_works() {
  if (!Ref(gst_element_factory_find("nvh264enc"))) return false;
  try {
    return Pipeline(fmt::format("videotestsrc ! video/x-raw,format=I420 ! {} ! fakesink", kNvenc)).preroll();
  } catch (const std::runtime_error&) {
    return false;
  }
}

// OpenH264 gains little from threads, and takes four at most. So each GOP has an encoder of its own, and the
// pipeline's encoder only settles the caps. This is a probe on its sink pad.
class GopEncoders {
 public:
  GstPadProbeReturn operator()(GstPad* sink, GstPadProbeInfo& info) {
    const Ref source(gst_element_get_static_pad(GST_PAD_PARENT(sink), "src"));
    if (GST_IS_EVENT(info.data)) {
      GstEvent* event = GST_PAD_PROBE_INFO_EVENT(&info);
      // GStreamer 1.22 would drain the encoder at the end, and it would print an error.
      if ((!setup_ && GST_EVENT_TYPE(event) != GST_EVENT_EOS) || !GST_EVENT_IS_SERIALIZED(event))
        return GST_PAD_PROBE_OK;
      if (GST_EVENT_TYPE(event) != GST_EVENT_EOS && GST_EVENT_TYPE(event) != GST_EVENT_SEGMENT)
        return GST_PAD_PROBE_DROP;
      start_gop();
      while (!gops_.empty()) pass_gop(source.get());
      gst_pad_push_event(source.get(), event);
      return GST_PAD_PROBE_HANDLED;
    }
    if (!setup_) plan(GST_PAD_PARENT(sink));
    GstBuffer* frame = writable_buffer(info);
    gst_buffer_foreach_meta(frame, drop_results, nullptr);
    frames_.push_back(Ref<GstBuffer>::share(frame));
    if (frames_.size() == kGop) {
      if (gops_.size() == encoders_) pass_gop(source.get());
      start_gop();
    }
    gst_buffer_unref(frame);
    GST_PAD_PROBE_INFO_FLOW_RETURN(&info) = flow_;
    return GST_PAD_PROBE_HANDLED;
  }

 private:
  static constexpr size_t kGop = 30, kMostBytes = size_t{768} << 20;

  // They would keep the analysis's memory.
  static gboolean drop_results(GstBuffer* /*frame*/, GstMeta** meta, gpointer /*data*/) noexcept {
    if (std::string_view(g_type_name((*meta)->info->api)).starts_with("Beltvision")) *meta = nullptr;
    return TRUE;
  }

  void plan(GstElement* encoder) {
    constexpr size_t kMostThreads = 4;
    setup_.emplace(encoder, kOpenH264);
    const size_t cores = g_get_num_processors();
    encoders_ = std::clamp<size_t>(kMostBytes / kGop / VideoFormat(setup_->input.get()).info.size, 1, cores);
    setup_->description +=
        fmt::format(" multi-thread={0} num-slices={0}", std::min(cores / encoders_, kMostThreads));
    const Ref source(gst_element_get_static_pad(encoder, "src"));
    const Ref sink(gst_element_get_static_pad(encoder, "sink"));
    // It would keep the segment until it had encoded a frame.
    if (GstEvent* segment = gst_pad_get_sticky_event(sink.get(), GST_EVENT_SEGMENT, 0))
      gst_pad_push_event(source.get(), segment);
  }

  void start_gop() {
    if (frames_.empty()) return;
    gops_.push_back(
        std::async(std::launch::async, [setup = *setup_, frames = std::exchange(frames_, {})]() mutable {
          return SideCoder(setup).code(std::exchange(frames, {}));
        }));
  }

  void pass_gop(GstPad* source) {
    std::optional<Buffers> packets = gops_.front().get();
    gops_.pop_front();
    if (!packets && flow_ == GST_FLOW_OK) {
      flow_ = GST_FLOW_ERROR;
      GST_ELEMENT_ERROR(GST_PAD_PARENT(source), STREAM, ENCODE, ("The video could not be encoded."),
                        (nullptr));
    }
    for (size_t i = 0; packets && i < packets->size() && flow_ == GST_FLOW_OK; ++i)
      flow_ = gst_pad_push(source, (*packets)[i].release());
  }

  std::optional<SideCoder::Setup> setup_;
  size_t encoders_ = 1;
  Buffers frames_;
  std::deque<std::future<std::optional<Buffers>>> gops_;
  GstFlowReturn flow_ = GST_FLOW_OK;
};

// The input's tags do not describe this video: a player would turn it a second time. And a muxer takes no new
// caps, which could only bring another rate or interlacing.
GstPadProbeReturn drop_news(GstPad* sink, GstPadProbeInfo* info, gpointer /*data*/) noexcept {
  const GstEventType type = GST_EVENT_TYPE(GST_PAD_PROBE_INFO_EVENT(info));
  return type == GST_EVENT_TAG || (type == GST_EVENT_CAPS && gst_pad_has_current_caps(sink))
             ? GST_PAD_PROBE_DROP
             : GST_PAD_PROBE_OK;
}

// If upstream learned what the encoder prefers, it would convert the colours before they were analysed.
GstPadProbeReturn take_any_video(GstPad* /*sink*/, GstPadProbeInfo* info, gpointer /*data*/) noexcept {
  GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
  if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS) return GST_PAD_PROBE_OK;
  GstCaps* filter = nullptr;
  gst_query_parse_caps(query, &filter);
  const Ref any(gst_caps_new_empty_simple("video/x-raw"));
  gst_query_set_caps_result(query,
                            Ref(gst_caps_intersect(filter != nullptr ? filter : any.get(), any.get())).get());
  return GST_PAD_PROBE_HANDLED;
}

// A video has one size, and stills may have many. Nothing converts the rate or the interlacing.
void keep_size(GstPad* source) {
  const Ref caps(gst_caps_make_writable(gst_pad_get_current_caps(source)));
  gst_structure_remove_fields(gst_caps_get_structure(caps.get(), 0), "framerate", "interlace-mode",
                              "field-order", nullptr);
  g_object_set(GST_PAD_PARENT(source), "caps", caps.get(), nullptr);
}

}  // namespace

std::string video_file_description(const Path& name, bool may_use_gpu) {
  const std::string extension = lower_case(name.extension());
  if (extension != ".mp4" && extension != ".mkv")
    throw InputError("The video {} must be named .mp4 or .mkv.", name.string());
  const bool on_gpu = may_use_gpu && nvenc_works();
  return fmt::format(
      "queue name=annotated max-size-buffers=4 max-size-bytes=0 ! videoconvert n-threads=4 ! videoscale "
      "n-threads=4 ! "
      "capsfilter name=size "
      "caps=\"video/x-raw,format=I420,colorimetry=bt709,width=[16,3840,2],height=[16,2160,2]\" ! queue ! "
      "{} name=encoder ! h264parse ! {} ! filesink name=video",
      on_gpu ? kNvenc : kOpenH264, extension == ".mp4" ? "mp4mux" : "matroskamux");
}

void connect_video_file(Pipeline& pipeline, const Path& path) {
  pipeline.set("video", "location", path);
  gst_pad_add_probe(Ref(gst_element_get_static_pad(pipeline.element("annotated").get(), "sink")).get(),
                    GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, take_any_video, nullptr, nullptr);
  pipeline.watch("size", [kept = false](GstBuffer* /*frame*/, GstPad* pad) mutable {
    if (!std::exchange(kept, true)) keep_size(pad);
  });
  const Ref encoder = pipeline.element("encoder");
  const Ref sink(gst_element_get_static_pad(encoder.get(), "sink"));
  gst_pad_add_probe(sink.get(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, drop_news, nullptr, nullptr);
  if (factory_name(encoder.get()) == "openh264enc") {
    add_probe(sink.get(),
              static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM),
              GopEncoders());
  }
}

}  // namespace beltvision::cli
