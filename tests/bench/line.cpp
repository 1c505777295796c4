// The reference line: 1080p NV12, rectified to 1080p, about 20 items of 160 px, both edges, NMS and the
// record.
#include "tests/bench/line.hpp"

#include <deque>
#include <future>

#include <opencv2/imgproc.hpp>
#include <opencv2/objdetect.hpp>

#include "belt/record/text.hpp"
#include "elements/memory/video_frames.hpp"
#include "tests/support/device_line.hpp"
#include "tests/support/scenes.hpp"

namespace beltvision::bench {
namespace {

using test::Clip;
using test::DeviceLine;

constexpr const char* kUpload = "cudawarp backend=cuda";  // with no configuration it only uploads

constexpr int kRun = 32 * kFrames;  // that a GPU is given before the last record is waited for

std::string line_with(Size size, int threads, const std::string& monitor, const std::string& warp,
                      const std::string& cohog) {
  return fmt::format(
      "cudawarp {0} config={1} width={3} height={4} {6} ! cudacohog {0} model={2} {7} ! cudahough {0} ! "
      "rboxnms {0} ! beltmonitor {0} name={5}",
      threads == 0 ? "backend=cuda" : fmt::format("backend=cpu n-threads={}", threads),
      test::scene_files().config, test::scene_files().model, size.width, size.height, monitor, warp, cohog);
}

std::string last_round(DeviceLine& line, int frames) {
  line.push(frames);
  std::string text;
  for (const auto& record : line.records())
    append_json(text, {.belt = record->belt, .classes = record->classes, .items = record->items});
  return text;
}

// The reference line, but for these.
struct Variant {
  std::string warp, cohog, monitor;  // more properties
  std::string after;
  DeviceLine::Source source = DeviceLine::Source::recording;

  [[nodiscard]] std::string chain(const Clip& clip, int threads) const {
    return line_with(VideoFormat(clip.caps.get()).size(), threads, "monitor " + monitor, warp, cohog) +
           after + " ! fakesink";
  }
};

// Each frame's last record is checked against the truth, if there is one.
void check_truth(const DeviceLine& line, const Clip& clip, const std::string& name) {
  for (size_t i = 0; i < clip.frames.size(); ++i) {
    const auto* truth = Meta<TruthMeta>::find(clip.frames[i].get());
    if (truth == nullptr) continue;
    const test::Mistakes mistakes = test::compare(*line.records()[i], *truth->record);
    require(mistakes.drift_mm <= 0.5 && mistakes.missed == 0 && mistakes.invented == 0, name);
  }
}

// Records depend on the frames before, so it is the first rounds that are compared with those of one CPU
// thread. On a GPU, the second has frames in flight.
Row time_clip(const Bench& bench, const std::string& name, const Clip& clip, const Variant& variant = {},
              const std::optional<Rival>& rival = {}) {
  DeviceLine line(clip, variant.chain(clip, bench.threads), variant.source);
  const int compared = bench.either(2, 1) * static_cast<int>(clip.frames.size());
  const std::string records = last_round(line, compared);
  const int run = bench.either(kRun, 1);
  Row row = bench.race(
      name, [&](int /*call*/) { line.push(run); }, rival, bench.either(1, 8));
  row.time /= run;
  check_truth(line, clip, name);
  if (bench.threads != 1) {
    const Variant bare{variant.warp, variant.cohog};
    DeviceLine on_cpu(clip, (VideoFormat(clip.caps.get()).cuda_memory ? "cudawarp ! video/x-raw ! " : "") +
                                bare.chain(clip, 1));
    require(last_round(on_cpu, compared) == records, name + ", against the CPU's");
  }
  row.remark = fmt::format("{:.0f} fps", 1e6 / row.time);
  return row;
}

// Each line has a thread that feeds it, and all take their context from the frames. With the uploader's meta,
// they would all take its stream too.
Row time_many(const Bench& bench, const Clip& clip, int count) {
  const std::string name = fmt::format("{} lines in one context, in all", count);
  std::deque<Clip> clips;
  std::deque<DeviceLine> lines;
  for (int i = 0; i < count; ++i) {
    Clip& own = clips.emplace_back(Clip{clip.caps});
    for (const Ref<GstBuffer>& frame : clip.frames) {
      GstBuffer* copy = own.frames.emplace_back(gst_buffer_copy(frame.get())).get();
      gst_buffer_remove_meta(copy, gst_buffer_get_meta(copy, g_type_from_name("BeltvisionChainMetaAPI")));
    }
    lines.emplace_back(own, Variant{}.chain(clip, 0));
  }
  const double time = bench.time_of([&](int /*call*/) {
    std::vector<std::future<void>> runs;
    runs.reserve(lines.size());
    for (DeviceLine& line : lines)
      runs.push_back(std::async(std::launch::async, [&line] { line.push(kRun / 8); }));
    for (std::future<void>& run : runs) run.get();
  });
  for (const DeviceLine& line : lines) check_truth(line, clip, name);
  return {name, time / (count * kRun / 8.0)};
}

// The rendered camera has no lens, so this one bends by a tenth of a pixel. Its work is that of any other.
std::string faint_lens(const test::Scratch& folder) {
  return "lens=" + folder.write("lens.yaml", R"(image_width: 1920
image_height: 1080
camera_matrix: {rows: 3, cols: 3, data: [1500, 0, 959.5, 0, 1500, 539.5, 0, 0, 1]}
distortion_coefficients: {rows: 1, cols: 5, data: [-0.0002, 0, 0, 0, 0]}
)");
}

// The further classes are scored in full, and never score high enough.
std::string model_of_classes(const test::Scratch& folder, int classes) {
  const Model one = *load_detector(test::scene_files().model).templates();
  Model model = one;
  for (int i = 1; i < classes; ++i) {
    model.class_names.push_back(fmt::format("absent-{}", i));
    model.templates.weights.insert(model.templates.weights.end(), one.templates.weights.begin(),
                                   one.templates.weights.end());
    for (float& bias : model.templates.classes.emplace_back(one.templates.classes[0]).bias) bias -= 2;
  }
  save_model(folder / "classes.model", model);
  return "model=" + folder / "classes.model";
}

Clip noise_clip(const std::string& after) {
  Clip clip;
  cli::Pipeline pipeline(fmt::format(
      "videotestsrc pattern=snow num-buffers={} ! video/x-raw,format=NV12,width=1920,height=1080 ! {} ! "
      "identity name=end ! fakesink",
      kFrames, after));
  clip.take_from(pipeline);
  return clip;
}

// The same job with OpenCV's usual tools, on luma only: one upright HOG template where ours has twelve
// rotations.
Rival opencv_line(const Clip& clip) {
  const VideoFormat format(clip.caps.get());
  const cv::Matx33d to_camera(
      View::rectified(Scene::calibration(kFullHd), kFullHd, kFullHd).to_camera.homography.m.data());
  cv::HOGDescriptor hog({42, 42}, {12, 12}, {6, 6}, {6, 6}, 9);
  hog.setSVMDetector(std::vector<float>(hog.getDescriptorSize(), -0.01F));
  cv::Mat warped;
  cv::Mat edges;
  cv::Mat small;
  std::vector<cv::Vec2f> lines;
  std::vector<cv::Point> items;
  const auto one_frame = [=, &clip](int i) mutable {
    const MappedFrame frame(clip.frames[i % kFrames].get(), format, GST_MAP_READ);
    const Plane luma = frame.image().luma();
    cv::warpPerspective(cv::Mat(luma.height, luma.width, CV_8U, luma.data, luma.pitch), warped, to_camera,
                        {luma.width, luma.height}, static_cast<int>(cv::INTER_LINEAR) | cv::WARP_INVERSE_MAP);
    cv::Canny(warped, edges, 50, 150);
    cv::HoughLines(edges, lines, 1, CV_PI / 180, 200);
    require(!lines.empty(), "OpenCV's lines");
    cv::resize(warped, small, {}, 0.25, 0.25, cv::INTER_AREA);
    hog.detect(small, items, 0, {6, 6});
  };
  return {"OpenCV", one_frame};
}

}  // namespace

std::string reference_line(Size size, int threads, const std::string& monitor) {
  return line_with(size, threads, monitor, "", "");
}

void time_line(const Bench& bench) {
  const test::Scratch folder;
  const std::string after = bench.on_gpu() ? kUpload : "identity";
  const Clip clip = Clip::render(kFullHd, kFrames, after);
  const auto add = [&](Row row, Target on_gpu, Target on_cpu = {}, double limit = 0) {
    row.target = bench.either(on_gpu, on_cpu);
    row.limit = bench.either(limit);
    bench.add(row);
  };

  add(time_clip(bench, "Reference line, a frame", clip, {},
                bench.on_gpu() ? std::nullopt : std::optional(opencv_line(clip))),
      {50}, {0, 5}, 30);
  std::optional<DeviceLine> plain;
  if (!bench.on_gpu()) plain.emplace(clip, Variant{}.chain(clip, bench.threads));
  const std::optional<Rival> without =
      plain ? std::optional(Rival{"Without", [&](int /*call*/) { plain->push(1); }}) : std::nullopt;
  add(time_clip(bench, "The line with a lens", clip, {.warp = faint_lens(folder)}, without), {55}, {0, 0.71});
  add(time_clip(bench, "The line with the overlay", clip, {.after = " ! beltoverlay"}, without), {65});
  if (bench.on_gpu()) {
    add(time_clip(bench, "The line, live: from a frame to its record", clip,
                  {.source = DeviceLine::Source::live}),
        {100}, {}, 55);
    add(time_clip(bench, "The line with a JSON file", clip,
                  {.monitor = "location=" + folder / "records.jsonl"}),
        {55});
    add(time_clip(bench, "The line with three scales", clip, {.cohog = "scales=0.8,1,1.25"}), {90});
    add(time_clip(bench, "The line with four classes", clip, {.cohog = model_of_classes(folder, 4)}), {90});
    add(time_many(bench, clip, 16), {33});
  }
  bench.add(time_clip(bench, "The line in 4K", Clip::render(kUltraHd, bench.either(kFrames / 2, 8), after)));
  bench.add(time_clip(bench, "The line on noise in every pixel", noise_clip(after)));
  if (!bench.on_gpu()) return;
  bench.add(
      time_clip(bench, "The line from ordinary system memory", Clip::render(kFullHd, kFrames, "identity")));
  // The second videoconvert takes the pool that is offered to it.
  bench.add(time_clip(
      bench, "The line from the pinned memory that it offers",
      Clip::render(kFullHd, kFrames,
                   "videoconvert ! video/x-raw,format=I420 ! videoconvert ! video/x-raw,format=NV12",
                   std::string(kUpload) + " ! fakesink")));
}

}  // namespace beltvision::bench
