// belttestsrc through H.264, against the truth that it writes.
#include <map>

#include "tests/pipelines/shell.hpp"

namespace beltvision::test {
namespace {

struct Outcome {
  std::vector<Json> found, truth;
};

Outcome watch(const std::string& source, int width) {
  const Shell shell;
  const std::string caps = fmt::format("video/x-raw,format=I420,width={},height={}", width, width * 9 / 16);
  shell.run(fmt::format("gst-launch-1.0 belttestsrc num-buffers=1 config-location=line.toml ! {} ! fakesink",
                        caps));
  shell.run(fmt::format(
      "gst-launch-1.0 belttestsrc nuisances=all {} truth-location=truth.jsonl ! {} ! openh264enc "
      "complexity=low "
      "qp-min=20 qp-max=26 bitrate=20000000 ! h264parse ! openh264dec ! beltvision config=line.toml "
      "location=found.jsonl ! fakesink",
      source, caps));
  return {shell.records("found.jsonl"), shell.records("truth.jsonl")};
}

void expect_drift_within_half_a_millimetre(const std::vector<int>& seeds, int frames_each) {
  double squares = 0;
  double worst = 0;
  std::map<std::string, int> states;
  int measured = 0;
  for (const int seed : seeds) {
    // The belt is 1200 mm wide, and about as many pixels halfway along.
    const auto [found, truth] = watch(fmt::format("seed={} num-buffers={}", seed, frames_each), 2048);
    ASSERT_EQ(found.size(), truth.size());
    for (size_t i = 0; i < found.size(); ++i) {
      const Json& belt = found[i]["belt"];
      ++states[belt["state"]];
      if (belt["drift_mm"].is_null()) continue;
      const double error = belt["drift_mm"].get<double>() - truth[i]["belt"]["drift_mm"].get<double>();
      squares += error * error;
      worst = std::max(worst, std::abs(error));
      ++measured;
    }
  }
  const double rms = std::sqrt(squares / measured);
  fmt::print(
      "Measured: belttestsrc, 1 mm a pixel, all nuisances, H.264: drift error {:.2f} mm RMS, {:.1f} mm at "
      "worst; "
      "{} frames ok, {} one-edge, {} no-edge, {} camera-moved\n",
      rms, worst, states["ok"], states["one-edge"], states["no-edge"], states["camera-moved"]);
  EXPECT_LE(rms, 0.5);
  EXPECT_GE(measured, 0.99 * frames_each * seeds.size());
  EXPECT_GE(states["ok"], 0.75 * measured);
  EXPECT_EQ(states["camera-moved"], 0);
}

TEST(Accuracy, DriftThroughAllNuisances) {
  NEEDS_FULL_RUN();
  expect_drift_within_half_a_millimetre({101, 102, 103, 104}, 480);
}

// Until the state and then the alarm tell of what began at `start`. Both must last to the end.
std::array<double, 2> delays(const std::vector<Json>& records, double start, const char* state) {
  std::array<double, 2> since{INFINITY, INFINITY};
  for (const Json& record : records) {
    const double time = record["stream_time_ns"].get<double>() / 1e9 - start;
    const std::array told{record["belt"]["state"] == state, record["alarm"]["level"] == "blind"};
    for (size_t i = 0; i < told.size(); ++i) since[i] = told[i] ? std::min(since[i], time) : INFINITY;
    EXPECT_FALSE(time < -0.01 && (told[1] || record["belt"]["state"] == "camera-moved")) << record;
  }
  return since;
}

TEST(Accuracy, ACoveredLensAndAKnockAreReportedInTime) {
  std::array<double, 2> cover{};
  std::array<double, 2> knock{};
  const int seeds = std::getenv("BELTVISION_FULL") != nullptr ? 5 : 1;
  for (int seed = 111; seed < 111 + seeds; ++seed) {
    const auto slowest = [&](std::array<double, 2>& so_far, const char* event, const char* state) {
      const auto now =
          delays(watch(fmt::format("seed={} num-buffers=135 {}=1.6", seed, event), 640).found, 1.6, state);
      so_far = {std::max(so_far[0], now[0]), std::max(so_far[1], now[1])};
    };
    slowest(cover, "cover-at", "no-edge");
    slowest(knock, "knock-at", "camera-moved");
  }
  fmt::print(
      "Measured: belttestsrc, all nuisances, H.264, slowest of {}: a covered lens is no-edge after {:.2f} s "
      "and blind "
      "after {:.2f} s; a knock is camera-moved after {:.2f} s and blind after {:.2f} s\n",
      seeds, cover[0], cover[1], knock[0], knock[1]);
  for (const double delay : {cover[0], cover[1], knock[0], knock[1]}) EXPECT_LE(delay, 2);
}

TEST(Still, IsAFrozenPictureEvenThroughH264) {
  const Shell shell;
  shell.run("gst-launch-1.0 belttestsrc num-buffers=1 config-location=line.toml ! fakesink");
  shell.run(
      "gst-launch-1.0 belttestsrc nuisances=all num-buffers=1 ! video/x-raw,format=I420,width=640,height=360 "
      "! "
      "imagefreeze num-buffers=100 ! video/x-raw,framerate=30/1 ! openh264enc gop-size=20 qp-min=20 "
      "qp-max=26 ! h264parse ! "
      "openh264dec ! beltvision config=line.toml location=frozen.jsonl ! fakesink");
  const std::vector<Json> records = shell.records("frozen.jsonl");
  ASSERT_EQ(records.size(), 100U);
  EXPECT_EQ(records[10]["belt"]["still"], false);
  for (size_t i = 45; i < records.size(); ++i) EXPECT_EQ(records[i]["belt"]["still"], true) << i;
  for (const Json& record : watch("num-buffers=60", 640).found) EXPECT_EQ(record["belt"]["still"], false);
}

}  // namespace
}  // namespace beltvision::test
