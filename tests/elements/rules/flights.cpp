// Frames in flight. The other rules' chains have some too.
#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>
#include <semaphore>

#include "elements/base/pace.hpp"
#include "elements/base/probes.hpp"
#include "support/descriptor.hpp"
#include "support/relay.hpp"
#include "tests/elements/rules/rig.hpp"
#include "tests/support/device_line.hpp"

namespace beltvision::test {
namespace {

using namespace std::chrono_literals;

TEST_UNDER_RULES(InFlight);

constexpr const char* kThree = " frames-in-flight=3";

// Stops the thread that brings one frame out of the chain, so that later ones pile up behind it.
class Gate {
 public:
  Gate(Rig& rig, size_t frame) {
    rig.pipeline().watch("belt", [this, frame](GstBuffer* passing, GstPad* /*pad*/) {
      if (GST_BUFFER_PTS(passing) != frame * kPeriod) return;
      reached_.release();
      EXPECT_TRUE(opened_.try_acquire_for(60s)) << "the source was held up too";
    });
  }

  [[nodiscard]] bool is_reached() { return reached_.try_acquire_for(60s); }
  void open() { opened_.release(); }

 private:
  std::binary_semaphore reached_{0}, opened_{0};
};

TEST_P(InFlight, FramesGiveTheRecordsAndPixelsOfOneAtATime) {
  for (const char* format : {"NV12", "GRAY8", "RGB"}) {
    const Seens expected = play(whole_line() + " frames-in-flight=0", Film::of(format));
    for (const char* count : {"1", "16"})
      expect_same(play(whole_line() + " frames-in-flight=" + count, Film::of(format)), expected);
  }
}

TEST_P(InFlight, AFrameNeverWaitsForALaterOne) {
  Rig rig(whole_line() + kThree);
  Gate gate(rig, 4);
  rig.push(Film::of(), 0, 5);
  EXPECT_TRUE(gate.is_reached());
  gate.open();
  EXPECT_EQ(rig.end_stream().size(), 5U);
}

TEST_P(InFlight, AChangeHoldsFromTheNextFrameThatEnters) {
  const auto run = [](const std::string& chain, bool piles_up) {
    Rig rig(
        chain +
        " ! beltmonitor name=belt on-delay=0 off-delay=0 warning-percent=0.2 trip-percent=2.8 latch=true" +
        (piles_up ? kThree : ""));
    Gate gate(rig, piles_up ? 2 : 100);
    rig.caps(Film::of().caps);
    for (GstClockTime time = 0; const size_t index : {7, 7, 2, 2, 2, 2, 2}) {
      if (time == 4 * kPeriod) g_signal_emit_by_name(rig.pipeline().element("belt").get(), "reset-trip");
      if (time == 5 * kPeriod) {
        rig.pipeline().set("belt", "camera", "north");
        gate.open();
      }
      rig.push(Film::of().frame(index), std::exchange(time, time + kPeriod));
    }
    return rig.end_stream();
  };
  const std::string chain = on_back_end("cudawarp @ config={config} ! cudahough");
  const Seens seen = run(chain, true);
  expect_same(seen, run(chain, false));
  EXPECT_TRUE(seen.at(3).record->alarm->latched && !seen.at(4).record->alarm->latched);
  EXPECT_EQ(seen.at(4).record->camera + "," + seen.at(5).record->camera, ",north");
}

TEST_P(InFlight, StoppingLosesNoRecord) {
  const Scratch folder;
  {
    Rig rig(whole_line() + kThree + " location=" + folder / "out.jsonl");
    rig.push(Film::of());
  }
  EXPECT_EQ(std::ranges::count(content_of(folder / "out.jsonl"), '\n'), std::ssize(Film::of().frames));
}

TEST_P(InFlight, AnErrorStopsTheSourceAndIsPostedOnce) {
  Rig rig(whole_line() + kThree + " ! identity error-after=3");
  EXPECT_REFUSAL(
      {
        rig.push(Film::of(), 0, 4);
        rig.drain();
        rig.push(Film::of(), 4, 5);
      },
      cli::BusError, "Failed after iterations");
  EXPECT_EQ(rig.end_stream().size(), 2U);
}

// Downstream gives this answer to one frame.
void answer_with(Rig& rig, size_t frame, GstFlowReturn flow) {
  add_probe(Ref(gst_element_get_static_pad(rig.pipeline().element("belt").get(), "src")).get(),
            GST_PAD_PROBE_TYPE_BUFFER, [=](GstPad* /*pad*/, GstPadProbeInfo& info) {
              if (GST_BUFFER_PTS(GST_PAD_PROBE_INFO_BUFFER(&info)) != frame * kPeriod)
                return GST_PAD_PROBE_OK;
              gst_buffer_unref(GST_PAD_PROBE_INFO_BUFFER(&info));
              GST_PAD_PROBE_INFO_FLOW_RETURN(&info) = flow;
              return GST_PAD_PROBE_HANDLED;
            });
}

TEST_P(InFlight, ASegmentThatDownstreamEndedDoesNotEndTheNext) {
  Rig rig(whole_line() + kThree);
  answer_with(rig, 3, GST_FLOW_EOS);
  rig.push(Film::of(), 0, 4);
  rig.segment();
  rig.push(Film::of(), 4);
  EXPECT_EQ(rig.end_stream().size(), Film::of().frames.size() - 1);
}

TEST_P(InFlight, ARefusalOfTheLastFrameIsAnError) {
  Rig rig(whole_line() + kThree);
  answer_with(rig, 3, GST_FLOW_NOT_NEGOTIATED);
  rig.push(Film::of(), 0, 4);
  EXPECT_REFUSAL(rig.end_stream(), cli::BusError, "Internal data stream error");
}

TEST_P(InFlight, AFileThatFailsInMidStreamIsAnError) {
  const Scratch folder;
  const std::string pipe = folder / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), S_IRWXU), 0);
  Descriptor reader(open(pipe.c_str(), O_RDONLY | O_NONBLOCK));
  const auto handler = std::signal(SIGPIPE, SIG_IGN);
  Rig rig(whole_line() + kThree + " location=" + pipe);
  Gate gate(rig, 2);
  rig.push(Film::of(), 0, 3);
  ASSERT_TRUE(gate.is_reached());
  reader = Descriptor();
  gate.open();
  EXPECT_REFUSAL((rig.push(Film::of(), 3), rig.end_stream()), cli::BusError, "results file");
  rig.set_state(GST_STATE_NULL);
  std::signal(SIGPIPE, handler);
}

TEST_P(InFlight, UnsetItTakesAGpuAndASourceThatIsNotLive) {
  const Clip clip = Clip::render(kSmallCamera, 2, "identity");
  for (const auto source : {DeviceLine::Source::recording, DeviceLine::Source::live}) {
    DeviceLine line(clip, on_back_end("beltmonitor @ name=monitor ! fakesink"), source);
    line.push(2);
    int frames = -1;
    g_object_get(line.pipeline().element("monitor").get(), "frames-in-flight", &frames, nullptr);
    EXPECT_EQ(frames > 0, on_gpu() && source == DeviceLine::Source::recording);
  }
}

// Any object can keep the count.
Ref<gst_cuda::Context> stand_in_context() {
  return Ref(GST_OBJECT(gst_object_ref_sink(gst_pad_new("context", GST_PAD_SRC))));
}

TEST(Pace, PaysOnlyWhileMostFramesComeSoon) {
  const auto share_of_brisk = [](const std::function<Clock::duration(int)>& gap) {
    Pace pace(stand_in_context().get(), GST_TYPE_ELEMENT, 2);
    Clock::time_point now = Clock::now();
    int brisk = 0;
    for (int i = 0; i < 1000; ++i) brisk += pace.pays(now += gap(i)) ? 1 : 0;
    return brisk / 1000.0;
  };
  EXPECT_GT(share_of_brisk([](int i) { return i % 50 == 49 ? 5000us : 100us; }), 0.97);
  EXPECT_EQ(share_of_brisk([](int /*i*/) { return 1300us; }), 0);
  EXPECT_EQ(share_of_brisk([](int i) { return i % 4 == 0 ? 5000us : 100us; }), 0) << "a decoder's bursts";
}

TEST(Pace, PaysOnlyWhileTheLinesOfAContextLeaveCores) {
  const Ref<gst_cuda::Context> context = stand_in_context();
  Pace of_another_type(context.get(), GST_TYPE_BIN, 16);
  std::vector<Pace> lines;
  std::generate_n(std::back_inserter(lines), 8, [&] { return Pace(context.get(), GST_TYPE_ELEMENT, 16); });
  std::mt19937 random(5);
  Clock::time_point now = Clock::now();
  const auto share_that_pays = [&](size_t running) {
    constexpr int kFrames = 20000;
    int paying = 0;
    for (int i = 0; i < kFrames; ++i) {
      paying += lines[random() % running].pays(now += 10us) ? 1 : 0;
      of_another_type.pays(now);
    }
    return 1.0 * paying / kFrames;
  };
  EXPECT_GT(share_that_pays(3), 0.98);
  EXPECT_LT(share_that_pays(6), 0.03);
  EXPECT_LT(share_that_pays(8), 0.01);
  EXPECT_GT(share_that_pays(1), 0.99) << "once the others have ended";
}

TEST(Relay, TakesEveryJobThroughEveryStageInOrder) {
  constexpr int kJobs = 20000;
  for (const int places : {1, 3}) {
    std::vector<int> values(places);
    std::vector<int> results;
    {
      Relay relay(2, places, [&](int stage, int place) {
        stage == 0 ? static_cast<void>(values[place] *= 2) : results.push_back(values[place]);
      });
      for (int job = 0; job < kJobs; ++job) {
        values[relay.next_place()] = job;
        relay.submit();
        if (job % 1000 == 0) std::this_thread::sleep_for(1ms);  // so that the threads fall asleep
      }
    }
    ASSERT_EQ(std::ssize(results), kJobs);
    for (int job = 0; job < kJobs; ++job) ASSERT_EQ(results[job], 2 * job);
  }
}

}  // namespace
}  // namespace beltvision::test
