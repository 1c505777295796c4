// The elements together, on whichever back end the machine has.
#include "tests/elements/launch.hpp"

namespace beltvision::test {
namespace {

double field(const GstStructure* structure, const char* name) {
  double value = NAN;
  gst_structure_get_double(structure, name, &value);
  return value;
}

const GstStructure* element_of(const GstStructure* message, const char* list, guint index) {
  return gst_value_get_structure(gst_value_array_get_value(gst_structure_get_value(message, list), index));
}

TEST(Chain, MeasuresTheTruthInEveryFormat) {
  for (const char* format : {"NV12", "I420", "GRAY8"}) {
    const Outcome outcome = launch(camera(16, format, "seed=7") + line_on("auto"));
    ASSERT_EQ(outcome.records.size(), 16U);
    for (size_t i = 0; i < outcome.records.size(); ++i) {
      const Mistakes mistakes = compare(outcome.records[i], outcome.truths[i]);
      EXPECT_LT(mistakes.drift_mm, 0.5) << format;
      EXPECT_GE(mistakes.items, 15);
      EXPECT_EQ(mistakes.missed + mistakes.invented, 0) << format << ", frame " << i;
      EXPECT_NEAR(outcome.records[i].belt.width_mm.value(), 1200, 1);
      EXPECT_NEAR(outcome.records[i].belt.skew_deg.value(), outcome.truths[i].belt.skew_deg.value(), 0.05);
    }
  }
}

// The truth shares its units with the monitor, so this checks them against the scene's own figures.
TEST(Chain, DriftIsPositiveToTheRightAndInMillimetres) {
  const Record record = launch(camera(5) + line_on("auto")).records.at(4);  // a quarter of the drift's period
  EXPECT_NEAR(record.belt.drift_mm.value(), 75, 0.5);
  EXPECT_NEAR(record.belt.drift_percent.value(), 6.25, 0.05);
  EXPECT_GT(record.belt.left.image.value()[0].x, Scene::calibration(kSmallCamera).corners[0].x + 10);
  EXPECT_EQ(record.alarm, (Alarm{AlarmLevel::warning, Side::right}));
  EXPECT_EQ(record.stream_time_ns, 2 * GST_SECOND);
  EXPECT_FALSE(record.utc_ns);
}

TEST(Chain, FollowsABeltThatRunsAcrossThePicture) {
  const Scratch folder;
  Calibration turned = Scene::calibration(kSmallCamera);
  turned.image_size = {kSmallCamera.height, kSmallCamera.width};
  for (Point& corner : turned.corners) corner = {kSmallCamera.height - 1 - corner.y, corner.x};
  save_config(folder / "turned.toml", {turned, scene_files().model});
  const Record record =
      launch(camera(5) + " ! videoflip video-direction=90r ! beltvision config=" + folder / "turned.toml")
          .records.at(4);
  EXPECT_NEAR(record.belt.drift_mm.value(), 75, 0.5);
  EXPECT_GE(record.items.size(), 15U) << "the configuration names the model";
}

TEST(Chain, QueuesTeesAndTheBinChangeNothing) {
  const std::string expected = launch(camera(6) + line_on("auto")).json;
  EXPECT_EQ(launch(camera(6) + " ! beltvision config={config} model={model}").json, expected);
  for (const std::string link : {" ! queue ! ", " ! tee ! "}) {
    std::string description = camera(6);
    for (const char* element :
         {"cudawarp config={config}", "cudahough", "cudacohog model={model}", "rboxnms", "beltmonitor"}) {
      description += link + element;
    }
    EXPECT_EQ(launch(description).json, expected) << link;
  }
}

TEST(Chain, ThreadsChangeNothingAndAreSharedDownstream) {
  const auto line = [](const char* first, const char* second) {
    return camera(3) + " ! cudawarp config={config} backend=cpu " + first +
           " ! queue ! cudacohog model={model} " + second +
           " ! cudahough backend=cpu ! rboxnms ! beltmonitor name=end ! fakesink";
  };
  const Outcome expected = launch(line("n-threads=1", ""));
  for (const auto& [second, count] : {std::pair("", 5), {"n-threads=3", 3}}) {
    const Outcome outcome = launch(line("n-threads=5", second));
    EXPECT_EQ(outcome.json, expected.json);
    EXPECT_TRUE(outcome.pixels == expected.pixels);
    EXPECT_EQ(outcome.threads, count);
  }
}

TEST(Chain, ADisplayOfAnotherSizeChangesNothing) {
  const std::string line = camera(2) + line_on("auto");
  EXPECT_EQ(
      launch(line + " ! beltoverlay ! videoconvert ! videoscale ! video/x-raw,width=200,height=100").json,
      launch(line).json);
}

TEST(Chain, ADisplayDoesNotChooseTheCamerasSize) {
  const Outcome outcome = launch(
      "belttestsrc num-buffers=1 ! identity name=end ! beltvision config={config} ! videoscale ! "
      "video/x-raw,width=640,height=480 ! fakesink");
  EXPECT_EQ(outcome.format.size(), (Size{1280, 720}));
}

TEST(Chain, DoesNotLetACropBeLeftToTheSink) {
  cli::Pipeline pipeline(
      "videotestsrc num-buffers=1 ! videocrop left=100 ! cudahough name=hough ! fakesink name=sink");
  const auto accept_crops = [](GstPad* /*pad*/, GstPadProbeInfo* info, gpointer /*data*/) {
    GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) return GST_PAD_PROBE_OK;
    for (const GType api : {GST_VIDEO_META_API_TYPE, GST_VIDEO_CROP_META_API_TYPE})
      gst_query_add_allocation_meta(query, api, nullptr);
    return GST_PAD_PROBE_HANDLED;
  };
  gst_pad_add_probe(Ref(gst_element_get_static_pad(pipeline.element("sink").get(), "sink")).get(),
                    GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, accept_crops, nullptr, nullptr);
  int frames = 0;
  pipeline.watch("hough", [&](GstBuffer* frame, GstPad* /*pad*/) {
    ++frames;
    EXPECT_EQ(gst_buffer_get_video_crop_meta(frame), nullptr);
  });
  pipeline.play();
  EXPECT_EQ(frames, 1);
}

TEST(Chain, FollowsAChangeOfSize) {
  const Outcome outcome =
      launch("concat name=join" + line_on("auto") + " ! identity name=end ! fakesink " + camera(3) +
             " ! join. belttestsrc num-buffers=3 ! video/x-raw,format=I420,width=960,height=540 ! join.");
  ASSERT_EQ(outcome.records.size(), 6U);
  for (size_t i = 0; i < 6; ++i) {
    const Mistakes mistakes = compare(outcome.records[i], outcome.truths[i]);
    EXPECT_LT(mistakes.drift_mm, 0.5);
    EXPECT_EQ(mistakes.missed, 0);
  }
}

TEST(Chain, StartsAfreshEachTime) {
  const Scratch folder;
  cli::Pipeline pipeline(with_files(
      camera(3) + " ! beltvision config={config} location=" + folder / "out.jsonl" + " ! fakesink"));
  pipeline.play();
  const std::string first = content_of(folder / "out.jsonl");
  EXPECT_EQ(std::count(first.begin(), first.end(), '\n'), 3);
  for (int i = 0; i < 5; ++i) pipeline.play();
  EXPECT_EQ(content_of(folder / "out.jsonl"), first);
}

TEST(Chain, TakesTheSmallestPictures) {
  for (const char* size : {"width=1,height=1", "width=3,height=2", "width=65,height=1"}) {
    EXPECT_EQ(
        launch(fmt::format("videotestsrc num-buffers=2 ! video/x-raw,{} ! beltvision overlay=true", size))
            .records.size(),
        2U);
  }
}

TEST(Monitor, IsBlindWhenThereIsNoBeltToSee) {
  for (const char* pattern : {"black", "snow", "white"}) {
    const Outcome outcome = launch(
        fmt::format("videotestsrc num-buffers=10 pattern={} ! video/x-raw,width=640,height=360", pattern) +
        line_on("auto"));
    ASSERT_EQ(outcome.records.size(), 10U);
    for (const Record& record : outcome.records) {
      EXPECT_EQ(record.belt.state, BeltState::no_edge) << pattern;
      EXPECT_FALSE(record.belt.drift_mm);
      EXPECT_EQ(record.alarm.value().level, AlarmLevel::blind);
    }
  }
}

TEST(Monitor, APropertyOverridesTheFileWhichOverridesTheDefault) {
  const Scratch folder;
  save_config(folder / "strict.toml", {Scene::calibration(kSmallCamera), "", {{Distance{1}, Distance{2}}}});
  const auto level = [&](const std::string& properties) {
    return launch(camera(5) + " ! cudawarp config=" + folder / "strict.toml" + " ! cudahough ! beltmonitor " +
                  properties)
        .records.at(4)
        .alarm.value()
        .level;
  };
  EXPECT_EQ(level(""), AlarmLevel::trip);
  EXPECT_EQ(level("trip-percent=10"), AlarmLevel::warning);
}

TEST(Monitor, OutlivesLevelsThatContradictForAMoment) {
  cli::Pipeline pipeline(with_files(camera(6) + " ! beltvision name=belt config={config} ! fakesink"));
  // In a launch line, GStreamer 1.22 would leak the child.
  gst_child_proxy_set(GST_CHILD_PROXY(pipeline.element("belt").get()), "beltmonitor::on-delay", 0.0,
                      "beltmonitor::off-delay", 0.0, nullptr);
  std::vector<AlarmLevel> levels;
  pipeline.watch("beltmonitor", [&](GstBuffer* frame, GstPad* /*pad*/) {
    levels.push_back(Meta<RecordMeta>::find(frame)->record->alarm.value().level);
    if (levels.size() == 4) pipeline.set("beltmonitor", "warning-percent", "12");
    if (levels.size() == 5) pipeline.set("beltmonitor", "trip-percent", "20");
  });
  pipeline.play();
  EXPECT_EQ(levels.at(4), AlarmLevel::warning) << "the earlier levels hold";
  EXPECT_EQ(levels.at(5), AlarmLevel::none);
}

TEST(Monitor, PostsOnceAnIntervalAndAtEachEvent) {
  const Outcome outcome = launch(camera(8, "NV12", "scene=centred") + " ! beltvision config={config}");
  ASSERT_EQ(outcome.messages.size(), 4U);
  EXPECT_NEAR(field(outcome.messages[1].get(), "belt.drift_mm"), 0, 0.5);
  EXPECT_NE(outcome.json.find(gst_structure_get_string(outcome.messages[1].get(), "json")),
            std::string::npos);

  const Outcome rare = launch(
      camera(10) + " ! cudawarp config={config} ! cudahough ! beltmonitor message-interval=100000000000");
  ASSERT_EQ(rare.messages.size(), 3U) << "the first frame, the warning, and its end";
  EXPECT_STREQ(gst_structure_get_string(rare.messages[1].get(), "alarm.level"), "warning");
}

TEST(Monitor, StampsLiveFramesWithTheTime) {
  const Record record =
      launch(camera(1, "NV12", "is-live=true") + " ! beltvision config={config}").records.at(0);
  EXPECT_NEAR(record.utc_ns.value() / 1e9, g_get_real_time() / 1e6, 30);
}

TEST(Hough, FindsLinesInAnyVideo) {
  const Outcome outcome = launch(
      "videotestsrc num-buffers=1 pattern=white ! video/x-raw,format=I420,width=200,height=100 ! "
      "videobox top=-60 ! cudahough post-messages=true max-lines=1");
  const GstStructure* line = element_of(outcome.messages.at(0).get(), "lines", 0);
  EXPECT_NEAR(degrees(field(line, "theta")), 90, 0.1);
  EXPECT_NEAR(field(line, "rho"), 59.5, 0.1);
  EXPECT_NEAR(std::abs(field(line, "x1") - field(line, "x2")), 199, 0.1);
}

TEST(Hough, SeesAllOfABeltWhenItIsNotAskedForEdges) {
  const auto lines_after = [](const char* features) {
    const Outcome outcome = launch(camera(1) + " ! cudawarp config={config} ! " + features +
                                   " ! cudahough angle-min=60 angle-max=120 post-messages=true");
    return take_text(gst_structure_to_string(outcome.messages.at(0).get()));
  };
  EXPECT_EQ(lines_after("cudacohog"), lines_after("identity"));
  EXPECT_NE(lines_after("cudacohog min-gradient=60"), lines_after("identity"));
}

TEST(Nms, PostsItsBestBoxes) {
  const Outcome outcome = launch(
      camera(1) +
      " ! cudawarp config={config} ! cudacohog model={model} ! rboxnms post-messages=true max-boxes=3");
  const GstStructure* message = outcome.messages.at(0).get();
  ASSERT_EQ(gst_value_array_get_size(gst_structure_get_value(message, "boxes")), 3U);
  EXPECT_GE(field(element_of(message, "boxes", 0), "score"), field(element_of(message, "boxes", 2), "score"));
  EXPECT_STREQ(gst_structure_get_string(element_of(message, "boxes", 0), "class"), "carton");
}

TEST(Warp, TakesItsSizeFromPropertiesOrFromDownstream) {
  const auto size = [](const std::string& rest) {
    return launch(camera(1) + " ! cudawarp config={config} " + rest).format.size();
  };
  EXPECT_NEAR(size("width=1920").height, 1080, 2);
  EXPECT_EQ(size("width=300 height=400"), (Size{300, 400}));
  EXPECT_EQ(size("! video/x-raw,width=320,height=200"), (Size{320, 200}));
}

TEST(Overlay, DrawsOnlyWhatIsAskedFor) {
  const std::string line = camera(1) + line_on("auto");
  const std::string plain = launch(line).pixels;
  EXPECT_TRUE(launch(line + " ! beltoverlay draw-edges=false draw-items=false draw-text=false").pixels ==
              plain);
  for (const char* others : {"draw-items=false draw-text=false", "draw-edges=false draw-text=false",
                             "draw-edges=false draw-items=false"}) {
    EXPECT_FALSE(launch(line + " ! beltoverlay " + others).pixels == plain) << others;
  }
}

}  // namespace
}  // namespace beltvision::test
