// CUDA memory, contexts and streams. The Gpu suite also runs on the simulated GPU.
#include <set>

#include "elements/base/probes.hpp"
#include "tests/elements/launch.hpp"
#include "tests/support/device_line.hpp"

namespace beltvision::test {
namespace {

class Gpu : public testing::Test {
 protected:
  void SetUp() override { NEEDS_GPU(); }

  static const Outcome& on_cpu() {
    static const Outcome kOutcome = launch(camera(6) + line_on("cpu") + " ! beltoverlay");
    return kOutcome;
  }

  static void expect_as_on_cpu(const Outcome& outcome) {
    EXPECT_EQ(outcome.json, on_cpu().json);
    EXPECT_TRUE(outcome.pixels == on_cpu().pixels);
  }
};

TEST_F(Gpu, GivesTheCpusRecordsAndPixelsInCudaMemory) {
  for (const std::string format : {"NV12", "I420", "GRAY8"}) {
    const Outcome cpu = launch(camera(6, format) + line_on("cpu") + " ! beltoverlay");
    const Outcome gpu = launch(camera(6, format) + line_on("auto") + " ! beltoverlay");
    EXPECT_EQ(cpu.backend, Backend::cpu);
    EXPECT_EQ(gpu.backend, Backend::cuda);
    EXPECT_TRUE(gpu.format.cuda_memory);
    EXPECT_EQ(gpu.json, cpu.json) << format;
    EXPECT_TRUE(format == "GRAY8" || gpu.pixels == cpu.pixels) << format;
    EXPECT_EQ(gpu.format.black(), cpu.format.black());
  }
}

TEST_F(Gpu, AHostConsumerDoesNotMoveTheWork) {
  const Outcome outcome =
      launch(camera(6) + line_on("auto") +
             " ! beltoverlay ! identity name=end ! videoconvert ! video/x-raw,format=RGB ! fakesink");
  EXPECT_FALSE(outcome.format.cuda_memory);
  EXPECT_EQ(outcome.backend, Backend::cuda);
  expect_as_on_cpu(outcome);
  const Outcome before =
      launch(camera(1) + line_on("auto") +
             " ! identity name=end ! beltoverlay ! videoconvert ! video/x-raw,format=RGB ! fakesink");
  EXPECT_TRUE(before.format.cuda_memory);
}

TEST_F(Gpu, AnalysesFramesInSystemMemory) {
  const Outcome outcome =
      launch(camera(6) + " ! cudawarp config={config} ! video/x-raw ! " + kAnalysis + " ! beltoverlay");
  EXPECT_EQ(outcome.backend, Backend::cuda);
  expect_as_on_cpu(outcome);
}

TEST_F(Gpu, OffersPinnedMemoryAndReadsItBeforeItIsUsedAgain) {
  const std::string source = camera(6, "I420") + " ! videoconvert name=source ! video/x-raw,format=NV12 ! ";
  for (const char* ours : {"cudawarp config={config}", "cudahough"}) {
    cli::Pipeline pipeline(with_files(source + ours + " ! fakesink"));
    std::set<std::string> allocators;
    pipeline.watch("source", [&](GstBuffer* frame, GstPad* /*pad*/) {
      GstAllocator* allocator = nullptr;
      const Owned<GstStructure> config(gst_buffer_pool_get_config(frame->pool));
      gst_buffer_pool_config_get_allocator(config.get(), &allocator, nullptr);
      allocators.insert(allocator != nullptr ? G_OBJECT_TYPE_NAME(allocator) : "none");
    });
    pipeline.play();
    EXPECT_EQ(allocators, std::set<std::string>{"BeltvisionPinnedAllocator"}) << ours;
  }
  const std::string rest = " ! queue ! " + std::string(kAnalysis);
  EXPECT_EQ(launch(source + "cudawarp config={config}" + rest).json,
            launch(source + "identity" + line_on("cpu")).json);
}

TEST_F(Gpu, AFrameIsFinishedWhenItLeavesOurElements) {
  const std::string expected = launch(camera(6) + " ! cudawarp config={config} backend=cpu").pixels;
  for (const char* rest :
       {"", " ! queue", " ! cudacohog", " ! cudacohog ! queue ! cudahough", " ! cudawarp"}) {
    EXPECT_TRUE(launch(camera(6) + " ! cudawarp config={config}" + rest).pixels == expected) << rest;
  }
}

TEST_F(Gpu, ThePaddingOfItsFramesIsZero) {
  cli::Pipeline pipeline(camera(3) + " ! cudawarp name=warp width=101 height=50 ! fakesink");
  int frames = 0;
  pipeline.watch("warp", [&](GstBuffer* frame, GstPad* pad) {
    const MappedFrame mapped(frame, VideoFormat(Ref(gst_pad_get_current_caps(pad)).get()), GST_MAP_READ,
                             true);
    const Plane luma = mapped.image().luma();
    std::vector<uint8_t> padding(luma.pitch - luma.width, 1);
    Device& gpu = *Meta<ChainMeta>::find(frame)->placement.device;
    const DeviceScope scope(gpu);
    gpu.copy(padding.data(), luma.row(luma.height - 1) + luma.width, padding.size());
    gpu.wait();
    EXPECT_EQ(std::ranges::max(padding), 0);
    ++frames;
  });
  pipeline.play();
  EXPECT_EQ(frames, 3);
}

TEST_F(Gpu, ElementsMayDisagreeAboutTheBackEnd) {
  for (int choice = 1; choice < 64; choice += 3) {
    std::string description = camera(6);
    int bit = 0;
    for (const char* element : {"cudawarp config={config}", "cudacohog model={model}", "cudahough", "rboxnms",
                                "beltmonitor", "beltoverlay"}) {
      description += fmt::format(" ! {} backend={}", element, (choice >> bit++ & 1) != 0 ? "cuda" : "cpu");
    }
    SCOPED_TRACE(description);
    expect_as_on_cpu(launch(description));
  }
}

TEST_F(Gpu, ThreadsBetweenTheElementsChangeNothing) {
  expect_as_on_cpu(
      launch(camera(6) +
             " ! cudawarp ! queue ! cudawarp config={config} ! queue ! cudacohog model={model} ! queue ! "
             "cudahough ! queue ! rboxnms ! queue ! beltmonitor ! queue ! beltoverlay"));
}

// A dropped frame may be freed at once, and the next frame must not start kernels that read it.
TEST_F(Gpu, FramesMayBeDroppedBetweenTheElements) {
  const auto records_on = [](const char* backend) {
    cli::Pipeline pipeline(with_files(
        camera(12) +
        fmt::format(" ! cudawarp config={{config}} backend={0} ! cudacohog model={{model}} backend={0} ! "
                    "cudahough name=finder backend={0} ! rboxnms backend={0} ! beltmonitor "
                    "name=end backend={0} ! fakesink",
                    backend)));
    const Ref source(gst_element_get_static_pad(pipeline.element("finder").get(), "src"));
    add_probe(source.get(), GST_PAD_PROBE_TYPE_BUFFER,
              [frames = 0](GstPad* /*pad*/, GstPadProbeInfo& info) mutable {
                if (++frames % 3 != 0) return GST_PAD_PROBE_OK;
                // Its memory then does not return to the pool.
                GST_BUFFER_FLAG_SET(GST_PAD_PROBE_INFO_BUFFER(&info), GST_BUFFER_FLAG_TAG_MEMORY);
                return GST_PAD_PROBE_DROP;
              });
    Outcome outcome;
    pipeline.watch("end", [&](GstBuffer* frame, GstPad* pad) { outcome.take(frame, pad); });
    pipeline.play();
    EXPECT_EQ(outcome.records.size(), 8U);
    return outcome.json;
  };
  EXPECT_EQ(records_on("cuda"), records_on("cpu"));
}

TEST_F(Gpu, TheOverlayLeavesAnotherBranchClean) {
  const std::string line = camera(6) + line_on("auto") + " ! tee name=fork ";
  expect_as_on_cpu(
      launch(line + "! queue ! beltoverlay ! identity name=end ! fakesink fork. ! queue ! fakesink"));
  EXPECT_TRUE(
      launch(line + "! queue ! beltoverlay ! fakesink fork. ! queue ! identity name=end ! fakesink").pixels ==
      launch(camera(6) + line_on("cpu")).pixels);
}

TEST_F(Gpu, AChainSharesOneStreamAndLetsGoOfItsContext) {
  GWeakRef context{};
  {
    std::array<DevicePtr, 2> devices;
    cli::Pipeline pipeline(with_files(camera(3) + " ! beltvision config={config} model={model} ! fakesink"));
    pipeline.watch("cudawarp", [&](GstBuffer* frame, GstPad* /*pad*/) {
      const ChainMeta& chain = *Meta<ChainMeta>::find(frame);
      EXPECT_TRUE(chain.queued) << "cudawarp waited";
      devices[0] = chain.placement.device;
      g_weak_ref_set(&context, chain.placement.context.get());
    });
    pipeline.watch("beltmonitor", [&](GstBuffer* frame, GstPad* /*pad*/) {
      devices[1] = Meta<ChainMeta>::find(frame)->placement.device;
    });
    pipeline.play();
    EXPECT_TRUE(devices[0] != nullptr && devices[0] == devices[1]);
  }
  EXPECT_FALSE(Ref(static_cast<GstObject*>(g_weak_ref_get(&context))));
  g_weak_ref_clear(&context);
}

// The clip's frames come from a pipeline of their own, and so from another context than the line starts with.
TEST_F(Gpu, AdoptsTheContextOfItsFrames) {
  const Clip clip = Clip::render(kSmallCamera, 4, "cudawarp");
  DeviceLine line(clip, with_files(line_on("cuda").substr(3) + " name=monitor ! fakesink"));
  line.push(8);
  for (size_t i = 0; i < clip.frames.size(); ++i) {
    EXPECT_LT(compare(*line.records()[i], *Meta<TruthMeta>::find(clip.frames[i].get())->record).drift_mm,
              0.5);
  }
}

// With these the driver may use neither the code that was compiled for the card, nor compile any. It reads
// them once, so the test runs in a process of its own.
TEST_F(Gpu, ACardThatCannotLoadOurKernelsIsNotUsed) {
  constexpr int kLoadedAnyway = 2;
  const auto check = [] {
    try {
      open_gpu(0);
      std::_Exit(kLoadedAnyway);
    } catch (const std::runtime_error& error) {
      std::puts(error.what());
    }
    EXPECT_EQ(launch(camera(1) + " ! cudawarp rotate=5 ! cudahough").backend, Backend::cpu);
    EXPECT_REFUSAL(launch(camera(1) + " ! cudawarp backend=cuda"), cli::BusError,
                   "CUDA back end was asked for");
    std::fflush(stdout);
    std::_Exit(HasFailure() ? 1 : 0);
  };
  constexpr std::array kSwitches{"CUDA_FORCE_PTX_JIT", "CUDA_DISABLE_PTX_JIT", "CUDA_CACHE_DISABLE"};
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  for (const char* name : kSwitches) g_setenv(name, "1", TRUE);
  bool loaded = false;
  const auto ended_well = [&](int status) {
    loaded = testing::ExitedWithCode(kLoadedAnyway)(status);
    return loaded || testing::ExitedWithCode(0)(status);
  };
  EXPECT_EXIT(check(), ended_well, "");
  for (const char* name : kSwitches) g_unsetenv(name);
  if (loaded) GTEST_SKIP() << "this driver loads the kernels in spite of its switches";
}

class NvidiaElements : public Gpu {};

TEST_F(NvidiaElements, LinkOnBothSides) {
  NEEDS_GPU_FEATURE(Ref(gst_element_factory_find("cudaupload")), "GStreamer's nvcodec plugin is absent");
  expect_as_on_cpu(launch(camera(6) + " ! cudaupload ! video/x-raw(memory:CUDAMemory)" + line_on("cuda") +
                          " ! beltoverlay ! cudadownload ! video/x-raw"));
  expect_as_on_cpu(launch(camera(6) + " ! cudaupload ! video/x-raw(memory:CUDAMemory)" + line_on("cpu") +
                          " ! beltoverlay"));
}

}  // namespace
}  // namespace beltvision::test
