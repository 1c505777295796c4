// beltmonitor over time: alarms, lost video, and counts.
#include <nlohmann/json.hpp>

#include "tests/elements/launch.hpp"

namespace beltvision::test {
namespace {

using Json = nlohmann::json;

std::string small_camera(int frames, const std::string& properties) {
  return fmt::format("belttestsrc num-buffers={} {} ! video/x-raw,width=640,height=360,framerate=10/1",
                     frames, properties);
}

std::vector<std::string> lines_of(const std::string& path) {
  std::vector<std::string> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

// Holds back one frame of a live camera until the monitor has written so many no-video records.
void stall(const std::string& location, int frame, size_t records, const std::string& properties) {
  cli::Pipeline pipeline(with_files(small_camera(6, "is-live=true name=camera") +
                                    " ! beltvision config={config} model={model} location=" + location +
                                    properties + " ! fakesink"));
  int frames = 0;
  pipeline.watch("camera", [&](GstBuffer* /*frame*/, GstPad* /*pad*/) {
    const auto lost = [&] {
      const auto lines = lines_of(location);
      return static_cast<size_t>(std::count_if(lines.begin(), lines.end(), [](const std::string& line) {
        return line.find("no-video") != std::string::npos;
      }));
    };
    for (int i = 0; i < 1000 && frames == frame && lost() < records; ++i) g_usleep(10'000);
    ++frames;
  });
  pipeline.play();
}

TEST(Monitor, SaysNoVideoWhileALiveCameraIsSilent) {
  const Scratch folder;
  stall(folder / "out.jsonl", 3, 2, "");
  const auto lines = lines_of(folder / "out.jsonl");
  ASSERT_GE(lines.size(), 8U);
  const Json lost = Json::parse(lines[3]);
  EXPECT_EQ(lost["belt"]["state"], "no-video");
  EXPECT_TRUE(lost["frame"].is_null() && lost["belt"]["drift_mm"].is_null() && lost["items"].empty());
  EXPECT_EQ(lost["alarm"]["level"], "blind");
  EXPECT_EQ(lost["events"].at(0)["cause"], "no-video");
  EXPECT_TRUE(lost["events"].at(0)["time"].is_string());
  EXPECT_EQ(lost["counts"], Json::parse(lines[2])["counts"]);
  EXPECT_TRUE(Json::parse(lines[4])["events"].empty());
  EXPECT_EQ(Json::parse(lines.back())["frame"], 5);
}

TEST(Monitor, KeepsItsCsvColumnsIfTheFirstFrameIsLate) {
  const Scratch folder;
  stall(folder / "out.csv", 0, 1, " beltmonitor::no-video-timeout=0.1");
  const auto lines = lines_of(folder / "out.csv");
  ASSERT_GE(lines.size(), 8U);
  EXPECT_TRUE(lines[0].ends_with(",counts.carton")) << lines[0];
  EXPECT_NE(lines[1].find("no-video"), std::string::npos);
  for (const std::string& line : lines)
    EXPECT_EQ(std::count(line.begin(), line.end(), ','), std::count(lines[0].begin(), lines[0].end(), ','));
}

TEST(Monitor, ASlowFileHasLostNoVideo) {
  const Scratch folder;
  launch(small_camera(2, "") +
         " ! identity sleep-time=1400000 ! beltvision config={config} location=" + folder / "out.jsonl");
  EXPECT_EQ(lines_of(folder / "out.jsonl").size(), 2U);
}

// The drift is above 5.5% from 1.37 s to 2.63 s, and below 0 from 4 s.
TEST(Monitor, HoldsATripUntilTheSignal) {
  cli::Pipeline pipeline(with_files(small_camera(46, "") +
                                    " ! beltvision name=belt config={config} "
                                    "beltmonitor::trip-percent=5.5 beltmonitor::latch=true ! fakesink"));
  std::vector<Record> records;
  pipeline.watch("belt", [&](GstBuffer* frame, GstPad* /*pad*/) {
    records.push_back(*Meta<RecordMeta>::find(frame)->record);
    if (records.size() == 22 || records.size() == 44)
      g_signal_emit_by_name(pipeline.element("belt").get(), "reset-trip");
  });
  pipeline.play();
  EXPECT_NE(records.at(18).alarm.value().level, AlarmLevel::trip);
  for (size_t i = 19; i < 44; ++i)
    EXPECT_EQ(records.at(i).alarm, (Alarm{AlarmLevel::trip, Side::right, true})) << i;
  EXPECT_EQ(records.at(44).alarm, Alarm{});
  EXPECT_EQ(records.at(44).alarm_change, AlarmCause::reset);
}

TEST(Monitor, CountsAsTheTruthDoesAndPostsEachItem) {
  const Outcome outcome =
      launch(small_camera(50, "seed=4 nuisances=drops stop-at=2 stop-for=1") + line_on("auto"));
  ASSERT_GT(outcome.truths.back().counts.at(0), 30);
  EXPECT_EQ(outcome.records.back().counts, outcome.truths.back().counts);
  int64_t posted = 0;
  for (const auto& message : outcome.messages) {
    int64_t count = 0;
    if (!gst_structure_has_name(message.get(), "item-counted")) continue;
    gst_structure_get_int64(message.get(), "count", &count);
    EXPECT_EQ(count, ++posted);
  }
  EXPECT_EQ(posted, outcome.records.back().counts.at(0));
}

TEST(Monitor, KeepsItsItemsWhenASettingChanges) {
  cli::Pipeline pipeline(
      with_files(small_camera(20, "") + " ! beltvision name=belt config={config} model={model} ! fakesink"));
  Record last;
  pipeline.watch("belt", [&](GstBuffer* frame, GstPad* /*pad*/) {
    last = *Meta<RecordMeta>::find(frame)->record;
    pipeline.set("beltmonitor", "on-delay", std::to_string(last.frame));
  });
  pipeline.play();
  EXPECT_EQ(last.counts, launch(small_camera(20, "") + line_on("auto")).records.back().counts);
  EXPECT_NEAR(last.belt.speed_mm_s.value_or(0), 500, 5);
}

TEST(Monitor, WarnsOnceOfALevelThatCannotBeMeasured) {
  cli::Pipeline pipeline(
      with_files(small_camera(3, "") +
                 " ! cudawarp config={config} ! cudahough ! beltmonitor name=it trip-percent=20 ! fakesink"));
  int frames = 0;
  pipeline.watch("it", [&](GstBuffer* /*frame*/, GstPad* /*pad*/) {
    pipeline.set("it", "on-delay", std::to_string(++frames));
  });
  int warnings = 0;
  const auto count = [](GstBus* /*bus*/, GstMessage* message, gpointer sum) {
    if (message->type != GST_MESSAGE_WARNING) return GST_BUS_PASS;
    *static_cast<int*>(sum) += std::string_view(GST_MESSAGE_SRC_NAME(message)) == "it" ? 1 : 0;
    return GST_BUS_PASS;
  };
  gst_bus_set_sync_handler(Ref(gst_element_get_bus(pipeline.get())).get(), count, &warnings, nullptr);
  pipeline.play();
  EXPECT_EQ(frames, 3);
  EXPECT_EQ(warnings, 1);
}

TEST(Monitor, FollowsNothingFromStillToStill) {
  cli::Pipeline pipeline(with_files(camera(8, "NV12", "name=camera") +
                                    " ! beltvision name=belt config={config} model={model} ! fakesink"));
  pipeline.watch("camera",
                 [](GstBuffer* frame, GstPad* /*pad*/) { Meta<StillMeta>::attach(frame, {"a.jpg"}); });
  std::string warnings;
  pipeline.watch("belt", [&](GstBuffer* frame, GstPad* /*pad*/) {
    const Record& record = *Meta<RecordMeta>::find(frame)->record;
    warnings += record.alarm.value().level == AlarmLevel::warning ? 'W' : '.';
    EXPECT_TRUE(record.counts.empty() && !record.belt.speed_mm_s && !record.items.at(0).id);
  });
  pipeline.play();
  EXPECT_EQ(warnings, "...WWW..");
}

}  // namespace
}  // namespace beltvision::test
