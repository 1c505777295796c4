// Many H.264 streams in one pipeline, from decoding to the record, against decoding alone.
#include <atomic>

#include "tests/bench/line.hpp"
#include "tests/bench/nvidia.hpp"
#include "tests/support/device_line.hpp"
#include "tests/support/scenes.hpp"

namespace beltvision::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kClipFrames = 60, kWarmUp = 20;

// Frames leave the decoder in the order that they came, since the clip has no B-frames.
struct Camera {
  std::vector<Clock::time_point> came, left;
  size_t arrivals = 0, departures = 0;
  int wrong = 0;
};

struct Outcome {
  double time;     // for a frame, of all cameras together
  double latency;  // the 99th percentile, from entering the decoder to leaving the last element
  size_t device_bytes;
};

// Only the time in which all cameras run counts.
Outcome outcome_of(const std::vector<Camera>& cameras) {
  Clock::time_point start = Clock::time_point::min();
  Clock::time_point end = Clock::time_point::max();
  for (const Camera& camera : cameras) {
    require(camera.departures == camera.left.size() && camera.wrong == 0, "a camera's records");
    start = std::max(start, camera.left[kWarmUp]);
    end = std::min(end, camera.left.back());
  }
  const auto microseconds = [](Clock::duration time) {
    return std::chrono::duration<double, std::micro>(time).count();
  };
  std::vector<double> latencies;
  for (const Camera& camera : cameras) {
    for (size_t i = 0; i < camera.left.size(); ++i) {
      if (camera.left[i] > start && camera.left[i] <= end)
        latencies.push_back(microseconds(camera.left[i] - camera.came[i]));
    }
  }
  if (latencies.empty()) throw std::runtime_error("one camera had ended before another was running");
  std::ranges::sort(latencies);
  return {microseconds(end - start) / static_cast<double>(latencies.size()),
          latencies[latencies.size() * 99 / 100]};
}

Outcome play(const Bench& bench, const std::string& file, size_t frames, int count, const test::Clip* truth) {
  std::string description;
  for (int i = 0; i < count; ++i) {
    const std::string end = fmt::format("end{}", i);
    description += fmt::format(
        "filesrc location={} ! h264parse name=start{} ! nvh264dec ! video/x-raw(memory:CUDAMemory) ! {} ! "
        "fakesink async=false ",
        file, i, truth != nullptr ? reference_line(kFullHd, 0, end) : "identity name=" + end);
  }
  std::vector<Camera> cameras(
      count, {std::vector<Clock::time_point>(frames), std::vector<Clock::time_point>(frames)});
  std::atomic<int> running = 0;
  const size_t idle_bytes = used_device_memory();
  size_t bytes = idle_bytes;
  cli::Pipeline pipeline(description);
  for (int i = 0; i < count; ++i) {
    Camera& camera = cameras[i];
    pipeline.watch(fmt::format("start{}", i).c_str(), [&](GstBuffer* /*frame*/, GstPad* /*pad*/) {
      camera.came.at(camera.arrivals++) = Clock::now();
    });
    pipeline.watch(fmt::format("end{}", i).c_str(), [&](GstBuffer* frame, GstPad* /*pad*/) {
      const size_t number = camera.departures++;
      camera.left.at(number) = Clock::now();
      if (number == kWarmUp - 1 && ++running == count) {
        const DeviceScope scope(*bench.device);
        bytes = used_device_memory();
      }
      if (truth == nullptr || number >= kClipFrames) return;
      const test::Mistakes mistakes =
          test::compare(*Meta<RecordMeta>::find(frame)->record,
                        *Meta<TruthMeta>::find(truth->frames[number].get())->record);
      camera.wrong += mistakes.drift_mm > 1 || mistakes.missed + mistakes.invented > 0 ? 1 : 0;
    });
  }
  pipeline.play();
  Outcome outcome = outcome_of(cameras);
  outcome.device_bytes = bytes - idle_bytes;
  return outcome;
}

}  // namespace

void time_cameras(const Bench& bench) {
  if (!bench.on_gpu()) return;
  if (!Ref(gst_element_factory_find("nvh264dec")) || !Ref(gst_element_factory_find("openh264enc"))) {
    fmt::print("Cameras are not timed: GStreamer lacks nvh264dec or openh264enc.\n");
    return;
  }
  const test::Scratch folder;
  test::Clip truth;
  cli::Pipeline encoder(
      fmt::format("belttestsrc num-buffers={} ! "
                  "video/x-raw,format=I420,width=1920,height=1080,framerate=30/1 ! identity name=end ! "
                  "openh264enc bitrate=8000000 gop-size=30 ! h264parse ! "
                  "video/x-h264,stream-format=byte-stream ! filesink location={}",
                  kClipFrames, folder / "once.h264"));
  truth.take_from(encoder);
  const std::string once = read_bytes(folder / "once.h264", "clip", 256);

  double first_stream_bytes = 0;
  for (const auto& [count, rounds] : {std::pair(1, 20), {8, 20}, {32, 10}}) {
    std::string looped;
    for (int i = 0; i < rounds; ++i) looped += once;
    write_bytes(folder / "looped.h264", "clip", looped);
    const size_t frames = size_t{kClipFrames} * rounds;
    const Outcome alone = play(bench, folder / "looped.h264", frames, count, nullptr);
    const Outcome ours = play(bench, folder / "looped.h264", frames, count, &truth);
    const double more_bytes =
        static_cast<double>(ours.device_bytes) - static_cast<double>(alone.device_bytes);
    if (count == 1) first_stream_bytes = more_bytes;
    bench.add(
        {fmt::format("{} H.264 stream{} of 1080p, decode to record, a frame", count, count > 1 ? "s" : ""),
         ours.time,
         Peer{"decoding", alone.time},
         {.ratio = count == 32 ? 0.9 : 0},
         0,
         fmt::format(
             "{:.0f} fps; {:.0f} MB {}; 99% within {:.1f} ms, and decoding alone {:.1f}", 1e6 / ours.time,
             (count == 1 ? more_bytes : (more_bytes - first_stream_bytes) / (count - 1)) / 1e6,
             count == 1 ? "more" : "for each further stream", ours.latency / 1e3, alone.latency / 1e3)});
  }
}

}  // namespace beltvision::bench
