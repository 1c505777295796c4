// Does a user's whole job on a rendered belt, and measures the result against the truth.
#include <algorithm>

#include "cli/commands/arguments.hpp"
#include "cli/media/encoding.hpp"
#include "cli/media/pipeline.hpp"
#include "cli/media/video_file.hpp"
#include "elements/meta/belt_metas.hpp"

namespace beltvision::cli {
namespace {

constexpr Size kCamera{1280, 720};
constexpr int kTeachingFrames = 3, kFrames = 240, kPictureFrame = 45;

void save_png(GstBuffer* frame, GstPad* pad, const Path& path) {
  const VideoFormat format(Ref(gst_pad_get_current_caps(pad)).get());
  write_bytes(path, "picture", png_of({Ref<GstBuffer>::share(frame), format}));
}

std::string camera_description(int seed, int frames, int frames_per_second) {
  return fmt::format(
      "belttestsrc name=camera seed={} num-buffers={} ! "
      "video/x-raw,format=I420,width={},height={},framerate={}/1",
      seed, frames, kCamera.width, kCamera.height, frames_per_second);
}

void write_lessons(const Path& folder, const Path& config) {
  std::filesystem::create_directories(folder);
  write_bytes(folder / "classes.txt", "list of classes", "carton\n");
  Pipeline pipeline(camera_description(1, kTeachingFrames, 1) + " ! fakesink");
  pipeline.set("camera", "config-location", config);
  pipeline.watch("camera", [&](GstBuffer* frame, GstPad* pad) {
    const Record& truth = *Meta<TruthMeta>::find(frame)->record;
    std::string labels;
    for (const ItemRecord& item : truth.items) {
      labels += '0';
      for (const Point& p : item.image)
        labels += fmt::format(" {:.5f} {:.5f}", (p.x + 0.5) / kCamera.width, (p.y + 0.5) / kCamera.height);
      labels += '\n';
    }
    save_png(frame, pad, folder / fmt::format("{}.png", truth.frame));
    write_bytes(folder / fmt::format("{}.txt", truth.frame), "label file", labels);
  });
  pipeline.play();
}

std::vector<Record> record_video(const Path& video, const Path& truth_file) {
  std::vector<Record> truths;
  Pipeline pipeline(camera_description(2, kFrames, 30) + " ! " + video_file_description(video, false));
  pipeline.set("camera", "truth-location", truth_file);
  connect_video_file(pipeline, video);
  pipeline.watch("camera", [&](GstBuffer* frame, GstPad* /*pad*/) {
    truths.push_back(*Meta<TruthMeta>::find(frame)->record);
  });
  pipeline.play();
  return truths;
}

class Errors {
 public:
  explicit Errors(double length_mm) : length_mm_(length_mm) {}

  void add(const Record& found, const Record& truth) {
    ++frames_;
    if (found.belt.state == BeltState::ok) {
      drift_.add(*found.belt.drift_mm - *truth.belt.drift_mm);
      skew_.add(*found.belt.skew_deg - *truth.belt.skew_deg);
    }
    if (found.belt.speed_mm_s) speed_.add(*found.belt.speed_mm_s - truth.belt.speed_mm_s.value());
    counted_ = found.counts.at(0);
    passed_ = truth.counts.at(0);
    for (const ItemRecord& item : truth.items) {
      if (!wholly_in_view(item)) continue;
      ++items_;
      const ItemRecord* match = match_of(item, found);
      if (match == nullptr) continue;
      position_.add(length(centre_of(*match) - centre_of(item)));
      angle_.add(std::remainder(*match->angle_deg - *item.angle_deg, 180));
    }
    for (const ItemRecord& item : found.items)
      false_items_ += wholly_in_view(item) && match_of(item, truth) == nullptr ? 1 : 0;
  }

  void print() const {
    fmt::print("drift     {:.2f} mm RMS, {:.2f} mm at worst, with both edges in {} of {} frames\n",
               drift_.rms(), drift_.worst, drift_.count, frames_);
    fmt::print("skew      {:.3f} degrees RMS\n", skew_.rms());
    fmt::print("items     {} of {} found at IoU 0.5, {} false; {:.1f} mm and {:.1f} degrees RMS\n",
               position_.count, items_, false_items_, position_.rms(), angle_.rms());
    fmt::print("count     {}, of {} that passed\n", counted_, passed_);
    fmt::print("speed     {:.1f} mm/s RMS\n", speed_.rms());
  }

 private:
  struct Error {
    double squares = 0, worst = 0;
    int count = 0;

    void add(double error) {
      squares += error * error;
      worst = std::max(worst, std::abs(error));
      ++count;
    }
    [[nodiscard]] double rms() const { return std::sqrt(squares / count); }
  };

  static Point centre_of(const ItemRecord& item) { return {item.box_mm.value()[0], item.box_mm.value()[1]}; }

  static const ItemRecord* match_of(const ItemRecord& item, const Record& other) {
    const auto match = std::find_if(other.items.begin(), other.items.end(),
                                    [&](const ItemRecord& o) { return iou(item.box_px, o.box_px) > 0.5; });
    return match == other.items.end() ? nullptr : &*match;
  }

  [[nodiscard]] bool wholly_in_view(const ItemRecord& item) const {
    const auto [x, y, w, h] = item.box_mm.value();
    return std::abs(y - length_mm_ / 2) + length({w, h}) / 2 < length_mm_ / 2;
  }

  double length_mm_;
  int frames_ = 0, items_ = 0, false_items_ = 0;
  int64_t counted_ = 0, passed_ = 0;
  Error drift_, skew_, speed_, position_, angle_;
};

struct DemoOptions {
  Path folder = "demo";
};

void demo(const DemoOptions& options) {
  const Path& folder = options.folder;
  RunOptions job{folder / "belt.mp4", folder / "line.toml", folder / "items.model", folder / "results.jsonl",
                 folder / "annotated.mp4"};
  fmt::print("Teaching a model from {} labelled frames.\n", kTeachingFrames);
  write_lessons(folder / "teach", job.config);
  train({folder / "teach", job.config, job.model, {}});

  fmt::print("\nRecording {} frames of a drifting belt, with other cartons, as H.264.\n", kFrames);
  const std::vector<Record> truths = record_video(job.input, folder / "truth.jsonl");

  fmt::print("\nbeltvision run {} --config {} --model {} -o {} --video {}\n", job.input, job.config.string(),
             job.model.string(), job.output.string(), job.video.string());
  Errors errors(load_config(job.config).belt.length_mm.value());
  job.observer = [&](const Record& found, GstBuffer* frame, GstPad* pad) {
    errors.add(found, truths.at(found.frame));
    if (found.frame == kPictureFrame) save_png(frame, pad, folder / "annotated.png");
  };
  run(job);

  fmt::print("\nError against the truth:\n");
  errors.print();
  fmt::print("\nWatch {}. The records are in {}.\n", job.video.string(), job.output.string());
}

}  // namespace

void declare_demo(CLI::App& app) {
  const auto [command, options] = add_command(app, "demo", "Teach, watch and measure a rendered belt", demo);
  add_path(command, "DIR", options->folder, "Where to put its files (default: demo)");
}

}  // namespace beltvision::cli
