// The command on real belts, against their labels.
#include <map>

#include "tests/edges/labels.hpp"
#include "tests/pipelines/shell.hpp"

namespace beltvision::test {
namespace {

std::string data(const std::string& name) { return shared_folder() / "data" / name; }

std::string text_of(const Corners& corners) {
  std::string text;
  for (const double number : corners) text += fmt::format("{}{:.1f}", text.empty() ? "" : ",", number);
  return text;
}

// How far to the right of a point a reported edge passes.
double miss_of(const Json& edge, double x, double y) {
  const auto [from, to] = edge["image"].get<std::array<std::array<double, 2>, 2>>();
  return from[0] + (to[0] - from[0]) * (y - from[1]) / (to[1] - from[1]) - x;
}

// The farthest that a reported edge lies from its label, near both ends, as a share of the width there.
double worst_miss(const Json& belt, const Corners& label) {
  double worst = 0;
  for (const double along : {0.15, 0.85}) {
    const auto at = [&](int far, int near) { return label[far] + along * (label[near] - label[far]); };
    const double width = std::hypot(at(2, 4) - at(0, 6), at(3, 5) - at(1, 7));
    if (!belt["left"]["image"].is_null())
      worst = std::max(worst, std::abs(miss_of(belt["left"], at(0, 6), at(1, 7))) / width);
    if (!belt["right"]["image"].is_null())
      worst = std::max(worst, std::abs(miss_of(belt["right"], at(2, 4), at(3, 5))) / width);
  }
  return worst;
}

struct Tally {
  int right = 0, one_edge = 0, no_edge = 0, wrong = 0;

  void add(const Json& belt, const Corners& label, double tolerance) {
    ++(worst_miss(belt, label) > tolerance ? wrong
       : belt["state"] == "ok"             ? right
       : belt["state"] == "one-edge"       ? one_edge
                                           : no_edge);
  }
  [[nodiscard]] std::string text() const {
    return fmt::format("{} right, {} right with one edge, {} with none, {} wrong", right, one_edge, no_edge,
                       wrong);
  }
};

struct DayAndNight {
  explicit DayAndNight(const std::vector<Json>& records) : stills(static_cast<double>(records.size())) {
    std::map<std::string, std::array<double, 6>> labels;
    std::ifstream file(data("belt-day-night/edges.csv"));
    std::string line;
    for (std::getline(file, line); std::getline(file, line);) {
      std::replace(line.begin(), line.end(), ',', ' ');
      std::istringstream fields(line);
      fields >> line;
      for (double& x : labels[line]) fields >> x;
    }
    EXPECT_EQ(records.size(), labels.size());
    for (const Json& record : records) {
      if (record["belt"]["state"] == "ok") add(record["belt"], labels.at(record["source"]));
    }
    std::sort(centre_errors.begin(), centre_errors.end());
  }

  void add(const Json& belt, const std::array<double, 6>& label) {
    std::array<double, 6> misses{};
    for (int i = 0; i < 6; ++i)
      misses[i] = miss_of(belt[i < 3 ? "left" : "right"], label[i], 54 + 216 * (i % 3));
    const double width = label[4] - label[1];
    right += std::all_of(misses.begin(), misses.end(),
                         [&](double miss) { return std::abs(miss) <= 0.02 * width; });
    centre_errors.push_back(std::abs(misses[1] + misses[4]) / 2);
    worst_centre = std::max(worst_centre, centre_errors.back() / width);
  }

  [[nodiscard]] double centre_error(double rank) const {
    return centre_errors.at(
        static_cast<size_t>(std::ceil(rank * static_cast<double>(centre_errors.size() - 1))));
  }

  double stills;
  int right = 0;
  std::vector<double> centre_errors;
  double worst_centre = 0;
};

// The belt is learned from the nine stills that start at this one, in name order.
DayAndNight score_with_reference(int first, const char* when) {
  const Shell shell;
  shell.run(
      fmt::format("S='{}'; mkdir few && ls \"$S\"/images/*.jpg | tail -n +{} | head -9 | xargs cp -t few && "
                  "beltvision calibrate few --corners 167,54,765,54,742,486,177,486 -o line.toml && "
                  "beltvision run \"$S\" --config line.toml -o out.jsonl",
                  data("belt-day-night"), first));
  DayAndNight score(shell.records("out.jsonl"));
  fmt::print(
      "Measured: belt-day-night, learned {}: both edges within 2% in {} of {} stills; centre error: median "
      "{:.2f} px, 95th percentile {:.2f} px, at worst {:.1f}% of the width\n",
      when, score.right, score.stills, score.centre_error(0.5), score.centre_error(0.95),
      100 * score.worst_centre);
  EXPECT_LE(score.centre_error(0.5), 1);
  EXPECT_LE(score.centre_error(0.95), 3);
  EXPECT_LE(score.worst_centre, 0.03);
  return score;
}

TEST(Accuracy, DayAndNight) {
  NEEDS_FILE(data("belt-day-night"));
  EXPECT_GE(score_with_reference(61, "by day").right, 142);
  EXPECT_GE(score_with_reference(1, "by night").right, 140);
}

TEST(Accuracy, DayAndNightWithoutCorners) {
  NEEDS_FILE(data("belt-day-night"));
  const Shell shell;
  shell.run(fmt::format("beltvision run '{}' -o out.jsonl", data("belt-day-night")));
  const DayAndNight score(shell.records("out.jsonl"));
  fmt::print("Measured: belt-day-night, no corners given: both edges within 2% in {} of {} stills\n",
             score.right, score.stills);
  EXPECT_GE(score.right, 0.95 * score.stills);
}

TEST(Accuracy, DayAndNightEachStillAlone) {
  NEEDS_FILE(data("belt-day-night"));
  NEEDS_FULL_RUN();
  const Shell shell;
  shell.run(fmt::format(R"(for still in '{}'/*.jpg; do beltvision run "$still" -o - || )"
                        R"(echo '{{"belt": {{"state": "refused"}}}}'; done | cat >out.jsonl)",
                        data("belt-day-night/images")));
  const DayAndNight score(shell.records("out.jsonl"));
  fmt::print(
      "Measured: belt-day-night, the belt found anew in each still: both edges within 2% in {} of {}, and {} "
      "refused\n",
      score.right, score.stills, score.stills - static_cast<double>(score.centre_errors.size()));
  EXPECT_GE(score.right, 0.95 * score.stills);
}

TEST(Accuracy, OreViews) {
  NEEDS_FILE(data("ore-cctv"));
  const Shell shell;
  std::string line = fmt::format(
      "gst-launch-1.0 filesrc location='{}' ! decodebin ! videoconvert ! video/x-raw ! tee name=mosaic",
      data("ore-cctv/cbelt.mp4"));
  for (const auto& [name, left, top, c] : kOreViews) {
    shell.write(fmt::format("{}.toml", name),
                fmt::format("version = 1\n[belt]\nimage_size = [956, 524]\ncorners = [[{}, {}], [{}, {}], "
                            "[{}, {}], [{}, {}]]\n",
                            c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7]));
    line += fmt::format(
        " mosaic. ! queue ! videocrop left={1} right={2} top={3} bottom={4} ! beltvision config={0}.toml "
        "location={0}.jsonl ! fakesink",
        name, left, 1920 - 956 - left, top, 1080 - 524 - top);
  }
  shell.run(line);
  std::string figures;
  for (const OreView& view : kOreViews) {
    Tally tally;
    const std::vector<Json> records = shell.records(fmt::format("{}.jsonl", view.name));
    // The load's boundary lies 8% of the width or more inside an edge.
    for (const Json& record : records) {
      tally.add(record["belt"], view.corners, 0.03);
      EXPECT_EQ(record["belt"]["still"], false);
    }
    figures +=
        fmt::format("{}{} {} of {}", figures.empty() ? "" : ", ", view.name, tally.right, records.size());
    EXPECT_GE(tally.right, 0.95 * 122) << view.name << ": " << tally.text();
  }
  fmt::print("Measured: ore-cctv, frames with both edges within 3% (model-labelled): {}\n", figures);
}

// As if the belt had drifted by this share of its width since they were marked.
Corners drifted(const Corners& corners, double share) {
  Corners moved = corners;
  for (int i = 0; i < 8; ++i) {
    const int axis = i % 2;
    moved[i] -= share * (i < 4 ? corners[2 + axis] - corners[axis] : corners[4 + axis] - corners[6 + axis]);
  }
  return moved;
}

TEST(Accuracy, HardStills) {
  NEEDS_FILE(data("belt-hard"));
  NEEDS_FULL_RUN();
  constexpr double kTolerance = 0.04;  // curved edges lie that far from any straight line
  const Shell shell;
  Tally alone;
  Tally marked;
  Tally misled;
  int refused = 0;
  int unwarned = 0;
  for (const auto& [path, corners] : kHardStills) {
    const std::string still = data("belt-hard/") + path;

    const Finished found = shell.attempt(fmt::format("beltvision run '{}' -o -", still));
    if (found.code == 0) alone.add(Json::parse(found.out)["belt"], corners, kTolerance);
    refused += found.code == 2 && contains(found.err, "--corners") ? 1 : 0;
    for (const double drift : {-0.06, 0.06}) {
      const std::string check = shell.run(fmt::format("beltvision calibrate '{}' --corners={} -o line.toml",
                                                      still, text_of(drifted(corners, drift))));
      const std::string run = fmt::format("beltvision run '{}' --config line.toml -o -", still);
      const int wrong = misled.wrong;
      misled.add(Json::parse(shell.run(run))["belt"], corners, kTolerance);
      unwarned += misled.wrong > wrong && !contains(check, "WARNING") ? 1 : 0;
      marked.add(Json::parse(shell.run("sed -i /^reference/d line.toml && " + run))["belt"], corners,
                 kTolerance);
    }
  }
  fmt::print(
      "Measured: belt-hard (model-labelled): with no corners {} right, {} refused, {} wrong; with corners 6% "
      "off to either side {}; learned with those corners {}\n",
      alone.right, refused, alone.wrong, marked.text(), misled.text());
  EXPECT_EQ(alone.right + refused, static_cast<int>(kHardStills.size()));
  EXPECT_GE(alone.right, 20);
  EXPECT_GE(marked.right, 45);
  EXPECT_EQ(marked.wrong, 0);
  EXPECT_LE(misled.wrong, 1);
  EXPECT_EQ(unwarned, 0);
}

}  // namespace
}  // namespace beltvision::test
