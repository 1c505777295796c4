// The command and gst-launch-1.0, on what the demo leaves behind.
#include <regex>

#include "tests/pipelines/shell.hpp"

namespace beltvision::test {
namespace {

class Command : public testing::Test {
 protected:
  static const Shell& shell() {
    static const Shell kShell;
    return kShell;
  }

  static const std::string& demo_output() {
    static const std::string kOutput = shell().run("beltvision demo .");
    return kOutput;
  }

  void SetUp() override { demo_output(); }

  static void expect_refusal(const std::string& command, int code, const char* text) {
    const Finished finished = shell().attempt(command);
    EXPECT_EQ(finished.code, code) << command;
    EXPECT_TRUE(contains(finished.err, text)) << command << "\n" << finished.err;
    const std::string said =
        std::regex_replace(finished.err, std::regex(R"(\d+ frames.*\n)"), "");  // without progress
    EXPECT_EQ(std::count(said.begin(), said.end(), '\n'), 1) << said;
  }
};

TEST_F(Command, TheDemoMeasuresItsBeltAndSaysHowWell) {
  const std::vector<Json> records = shell().records("results.jsonl");
  const std::vector<Json> truths = shell().records("truth.jsonl");
  ASSERT_EQ(records.size(), 240U);
  double squares = 0;
  for (size_t i = 0; i < records.size(); ++i) {
    squares += std::pow(
        records[i]["belt"]["drift_mm"].get<double>() - truths.at(i)["belt"]["drift_mm"].get<double>(), 2);
  }
  const double rms = std::sqrt(squares / 240);
  EXPECT_LT(rms, 0.3);
  std::smatch said;
  ASSERT_TRUE(std::regex_search(
      demo_output(), said,
      std::regex(R"(([\d.]+) mm RMS[^]*items +(\d+) of (\d+) found at IoU 0.5, (\d+) false)")));
  EXPECT_NEAR(std::stod(said[1]), rms, 0.01);
  EXPECT_GT(std::stod(said[2]), 0.995 * std::stod(said[3]));
  EXPECT_LT(std::stod(said[4]), 0.005 * std::stod(said[3]));
  shell().run("gst-launch-1.0 filesrc location=annotated.mp4 ! decodebin ! fakesink");
}

TEST_F(Command, TheLaunchLineGivesTheSameRecordsAsTheCommandOnTheCpu) {
  shell().run(
      "gst-launch-1.0 filesrc location=belt.mp4 ! decodebin ! cudawarp config=line.toml ! cudacohog "
      "model=items.model ! "
      "cudahough ! rboxnms ! beltmonitor location=out.jsonl ! fakesink");
  const std::string summary = shell().run(
      "beltvision run belt.mp4 --config line.toml --model items.model --backend cpu -o cpu.jsonl");
  EXPECT_EQ(shell().records("out.jsonl").size(), 240U);
  EXPECT_TRUE(content_of(shell() / "out.jsonl") == content_of(shell() / "cpu.jsonl"));
  for (const char* part : {"frames    240", " fps", "back end  CPU", "drift     -7", "in view on average"})
    EXPECT_TRUE(contains(summary, part)) << summary;
}

TEST_F(Command, TakesStillsOfAnyNameAndSizeInNameOrder) {
  shell().run(
      R"(mkdir 'my "stills" ! é' && cd my* && cp ../teach/1.png 'b, 100%.PNG' && touch notes.txt .hidden.jpg && )"
      "gst-launch-1.0 belttestsrc num-buffers=1 ! video/x-raw,width=640,height=360 ! jpegenc ! filesink "
      "location=a.jpg");
  shell().run("beltvision run my* --config line.toml -o 'my stills.jsonl' --video stills.mkv");
  const std::vector<Json> records = shell().records("my stills.jsonl");
  ASSERT_EQ(records.size(), 2U);
  EXPECT_EQ(records[0]["source"], "a.jpg");
  EXPECT_EQ(records[1]["source"], "b, 100%.PNG");
  EXPECT_NEAR(records[0]["belt"]["drift_mm"].get<double>(), 0, 1);
  EXPECT_NEAR(records[1]["belt"]["drift_mm"].get<double>(), 75 * std::sqrt(0.5), 1);
  EXPECT_TRUE(records[1]["stream_time_ns"].is_null());
}

TEST_F(Command, TurnsAPhotoAsAViewerWould) {
  shell().run(
      "gst-launch-1.0 belttestsrc num-buffers=1 ! videoflip video-direction=90l ! jpegenc ! filesink "
      "location=sideways.jpg");
  using namespace std::string_literals;
  const std::string turn_right =
      "\xff\xe1\0\x22"s
      "Exif\0\0MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\6\0\0\0\0\0\0"s;
  shell().write("photo.jpg", content_of(shell() / "sideways.jpg").insert(2, turn_right));
  const Json record = Json::parse(shell().run("beltvision run photo.jpg --config line.toml -o -"));
  EXPECT_NEAR(record["belt"]["drift_mm"].get<double>(), 0, 1);
  EXPECT_NEAR(record["belt"]["width_mm"].get<double>(), 1200, 2);
}

// The GPU's machine may have no ffmpeg, so the tag is written here.
void expect_a_tagged_video_upright(const std::string& backend) {
  using namespace std::string_literals;
  const Shell shell;
  shell.run(
      "gst-launch-1.0 belttestsrc num-buffers=20 config-location=line.toml truth-location=truth.jsonl ! "
      "video/x-raw,format=I420,width=640,height=360 ! videoflip video-direction=90l ! openh264enc "
      "bitrate=8000000 ! h264parse ! "
      "mp4mux ! filesink location=sideways.mp4");
  const std::string zero(4, '\0'), one = "\0\1\0\0"s, minus_one = "\xff\xff\0\0"s;
  const std::string upright = one + zero + zero + zero + one,
                    turn_right = zero + one + zero + minus_one + zero;
  std::string video = content_of(shell / "sideways.mp4");
  shell.write("phone.mp4",
              video.replace(video.find(upright, video.rfind("tkhd")), upright.size(), turn_right));
  shell.run("beltvision run phone.mp4 --config line.toml --backend cpu --threads 1 -o cpu.jsonl");
  shell.run("beltvision run phone.mp4 --config line.toml -o out.jsonl --backend " + backend);
  EXPECT_TRUE(content_of(shell / "out.jsonl") == content_of(shell / "cpu.jsonl"));
  EXPECT_NEAR(shell.records("out.jsonl").at(19)["belt"]["drift_mm"].get<double>(),
              shell.records("truth.jsonl").at(19)["belt"]["drift_mm"].get<double>(), 1);
}

TEST(RotationTag, IsAppliedOnTheCpu) { expect_a_tagged_video_upright("cpu"); }

TEST(RotationTag, GivesTheSameRecordsOnTheGpu) {
  NEEDS_GPU();
  expect_a_tagged_video_upright("cuda");
}

TEST_F(Command, BadStillsDoNotCostTheGoodOnes) {
  shell().run(
      "mkdir mixed && cd mixed && cp ../teach/0.png a.png && cp ../teach/1.png d.png && gst-launch-1.0 "
      "videotestsrc num-buffers=1 ! jpegenc ! filesink location=b.jpg && head -c 2000 b.jpg >c.jpg");
  expect_refusal("beltvision run mixed --config line.toml -o mixed.jsonl", 2,
                 "2 of the 4 stills were left out. The first: mixed/b.jpg");
  EXPECT_EQ(shell().records("mixed.jsonl").size(), 2U);
  expect_refusal("beltvision run mixed/c.jpg --config line.toml", 2, "c.jpg is cut short");
}

TEST_F(Command, WarnsOfAVideoThatEndsEarly) {
  shell().run(
      "gst-launch-1.0 belttestsrc num-buffers=60 ! video/x-raw,width=320,height=180 ! jpegenc ! matroskamux "
      "! "
      "filesink location=whole.mkv && head -c $(($(stat -c %s whole.mkv) / 2)) whole.mkv >half.mkv");
  EXPECT_FALSE(contains(shell().attempt("beltvision run whole.mkv --config line.toml").err, "cut short"));
  EXPECT_TRUE(contains(shell().attempt("beltvision run half.mkv --config line.toml").err, "cut short"));
}

TEST_F(Command, CalibratingSetsAsideWhatItCannotRead) {
  shell().write("typo.toml", "verison = 1\n");
  shell().run("beltvision calibrate belt.mp4 --corners 0,0,600,0,600,300,0,300 -o typo.toml");
  EXPECT_EQ(content_of(shell() / "typo.toml.bak"), "verison = 1\n");
}

TEST_F(Command, CalibratingAgainKeepsTheAlarmLevels) {
  shell().write("again.toml", content_of(shell() / "line.toml") + "[alarms]\ntrip_percent = 7\n");
  shell().run(
      "beltvision calibrate belt.mp4 --corners -20,50,900,50,1400,700,-300,700 --width-mm 800 -o again.toml");
  const std::string written = content_of(shell() / "again.toml");
  for (const char* part : {"[1280, 720]", "[[-20, 50], ", "width_mm = 800", "trip_percent = 7"})
    EXPECT_TRUE(contains(written, part)) << written;
}

TEST_F(Command, CalibratingFindsTheBeltAndShowsIt) {
  const std::string said = shell().run("beltvision calibrate belt.mp4 --width-mm 1200 -o found.toml");
  for (const char* part : {"Found the belt", "confidence", "found-check.png"})
    EXPECT_TRUE(contains(said, part)) << said;
  shell().run(
      "gst-launch-1.0 filesrc location=found-check.png ! pngdec ! video/x-raw,width=1280,height=720 ! "
      "fakesink");
  shell().run("beltvision run belt.mp4 --config found.toml -o found.jsonl");
  const std::vector<Json> records = shell().records("found.jsonl");
  const std::vector<Json> truths = shell().records("truth.jsonl");
  for (size_t i = 0; i < truths.size(); ++i)
    ASSERT_NEAR(records.at(i)["belt"]["drift_mm"].get<double>(), truths[i]["belt"]["drift_mm"].get<double>(),
                1.5);
}

TEST_F(Command, RunsWithNoConfigurationOnABeltAcrossThePicture) {
  shell().run(
      "gst-launch-1.0 belttestsrc num-buffers=40 truth-location=turned.jsonl ! "
      "video/x-raw,width=640,height=360 ! "
      "videoflip video-direction=90l ! jpegenc ! matroskamux ! filesink location=turned.mkv");
  const Finished finished = shell().attempt("beltvision run turned.mkv -o across.jsonl");
  ASSERT_EQ(finished.code, 0) << finished.err;
  EXPECT_TRUE(contains(finished.err, "the belt was found from the first frames")) << finished.err;
  EXPECT_NEAR(shell().records("across.jsonl").at(39)["belt"]["drift_percent"].get<double>(),
              shell().records("turned.jsonl").at(39)["belt"]["drift_percent"].get<double>(), 0.2);
}

TEST_F(Command, TestPatternsAreNoBelt) {
  for (const std::string pattern : {"smpte", "smpte75", "smpte100", "checkers-8", "snow", "black"}) {
    shell().run("gst-launch-1.0 videotestsrc num-buffers=1 pattern=" + pattern +
                " ! video/x-raw,width=640,height=360 ! pngenc ! filesink location=pattern.png");
    const Json record = Json::parse(shell().run("beltvision run pattern.png --config line.toml -o -"));
    EXPECT_EQ(record["belt"]["state"], "no-edge") << pattern;
    expect_refusal("beltvision calibrate pattern.png -o pattern.toml", 2, "--corners");
    EXPECT_FALSE(std::filesystem::exists(shell() / "pattern.toml")) << pattern;
  }
}

TEST_F(Command, AnInterruptFinishesTheFiles) {
  shell().run(
      "beltvision run belt.mp4 --config line.toml --model items.model --backend cpu -o cut.jsonl --video "
      "cut.mp4 & "
      "while [ ! -s cut.jsonl ] && kill -0 $!; do sleep 0.05; done; kill -TERM $!; wait $!");
  EXPECT_LT(shell().records("cut.jsonl").size(), 240U);
  shell().run("gst-launch-1.0 filesrc location=cut.mp4 ! decodebin ! fakesink");
}

TEST_F(Command, BadInputGetsOneMessageAndExitCodeTwo) {
  shell().write("notes.mp4", "These are notes, and no video.\n");
  shell().write("empty.mp4", "");
  shell().write("broken/a.jpg", content_of(shell() / "items.model").substr(5000, 5000));
  shell().write("cut.model", content_of(shell() / "items.model").substr(0, 5000));
  for (const auto& [arguments, text] : std::vector<std::pair<std::string, const char*>>{
           {"run missing.mp4 --config line.toml", "missing.mp4 does not exist"},
           {"run notes.mp4 --config line.toml", "not a video"},
           {"run empty.mp4 --config line.toml", "not a video"},
           {"run items.model --config line.toml", "not a video"},
           {"run broken --config line.toml", "a.jpg is not a video or a picture"},
           {"run belt.mp4 --config missing.toml", "missing.toml does not exist"},
           {"run belt.mp4 --config line.toml --model cut.model", "is damaged"},
           {"run belt.mp4 --model items.model", "not rectified"},
           {"run belt.mp4 --config line.toml -o belt.mp4", "would destroy it"},
           {"run belt.mp4 --config line.toml --video no/such.mp4", "Cannot write"},
           {"run belt.mp4 --config line.toml --backend opencl", "--backend"},
           {"calibrate belt.mp4 --corners 0,0,600,0,0,300,600,300 -o x.toml", "crossed"},
           {"calibrate belt.mp4 --corners 1,2,3 -o x.toml", "eight numbers"},
           {"calibrate belt.mp4 --corners 5000,0,5600,0,5600,300,5000,300 -o x.toml", "outside"},
           {"train broken -o x.model", "no labelled pictures"},
       }) {
    expect_refusal("beltvision " + arguments, 2, text);
  }
  expect_refusal("cat belt.mp4 | beltvision run /dev/stdin", 2, "can be read only once");
  expect_refusal("cat belt.mp4 | beltvision run file:///dev/stdin", 2, "can be read only once");
  expect_refusal("CUDA_VISIBLE_DEVICES= beltvision run belt.mp4 --config line.toml --backend cuda", 2,
                 "CUDA back end was asked for");
  EXPECT_FALSE(std::filesystem::exists(shell() / "x.toml"));
}

TEST_F(Command, AFailureWhileRunningGetsExitCodeThree) {
  expect_refusal("beltvision run belt.mp4 --config line.toml -o /dev/full", 3, "No space left");
}

TEST(Doctor, SaysWhetherTheGpuWillBeUsed) {
  const Shell shell;
  const GpuStatus gpu = probe_gpu(0);
  EXPECT_TRUE(contains(shell.run("beltvision doctor"),
                       (gpu.usable ? "will be used: " : "will not be used: ") + gpu.detail));
  EXPECT_TRUE(contains(shell.run("CUDA_VISIBLE_DEVICES= beltvision doctor"), "will not be used: "));
}

TEST(Doctor, NamesEachMissingReaderWithItsPackage) {
  const auto said =
      Shell().run("GST_PLUGIN_SYSTEM_PATH_1_0= GST_REGISTRY_1_0=registry.bin beltvision doctor");
  EXPECT_TRUE(contains(said, "qtdemux is missing: install gstreamer1.0-plugins-good"));
  EXPECT_TRUE(contains(said, "tsdemux is missing: install gstreamer1.0-plugins-bad"));
}

}  // namespace
}  // namespace beltvision::test
