// Counts, with CUPTI, what is copied across the bus once a stream is running. The results are not copied: a
// kernel writes them to the host.
#include <cupti.h>

#include "tests/elements/launch.hpp"
#include "tests/support/device_line.hpp"
#include "tests/support/onnx.hpp"

namespace beltvision::test {
namespace {

constexpr Size kCamera{1280, 720};
constexpr double kFrameBytes = 1.5 * kCamera.width * kCamera.height;
constexpr int kWarmUp = 10, kCounted = 20;

// For each frame.
struct Traffic {
  double up = 0, down = 0, largest_up = 0, kernels = 0, allocations = 0, waits = 0;
};

class Counter {
 public:
  static void start() {
    ASSERT_EQ(cuptiActivityRegisterCallbacks(lend_buffer, read_buffer), CUPTI_SUCCESS);
    totals() = {};
    for (const CUpti_ActivityKind kind : kKinds) ASSERT_EQ(cuptiActivityEnable(kind), CUPTI_SUCCESS);
  }

  static Traffic stop() {
    for (const CUpti_ActivityKind kind : kKinds) cuptiActivityDisable(kind);
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    const Traffic& t = totals();
    const Traffic each{t.up / kCounted,      t.down / kCounted,        t.largest_up,
                       t.kernels / kCounted, t.allocations / kCounted, t.waits / kCounted};
    fmt::print(
        "Measured: a frame has {:.0f} bytes up, {:.0f} bytes down, {} kernels, {} allocations, {} waits\n",
        each.up, each.down, each.kernels, each.allocations, each.waits);
    return each;
  }

 private:
  static constexpr std::array kKinds{CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                     CUPTI_ACTIVITY_KIND_RUNTIME};

  // CUPTI's callbacks carry no pointer of ours.
  static Traffic& totals() {
    static Traffic traffic;
    return traffic;
  }

  static void lend_buffer(uint8_t** buffer, size_t* size, size_t* max_records) {
    *size = size_t{4} << 20;
    *buffer = new uint8_t[*size];
    *max_records = 0;
  }

  static void read_buffer(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer, size_t /*size*/,
                          size_t used) {
    CUpti_Activity* record = nullptr;
    while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) count(*record);
    delete[] buffer;
  }

  static void count(const CUpti_Activity& record) {
    Traffic& t = totals();
    if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) ++t.kernels;
    if (record.kind == CUPTI_ACTIVITY_KIND_RUNTIME) {
      const auto call = reinterpret_cast<const CUpti_ActivityAPI&>(record).cbid;
      if (call == CUPTI_RUNTIME_TRACE_CBID_cudaMalloc_v3020 ||
          call == CUPTI_RUNTIME_TRACE_CBID_cudaMallocHost_v3020)
        ++t.allocations;
      if (call == CUPTI_RUNTIME_TRACE_CBID_cudaStreamSynchronize_v3020 ||
          call == CUPTI_RUNTIME_TRACE_CBID_cudaEventSynchronize_v3020)
        ++t.waits;
    }
    if (record.kind != CUPTI_ACTIVITY_KIND_MEMCPY) return;
    const auto& copy =
        reinterpret_cast<const CUpti_ActivityMemcpy5&>(record);  // later versions only add fields
    const auto bytes = static_cast<double>(copy.bytes);
    if (copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH || copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_ATOH)
      t.down += bytes;
    if (copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD ||
        copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOA) {
      t.up += bytes;
      t.largest_up = std::max(t.largest_up, bytes);
    }
  }
};

class Transfers : public testing::Test {
 protected:
  void SetUp() override { NEEDS_GPU(); }

  // Frames in flight would fill their pools at no certain time.
  static Traffic traffic_of(const std::string& before, const std::string& end) {
    const Clip clip = Clip::render(kCamera, 4, before);
    DeviceLine line(clip,
                    with_files("cudawarp config={config} width=1280 height=720 ! " + std::string(kAnalysis) +
                               " name=monitor ! " + end),
                    DeviceLine::Source::live);
    line.push(kWarmUp);
    Counter::start();
    line.push(kCounted);
    EXPECT_GE(line.records()[0]->items.size(), 15U);
    return Counter::stop();
  }
};

TEST_F(Transfers, TheResultsComeBackWithTwoWaitsAndNoCopy) {
  const Traffic traffic = traffic_of("cudawarp", "fakesink");
  EXPECT_EQ(traffic.up, 0);
  EXPECT_EQ(traffic.down, 0);
  EXPECT_GE(traffic.kernels, 5);
  EXPECT_EQ(traffic.allocations, 0);
  EXPECT_EQ(traffic.waits, 2);
}

TEST_F(Transfers, FramesInFlightAreNotCopiedAndSoonAllocateNothing) {
  const Clip clip = Clip::render(kCamera, 4, "cudawarp");
  DeviceLine line(clip, with_files(line_on("cuda").substr(3) +
                                   " name=monitor frames-in-flight=2 ! identity sleep-time=500 ! fakesink"));
  line.push(10 * kWarmUp);
  Counter::start();
  line.push(kCounted);
  const Traffic traffic = Counter::stop();
  EXPECT_EQ(traffic.up + traffic.down, 0);
  EXPECT_EQ(traffic.allocations, 0);
  EXPECT_NEAR(traffic.waits, 3, 0.5)
      << "for the found lines, for the guesses, and for the motion and the boxes";
}

TEST_F(Transfers, SystemMemoryIsUploadedOnce) {
  EXPECT_EQ(traffic_of("identity", "fakesink").up, kFrameBytes);
}

TEST_F(Transfers, AHostConsumerGetsOneCopyAndTheKernelsStayOnTheGpu) {
  const Traffic without = traffic_of("cudawarp", "fakesink");
  const Traffic with = traffic_of("cudawarp", "beltoverlay ! videoconvert ! openh264enc ! fakesink");
  EXPECT_EQ(with.down, without.down + kFrameBytes);
  EXPECT_LT(with.up, kFrameBytes / 20) << "only the overlay's strokes";
  EXPECT_EQ(with.kernels, without.kernels + 1);
}

TEST_F(Transfers, ANetworksInputAndOutputStayOnTheCard) {
  NEEDS_CUDA_PROVIDER();
  const Scratch folder;
  const char* given = std::getenv("BELTVISION_TEST_NETWORK");
  const Onnx network = Onnx::of_constant({320, 320}, {1, 5, 2100}, std::vector<float>(size_t{5} * 2100));
  const Clip clip = Clip::render(kCamera, 4, "cudawarp");
  DeviceLine line(
      clip,
      "cudainfer backend=cuda model=" + (given != nullptr ? given : folder.write("a.onnx", network.bytes())) +
          " ! rboxnms ! beltmonitor name=monitor ! fakesink",
      DeviceLine::Source::live);
  line.push(kWarmUp);
  Counter::start();
  line.push(kCounted);
  const Traffic traffic = Counter::stop();
  EXPECT_LE(traffic.largest_up, 1024)
      << "only the pointers and sizes that ONNX Runtime gives its own kernels";
  EXPECT_EQ(traffic.down, 0);
  EXPECT_EQ(traffic.allocations, 0);
  EXPECT_EQ(traffic.waits, 1);
}

TEST_F(Transfers, NoFrameCrossesFromDecodebinToTheRecord) {
  NEEDS_GPU_FEATURE(Ref(gst_element_factory_find("nvh264dec")), "GStreamer's nvh264dec is absent");
  gst_plugin_feature_set_rank(GST_PLUGIN_FEATURE(Ref(gst_element_factory_find("nvh264dec")).get()),
                              GST_RANK_PRIMARY + 10);
  const Scratch folder;
  cli::Pipeline("belttestsrc num-buffers=50 ! openh264enc ! h264parse ! mp4mux ! filesink location=" +
                folder / "belt.mp4")
      .play();
  cli::Pipeline pipeline(with_files("filesrc location=" + folder / "belt.mp4" + " ! decodebin" +
                                    line_on("auto") + " name=monitor ! fakesink"));
  int frames = 0;
  Traffic traffic;
  pipeline.watch("monitor", [&](GstBuffer* /*frame*/, GstPad* /*pad*/) {
    if (++frames == kWarmUp) Counter::start();
    if (frames == kWarmUp + kCounted) traffic = Counter::stop();
  });
  pipeline.play();
  EXPECT_EQ(traffic.down, 0);
  EXPECT_LT(traffic.largest_up, kFrameBytes / 10) << "only the compressed stream may go up";
  EXPECT_GE(traffic.kernels, 5);
}

}  // namespace
}  // namespace beltvision::test
