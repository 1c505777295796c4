// Contexts and streams that belong to others.
#include <dlfcn.h>

#include <thread>

#include "elements/compat.hpp"
#include "tests/elements/harness.hpp"
#include "tests/elements/launch.hpp"

namespace beltvision::test {
namespace {

class Contexts : public testing::Test {
 protected:
  void SetUp() override {
    NEEDS_GPU();
    ASSERT_TRUE(gst_cuda_load_library());
    gst_cuda_context_get_type();
    context = Ref(gst_cuda_context_new(0));
    ASSERT_TRUE(gst_cuda_context_push(context.get()));
  }
  void TearDown() override {
    if (context) gst_cuda_context_pop(nullptr);
  }

  Ref<GstCudaContext> context;
};

// The tests do not link the driver, so that they start without one.
#define DRIVER(name) \
  reinterpret_cast<decltype(&name)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), G_STRINGIFY(name)))

std::string whole_line(int frames) {
  return camera(frames) + line_on("cuda") + " ! beltoverlay name=last ! fakesink";
}

TEST_F(Contexts, FiftyPipelinesEachLetGoOfTheirOwn) {
  std::vector<int64_t> free_megabytes;
  for (int i = 0; i < 50; ++i) {
    GWeakRef used{};
    {
      cli::Pipeline pipeline(with_files(whole_line(10)));
      pipeline.watch("last", [&](GstBuffer* frame, GstPad* /*pad*/) {
        g_weak_ref_set(&used, gst_cuda::context_of(frame));
      });
      pipeline.play();
    }
    ASSERT_FALSE(Ref(static_cast<GstObject*>(g_weak_ref_get(&used))));
    g_weak_ref_clear(&used);
    size_t free = 0;
    size_t total = 0;
    ASSERT_EQ(DRIVER(cuMemGetInfo)(&free, &total), CUDA_SUCCESS);
    free_megabytes.push_back(static_cast<int64_t>(free >> 20));
  }
  EXPECT_LE(free_megabytes[1] - free_megabytes.back(), 16) << "other processes on the card count too";
}

TEST_F(Contexts, OneOfTheApplicationsServesFivePipelinesInTurn) {
  const int references = GST_OBJECT_REFCOUNT_VALUE(context.get());
  std::vector<std::string> results;
  for (int i = 0; i < 5; ++i) {
    Outcome outcome;
    cli::Pipeline pipeline(with_files(whole_line(3)));
    gst_element_set_context(pipeline.get(), Ref(gst_context_new_cuda_context(context.get())).get());
    pipeline.watch("last", [&](GstBuffer* frame, GstPad* pad) {
      EXPECT_EQ(gst_cuda::context_of(frame), GST_OBJECT(context.get()));
      outcome.take(frame, pad);
    });
    pipeline.play();
    results.push_back(outcome.json + outcome.pixels);
  }
  EXPECT_EQ(std::count(results.begin(), results.end(), results[0]), 5);
  EXPECT_EQ(GST_OBJECT_REFCOUNT_VALUE(context.get()), references);
}

void hold_up(CUstream stream) {
  const auto sleep = [](void* /*data*/) { std::this_thread::sleep_for(std::chrono::milliseconds(100)); };
  ASSERT_EQ(DRIVER(cuLaunchHostFunc)(stream, sleep, nullptr), CUDA_SUCCESS);
}

void fill_slowly(CUstream stream, CUdeviceptr memory, int value, size_t bytes) {
  hold_up(stream);
  ASSERT_EQ(DRIVER(cuMemsetD8Async)(memory, value, bytes, stream), CUDA_SUCCESS);
}

constexpr const char* kSmallOnDevice =
    "video/x-raw(memory:CUDAMemory),format=NV12,width=64,height=48,framerate=30/1";

// With a stream of its own from 1.24 on.
std::pair<Ref<GstBuffer>, CUstream> frame_on_device(GstCudaContext* context, const VideoFormat& format) {
  gst_cuda_memory_init_once();
#if GST_CHECK_VERSION(1, 24, 0)
  GstCudaStream* stream = gst_cuda_stream_new(context);
  CUstream handle = gst_cuda_stream_get_handle(stream);
  GstMemory* memory = gst_cuda_allocator_alloc(nullptr, context, stream, &format.info);
  gst_cuda_stream_unref(stream);
#else
  CUstream handle = nullptr;
  GstMemory* memory = gst_cuda_allocator_alloc(
      GST_CUDA_ALLOCATOR(Ref(gst_allocator_find(GST_CUDA_MEMORY_TYPE_NAME)).get()), context, &format.info);
#endif
  Ref frame(gst_buffer_new());
  gst_buffer_append_memory(frame.get(), memory);
  GstVideoInfo& layout = GST_CUDA_MEMORY_CAST(memory)->info;
  gst_buffer_add_video_meta_full(frame.get(), GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_NV12, 64, 48, 2,
                                 layout.offset, layout.stride);
  return {std::move(frame), handle};
}

// Before 1.24, memory has no stream, and its producer must wait.
TEST_F(Contexts, AFrameThatIsStillBeingWrittenIsWaitedFor) {
  Harness warp("cudawarp rotate=180");
  const VideoFormat format = warp.take_caps(kSmallOnDevice);
  for (int n = 1; n < 6; ++n) {
    auto [frame, stream] = frame_on_device(context.get(), format);
    {
      const MappedFrame mapped(frame.get(), format, GST_MAP_WRITE, true);
      fill_slowly(stream, reinterpret_cast<CUdeviceptr>(mapped.image().luma().data), n,
                  gst_buffer_get_size(frame.get()));
      if (stream == nullptr) DRIVER(cuStreamSynchronize)(stream);
    }
    EXPECT_EQ(warp.picture_from(std::move(frame)).components[0], std::vector<int>(size_t{64} * 48, n));
  }
}

// The host has written the frame, so our own map starts its upload, on a stream that is busy. Each frame is
// new, since one that was uploaded before is still marked as unfinished.
TEST_F(Contexts, AnUploadThatOurMapStartsIsWaitedFor) {
  Harness warp("cudawarp rotate=180 backend=cuda");
  const VideoFormat format = warp.take_caps(kSmallOnDevice);
  for (int n = 1; n < 6; ++n) {
    const auto [frame, stream] = frame_on_device(context.get(), format);
    gst_buffer_memset(frame.get(), 0, n, gst_buffer_get_size(frame.get()));
    hold_up(stream);
    EXPECT_EQ(warp.picture_from(frame).at(0, 30, 20), n);
    DRIVER(cuStreamSynchronize)(stream);
  }
}

#if GST_CHECK_VERSION(1, 24, 0)
// cudaconvert lets go of each frame with its kernel still queued, here behind a stream that is held up. A
// sink that offers no pool has it work on a stream of its own.
TEST_F(Contexts, AFrameThatCudaconvertStillReadsIsNotUsedAgain) {
  NEEDS_GPU_FEATURE(Ref(gst_element_factory_find("cudaconvert")),
                    "cudaconvert is absent; it needs libnvrtc.so");
  constexpr int kFrames = 16, kHeldUp = 8, kHeldFor = 4;
  for (const char* between : {"", "cudahough ! tee ! "}) {
    cli::Pipeline pipeline(fmt::format(
        "videotestsrc name=source num-buffers={} ! video/x-raw,format=NV12,width=64,height=48 ! cudawarp "
        "rotate=180 "
        "backend=cuda ! {}cudaconvert name=converter ! video/x-raw(memory:CUDAMemory),format=I420 ! fakesink "
        "enable-last-sample=false",
        kFrames, between));
    int made = 0;
    pipeline.watch("source", [&](GstBuffer* frame, GstPad* /*pad*/) {
      gst_buffer_memset(frame, 0, 50 + 10 * made++, gst_buffer_get_size(frame));
    });
    // The first frames fill the converter's pool, since allocating may wait.
    std::vector<Ref<GstBuffer>> kept;
    std::vector<int> levels;
    int converted = 0;
    pipeline.watch("converter", [&](GstBuffer* frame, GstPad* pad) {
      kept.push_back(Ref<GstBuffer>::share(frame));
      GstCudaMemory* memory = GST_CUDA_MEMORY_CAST(gst_buffer_peek_memory(frame, 0));
      if (++converted == kHeldUp) {
        kept.clear();
        ASSERT_NE(gst_cuda_memory_get_stream(memory), nullptr);
        gst_cuda_context_push(memory->context);
        hold_up(gst_cuda_stream_get_handle(gst_cuda_memory_get_stream(memory)));
        gst_cuda_context_pop(nullptr);
      }
      if (converted != kHeldUp + kHeldFor) return;
      const VideoFormat format(Ref(gst_pad_get_current_caps(pad)).get());
      for (const Ref<GstBuffer>& one : kept)
        levels.push_back(MappedFrame(one.get(), format, GST_MAP_READ).image().luma().row(20)[30]);
    });
    pipeline.play();
    ASSERT_EQ(levels.size(), size_t{kHeldFor});
    for (int i = 0; i < kHeldFor; ++i) EXPECT_NEAR(levels[i], 50 + 10 * (kHeldUp + i), 1) << between;
  }
}
#endif

TEST_F(Contexts, ATensorThatIsStillBeingWrittenIsWaitedFor) {
  CUstream stream = nullptr;
  CUdeviceptr values = 0;
  ASSERT_EQ(DRIVER(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
  ASSERT_EQ(DRIVER(cuMemAlloc)(&values, 24), CUDA_SUCCESS);
  const BeltvisionTensor tensor{"late", BELTVISION_TENSOR_FLOAT32,       2,
                                {6, 1}, reinterpret_cast<void*>(values), BELTVISION_MEMORY_CUDA,
                                stream};
  for (const char* backend : {"cuda", "cpu"}) {
    Harness nms(fmt::format("rboxnms backend={} {}", backend, kPosting));
    for (const int byte : {0x41, 0x42}) {
      fill_slowly(stream, values, byte, 24);
      const Ref<GstBuffer> frame = nms.frame({8, 8});
      ASSERT_TRUE(beltvision_buffer_add_tensor(frame.get(), &tensor, nullptr, nullptr, nullptr));
      EXPECT_EQ(number(nms.results_from(frame, "boxes").at(0), "cx"), float_of(byte * 0x01010101U));
    }
  }
  DRIVER(cuMemFree)(values);
  DRIVER(cuStreamDestroy)(stream);
}

void break_context(GstCudaContext* context) {
  constexpr const char* kTrap =
      ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry fail() { trap; }";
  ASSERT_TRUE(gst_cuda_context_push(context));
  CUmodule module = nullptr;
  CUfunction fail = nullptr;
  EXPECT_EQ(DRIVER(cuModuleLoadData)(&module, kTrap), CUDA_SUCCESS);
  EXPECT_EQ(DRIVER(cuModuleGetFunction)(&fail, module, "fail"), CUDA_SUCCESS);
  EXPECT_EQ(DRIVER(cuLaunchKernel)(fail, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr), CUDA_SUCCESS);
  EXPECT_NE(DRIVER(cuStreamSynchronize)(nullptr), CUDA_SUCCESS);
  gst_cuda_context_pop(nullptr);
}

// The fault outlasts the context, so the test runs in a process of its own.
TEST_F(Contexts, ABrokenGpuIsNamedWhicheverElementFailsFirst) {
  const auto play = [](bool breaks) {
    cli::Pipeline pipeline(camera(2) +
                           " ! cudawarp backend=cuda name=warp ! identity error-after=1 ! fakesink");
    pipeline.watch("warp", [&](GstBuffer* frame, GstPad* /*pad*/) {
      if (breaks) break_context(GST_CUDA_CONTEXT(gst_cuda::context_of(frame)));
    });
    pipeline.play();
  };
  const auto check = [&] {
    EXPECT_REFUSAL(play(false), cli::BusError, "as requested");
    EXPECT_REFUSAL(play(true), cli::BusError, "The GPU has failed");
    std::fflush(stdout);
    std::_Exit(HasFailure() ? 1 : 0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(check(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace beltvision::test
