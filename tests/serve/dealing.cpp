// A stand-in decoder shows what the real ones cannot be made to do: fail on cue, and count its pictures.
#include <gst/video/gstvideodecoder.h>

#include <numeric>

#include "cli/media/input.hpp"
#include "elements/base/bins.hpp"
#include "tests/support/environment.hpp"

namespace beltvision::cli {
namespace {

constexpr const char* kNumbering = "numberingdec";

struct Script {
  int side = 64;                 // of its pictures, which are never written
  int failing_on_the_side = -1;  // the frame at which a side decoder fails
  std::atomic<int> alive = 0, most_alive = 0, on_the_side = 0;
};

Script& script() {
  static Script current;
  return current;
}

int number_of(GstClockTime time) { return static_cast<int>((time + GST_MSECOND) * 25 / GST_SECOND); }

GstFlowReturn decode_by_script(GstVideoDecoder* decoder, GstVideoCodecFrame* frame) noexcept {
  Script& cues = script();
  if (std::string_view(GST_OBJECT_NAME(decoder)) == "coder") {
    ++cues.on_the_side;
    if (number_of(frame->pts) == cues.failing_on_the_side) {
      gst_video_decoder_release_frame(decoder, frame);
      return GST_FLOW_ERROR;
    }
  }
  if (!gst_pad_has_current_caps(GST_VIDEO_DECODER_SRC_PAD(decoder))) {
    gst_video_codec_state_unref(
        gst_video_decoder_set_output_state(decoder, GST_VIDEO_FORMAT_GRAY8, cues.side, cues.side, nullptr));
    gst_video_decoder_negotiate(decoder);
  }
  static char nothing = 0;
  frame->output_buffer =
      gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, &nothing, 1, 0, 1, &cues,
                                  [](gpointer held) { --static_cast<Script*>(held)->alive; });
  cues.most_alive = std::max(cues.most_alive.load(), ++cues.alive);
  return gst_video_decoder_finish_frame(decoder, frame);
}

void init_numbering(gpointer klass, gpointer /*data*/) noexcept {
  auto* element = GST_ELEMENT_CLASS(klass);
  gst_element_class_set_static_metadata(element, "Numbering", "Codec/Decoder/Video", "-", "-");
  for (const auto& [name, way, caps] :
       {std::tuple("sink", GST_PAD_SINK, "video/x-h264,stream-format=byte-stream,alignment=au"),
        std::tuple("src", GST_PAD_SRC, "video/x-raw")}) {
    gst_element_class_add_pad_template(
        element, gst_pad_template_new(name, way, GST_PAD_ALWAYS, Ref(gst_caps_from_string(caps)).get()));
  }
  GST_VIDEO_DECODER_CLASS(klass)->handle_frame = decode_by_script;
}

class Dealing : public testing::Test {
 protected:
  static constexpr int kFrames = 400;

  void SetUp() override {
    if (!Ref(gst_element_factory_find("openh264enc"))) GTEST_SKIP() << "there is no openh264enc";
    static const GType kType = g_type_register_static_simple(GST_TYPE_VIDEO_DECODER, "BeltvisionNumbering",
                                                             sizeof(GstVideoDecoderClass), init_numbering,
                                                             sizeof(GstVideoDecoder), nullptr, {});
    gst_element_register(nullptr, kNumbering, GST_RANK_NONE, kType);  // which only the first test does
    gst_plugin_feature_set_rank(Ref(gst_registry_lookup_feature(gst_registry_get(), kNumbering)).get(),
                                2 * GST_RANK_PRIMARY);
    std::construct_at(&script());
  }

  void TearDown() override {
    if (const Ref feature{gst_registry_lookup_feature(gst_registry_get(), kNumbering)})
      gst_plugin_feature_set_rank(feature.get(), GST_RANK_NONE);
  }

  // Fills `numbers`. Reading fails at the given frame.
  void play(int gop, int unreadable = -1) {
    const test::Scratch folder;
    Pipeline(fmt::format(
                 "videotestsrc num-buffers={} ! video/x-raw,width=64,height=64,framerate=25/1 ! openh264enc "
                 "gop-size={} scene-change-detection=false ! h264parse ! matroskamux ! filesink location={}",
                 kFrames, gop, folder / "clip.mkv"))
        .play();
    Input input(folder / "clip.mkv");
    input.set_decoders({.count = 6});
    Pipeline pipeline(input.description() + " ! fakesink enable-last-sample=false");
    input.connect(pipeline);
    for_each_element_ever(pipeline.get(), [=](GstElement* element) {
      if (factory_name(element) != "h264parse") return;
      add_probe(Ref(gst_element_get_static_pad(element, "src")).get(),
                static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM),
                [=, failed = false](GstPad* /*pad*/, GstPadProbeInfo& info) mutable {
                  if (GST_IS_BUFFER(info.data) && number_of(GST_BUFFER_PTS(info.data)) == unreadable) {
                    failed = true;
                    GST_ELEMENT_ERROR(element, RESOURCE, READ, ("The disk is gone."), (nullptr));
                  }
                  return failed ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
                });
    });
    pipeline.watch("frames", [&](GstBuffer* frame, GstPad* /*pad*/) {
      numbers.push_back(number_of(GST_BUFFER_PTS(frame)));
    });
    input.play(pipeline);
  }

  static std::vector<int> up_to(int count) {
    std::vector<int> all(count);
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  std::vector<int> numbers;
};

TEST_F(Dealing, TheMainDecoderDoesWhatASideDecoderFailsOn) {
  script().failing_on_the_side = 130;
  play(20);
  EXPECT_EQ(numbers, up_to(kFrames));
  EXPECT_EQ(script().on_the_side, kFrames - 20 - 9);
  EXPECT_EQ(script().alive, 0);
}

TEST_F(Dealing, WhatWasReadBeforeAFailureIsKept) {
  EXPECT_THROW(play(20, 205), BrokenOff);
  EXPECT_EQ(numbers, up_to(205));
}

TEST_F(Dealing, LargePicturesGetFewerDecoders) {
  script().side = 4096;  // so that 64 fit
  play(20);
  EXPECT_EQ(numbers, up_to(kFrames));
  EXPECT_EQ(script().on_the_side, kFrames - 20);
  EXPECT_LE(script().most_alive, 64);
}

TEST_F(Dealing, AGopThatWouldNotFitIsNotDecodedAhead) {
  script().side = 4096;
  play(100);
  EXPECT_EQ(numbers, up_to(kFrames));
  EXPECT_EQ(script().most_alive, 1);
}

}  // namespace
}  // namespace beltvision::cli
