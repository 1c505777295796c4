// Times the reference line: 1080p NV12, rectified to 1080p, about 20 items of 160 px, both edges, NMS and the
// record.
#include <algorithm>
#include <chrono>
#include <opencv2/imgproc.hpp>
#include <opencv2/objdetect.hpp>

#include "belt/record_text.hpp"
#include "elements/elements.hpp"
#include "elements/memory/video_frames.hpp"
#include "kernels/core/gpu.hpp"
#include "tests/support/device_line.hpp"
#include "tests/support/gpu_required.hpp"
#include "tests/support/scenes.hpp"

namespace beltvision::test {
namespace {

constexpr Size kSize{1920, 1080};
constexpr int kFrames = 32;  // more than a GPU's cache holds
constexpr int kGpuRounds = 100;

// Seconds a frame: the median of five runs, after one to warm up.
template <class Run>
double time_of(int frames, Run run) {
  std::array<double, 6> seconds{};
  for (double& time : seconds) {
    const auto start = std::chrono::steady_clock::now();
    run(frames);
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / frames;
  }
  std::sort(seconds.begin() + 1, seconds.end());
  return seconds[3];
}

void print_row(const std::string& name, double seconds, const std::string& remark) {
  fmt::print("{:<44}{:>10.1f} us{:>10.1f} fps   {}\n", name, seconds * 1e6, 1 / seconds, remark);
}

struct Result {
  std::string device;
  double seconds = 0;
  std::string records;  // without their times and numbers
};

Result time_line(const std::string& backend, int frames) {
  // A cudawarp with no configuration only uploads.
  const Clip clip = Clip::render(kSize, kFrames, backend == "cuda" ? "cudawarp backend=cuda" : "identity");
  DeviceLine line(
      clip,
      fmt::format(
          "cudawarp backend={0} config={1} width=1920 height=1080 ! cudacohog backend={0} model={2} ! "
          "cudahough backend={0} ! rboxnms backend={0} ! beltmonitor backend={0} name=monitor ! fakesink",
          backend, scene_files().config, scene_files().model));
  // Records depend on the frames before, so the back ends are compared on their first round.
  line.push(kFrames);
  Result result{line.device().name()};
  for (const auto& record : line.records())
    append_json(result.records, {.belt = record->belt, .classes = record->classes, .items = record->items});
  result.seconds = time_of(frames, [&](int count) { line.push(count); });
  for (size_t i = 0; i < kFrames; ++i) {
    const Record& record = *line.records()[i];
    const Mistakes mistakes = compare(record, *Meta<TruthMeta>::find(clip.frames[i].get())->record);
    if (mistakes.drift_mm > 0.5 || mistakes.missed > 0 || mistakes.invented > 0) {
      throw std::runtime_error(
          fmt::format("frame {} is wrong on {}: drift off by {} mm, {} items missed, {} invented", i, backend,
                      mistakes.drift_mm, mistakes.missed, mistakes.invented));
    }
  }
  return result;
}

// The same job with OpenCV's usual tools, on luma only: one upright HOG template where ours has twelve
// rotations.
double time_opencv() {
  cv::setNumThreads(1);
  const Clip clip = Clip::render(kSize, kFrames, "identity");
  const VideoFormat format(clip.caps.get());
  const cv::Matx33d to_camera(
      View::rectified(Scene::calibration(kSize), kSize, kSize).to_camera.homography.m.data());
  cv::HOGDescriptor hog({42, 42}, {12, 12}, {6, 6}, {6, 6}, 9);
  hog.setSVMDetector(std::vector<float>(hog.getDescriptorSize(), -0.01F));
  cv::Mat warped;
  cv::Mat edges;
  cv::Mat small;
  std::vector<cv::Vec2f> lines;
  std::vector<cv::Point> items;
  return time_of(kFrames, [&](int count) {
    for (int i = 0; i < count; ++i) {
      const MappedFrame frame(clip.frames[i].get(), format, GST_MAP_READ);
      const Plane luma = frame.image().luma();
      cv::warpPerspective(cv::Mat(luma.height, luma.width, CV_8U, luma.data, luma.pitch), warped, to_camera,
                          {luma.width, luma.height},
                          static_cast<int>(cv::INTER_LINEAR) | cv::WARP_INVERSE_MAP);
      cv::Canny(warped, edges, 50, 150);
      cv::HoughLines(edges, lines, 1, CV_PI / 180, 200);
      if (lines.empty()) throw std::runtime_error("OpenCV found no lines");
      cv::resize(warped, small, {}, 0.25, 0.25, cv::INTER_AREA);
      hog.detect(small, items, 0, {6, 6});
    }
  });
}

void run() {
  fmt::print("The reference line, a frame. Every result is checked against the truth.\n");
  const GpuStatus gpu = probe_gpu(0);
  std::optional<Result> on_gpu;
  if (gpu.usable) {
    on_gpu = time_line("cuda", kFrames * kGpuRounds);
    print_row(on_gpu->device, on_gpu->seconds, "");
  } else if (gpu_is_required()) {
    throw std::runtime_error("a GPU is required, but " + gpu.detail);
  } else {
    fmt::print("The GPU is not measured: {}.\n", gpu.detail);
  }
  const Result on_cpu = time_line("cpu", kFrames);
  const double opencv = time_opencv();
  print_row(on_cpu.device + ", one thread", on_cpu.seconds,
            fmt::format("{:.1f} times OpenCV's speed", opencv / on_cpu.seconds));
  print_row("OpenCV " CV_VERSION ", one thread", opencv, "warpPerspective, Canny, HoughLines, HOG");
  if (on_gpu && on_gpu->records != on_cpu.records)
    throw std::runtime_error("the GPU's records differ from the CPU's");
}

}  // namespace
}  // namespace beltvision::test

int main() {
  gst_init(nullptr, nullptr);
  beltvision::register_elements(nullptr);
  try {
    beltvision::test::run();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "beltvision-bench: %s\n", error.what());
    return 1;
  }
}
