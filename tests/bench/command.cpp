// The real command, by the wall clock, on 1080p H.264 and on JPEG stills. Its time on a clip of two seconds
// is the start-up, which is taken off the other rows. Each is run once, since it takes seconds.
#include <filesystem>
#include <mutex>

#include "cli/media/pipeline.hpp"
#include "support/text.hpp"
#include "tests/bench/bench.hpp"
#include "tests/support/scenes.hpp"

namespace beltvision::bench {
namespace {

namespace fs = std::filesystem;

constexpr int kLoopFrames = 60;

double microseconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

double time_program(const std::string& line) {
  char* output = nullptr;
  char* errors = nullptr;
  int status = -1;
  const auto start = std::chrono::steady_clock::now();
  g_spawn_command_line_sync(line.c_str(), &output, &errors, &status, nullptr);
  const double time = microseconds_since(start);
  const std::string said = take_text(output) + take_text(errors);
  require(status == 0, line + "\n" + said);
  return time;
}

double median_of(const std::string& program) {
  std::array times{time_program(program), time_program(program), time_program(program)};
  std::ranges::sort(times);
  return times[1];
}

// For each buffer that leaves the description, of which so many run side by side.
double time_alone(const std::string& description, int copies, int buffers_each) {
  std::string all;
  for (int i = 0; i < copies; ++i)
    all += fmt::format("{} ! identity name=end{} ! fakesink async=false ", description, i);
  std::mutex mutex;
  std::chrono::steady_clock::time_point first;
  int buffers = 0;
  double time = 0;
  cli::Pipeline pipeline(all);
  for (int i = 0; i < copies; ++i) {
    pipeline.watch(fmt::format("end{}", i).c_str(), [&](GstBuffer* /*buffer*/, GstPad* /*pad*/) {
      const std::lock_guard lock(mutex);
      if (buffers++ == 0) first = std::chrono::steady_clock::now();
      time = microseconds_since(first);
    });
  }
  pipeline.play();
  require(buffers == copies * buffers_each, "the frames of " + description);
  return time / (buffers - 1);
}

std::vector<std::string> lines_in(const std::string& file) { return split(test::content_of(file), "\n"); }

class CommandBench {
 public:
  explicit CommandBench(const Bench& bench) : bench_(bench) {
    cli::Pipeline(
        fmt::format("belttestsrc num-buffers={} ! video/x-raw,format=I420,width=1920,height=1080,"
                    "framerate=30/1 ! tee name=t ! queue ! openh264enc bitrate=8000000 gop-size=30 ! "
                    "filesink async=false location={} t. ! queue ! jpegenc ! multifilesink async=false "
                    "location={} t. ! queue ! filesink async=false location={}",
                    kLoopFrames, folder_ / "loop.h264", folder_ / "%d.jpg", folder_ / "loop.i420"))
        .play();
    for (const auto& [name, frames] :
         {std::pair("short", kLoopFrames), {"medium", medium_}, {"eighth", eighth_}, {"long", long_}})
      make_clip(name, frames);
    // What one decoder and the CPU make of it. The long clip starts with the same frames.
    time_program(
        line(fmt::format("record {} --decoders 1 --baseline {}", clip("medium"), folder_ / "cpu"), "cpu"));
  }

  void start_up() {
    start_up_ = median_of(line("run " + clip("short")));
    // All but a plain run stop their decoders.
    start_and_stop_ =
        median_of(line(fmt::format("record {} --baseline {}", clip("short"), folder_ / "brief")));
    if (!bench_.on_gpu()) return;
    const double loading = median_of("gst-inspect-1.0 nvh264dec");
    const double decoder = time_program(fmt::format("gst-launch-1.0 {} ! fakesink", decoding("short")));
    bench_.add({"Command: a clip of 2 s, beyond loading nvcodec",
                start_up_ - loading,
                Peer{"decoding", decoder - loading},
                {.time = 400e3},
                0,
                fmt::format("{:.2f} s in all", start_up_ / 1e6)});
  }

  void recordings() {
    const Peer one{"decoding", time_alone(decoding("medium"), 1, medium_)};
    add("run, one file", fmt::format("run {} -o {}", clip("long"), folder_ / "run.jsonl"), start_up_, long_,
        one, 4500);
    const std::vector<std::string> records = lines_in(folder_ / "run.jsonl");
    const std::vector<std::string> expected = lines_in(folder_ / "cpu/belt.mp4.baseline");
    require(std::ssize(records) >= long_, "the number of records");
    for (int i = 0; i < medium_; ++i)
      require(expected.at(i + 1).starts_with(R"({"record":)" + records[i] + ','), "a record of run");

    const std::string files = fmt::format("{} --baseline {}", clip("long"), folder_ / "own");
    add("record, one file", "record " + files, start_and_stop_, long_, one, 4000);
    const std::vector<std::string> recorded = lines_in(folder_ / "own/belt.mp4.baseline");
    for (int i = 1; i <= medium_; ++i) require(recorded.at(i) == expected.at(i), "a frame of record");
    add("check, one file", "check " + files, start_and_stop_, long_, one, 4000);

    time_program(line(fmt::format("record {} --baseline {}", clip("eighth"), folder_ / "one")));
    for (int i = 0; i < 8; ++i) {
      const std::string copy = fmt::format("eight/{}", i);
      fs::create_directories(folder_ / copy);
      fs::create_directories(folder_ / ("one/" + copy));
      fs::create_hard_link(clip("eighth"), clip(copy));
      fs::create_hard_link(folder_ / "one/belt.mp4.baseline",
                           folder_ / ("one/" + copy + "/belt.mp4.baseline"));
    }
    add("check, eight files",
        fmt::format("check {0} --root {0} --baseline {1}", folder_ / "eight", folder_ / "one/eight"),
        start_and_stop_, 8 * eighth_, {"decoding", time_alone(decoding("medium"), 8, medium_)}, 4500);
  }

  void video() {
    const std::string encoding = fmt::format(
        "filesrc location={} blocksize={} ! video/x-raw,format=I420,width=1920,height=1080,framerate=30/1 ! "
        "identity datarate={} ! openh264enc complexity=low qp-min=20 qp-max=26 bitrate=20000000",
        folder_ / "loop.i420", kFrameBytes, 30 * kFrameBytes);
    fs::create_directory(folder_ / "drawn");
    add("run --video", fmt::format("run {} --video {}", clip("medium"), clip("drawn")), start_and_stop_,
        medium_, {"encoding", time_alone(encoding, 1, kLoopFrames)}, 200);
    time_alone(decoding("drawn"), 1, medium_);
  }

  void stills() {
    const int count = bench_.either(1500, 120);
    fs::create_directory(folder_ / "stills");
    for (int i = 0; i < count; ++i)
      fs::create_hard_link(folder_ / fmt::format("{}.jpg", i % kLoopFrames),
                           folder_ / fmt::format("stills/{:04}.jpg", i));
    fs::create_directory(folder_ / "few");
    constexpr int kFew = 8;
    for (int i = 0; i < kFew; ++i)
      fs::create_hard_link(folder_ / fmt::format("{}.jpg", i), folder_ / fmt::format("few/{:04}.jpg", i));
    const double few =
        time_program(line(fmt::format("run {} --decoders 1 -o {}", folder_ / "few", folder_ / "few.jsonl")));
    const double all =
        time_program(line(fmt::format("run {} -o {}", folder_ / "stills", folder_ / "all.jsonl")));
    const std::vector<std::string> records = lines_in(folder_ / "all.jsonl");
    require(std::ssize(records) >= count &&
                std::equal(records.begin(), records.begin() + kFew, lines_in(folder_ / "few.jsonl").begin()),
            "the records of stills");
    const std::string decoder =
        fmt::format("multifilesrc location={} caps=image/jpeg ! jpegdec", folder_ / "%d.jpg");
    add_row("run, a folder of JPEG stills", (all - few) / (count - kFew),
            {"decoding", time_alone(decoder, 1, kLoopFrames)}, 600);
  }

 private:
  static constexpr int kFrameBytes = kFullHd.width * kFullHd.height * 3 / 2;

  // They have one name, since a record holds it.
  [[nodiscard]] std::string clip(const std::string& name) const { return folder_ / (name + "/belt.mp4"); }

  void make_clip(const std::string& name, int frames) const {
    fs::create_directory(folder_ / name);
    cli::Pipeline muxer(
        fmt::format("multifilesrc location={} loop=true num-buffers={} ! h264parse name=parser ! mp4mux ! "
                    "filesink location={}",
                    folder_ / "loop.h264", frames / kLoopFrames, clip(name)));
    muxer.watch("parser", [number = 0](GstBuffer* packet, GstPad* /*pad*/) mutable {
      GST_BUFFER_PTS(packet) = GST_BUFFER_DTS(packet) = number++ * GST_SECOND / 30;
      GST_BUFFER_DURATION(packet) = GST_SECOND / 30;
    });
    muxer.play();
  }

  [[nodiscard]] std::string decoding(const std::string& name) const {
    return fmt::format("filesrc location={} ! qtdemux ! h264parse ! {}", clip(name),
                       bench_.either("nvh264dec ! video/x-raw(memory:CUDAMemory)", "decodebin"));
  }

  [[nodiscard]] std::string line(const std::string& words, const char* backend = nullptr) const {
    return fmt::format("beltvision {} --config {} --model {} --backend {}", words, test::scene_files().config,
                       test::scene_files().model,
                       backend != nullptr ? backend : bench_.either("cuda", "cpu"));
  }

  void add(const std::string& name, const std::string& words, double overhead, int frames, const Peer& peer,
           double target_fps) const {
    add_row(name, (time_program(line(words)) - overhead) / (frames - kLoopFrames), peer, target_fps);
  }

  void add_row(const std::string& name, double time, const Peer& peer, double target_fps) const {
    bench_.add({fmt::format("Command: {}, a frame", name),
                time,
                peer,
                {.time = bench_.either(std::floor(1e6 / target_fps))},
                0,
                fmt::format("{:.0f} fps", 1e6 / time)});
  }

  const Bench& bench_;
  const test::Scratch folder_;
  const int medium_ = bench_.either(900, 120), eighth_ = bench_.either(3000, 60),
            long_ = bench_.either(18000, 240);
  double start_up_ = 0, start_and_stop_ = 0;
};

}  // namespace

void time_command(const Bench& bench) {
  if (bench.threads == 1) return;  // the command takes all cores
  for (const char* name : {"openh264enc", bench.either("nvh264dec", "openh264dec")}) {
    if (Ref(gst_element_factory_find(name))) continue;
    fmt::print("The command is not timed: GStreamer lacks {}.\n", name);
    return;
  }
  CommandBench command(bench);
  command.start_up();
  command.recordings();
  command.video();
  command.stills();
}

}  // namespace beltvision::bench
