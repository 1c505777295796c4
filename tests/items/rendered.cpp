// Counts, speed and alarms on belttestsrc, against its truth.
#include <map>

#include "tests/elements/launch.hpp"

namespace beltvision::test {
namespace {

constexpr Size kMillimetreCamera{2112, 1188};  // the rectified belt is 1204 pixels wide

struct Film {
  std::vector<Record> records, truths;
};

std::string source(const std::string& properties, int frames, Size size, int rate) {
  return fmt::format(
      "belttestsrc name=camera {} num-buffers={} ! video/x-raw,format=I420,width={},height={},framerate={}/1 "
      "! queue",
      properties, frames, size.width, size.height, rate);
}

// OpenH264 prints a harmless error as it is drained.
constexpr const char* kH264 =
    " ! openh264enc complexity=low qp-min=20 qp-max=26 bitrate=20000000 ! h264parse ! openh264dec";

Film watch(const std::string& video, const std::string& model = "") {
  Film film;
  cli::Pipeline pipeline(video + " ! beltvision name=belt beltmonitor::post-messages=false ! fakesink");
  const Scratch folder;
  save_config(folder / "line.toml", {Scene::calibration(kSmallCamera), model});
  pipeline.set("belt", "config", folder / "line.toml");
  pipeline.watch("camera", [&](GstBuffer* frame, GstPad*) {
    film.truths.push_back(*Meta<TruthMeta>::find(frame)->record);
  });
  pipeline.watch("belt", [&](GstBuffer* frame, GstPad*) {
    film.records.push_back(*Meta<RecordMeta>::find(frame)->record);
  });
  pipeline.play();
  EXPECT_EQ(film.records.size(), film.truths.size());
  return film;
}

double seconds_of(const Record& record) { return static_cast<double>(record.stream_time_ns.value()) / 1e9; }

// In percent of the true speed, over the frames at which that has not changed for half a second.
struct SpeedErrors {
  double squares = 0, worst = 0, worst_at_rest = 0;
  int frames = 0, unknown = 0;

  void add(const Film& film) {
    double changed = 0;
    for (size_t i = 1; i < film.records.size(); ++i) {
      const double truth = film.truths[i].belt.speed_mm_s.value();
      if (std::abs(truth - film.truths[i - 1].belt.speed_mm_s.value()) > 1e-6)
        changed = seconds_of(film.truths[i]);
      if (seconds_of(film.truths[i]) < changed + 0.5) continue;
      const Measure speed = film.records[i].belt.speed_mm_s;
      if (!speed) {
        ++unknown;
      } else if (std::abs(truth) < 1e-6) {
        worst_at_rest = std::max(worst_at_rest, std::abs(*speed));
      } else {
        const double error = 100 * (*speed / truth - 1);
        squares += error * error;
        worst = std::max(worst, std::abs(error));
        ++frames;
      }
    }
  }

  [[nodiscard]] std::string text() const {
    return fmt::format(
        "speed off by {:.2f}% RMS and {:.2f}% at worst in {} frames, by {:.1f} mm/s at rest, and unknown in "
        "{}",
        std::sqrt(squares / frames), worst, frames, worst_at_rest, unknown);
  }

  void check() const {
    EXPECT_LE(worst, 1);
    EXPECT_LE(worst_at_rest, 5);
    EXPECT_LE(unknown, 0.01 * frames);
  }
};

Point centre_of(const ItemRecord& item) { return {item.box_mm.value()[0], item.box_mm.value()[1]}; }

// Item by item, so that a miss cannot make up for a double count.
struct CountErrors {
  int items = 0, missed = 0, surplus = 0;

  void add(const Film& film) {
    std::map<int64_t, int> balance;  // by true id: times counted, less times due
    const Votes votes = votes_in(film);
    for (size_t i = 0; i < film.records.size(); ++i) {
      for (const CountedItem& due : film.truths[i].counted) --balance[due.id];
      for (const CountedItem& counted : film.records[i].counted) {
        const auto found = votes.find({counted.id, film.records[i].classes->at(counted.label)});
        const auto fewer = [](const auto& a, const auto& b) { return a.second < b.second; };
        ++(found == votes.end()
               ? surplus
               : balance[std::max_element(found->second.begin(), found->second.end(), fewer)->first]);
      }
    }
    for (size_t i = 0; i < film.records.back().counts.size(); ++i)
      fmt::print("{}: {} counted, ", film.records.back().classes->at(i), film.records.back().counts[i]);
    fmt::print("against {} cartons and {} trays\n", film.truths.back().counts.at(0),
               film.truths.back().counts.at(1));
    std::fflush(stdout);
    // An item that lies on the line as the film starts or ends may fairly fall on either side of it.
    for (const Record* end : {&film.truths.front(), &film.truths.back()}) {
      for (const ItemRecord& item : end->items) {
        const auto entry = balance.find(item.id.value());
        if (entry != balance.end() && std::abs(entry->second) == 1 &&
            std::abs(centre_of(item).y - 945 / 2.0) < 5)
          balance.erase(entry);
      }
    }
    items += static_cast<int>(balance.size());
    for (const auto& [id, difference] : balance) (difference < 0 ? missed : surplus) += std::abs(difference);
  }

  // For a track's id and a class: in how many frames it lay on each true item of that class.
  using Votes = std::map<std::pair<int64_t, std::string>, std::map<int64_t, int>>;

  static Votes votes_in(const Film& film) {
    Votes votes;
    for (size_t i = 0; i < film.records.size(); ++i) {
      for (const ItemRecord& item : film.records[i].items) {
        for (const ItemRecord& truth : film.truths[i].items) {
          if (length(centre_of(truth) - centre_of(item)) < 30)
            ++votes[{item.id.value(), film.truths[i].classes->at(truth.label)}][truth.id.value()];
        }
      }
    }
    return votes;
  }
};

// The teaching pictures show no items that touch.
std::string teach_mixed(const Scratch& folder, Size size) {
  Scenario scenario{Nuisances::named("all")};
  scenario.nuisances.touching = false;
  const Scene scene(SceneKind::mixed, size, 100, scenario);
  const std::array pictures{labelled_frame(scene, size, 0), labelled_frame(scene, size, 2),
                            labelled_frame(scene, size, 8)};
  save_model(folder / "mixed.model", train(pictures, Scene::calibration(size)));
  return folder / "mixed.model";
}

TEST(Accuracy, CountsAndSpeedWithAllNuisances) {
  NEEDS_FULL_RUN();
  const Scratch folder;
  const std::string model = teach_mixed(folder, kMillimetreCamera);
  SpeedErrors speed;
  CountErrors counts;
  for (const int seed : {9101, 9102, 9103}) {
    const Film film = watch(
        source(fmt::format("scene=mixed nuisances=all seed={}", seed), 560, kMillimetreCamera, 15) + kH264,
        model);
    speed.add(film);
    counts.add(film);
  }
  fmt::print(
      "Measured: belttestsrc, all nuisances: of {} items in two classes, {} missed and {} counted wrongly or "
      "twice; {}\n",
      counts.items, counts.missed, counts.surplus, speed.text());
  EXPECT_GE(counts.items, 1000);
  EXPECT_EQ(counts.missed + counts.surplus, 0);
  speed.check();
}

TEST(Accuracy, SpeedOfABareBelt) {
  NEEDS_FULL_RUN();
  SpeedErrors speed;
  const char* nuisances = "noise+blur+glare+dust+flicker+shadows+rails+stops+drops";  // a load would help
  speed.add(
      watch(source(fmt::format("scene=empty nuisances={} seed=9104", nuisances), 550, kMillimetreCamera, 30) +
            kH264));
  fmt::print("Measured: belttestsrc, a bare belt: {}\n", speed.text());
  speed.check();
}

int alarms_in(const Film& film) {
  return static_cast<int>(std::count_if(film.records.begin(), film.records.end(), [](const Record& record) {
    return record.alarm.value().level != AlarmLevel::none;
  }));
}

// At 81 s, a load hides the left edge, and the left rail and a shadow lie a belt's width apart.
TEST(HealthyBelt, DoesNotLeapToARailAndAShadow) {
  EXPECT_EQ(alarms_in(watch(source("scene=centred nuisances=all seed=9017", 2500, {320, 180}, 30))), 0);
}

TEST(Accuracy, NoAlarmOnAHealthyBelt) {
  NEEDS_FULL_RUN();
  int alarms = 0;
  size_t frames = 0;
  for (int seed = 9020; seed < 9030; ++seed) {
    const Film film =
        watch(source(fmt::format("scene=centred nuisances=all seed={}", seed), 10'000, {320, 180}, 30));
    for (const Record& record : film.records) {
      if (!record.alarm_change) continue;
      fmt::print("seed {}, frame {}: {}, by {}\n", seed, record.frame, name_of(record.alarm.value().level),
                 name_of(*record.alarm_change));
    }
    alarms += alarms_in(film);
    frames += film.records.size();
  }
  fmt::print(
      "Measured: belttestsrc, a healthy belt with all nuisances: an alarm in {} of {} frames of 320x180\n",
      alarms, frames);
  EXPECT_EQ(alarms, 0);
}

TEST(Accuracy, NoAlarmInALongStop) {
  NEEDS_FULL_RUN();
  int alarms = 0;
  int64_t counted_at_rest = 0;
  size_t frames = 0;
  // Without nuisances, the stop decodes to frames that are all but identical.
  for (const char* nuisances : {"", "nuisances=all"}) {
    const Film film = watch(source(fmt::format("scene=centred {} seed=9020 stop-at=2 stop-for=60", nuisances),
                                   975, kSmallCamera, 15) +
                                kH264,
                            scene_files().model);
    ASSERT_GT(seconds_of(film.truths.back()), 63);
    for (size_t i = 0; i < film.records.size(); ++i) {
      const double seconds = seconds_of(film.truths[i]);
      if (seconds > 3 && seconds < 62)
        counted_at_rest += static_cast<int64_t>(film.records[i].counted.size());
    }
    alarms += alarms_in(film);
    frames += film.records.size();
  }
  fmt::print(
      "Measured: belttestsrc, two stops of 60 s through H.264: an alarm in {} of {} frames, {} items counted "
      "at rest\n",
      alarms, frames, counted_at_rest);
  EXPECT_EQ(alarms, 0);
}

TEST(Monitor, RaisesBlindSoonAfterTheLensIsCovered) {
  const Film film =
      watch(source("scene=centred nuisances=noise+flicker cover-at=1 cover-for=2", 55, kSmallCamera, 10));
  std::vector<std::pair<double, AlarmCause>> events;
  for (const Record& record : film.records) {
    if (record.alarm_change) events.emplace_back(seconds_of(record), *record.alarm_change);
    EXPECT_TRUE(record.belt.drift_mm || !record.belt.speed_mm_s);
  }
  ASSERT_EQ(events.size(), 2U);
  EXPECT_NEAR(events[0].first, 2.25, 0.3);
  EXPECT_EQ(events[0].second, AlarmCause::no_edge);
  EXPECT_NEAR(events[1].first, 4.25, 0.3);
  EXPECT_EQ(events[1].second, AlarmCause::recovered);
}

}  // namespace
}  // namespace beltvision::test
