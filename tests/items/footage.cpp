// Items in real footage, through the command, against the labels.
#include <sys/resource.h>

#include "tests/pipelines/shell.hpp"
#include "tests/reference/polygons.hpp"

namespace beltvision::test {
namespace {

using reference::Polygon;

std::string path_of(const std::string& name) { return shared_folder() / "data" / name; }

std::vector<std::vector<double>> rows_of(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::vector<std::vector<double>> rows;
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    rows.emplace_back(std::istream_iterator<double>(fields), std::istream_iterator<double>());
  }
  return rows;
}

// Of all threads together.
double cpu_seconds_of(const Shell& shell, const std::string& command) {
  const auto used = [] {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
  };
  const double before = used();
  EXPECT_TRUE(contains(shell.run(command), "precision"));
  return used() - before;
}

constexpr double kTrainingCpuSeconds = 2 * 15;

Polygon clockwise(Polygon polygon) {
  if (reference::area(polygon) < 0) std::reverse(polygon.begin(), polygon.end());
  return polygon;
}

Polygon polygon_of(const Json& item) {
  Polygon box;
  for (const Json& corner : item["image"]) box.push_back({corner[0].get<double>(), corner[1].get<double>()});
  return box;
}

// From a YOLO-OBB line for a picture of 300 pixels a side.
struct BoardLabel {
  explicit BoardLabel(const std::vector<double>& row) {
    for (int i = 0; i < 4; ++i)
      corners.push_back({row.at(1 + 2 * i) * 300 - 0.5, row.at(2 + 2 * i) * 300 - 0.5});
    const int side =
        std::hypot(row[3] - row[1], row[4] - row[2]) > std::hypot(row[5] - row[3], row[6] - row[4]) ? 1 : 3;
    degrees = std::atan2(row[side + 3] - row[side + 1], row[side + 2] - row[side]) * 180 / std::acos(-1.0);
  }

  Polygon corners;
  double degrees;
};

TEST(Accuracy, Boards) {
  NEEDS_FILE(path_of("boards"));
  const Shell shell;
  const double seconds =
      cpu_seconds_of(shell, "beltvision train '" + path_of("boards/teach") + "' -o items.model");
  shell.run("beltvision run '" + path_of("boards/check/images") + "' --model items.model -o out.jsonl");
  const std::vector<Json> records = shell.records("out.jsonl");
  ASSERT_EQ(records.size(), 105U);
  int close = 0;
  size_t boxes = 0;
  std::vector<double> angle_errors;
  for (const Json& record : records) {
    const auto name = std::filesystem::path(record["source"].get<std::string>()).replace_extension(".txt");
    const BoardLabel label(rows_of(path_of("boards/check/labels") / name).at(0));
    boxes += record["items"].size();
    for (const Json& item : record["items"]) {
      const double iou = reference::polygon_iou(clockwise(label.corners), clockwise(polygon_of(item)));
      if (iou < 0.5 || item["class"] != "board") continue;
      close += iou >= 0.75 ? 1 : 0;
      angle_errors.push_back(std::abs(std::remainder(item["angle_deg"].get<double>() - label.degrees, 180)));
      break;
    }
  }
  std::sort(angle_errors.begin(), angle_errors.end());
  const size_t found = angle_errors.size();
  const double median = angle_errors.at(found / 2);
  fmt::print(
      "Measured: boards: of 105, {} found at IoU 0.5 and {} at 0.75, median angle error {:.2f} degrees, {} "
      "false; taught in {:.1f} CPU seconds\n",
      found, close, median, boxes - found, seconds);
  EXPECT_GE(found, 0.99 * 105);
  EXPECT_GE(close, 0.95 * 105);
  EXPECT_LE(median, 1.5);
  EXPECT_LE(boxes - found, 1U);
  EXPECT_LE(seconds, kTrainingCpuSeconds);
}

struct Hits {
  int hits = 0, missed = 0, invented = 0;

  void add(const Json& items, std::vector<std::vector<double>> labels) {
    const auto counts = [](double y) { return y * 720 >= 100 && y * 720 <= 620 ? 1 : 0; };
    for (const Json& item : items) {
      const double x = (item["image"][0][0].get<double>() + item["image"][2][0].get<double>()) / 2 / 1280;
      const double y = (item["image"][0][1].get<double>() + item["image"][2][1].get<double>()) / 2 / 720;
      // Labels overlap, so the nearest of those that hold the centre is taken.
      const auto distance = [&](const std::vector<double>& l) {
        const bool holds = std::abs(x - l[1]) < l[3] / 2 && std::abs(y - l[2]) < l[4] / 2;
        return holds ? std::hypot((x - l[1]) * 1280, (y - l[2]) * 720) : INFINITY;
      };
      const auto label = std::min_element(labels.begin(), labels.end(), [&](const auto& a, const auto& b) {
        return distance(a) < distance(b);
      });
      if (label == labels.end() || std::isinf(distance(*label))) {
        invented += counts(y);
        continue;
      }
      hits += counts((*label)[2]);
      labels.erase(label);
    }
    for (const auto& label : labels) missed += counts(label[2]);
  }
};

TEST(Accuracy, Chocolates) {
  NEEDS_FILE(path_of("chocolates"));
  const Shell shell;
  shell.run("set -e; S='" + path_of("chocolates") +
            "'; ln -s \"$S/video2.mp4\" .; mkdir teach; cp \"$S/labels/frame000.txt\" teach/first.txt; "
            "gst-launch-1.0 filesrc location=video2.mp4 ! qtdemux ! h264parse ! openh264dec ! videoconvert ! "
            "pngenc snapshot=true ! filesink location=teach/first.png; "
            "beltvision calibrate video2.mp4 --corners 132,60,1193,60,1838,700,-655,700 --length-ratio 0.6 "
            "-o line.toml");
  const double seconds = cpu_seconds_of(shell, "beltvision train teach --config line.toml -o items.model");
  shell.run("beltvision run video2.mp4 --config line.toml --model items.model -o out.jsonl");
  const std::vector<Json> records = shell.records("out.jsonl");
  ASSERT_EQ(records.size(), 100U);
  Hits all;
  for (int frame = 50; frame < 100; frame += 2)
    all.add(records[frame]["items"],
            rows_of(path_of(fmt::format("chocolates/labels/frame{:03}.txt", frame))));
  const double recall = 1.0 * all.hits / (all.hits + all.missed);
  const double precision = 1.0 * all.hits / (all.hits + all.invented);
  fmt::print(
      "Measured: chocolates: recall {:.3f} and precision {:.3f} ({} of {} found, {} false); taught in {:.1f} "
      "CPU seconds\n",
      recall, precision, all.hits, all.hits + all.missed, all.invented, seconds);
  EXPECT_GE(recall, 0.97);
  EXPECT_GE(precision, 0.97);
  EXPECT_LE(seconds, kTrainingCpuSeconds);
}

}  // namespace
}  // namespace beltvision::test
