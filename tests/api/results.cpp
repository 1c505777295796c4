// Results through the C interface, against the JSON records, the bus messages and known pictures.
#include <nlohmann/json.hpp>

#include "kernels/build_config.hpp"
#include "tests/api/refusal.hpp"
#include "tests/elements/harness.hpp"
#include "tests/elements/launch.hpp"

namespace beltvision::test {
namespace {

using nlohmann::json;

TEST_ON_BOTH_BACK_ENDS(Results);

template <class T>
std::vector<T> list_on(GstBuffer* frame, gint (*get)(GstBuffer*, T*, guint, GError**)) {
  std::vector<T> entries(std::max(get(frame, nullptr, 0, nullptr), 0));
  EXPECT_EQ(get(frame, entries.data(), entries.size(), nullptr), entries.size());
  return entries;
}

// The JSON is rounded, to a tenth at the coarsest.
void expect_number(double value, const json& written, double rounding = 0.0051) {
  if (written.is_null()) {
    EXPECT_TRUE(std::isnan(value)) << value;
  } else {
    EXPECT_NEAR(value, written.get<double>(), rounding);
  }
}

void expect_points(std::span<const BeltvisionPoint> points, const json& written) {
  for (size_t i = 0; i < points.size(); ++i) {
    expect_number(points[i].x, written.is_null() ? written : written[i][0]);
    expect_number(points[i].y, written.is_null() ? written : written[i][1]);
  }
}

json whole(gint64 value) { return value == -1 ? json() : json(value); }
json text(const gchar* value) { return value == nullptr ? json() : json(value); }
json name(int value, const std::vector<const char*>& names) {
  return value == -1 ? json() : json(names.at(value));
}

void expect_belt(const BeltvisionRecord& record, const json& belt) {
  EXPECT_EQ(name(record.state, {"ok", "one-edge", "no-edge", "camera-moved", "no-video"}), belt["state"]);
  EXPECT_EQ(record.still == -1 ? json() : json(record.still == 1), belt["still"]);
  expect_number(record.drift_mm, belt["drift_mm"]);
  expect_number(record.drift_percent, belt["drift_percent"]);
  expect_number(record.skew_deg, belt["skew_deg"]);
  expect_number(record.width_mm, belt["width_mm"]);
  expect_number(record.width_percent, belt["width_percent"]);
  expect_number(record.speed_mm_s, belt["speed_mm_s"], 0.051);
  for (const auto& [edge, side] : {std::pair(&record.left, "left"), std::pair(&record.right, "right")}) {
    expect_number(edge->position_mm, belt[side]["position_mm"]);
    expect_number(edge->position_percent, belt[side]["position_percent"]);
    expect_number(edge->confidence, belt[side]["confidence"]);
    expect_points(edge->image, belt[side]["image"]);
  }
}

void expect_item(const BeltvisionItem& item, const json& written) {
  EXPECT_EQ(whole(item.id), written["id"]);
  EXPECT_EQ(item.class_name, written["class"]);
  expect_number(item.score, written["score"]);
  expect_number(item.angle_deg, written["angle_deg"]);
  for (int i = 0; i < 4; ++i) {
    expect_number(item.box_px[i], written["box_px"][i]);
    expect_number(item.box_mm[i], written["box_mm"].is_null() ? json() : written["box_mm"][i]);
  }
  expect_points(item.image, written["image"]);
}

struct Seen {
  int frames = 0, items = 0, counted = 0, alarms = 0, blind = 0;
};

void expect_record(GstBuffer* frame, Seen& seen) {
  const json written = json::parse(take_text(beltvision_buffer_get_record_json(frame, nullptr)));
  BeltvisionRecord record;
  ASSERT_TRUE(beltvision_buffer_get_record(frame, &record, nullptr));
  EXPECT_EQ(record.frame, seen.frames++);
  EXPECT_EQ(text(record.camera), written["camera"]);
  EXPECT_EQ(text(record.source), written["source"]);
  EXPECT_EQ(whole(record.stream_time_ns), written["stream_time_ns"]);
  EXPECT_EQ(record.utc_ns == -1, written["time"].is_null());
  expect_belt(record, written["belt"]);
  EXPECT_EQ(name(record.alarm_level, {"none", "warning", "trip", "blind"}), written["alarm"]["level"]);
  EXPECT_EQ(name(record.alarm_side, {"left", "right"}), written["alarm"]["side"]);
  EXPECT_EQ(record.alarm_latched == TRUE, written["alarm"]["latched"]);

  const auto items = list_on(frame, beltvision_buffer_get_items);
  ASSERT_EQ(items.size(), written["items"].size());
  for (size_t i = 0; i < items.size(); ++i) expect_item(items[i], written["items"][i]);
  json counts;
  for (const BeltvisionCount& count : list_on(frame, beltvision_buffer_get_counts))
    counts[count.class_name] = count.count;
  EXPECT_EQ(counts, written["counts"]);

  json cause;
  std::vector<json> counted;
  for (const json& event : written["events"]) {
    if (event["type"] == "alarm") cause = event["cause"];
    if (event["type"] == "item-counted") counted.push_back(json::array({event["id"], event["class"]}));
  }
  EXPECT_EQ(name(record.alarm_change,
                 {"drift", "no-edge", "camera-moved", "no-video", "still", "recovered", "reset"}),
            cause);
  std::vector<json> given;
  for (const BeltvisionCountedItem& item : list_on(frame, beltvision_buffer_get_counted_items))
    given.push_back(json::array({item.id, item.class_name}));
  EXPECT_EQ(given, counted);

  seen.items += static_cast<int>(items.size());
  seen.counted += static_cast<int>(counted.size());
  seen.alarms += cause == "drift" ? 1 : 0;
  seen.blind += std::isnan(record.drift_mm) ? 1 : 0;
}

void watch(const std::string& description, const std::function<void(GstBuffer*)>& look) {
  cli::Pipeline pipeline(with_files(description + " ! fakesink"));
  pipeline.watch("seen", [&](GstBuffer* frame, GstPad* /*pad*/) { look(frame); });
  pipeline.play();
}

TEST_P(Results, TheRecordIsTheJsonLineFieldForField) {
  Seen seen;
  watch(camera(24, "NV12", "cover-at=9") + line_on(on_gpu() ? "cuda" : "cpu") +
            " name=seen camera=line-1 warning-percent=1 trip-percent=3 latch=true",
        [&](GstBuffer* frame) { expect_record(frame, seen); });
  EXPECT_EQ(seen.frames, 24);
  EXPECT_TRUE(seen.items > 0 && seen.counted > 0 && seen.alarms > 0 && seen.blind > 0)
      << seen.items << " " << seen.counted << " " << seen.alarms << " " << seen.blind;
}

TEST_P(Results, WithoutAConfigurationMillimetresAndTheAlarmAreUnknown) {
  Seen seen;
  watch(camera(2) + " ! " + it("cudacohog") + " ! cudahough ! beltmonitor name=seen", [&](GstBuffer* frame) {
    expect_record(frame, seen);
    BeltvisionRecord record;
    ASSERT_TRUE(beltvision_buffer_get_record(frame, &record, nullptr));
    EXPECT_EQ(record.alarm_level, BELTVISION_ALARM_UNKNOWN);
  });
  EXPECT_EQ(seen.blind, 2);
}

// Reads memory through the device that the frame's chain used.
template <class T>
std::vector<T> read(GstBuffer* frame, const T* values, size_t count) {
  Device& device = *Meta<ChainMeta>::find(frame)->placement.device;
  std::vector<T> copy(count);
  const DeviceScope scope(device);
  device.copy(copy.data(), values, count * sizeof(T));
  device.wait();
  return copy;
}

void expect_location(const BeltvisionLocation& location, bool on_gpu) {
  EXPECT_EQ(location.memory, on_gpu ? BELTVISION_MEMORY_CUDA : BELTVISION_MEMORY_HOST);
  EXPECT_EQ(location.cuda_device_id, on_gpu ? 0 : -1);
  EXPECT_EQ(location.cuda_context != nullptr, on_gpu);
}

TEST_P(Results, AStepInBrightnessGivesItsLineAndItsFeatures) {
  Harness chain(it("cudacohog") + " ! cudahough max-lines=600");
  const Ref<GstBuffer> frame =
      chain.push(chain.frame("GRAY8", {101, 80}, [](int, int x, int) { return x < 40 ? 30 : 90; }));
  const auto lines = list_on(frame.get(), beltvision_buffer_get_lines);
  ASSERT_FALSE(lines.empty());
  for (const BeltvisionPoint& end : lines[0].ends) EXPECT_NEAR(end.x, 39.5, 0.6);
  EXPECT_NEAR(std::abs(lines[0].ends[0].y - lines[0].ends[1].y), 79, 1e-3);
  EXPECT_GT(lines[0].polarity * std::cos(lines[0].theta), 0.99);  // the right is the brighter

  BeltvisionRawLines raw;
  ASSERT_TRUE(beltvision_buffer_peek_lines(frame.get(), &raw, nullptr));
  expect_location(raw.location, on_gpu());
  ASSERT_EQ(std::pair(raw.n_bands, raw.band_length), std::pair(1U, 600U));
  const auto places = read(frame.get(), raw.lines, raw.band_length);
  EXPECT_EQ(std::ranges::count(places, 0U, &BeltvisionRawLine::votes), 600 - lines.size());
  EXPECT_EQ(places[0].rho, lines[0].rho);
  EXPECT_NEAR(places[0].sin_theta, std::sin(lines[0].theta), 1e-4);

  BeltvisionRawFeatures features;
  ASSERT_TRUE(beltvision_buffer_peek_features(frame.get(), &features, nullptr));
  expect_location(features.location, on_gpu());
  EXPECT_EQ(std::tuple(features.n_bands, features.band_begin[0], features.band_end[0], features.height),
            std::tuple(1U, 0, 101, 80));
  const ptrdiff_t place = ptrdiff_t{features.pitch} * 50 + 38;
  EXPECT_EQ(read(frame.get(), features.strength + place, 4), std::vector<guint8>({0, 180, 180, 0}));
  EXPECT_EQ(read(frame.get(), features.bins + place, 4), std::vector<guint8>({255, 2, 2, 255}));
}

TEST_P(Results, OnABeltEachBandHasItsEdgeEvenBetweenOurElements) {
  int frames = 0;
  watch(camera(2, "NV12", "scene=centred") + " ! " + it("cudawarp config={config}") +
            " ! cudacohog ! cudahough name=seen ! beltmonitor",
        [&](GstBuffer* frame) {
          ++frames;
          BeltvisionRawFeatures features;
          ASSERT_TRUE(beltvision_buffer_peek_features(frame, &features, nullptr));
          ASSERT_EQ(features.n_bands, 2);
          EXPECT_LT(features.band_end[0], features.band_begin[1]);
          const auto lines = list_on(frame, beltvision_buffer_get_lines);
          for (const int band : {0, 1}) {
            const auto line = std::ranges::find(lines, band, &BeltvisionLine::band);
            ASSERT_NE(line, lines.end());
            // The margin is a fifth of the belt on each side.
            EXPECT_NEAR(line->ends[0].x, features.width * (band == 0 ? 1 : 6) / 7.0, 3);
            EXPECT_GT(line->ends[0].x, features.band_begin[band]);
            EXPECT_LT(line->ends[0].x, features.band_end[band]);
          }
        });
  EXPECT_EQ(frames, 2);
}

TEST_P(Results, BoxesComeBestFirstAndNeverPastTheArray) {
  constexpr int kCount = 700;  // more than are copied at a time
  std::vector<float> rows;
  for (int i = 0; i < kCount; ++i) {
    const auto n = static_cast<float>(i);
    rows.insert(rows.end(), {20 * n, 7, 8, 4, 0.3F + n / 1024, static_cast<float>(i % 2), 0.5});
  }
  Harness nms(it("rboxnms") + " tensor-layout=end-to-end labels=nut,bolt");
  const Ref<GstBuffer> frame = nms.push(
      with_tensor(nms.frame("GRAY8", {8, 8}, [](int, int, int) { return 0; }), rows, {1, kCount, 7}));
  const auto boxes = list_on(frame.get(), beltvision_buffer_get_boxes);
  ASSERT_EQ(boxes.size(), kCount);
  BeltvisionRawBoxes raw;
  ASSERT_TRUE(beltvision_buffer_peek_boxes(frame.get(), &raw, nullptr));
  expect_location(raw.location, on_gpu());
  ASSERT_EQ(read(frame.get(), raw.count, 1)[0], kCount);
  EXPECT_GE(raw.capacity, kCount);
  const auto places = read(frame.get(), raw.boxes, kCount);
  for (int rank = 0; rank < kCount; ++rank) {
    const int i = kCount - 1 - rank;
    const BeltvisionBox& box = boxes[rank];
    const BeltvisionRawBox& place = places[rank];
    const std::tuple<double, double, double, double, double, double, int> truth(20 * i, 7, 8, 4, 0.5,
                                                                                rows[7 * i + 4], i % 2);
    ASSERT_EQ(std::tie(box.cx, box.cy, box.w, box.h, box.angle, box.score, box.class_index), truth);
    ASSERT_EQ(std::tie(place.cx, place.cy, place.w, place.h, place.angle, place.score, place.class_index),
              truth);
    ASSERT_STREQ(box.class_name, i % 2 == 0 ? "nut" : "bolt");
    ASSERT_EQ(place.candidate, i);
  }

  std::array<BeltvisionBox, 3> few{};
  EXPECT_EQ(beltvision_buffer_get_boxes(frame.get(), few.data(), 2, nullptr), kCount);
  EXPECT_EQ(few[1].cx, boxes[1].cx);
  EXPECT_EQ(few[2].class_name, nullptr);
}

TEST(Refusals, AMissingResultNamesItsElement) {
  const Ref bare(gst_buffer_new());
  GstBuffer* frame = bare.get();
  BeltvisionRecord record;
  BeltvisionRawFeatures features;
  EXPECT_GERROR(beltvision_buffer_get_record(frame, &record, &error), FALSE, GST_RESOURCE_ERROR, NOT_FOUND,
                "beltmonitor");
  EXPECT_GERROR(beltvision_buffer_get_record_json(frame, &error), nullptr, GST_RESOURCE_ERROR, NOT_FOUND,
                "beltmonitor");
  EXPECT_GERROR(beltvision_buffer_get_lines(frame, nullptr, 0, &error), -1, GST_RESOURCE_ERROR, NOT_FOUND,
                "cudahough");
  EXPECT_GERROR(beltvision_buffer_get_boxes(frame, nullptr, 0, &error), -1, GST_RESOURCE_ERROR, NOT_FOUND,
                "rboxnms");
  EXPECT_GERROR(beltvision_buffer_peek_features(frame, &features, &error), FALSE, GST_RESOURCE_ERROR,
                NOT_FOUND, "cudacohog");
}

TEST(Refusals, NullArgumentsAndFieldsOfALaterRelease) {
  const Ref frame(gst_buffer_new());
  EXPECT_GERROR(beltvision_buffer_get_counts(nullptr, nullptr, 0, &error), -1, GST_RESOURCE_ERROR, SETTINGS,
                "buffer is null");
  EXPECT_GERROR(beltvision_buffer_get_items(frame.get(), nullptr, 1, &error), -1, GST_RESOURCE_ERROR,
                SETTINGS, "array to fill is null");
  EXPECT_GERROR(beltvision_buffer_peek_boxes(frame.get(), nullptr, &error), FALSE, GST_RESOURCE_ERROR,
                SETTINGS, "struct to fill is null");
  EXPECT_GERROR(beltvision_context_new_wrapped(nullptr, &error), nullptr, GST_RESOURCE_ERROR, SETTINGS,
                "null");
  EXPECT_GERROR(beltvision_context_new_primary(-1, &error), nullptr, GST_RESOURCE_ERROR, SETTINGS, "no GPU");

  int releases = 0;
  const auto release = [](gpointer count) { ++*static_cast<int*>(count); };
  BeltvisionTensor tensor{"output", BELTVISION_TENSOR_UINT8, 2, {1, 1}, &releases};
  tensor.reserved[7] = 1;
  EXPECT_GERROR(beltvision_buffer_add_tensor(frame.get(), &tensor, release, &releases, &error), FALSE,
                GST_RESOURCE_ERROR, SETTINGS, "reserved");
  EXPECT_GERROR(beltvision_frame_wrapper_wrap(nullptr, &releases, nullptr, release, &releases, &error),
                nullptr, GST_RESOURCE_ERROR, SETTINGS, "null");
  EXPECT_EQ(releases, 2);
}

TEST(Refusals, AContextNeedsAGpu) {
  if (BELTVISION_WITH_CUDA != 0) {
    EXPECT_GERROR(beltvision_context_new_primary(99, &error), nullptr, GST_RESOURCE_ERROR, SETTINGS,
                  "because");
  } else {
    EXPECT_GERROR(beltvision_context_new_primary(0, &error), nullptr, GST_CORE_ERROR, NOT_IMPLEMENTED,
                  "CUDA");
  }
}

TEST(Refusals, LayoutsThatWouldBeMisread) {
  const auto nv12 = [](const std::function<void(GstVideoInfo&)>& change) {
    GstVideoInfo layout;
    gst_video_info_set_format(&layout, GST_VIDEO_FORMAT_NV12, 64, 48);
    change(layout);
    return layout;
  };
  const auto as = [&](GstVideoFormat format) {
    return nv12([&](GstVideoInfo& layout) { gst_video_info_set_format(&layout, format, 64, 48); });
  };
  const std::vector<std::pair<GstVideoInfo, const char*>> cases{
      {GstVideoInfo{}, "empty"},
      {as(GST_VIDEO_FORMAT_GRAY8), "Give NV12."},
      {as(GST_VIDEO_FORMAT_Y41B), "Y41B"},
      {as(GST_VIDEO_FORMAT_I420), "Plane 1 has a stride of 32"},
      {nv12([](auto& layout) { layout.width = 0; }), "The frame"},
      {nv12([](auto& layout) { layout.stride[0] = layout.stride[1] = 0; }), "at least 64"},
      {nv12([](auto& layout) { layout.offset[1] -= 64; }), "Plane 1 has an offset"},
      {nv12([](auto& layout) { layout.offset[1] += 1; }), "Plane 1 has an offset"},
      {nv12([](auto& layout) { layout.offset[1] = G_MAXSIZE - 63; }), "ends past"},
      {nv12([](auto& layout) { layout.size -= 1; }), "ends past"}};
  for (const auto& [layout, cause] : cases) {
    EXPECT_GERROR(beltvision_frame_wrapper_new(nullptr, &layout, &error), nullptr, GST_RESOURCE_ERROR,
                  SETTINGS, cause);
  }

  const GstVideoInfo good = as(GST_VIDEO_FORMAT_NV12);
  if (BELTVISION_WITH_CUDA != 0 && GST_CHECK_VERSION(1, 24, 0)) {
    EXPECT_GERROR(beltvision_frame_wrapper_new(nullptr, &good, &error), nullptr, GST_RESOURCE_ERROR, SETTINGS,
                  "context is null");
  } else {
    EXPECT_GERROR(beltvision_frame_wrapper_new(nullptr, &good, &error), nullptr, GST_CORE_ERROR,
                  NOT_IMPLEMENTED, BELTVISION_WITH_CUDA != 0 ? "needs GStreamer 1.24" : "without CUDA");
  }
}

}  // namespace
}  // namespace beltvision::test
