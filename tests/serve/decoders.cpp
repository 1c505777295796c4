// A stand-in for NVDEC, which chooses its memory and fails as nvcodec's decoders do.
#include <gst/video/gstvideodecoder.h>

#include "cli/media/input.hpp"
#include "elements/base/bins.hpp"
#include "tests/support/environment.hpp"

namespace beltvision::cli {
namespace {

constexpr const char* kStandIn = "nvstandindec";

// It takes CUDA memory wherever that is allowed, whatever the format, and cannot decode a grey stream.
GstFlowReturn decode_like_nvdec(GstVideoDecoder* decoder, GstVideoCodecFrame* frame) noexcept {
  const Ref stream(gst_pad_get_current_caps(GST_VIDEO_DECODER_SINK_PAD(decoder)));
  const Ref allowed(gst_pad_get_allowed_caps(GST_VIDEO_DECODER_SRC_PAD(decoder)));
  if (take_text(gst_caps_to_string(stream.get())).find("4:0:0") != std::string::npos ||
      take_text(gst_caps_to_string(allowed.get())).find("CUDAMemory") != std::string::npos) {
    g_usleep(G_USEC_PER_SEC / 20);  // so that the demuxer has pushed its last frame
    gst_video_decoder_release_frame(decoder, frame);
    return GST_FLOW_NOT_NEGOTIATED;
  }
  gst_video_codec_state_unref(
      gst_video_decoder_set_output_state(decoder, GST_VIDEO_FORMAT_P010_10LE, 32, 16, nullptr));
  gst_video_decoder_allocate_output_frame(decoder, frame);
  gst_buffer_memset(frame->output_buffer, 0, 0, gst_buffer_get_size(frame->output_buffer));
  return gst_video_decoder_finish_frame(decoder, frame);
}

void init_stand_in(gpointer klass, gpointer /*data*/) noexcept {
  auto* element = GST_ELEMENT_CLASS(klass);
  gst_element_class_set_static_metadata(element, "Stand-in", "Codec/Decoder/Video/Hardware", "-", "-");
  for (const auto& [name, way, caps] :
       {std::tuple("sink", GST_PAD_SINK, "video/x-h265,stream-format=byte-stream,alignment=au"),
        std::tuple("src", GST_PAD_SRC, "video/x-raw;video/x-raw(memory:CUDAMemory)")}) {
    gst_element_class_add_pad_template(
        element, gst_pad_template_new(name, way, GST_PAD_ALWAYS, Ref(gst_caps_from_string(caps)).get()));
  }
  GST_VIDEO_DECODER_CLASS(klass)->handle_frame = decode_like_nvdec;
}

// The decoder's refusal then comes between the last frame and the end, where nothing passes it upstream.
void delay_the_end(GstElement* element) {
  if (factory_name(element) != "qtdemux") return;
  connect_signal<void(GstPad*)>(element, "pad-added", [](GstPad* source) {
    add_probe(source, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, [](GstPad* /*pad*/, GstPadProbeInfo& info) {
      if (GST_EVENT_TYPE(info.data) == GST_EVENT_EOS) g_usleep(G_USEC_PER_SEC / 5);
    });
  });
}

class LikeNvdec : public testing::Test {
 protected:
  void SetUp() override {
    if (!Ref(gst_element_factory_find("avdec_h265")) || take_text(g_find_program_in_path("ffmpeg")).empty())
      GTEST_SKIP() << "there is no ffmpeg or no gst-libav";
    static const GType kType = g_type_register_static_simple(GST_TYPE_VIDEO_DECODER, "BeltvisionStandIn",
                                                             sizeof(GstVideoDecoderClass), init_stand_in,
                                                             sizeof(GstVideoDecoder), nullptr, {});
    gst_element_register(nullptr, kStandIn, GST_RANK_NONE, kType);  // which only the first test does
    gst_plugin_feature_set_rank(Ref(gst_registry_lookup_feature(gst_registry_get(), kStandIn)).get(),
                                2 * GST_RANK_PRIMARY);
  }

  void TearDown() override {
    if (const Ref feature{gst_registry_lookup_feature(gst_registry_get(), kStandIn)})
      gst_plugin_feature_set_rank(feature.get(), GST_RANK_NONE);
  }

  // The stand-in's pictures are 32 wide, and the true ones 64.
  static int width_of(const char* format, bool ends_late = false) {
    const test::Scratch folder;
    const std::string line = fmt::format(
        "ffmpeg -v error -nostdin -f lavfi -i color=s=64x64:d=0.2 -pix_fmt {} -c:v libx265 -x265-params "
        "log-level=none '{}'",
        format, folder / "clip.mp4");
    EXPECT_TRUE(g_spawn_command_line_sync(line.c_str(), nullptr, nullptr, nullptr, nullptr));
    Input input(folder / "clip.mp4");
    Pipeline pipeline(input.description() + " ! fakesink");
    input.connect(pipeline);
    if (ends_late) for_each_element_ever(pipeline.get(), delay_the_end);
    int width = 0;
    pipeline.watch("frames", [&](GstBuffer* /*frame*/, GstPad* pad) {
      width = VideoFormat(Ref(gst_pad_get_current_caps(pad)).get()).size().width;
    });
    input.play(pipeline);
    return width;
  }
};

TEST_F(LikeNvdec, FormatsThatCannotStayOnTheCardComeThroughSystemMemory) {
  for (const char* format : {"yuv420p10le", "yuv420p12le", "yuv444p"})
    EXPECT_EQ(width_of(format), 32) << format;
}

TEST_F(LikeNvdec, TheCpuDecodesWhatItFailsOn) {
  for (const bool ends_late : {false, true}) EXPECT_EQ(width_of("gray", ends_late), 64) << ends_late;
}

}  // namespace
}  // namespace beltvision::cli
