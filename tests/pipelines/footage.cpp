// Real footage, against its labels, and the GPU against the CPU.
#include <map>

#include "tests/pipelines/shell.hpp"
#include "tests/reference/polygons.hpp"

namespace beltvision::test {
namespace {

// A set is prepared and run on the CPU once, for its tests of accuracy and of the GPU.
class Footage {
 public:
  Footage(const std::string& folder, const std::string& preparation, const std::string& arguments)
      : run_(fmt::format("S='{}'; beltvision run {}", path_of(folder).string(), arguments)) {
    shell.run(fmt::format("S='{}'; {}", path_of(folder).string(), preparation));
    EXPECT_FALSE(contains(shell.run(run_ + " --backend cpu -o cpu.jsonl"), "decoding too"));
  }

  static std::filesystem::path path_of(const std::string& folder) {
    return shared_folder() / "data" / folder;
  }

  void expect_the_same_on_the_gpu(const char* in_summary = "back end  CUDA") const {
    EXPECT_TRUE(contains(shell.run(run_ + " --backend cuda -o gpu.jsonl"), in_summary));
    expect_as_on_cpu("gpu.jsonl");
  }

  void expect_as_on_cpu(const std::string& name) const {
    const Finished difference = shell.attempt("diff cpu.jsonl " + name);
    EXPECT_EQ(difference.code, 0) << difference.out.substr(0, 300);
  }

  Shell shell;

 private:
  std::string run_;
};

const Footage& day_and_night() {
  static const Footage kSet(
      "belt-day-night",
      "beltvision calibrate \"$S/images\" --corners 167,54,765,54,742,486,177,486 -o line.toml",
      "\"$S/images\" --config line.toml");
  return kSet;
}

const Footage& boards() {
  static const Footage kSet("boards", "beltvision train \"$S/teach\" -o items.model",
                            "\"$S/check/images\" --model items.model");
  return kSet;
}

const Footage& chocolates() {
  static const Footage kSet(
      "chocolates",
      "set -e; ln -s \"$S/video2.mp4\" .; mkdir teach; cp \"$S/labels/frame000.txt\" teach/first.txt; "
      "gst-launch-1.0 filesrc location=video2.mp4 ! qtdemux ! h264parse ! openh264dec ! videoconvert ! "
      "pngenc snapshot=true ! filesink location=teach/first.png; "
      "beltvision calibrate video2.mp4 --corners 132,60,1193,60,1838,700,-655,700 --length-ratio 0.6 -o "
      "line.toml; "
      "beltvision train teach --config line.toml -o items.model",
      "video2.mp4 --config line.toml --model items.model");
  return kSet;
}

std::vector<std::vector<double>> rows_of(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::vector<std::vector<double>> rows;
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    rows.emplace_back(std::istream_iterator<double>(fields), std::istream_iterator<double>());
  }
  return rows;
}

reference::Polygon clockwise(reference::Polygon polygon) {
  if (reference::area(polygon) < 0) std::reverse(polygon.begin(), polygon.end());
  return polygon;
}

TEST(RealEdges, LieWithinTwoPercentOfTheWidthAtAllThreeRows) {
  NEEDS_FILE(Footage::path_of("belt-day-night"));
  std::map<std::string, std::array<double, 6>> labels;
  std::ifstream file(Footage::path_of("belt-day-night/edges.csv"));
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    std::replace(line.begin(), line.end(), ',', ' ');
    std::istringstream fields(line);
    fields >> line;
    for (double& x : labels[line]) fields >> x;
  }
  const std::vector<Json> records = day_and_night().shell.records("cpu.jsonl");
  ASSERT_EQ(records.size(), labels.size());
  int right = 0;
  for (const Json& record : records) {
    const auto& label = labels.at(record["source"]);
    bool near = record["belt"]["state"] == "ok";
    for (int i = 0; i < 6 && near; ++i) {
      const auto ends =
          record["belt"][i < 3 ? "left" : "right"]["image"].get<std::array<std::array<double, 2>, 2>>();
      const double x = ends[0][0] + (ends[1][0] - ends[0][0]) * (54 + 216 * (i % 3) - ends[0][1]) /
                                        (ends[1][1] - ends[0][1]);
      near = std::abs(x - label[i]) <= 0.02 * (label[4] - label[1]);
    }
    right += near ? 1 : 0;
  }
  fmt::print("Measured: belt-day-night: both edges right in {} of {} stills\n", right, records.size());
  EXPECT_GE(right, 0.97 * records.size());
}

TEST(RealItems, BoardsAreFoundFromThreeStills) {
  NEEDS_FILE(Footage::path_of("boards"));
  const std::vector<Json> records = boards().shell.records("cpu.jsonl");
  int found = 0;
  size_t boxes = 0;
  for (const Json& record : records) {
    const auto name = std::filesystem::path(record["source"].get<std::string>()).replace_extension(".txt");
    const std::vector<double> row = rows_of(Footage::path_of("boards/check/labels") / name).at(0);
    reference::Polygon label;
    for (int i = 0; i < 4; ++i)
      label.push_back({row.at(1 + 2 * i) * 300 - 0.5, row.at(2 + 2 * i) * 300 - 0.5});
    boxes += record["items"].size();
    found += std::any_of(record["items"].begin(), record["items"].end(),
                         [&](const Json& item) {
                           reference::Polygon box;
                           for (const Json& corner : item["image"])
                             box.push_back({corner[0].get<double>(), corner[1].get<double>()});
                           return item["class"] == "board" &&
                                  reference::polygon_iou(clockwise(label), clockwise(box)) > 0.5;
                         })
                 ? 1
                 : 0;
  }
  fmt::print("Measured: boards: {} of {} found, {} false\n", found, records.size(), boxes - found);
  EXPECT_GE(found, 0.97 * 105);
  EXPECT_LE(boxes - found, 3U);
}

TEST(RealItems, ChocolatesAreFoundFromTheFirstFrame) {
  NEEDS_FILE(Footage::path_of("chocolates"));
  const std::vector<Json> records = chocolates().shell.records("cpu.jsonl");
  ASSERT_EQ(records.size(), 100U);
  const auto counts = [](double y) { return y * 720 >= 100 && y * 720 <= 620; };
  int hits = 0;
  int missed = 0;
  int invented = 0;
  for (int frame = 50; frame < 100; frame += 2) {
    auto labels = rows_of(Footage::path_of(fmt::format("chocolates/labels/frame{:03}.txt", frame)));
    for (const Json& item : records[frame]["items"]) {
      const double x = (item["image"][0][0].get<double>() + item["image"][2][0].get<double>()) / 2 / 1280;
      const double y = (item["image"][0][1].get<double>() + item["image"][2][1].get<double>()) / 2 / 720;
      const auto label = std::find_if(labels.begin(), labels.end(), [&](const auto& l) {
        return std::abs(x - l[1]) < l[3] / 2 && std::abs(y - l[2]) < l[4] / 2;
      });
      if (label == labels.end()) {
        invented += counts(y) ? 1 : 0;
        continue;
      }
      hits += counts((*label)[2]) ? 1 : 0;
      labels.erase(label);
    }
    for (const auto& label : labels) missed += counts(label[2]) ? 1 : 0;
  }
  fmt::print("Measured: chocolates: {} of {} found, {} false\n", hits, hits + missed, invented);
  EXPECT_GE(hits, 0.97 * (hits + missed));
  EXPECT_GE(hits, 0.97 * (hits + invented));
}

TEST(RealFootageOnGpu, StillsGiveTheCpusBytes) {
  NEEDS_GPU();
  NEEDS_FILE(Footage::path_of("belt-day-night"));
  NEEDS_FILE(Footage::path_of("boards"));
  day_and_night().expect_the_same_on_the_gpu();
  boards().expect_the_same_on_the_gpu();
}

TEST(RealFootageOnGpu, VideoThroughNvdecGivesTheCpusBytes) {
  NEEDS_GPU();
  NEEDS_GPU_FEATURE(Shell().attempt("gst-inspect-1.0 --exists nvh264dec").code == 0,
                    "GStreamer's nvh264dec is absent");
  NEEDS_FILE(Footage::path_of("chocolates"));
  chocolates().expect_the_same_on_the_gpu("decoding too");
  chocolates().shell.run(
      "gst-launch-1.0 filesrc location=video2.mp4 ! qtdemux ! h264parse ! nvh264dec ! "
      "'video/x-raw(memory:CUDAMemory)' ! "
      "beltvision backend=cuda config=line.toml model=items.model location=nvdec.jsonl ! fakesink");
  chocolates().expect_as_on_cpu("nvdec.jsonl");
}

}  // namespace
}  // namespace beltvision::test
