#include <nlohmann/json.hpp>

#include <charconv>

#include "belt/record/file.hpp"
#include "belt/record/measure.hpp"
#include "belt/record/text.hpp"
#include "support/random.hpp"
#include "tests/support/environment.hpp"

namespace {
thread_local int allocations = 0;
}

[[gnu::noinline]] void* operator new(size_t bytes) {
  ++allocations;
  return std::malloc(bytes);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }

namespace beltvision::test {
namespace {

using Json = nlohmann::ordered_json;

// A belt seen from above, 500 px wide and 300 long, whose rectified picture is the camera's.
Record record_with(std::optional<double> width_mm, std::optional<double> length_ratio) {
  const View view = View::rectified({{700, 300},
                                     {{{99.5, -0.5}, {599.5, -0.5}, {599.5, 299.5}, {99.5, 299.5}}},
                                     width_mm,
                                     {},
                                     length_ratio},
                                    {700, 300});
  return {.source = "belt.mp4",
          .frame = 12,
          .stream_time_ns = 400000000,
          .belt = measure_belt(view, {Edge{-245, 0.01, 0.97}, Edge{257, 0.01, 0.94}}),
          .alarm = Alarm{AlarmLevel::warning, Side::right},
          .alarm_change = AlarmCause::drift,
          .classes = std::make_shared<std::vector<std::string>>(1, "board"),
          .items = {measure_item(view, {{359.5, 99.5, 40, 20, 0}, 0.93F}, true)}};
}

Json json_of(const Record& record) {
  std::string text;
  append_json(text, record);
  return Json::parse(text);
}

TEST(Items, TheAngleIsTheLongSides) {
  const View view = View::plain({64, 64}, {64, 64});
  const Detection tall{{30, 30, 10, 40, static_cast<float>(radians(10))}, 1};
  const ItemRecord item = measure_item(view, tall, true);
  EXPECT_NEAR(item.angle_deg.value(), -80, 1e-4);
  EXPECT_EQ(std::pair(item.box_px.w, item.box_px.h), std::pair(40.0F, 10.0F));
  EXPECT_EQ(measure_item(view, tall, false).box_px.w, 10);
}

TEST(Records, HaveEveryFieldInOrder) {
  EXPECT_EQ(json_of(record_with(1000, 0.6)), Json::parse(R"({
    "schema": 1, "camera": null, "source": "belt.mp4", "frame": 12, "stream_time_ns": 400000000, "time": null,
    "belt": {"state": "ok", "still": null, "drift_mm": 12, "drift_percent": 1.2, "skew_deg": 0.573,
             "width_mm": 1004, "width_percent": 100.4, "speed_mm_s": null,
             "left": {"position_mm": -490, "position_percent": -49, "confidence": 0.97, "image": [[103, -0.5], [106, 299.5]]},
             "right": {"position_mm": 514, "position_percent": 51.4, "confidence": 0.94, "image": [[605, -0.5], [608, 299.5]]}},
    "alarm": {"level": "warning", "side": "right", "latched": false},
    "events": [{"type": "alarm", "level": "warning", "side": "right", "cause": "drift", "stream_time_ns": 400000000, "time": null}],
    "items": [{"id": null, "class": "board", "score": 0.93, "angle_deg": 0, "box_px": [359.5, 99.5, 40, 20],
               "box_mm": [20, 200, 80, 40], "image": [[339.5, 89.5], [379.5, 89.5], [379.5, 109.5], [339.5, 109.5]]}],
    "counts": null})"));
}

TEST(Records, SayNullForWhatWasNotCalibrated) {
  const Json no_length = json_of(record_with(1000, std::nullopt));
  EXPECT_EQ(no_length["belt"]["drift_mm"], 12);
  EXPECT_TRUE(no_length["belt"]["skew_deg"].is_null() && no_length["items"][0]["box_mm"].is_null());
  const Json no_width = json_of(record_with(std::nullopt, 0.6));
  EXPECT_EQ(no_width["belt"]["drift_percent"], 1.2);
  EXPECT_TRUE(no_width["belt"]["drift_mm"].is_null() && no_width["belt"]["left"]["position_mm"].is_null());
  EXPECT_TRUE(json_of({})["belt"]["left"]["image"].is_null());
}

TEST(Records, KeepTextAsText) {
  const Record record{.camera = "=1+1,\"x\"\n\\é", .source = "\xff.jpg", .utc_ns = 1'000'000'000'123'000'000};
  EXPECT_EQ(json_of(record)["camera"], record.camera);
  EXPECT_EQ(json_of(record)["source"], "\uFFFD.jpg");
  EXPECT_EQ(json_of(record)["time"], "2001-09-09T01:46:40.123Z");
  std::string row;
  append_csv_row(row, record);
  EXPECT_TRUE(row.starts_with("1,\"'=1+1,\"\"x\"\"\n\\é\",")) << row;
}

TEST(Records, KeepAClassNameAsTextWhereItIsAKey) {
  const std::string name = "=a\",b";
  const Record record{
      .classes = std::make_shared<std::vector<std::string>>(1, name), .counted = {{7, 0}}, .counts = {41}};
  EXPECT_EQ(json_of(record)["counts"], (Json{{name, 41}}));
  EXPECT_EQ(json_of(record)["events"].at(0), (Json{{"type", "item-counted"}, {"id", 7}, {"class", name}}));
  std::string table;
  append_csv_header(table, record);
  EXPECT_TRUE(table.ends_with(",alarm.latched,\"counts.=a\"\",b\"")) << table;
  append_csv_row(table, record);
  EXPECT_TRUE(table.ends_with(",false,41")) << table;
}

TEST(Records, AreWrittenWithoutAllocating) {
  const Scratch folder;
  Record record = record_with(1000, 0.6);
  record.counts = {3};
  for (const char* name : {"out.csv", "out.jsonl"}) {
    const int at_first = allocations;
    RecordFile file(folder / name);
    file.write(record);
    const int before = allocations;
    for (int i = 0; i < 10; ++i) file.write(record);
    EXPECT_GT(before, at_first) << "the count works";
    EXPECT_EQ(allocations, before) << name;
  }
}

TEST(Records, MatchTheirCsvHeaderWheneverTheClassesCome) {
  const Scratch folder;
  const auto counting = [](std::vector<std::string> names) {
    Record record{.counts = std::vector<int64_t>(names.size(), 7)};
    record.classes = std::make_shared<std::vector<std::string>>(std::move(names));
    return record;
  };
  const Record unsearched{.camera = "two\n\"lines\""};
  RecordFile file(folder / "out.csv");
  for (const Record& record : {unsearched, unsearched, counting({"a", "b"}), unsearched, counting({"c"})})
    file.write(record);

  std::string header;
  std::string bare;
  std::string row;
  append_csv_header(header);
  append_csv_row(bare, unsearched);
  append_csv_row(row, {});
  EXPECT_EQ(content_of(folder / "out.csv"),
            fmt::format("{0},counts.a,counts.b\n{1},,\n{1},,\n{2},7,7\n{1},,\n{0},counts.c\n{2},7\n", header,
                        bare, row));
}

TEST(Records, HaveTheSameCsvColumnsWhateverIsKnown) {
  std::string header;
  append_csv_header(header);
  EXPECT_NE(header.find(",belt.left.confidence,belt.left.image.0.0,belt.left.image.0.1,"), std::string::npos)
      << header;
  for (const Record& record : {Record{}, record_with(1000, 0.6)}) {
    std::string row;
    append_csv_row(row, record);
    EXPECT_EQ(std::count(row.begin(), row.end(), ','), std::count(header.begin(), header.end(), ','));
  }
}

TEST(RecordText, NumbersHaveTheDigitsThatALibraryWouldWrite) {
  Random random(3);
  for (int i = 0; i < 20000; ++i) {
    const double drift = std::round(random.within(std::pow(10, i % 10))) / 1000 + 0.0;
    std::string text;
    append_json(text, {.belt = {.drift_percent = drift}});
    std::array<char, 32> digits{};
    std::string expected(digits.data(), std::to_chars(digits.begin(), digits.end(), drift).ptr);
    if (expected.find_first_of(".e") == std::string::npos) expected += ".0";
    ASSERT_NE(text.find("\"drift_percent\":" + expected + ","), std::string::npos)
        << expected << " in " << text;
  }
}

}  // namespace
}  // namespace beltvision::test
