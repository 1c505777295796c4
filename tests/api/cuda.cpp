// The application's own context, stream and frames, on a real GPU.
#include <atomic>
#include <thread>

#include "elements/compat.hpp"
#include "elements/memory/driver.hpp"
#include "tests/api/refusal.hpp"
#include "tests/elements/harness.hpp"
#include "tests/elements/launch.hpp"

namespace beltvision::test {
namespace {

// Works as a program that uses the CUDA runtime would: in the primary context.
class Application : public testing::Test {
 protected:
  void SetUp() override {
    NEEDS_GPU();
    ASSERT_EQ(CUDA_DRIVER(cuInit)(0), CUDA_SUCCESS);
    ASSERT_EQ(CUDA_DRIVER(cuDevicePrimaryCtxRetain)(&primary, 0), CUDA_SUCCESS);
    ASSERT_EQ(CUDA_DRIVER(cuCtxPushCurrent)(primary), CUDA_SUCCESS);
    ASSERT_EQ(CUDA_DRIVER(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
  }
  void TearDown() override {
    if (primary == nullptr) return;
    CUDA_DRIVER(cuStreamDestroy)(stream);
    CUcontext popped = nullptr;
    CUDA_DRIVER(cuCtxPopCurrent)(&popped);
    EXPECT_EQ(popped, primary);  // nothing else was left pushed
    CUDA_DRIVER(cuDevicePrimaryCtxRelease)(0);
  }

  CUcontext primary = nullptr;
  CUstream stream = nullptr;
};

TEST_F(Application, ItsContextServesThePipelineAndItsStreamReadsTheResults) {
  const std::string on_cpu = launch(camera(3) + line_on("cpu")).json;
  for (const bool wrapped : {false, true}) {
    const Ref context(wrapped ? beltvision_context_new_wrapped(primary, nullptr)
                              : beltvision_context_new_primary(0, nullptr));
    ASSERT_TRUE(context);
    std::vector<Ref<GstBuffer>> frames;
    {
      cli::Pipeline pipeline(with_files(camera(3) + line_on("cuda") + " name=end ! fakesink"));
      gst_element_set_context(pipeline.get(), context.get());
      pipeline.watch("end",
                     [&](GstBuffer* frame, GstPad*) { frames.push_back(Ref<GstBuffer>::share(frame)); });
      pipeline.play();
    }
    std::string records;
    for (const Ref<GstBuffer>& frame : frames) {
      records += take_text(beltvision_buffer_get_record_json(frame.get(), nullptr));
      BeltvisionRawBoxes raw;
      ASSERT_TRUE(beltvision_buffer_peek_boxes(frame.get(), &raw, nullptr));
      ASSERT_EQ(raw.location.cuda_context, primary);
      BeltvisionRawBox best{};
      CUDA_DRIVER(cuMemcpyDtoHAsync)(&best, reinterpret_cast<CUdeviceptr>(raw.boxes), sizeof best, stream);
      ASSERT_EQ(CUDA_DRIVER(cuStreamSynchronize)(stream), CUDA_SUCCESS);
      BeltvisionBox copied{};
      ASSERT_GT(beltvision_buffer_get_boxes(frame.get(), &copied, 1, nullptr), 0);
      EXPECT_EQ(best.cx, copied.cx);
    }
    EXPECT_EQ(records, on_cpu);
  }
}

#if GST_CHECK_VERSION(1, 24, 0)

// NV12 as a decoder might leave it: padded rows, and spare rows between the planes.
class Frames : public Application {
 protected:
  static constexpr int kWidth = 64, kHeight = 48, kStride = 80, kChromaRow = 50;

  void SetUp() override {
    Application::SetUp();
    if (stream == nullptr) return;
    gst_video_info_set_format(&layout, GST_VIDEO_FORMAT_NV12, kWidth, kHeight);
    layout.fps_n = 30;
    layout.stride[0] = layout.stride[1] = kStride;
    layout.offset[1] = size_t{kStride} * kChromaRow;
    layout.size = size_t{kStride} * (kChromaRow + kHeight / 2);
    ASSERT_EQ(CUDA_DRIVER(cuMemAlloc)(&memory, layout.size), CUDA_SUCCESS);
    wrapper =
        beltvision_frame_wrapper_new(Ref(beltvision_context_new_primary(0, nullptr)).get(), &layout, nullptr);
    ASSERT_NE(wrapper, nullptr);
  }
  void TearDown() override {
    beltvision_frame_wrapper_free(wrapper);
    if (memory != 0) {
      EXPECT_EQ(CUDA_DRIVER(cuMemFree)(memory), CUDA_SUCCESS);  // nobody else has freed it
    }
    Application::TearDown();
  }

  // Row y of the memory gets `first` + y, but only after a delay that a reader must wait out.
  Ref<GstBuffer> late_frame(int first, CUstream writer) {
    written = false;
    const CUhostFn delay = [](void* flag) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      *static_cast<std::atomic<bool>*>(flag) = true;
    };
    CUDA_DRIVER(cuLaunchHostFunc)(writer, delay, &written);
    for (size_t y = 0; y < layout.size / kStride; ++y)
      CUDA_DRIVER(cuMemsetD8Async)(memory + y * kStride, first + y, kStride, writer);
    return Ref(beltvision_frame_wrapper_wrap(wrapper, reinterpret_cast<void*>(memory), writer, count,
                                             &releases, nullptr));
  }

  [[nodiscard]] std::string caps() const {
    return take_text(gst_caps_to_string(Ref(beltvision_frame_wrapper_get_caps(wrapper)).get()));
  }

  static void count(gpointer releases) { ++*static_cast<int*>(releases); }

  GstVideoInfo layout{};
  CUdeviceptr memory = 0;
  BeltvisionFrameWrapper* wrapper = nullptr;
  std::atomic<bool> written = false;
  int releases = 0;
};

TEST_F(Frames, AreReadInPlaceOnceTheirStreamHasWrittenThem) {
  int first = 0;
  for (const char* backend : {"cuda", "cpu"}) {
    Harness warp(fmt::format("cudawarp matrix=1,0,0,0,1,0 width={} height={} backend={}", kWidth + 2, kHeight,
                             backend));  // wider, or the frames would only pass through
    warp.take_caps(caps());
    for (CUstream writer : {stream, stream, CUstream{}}) {
      Ref<GstBuffer> frame = late_frame(first += 10, writer);
      ASSERT_TRUE(frame);
      const Picture picture = warp.picture_from(std::move(frame));
      EXPECT_EQ(picture.at(0, 0, 0), first);
      EXPECT_EQ(picture.at(0, kWidth - 1, kHeight - 1), first + kHeight - 1);
      EXPECT_EQ(picture.at(1, 5, 3), first + kChromaRow + 3);
      EXPECT_EQ(releases, first / 10);
    }
  }
}

TEST_F(Frames, AreNeitherCopiedNorWaitedForAndOutliveTheirWrapper) {
  late_frame(0, stream);  // the first calls load code, which may wait for the GPU
  ASSERT_EQ(CUDA_DRIVER(cuStreamSynchronize)(stream), CUDA_SUCCESS);
  Ref<GstBuffer> frame = late_frame(7, stream);
  EXPECT_FALSE(written);
  beltvision_frame_wrapper_free(std::exchange(wrapper, nullptr));
  GstMapInfo map;
  ASSERT_TRUE(gst_buffer_map(frame.get(), &map, static_cast<GstMapFlags>(GST_MAP_READ | GST_MAP_CUDA)));
  EXPECT_EQ(reinterpret_cast<CUdeviceptr>(map.data), memory);
  gst_buffer_unmap(frame.get(), &map);
  guint8 on_host = 0;
  gst_buffer_extract(frame.get(), kStride, &on_host, 1);
  EXPECT_EQ(on_host, 8);
  EXPECT_EQ(releases, 1);
  frame = {};
  EXPECT_EQ(releases, 2);
}

TEST_F(Frames, InHostMemoryAreRefusedAndReleased) {
  std::vector<guint8> host(layout.size);
  EXPECT_GERROR(beltvision_frame_wrapper_wrap(wrapper, host.data(), stream, count, &releases, &error),
                nullptr, GST_RESOURCE_ERROR, SETTINGS, "CUDA memory");
  EXPECT_EQ(releases, 1);
  EXPECT_TRUE(Ref(beltvision_frame_wrapper_wrap(wrapper, reinterpret_cast<void*>(memory), stream, nullptr,
                                                nullptr, nullptr)));
}

#endif

}  // namespace
}  // namespace beltvision::test
