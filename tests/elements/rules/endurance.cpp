// Many starts, many pipelines, many frames, and too little memory.
#include <dlfcn.h>
#include <malloc.h>

#include <chrono>
#include <iostream>
#include <thread>

#include "tests/elements/rules/rig.hpp"
#include "tests/support/device_line.hpp"

namespace beltvision::test {
namespace {

constexpr double kMegabyte = 1e6;

struct Usage {
  double heap = 0, resident = 0, device = 0;  // in megabytes
  ptrdiff_t threads = 0, files = 0;

  // `gpu` may be null.
  static Usage now(Device* gpu) {
    const auto entries = [](const char* folder) {
      return std::distance(std::filesystem::directory_iterator(folder), {});
    };
    const struct mallinfo2 heap = mallinfo2();
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return {static_cast<double>(heap.uordblks + heap.hblkhd) / kMegabyte, pages * getpagesize() / kMegabyte,
            gpu != nullptr ? in_use_on(*gpu) : 0, entries("/proc/self/task"), entries("/proc/self/fd")};
  }

 private:
  // The tests do not link the driver, so that they start without one.
  static double in_use_on(Device& gpu) {
    const DeviceScope scope(gpu);
    const auto ask = reinterpret_cast<int (*)(size_t*, size_t*)>(
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemGetInfo_v2"));
    size_t free = 0;
    size_t total = 0;
    EXPECT_EQ(ask(&free, &total), 0);
    return static_cast<double>(total - free) / kMegabyte;
  }
};

class Endurance : public UnderRules {
 protected:
  // Each cycle stops at another moment: before a frame, with frames in the queues, or after the end.
  static void cycle(int cycles) {
    const DevicePtr gpu = on_gpu() ? open_gpu(0) : nullptr;
    const Film& film = Film::of("NV12", kSmallCamera, 2);
    const std::string chain = line_with_queues();
    const Seens plain = play(chain, film);
    Rig rig(chain);
    Usage early;
    for (int i = 0; i < cycles; ++i) {
      rig.set_state(GST_STATE_PAUSED);
      if (i % 4 > 0) rig.push(film, 0, 1);
      if (i % 4 > 1) {
        rig.set_state(GST_STATE_PAUSED);
        rig.push(film, 1);
        rig.set_state(GST_STATE_PLAYING);
      }
      if (i % 4 > 2) {
        const Seens seen = rig.end_stream();
        ASSERT_GE(seen.size(), 2U);
        expect_same({seen.end() - 2, seen.end()}, plain);
      }
      rig.set_state(i % 3 == 0 ? GST_STATE_READY : GST_STATE_NULL);
      if (i == 11) early = Usage::now(gpu.get());
    }
    rig.set_state(GST_STATE_NULL);
    const Usage late = Usage::now(gpu.get());
    EXPECT_LT(late.heap - early.heap, 1);
    EXPECT_LT(late.device - early.device, 5);
    EXPECT_LE(late.threads - early.threads, 6) << "GLib keeps a few";
    EXPECT_LE(late.files, early.files);
  }
};
INSTANTIATE_TEST_SUITE_P(, Endurance, testing::Values("OnCpu", "OnGpu"),
                         [](const auto& run) { return run.param; });

TEST_P(Endurance, TwentyFourStateCycles) { cycle(24); }

TEST_P(Endurance, FiveHundredStateCycles) {
  NEEDS_FULL_RUN();
  cycle(500);
}

TEST_P(Endurance, EightPipelinesInThreadsKeepToTheirOwnFrames) {
  struct Job {
    std::string chain;
    const Film* film;
    Seens alone;
  };
  std::vector<Job> jobs;
  for (int i = 0; i < 8; ++i) {
    Job job{i % 2 == 0 ? whole_line() + " n-threads=3" : line_with_queues(),
            &Film::of(i % 4 < 2 ? "NV12" : "I420", {512 + 32 * i, 288 + 18 * i}, 4)};
    job.alone = play(job.chain, *job.film);
    jobs.push_back(job);
  }
  std::vector<std::jthread> threads;
  threads.reserve(jobs.size());
  for (const Job& job : jobs) {
    threads.emplace_back([&job] {
      for (int round = 0; round < 2; ++round)
        EXPECT_NO_THROW(expect_same(play(job.chain, *job.film), job.alone));
    });
  }
}

// Says how far it is, so that a run which was stopped shows whether it was slow or stuck.
void push_tenth(DeviceLine& line, int frames, int tenth) {
  const auto start = std::chrono::steady_clock::now();
  const int count = frames / 10;
  line.push(count);
  const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
  std::cout << fmt::format("{} of {} frames, at {:.0f} us each", tenth * count, frames, took.count() / count)
            << '\n'
            << std::flush;
}

// The line with all that it can put out, on the far `share` of the belt. The clip goes round, so items keep
// coming and going.
void soak(const std::string& backend, Size camera, double share, int frames,
          DeviceLine::Source source = DeviceLine::Source::recording, const std::string& flights = "") {
  const bool on_gpu = backend == "cuda";
  const DevicePtr gpu = on_gpu ? open_gpu(0) : nullptr;
  const Scratch folder;
  Calibration belt = Scene::calibration(camera);
  belt.corners = Homography::from_unit_square(belt.corners)(Quad{{{0, 0}, {1, 0}, {1, share}, {0, share}}});
  belt.length_mm = belt.length_mm.value() * share;
  save_config(folder / "line.toml", {belt});
  Clip clip;
  cli::Pipeline filming(
      fmt::format("belttestsrc scene=centred num-buffers=20 ! "
                  "video/x-raw,format=NV12,width={},height={},framerate=30/1 ! "
                  "cudawarp backend={} ! identity name=end ! fakesink",
                  camera.width, camera.height, backend));
  clip.take_from(filming);
  DeviceLine line(
      clip,
      with_files("cudawarp config=" + folder / "line.toml" + " backend=" + backend + " ! " + kAnalysis +
                 " name=monitor location=/dev/null export-metas=true post-messages=false " + flights +
                 " ! beltoverlay name=overlay " + flights + " ! fakesink"),
      source);
  // The pools grow to the most frames that were ever in flight. A sink that stalls brings that about at once,
  // and a second stall must add nothing.
  line.pipeline().watch("overlay", [frames, seen = 0](GstBuffer* /*frame*/, GstPad* /*pad*/) mutable {
    if (++seen == frames / 20 || seen == frames / 2)
      std::this_thread::sleep_for(std::chrono::milliseconds(500));
  });
  line.push(static_cast<int>(clip.frames.size()));
  std::vector<size_t> items;
  for (const auto& record : line.records()) items.push_back(record->items.size());
  push_tenth(line, frames, 1);
  const Usage early = Usage::now(gpu.get());
  for (int tenth = 2; tenth <= 10; ++tenth) push_tenth(line, frames, tenth);
  const Usage late = Usage::now(gpu.get());
  fmt::print(
      "Measured: over the last 90% of {} frames on {}, the heap grew by {:.3f} MB, resident memory by {:.3f} "
      "MB "
      "and device memory by {:.3f} MB\n",
      frames, line.device().name(), late.heap - early.heap, late.resident - early.resident,
      late.device - early.device);
  EXPECT_LT(late.heap - early.heap, 0.5);
  EXPECT_LT(late.resident - early.resident, 4);
  EXPECT_LT(late.device - early.device, 1);
  for (size_t i = 0; i < clip.frames.size(); ++i) {
    const Record& record = *line.records()[i];
    EXPECT_GE(record.frame, frames);
    EXPECT_NEAR(record.belt.drift_mm.value_or(NAN), 0, 1);
    EXPECT_GE(record.items.size(), 3U);
    EXPECT_EQ(record.items.size(), items[i]) << "as the first time round";
  }
}

constexpr double kShortBelt = 0.3;

// With frames in flight, a GPU would still be preparing its graphs.
TEST_P(Endurance, FiveHundredFrames) {
  soak(on_gpu() ? "cuda" : "cpu", kSmallCamera, kShortBelt, 500, DeviceLine::Source::live);
}

TEST(Soak, FiveHundredFramesInFlight) {
  soak("cpu", kSmallCamera, kShortBelt, 500, DeviceLine::Source::recording, "frames-in-flight=6");
}

TEST(Soak, AHundredThousandFramesOnTheCpu) {
  NEEDS_FULL_RUN();
  soak("cpu", kSmallCamera, kShortBelt, 100'000);
}

TEST(Soak, AMillionFramesOnTheGpu) {
  NEEDS_FULL_RUN();
  NEEDS_GPU();
  soak("cuda", {1920, 1080}, 1, 1'000'000);
}

// Takes all of the GPU's memory but about so many megabytes.
std::vector<Array<uint8_t>> fill(const DevicePtr& gpu, size_t spare_megabytes) {
  const Array<uint8_t> spare(gpu, spare_megabytes << 20);
  std::vector<Array<uint8_t>> blocks;
  for (size_t bytes = size_t{1} << 36; bytes >= size_t{1} << 16;) {
    try {
      blocks.emplace_back(gpu, bytes);
    } catch (const std::runtime_error&) {
      bytes /= 2;
    }
  }
  const DeviceScope scope(*gpu);
  gpu->wait();
  return blocks;
}

class AFullGpu : public UnderRules {};
INSTANTIATE_TEST_SUITE_P(, AFullGpu, testing::Values("OnGpu"), [](const auto& run) { return run.param; });

// With more room each time, the line fails at a later allocation, until it works.
TEST_P(AFullGpu, IsABusErrorAndTheNextPipelineWorks) {
  NEEDS_FULL_RUN();
  const DevicePtr gpu = open_gpu(0);
  const Film& film = Film::of("NV12", {2560, 1440}, 2);
  const Seens plain = play(whole_line(), film);
  int failures = 0;
  for (size_t spare = 0;; spare += 2 + spare / 4) {
    SCOPED_TRACE(spare);
    ASSERT_LT(spare, 2000U);
    Rig rig(whole_line());
    rig.set_state(GST_STATE_PLAYING);
    const auto blocks = fill(gpu, spare);
    try {
      rig.push(film);
      expect_same(rig.end_stream(), plain);
      break;
    } catch (const cli::BusError& error) {
      ++failures;
      EXPECT_EQ(error.domain, GST_LIBRARY_ERROR) << error.what();
      EXPECT_NE(std::string(error.what()).find("emory"), std::string::npos) << error.what();
    }
  }
  EXPECT_GE(failures, 3);
  expect_same(play(whole_line(), film), plain);
}

TEST_P(AFullGpu, WithNoRoomForAContextIsAnErrorOrLeavesTheWorkToTheCpu) {
  NEEDS_FULL_RUN();
  const std::string expected = launch(camera(2) + line_on("cpu")).json;
  {
    const auto blocks = fill(open_gpu(0), 0);
    EXPECT_REFUSAL(launch(camera(2) + line_on("cuda")), cli::BusError, "the GPU may be full");
    const Outcome outcome = launch(camera(2) + line_on("auto"));
    EXPECT_EQ(outcome.backend, Backend::cpu);
    EXPECT_EQ(outcome.json, expected);
  }
  EXPECT_EQ(launch(camera(2) + line_on("cuda")).json, expected);
}

}  // namespace
}  // namespace beltvision::test
