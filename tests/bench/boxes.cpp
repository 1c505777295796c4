// Suppression, IoU and tracking.
#include <fmt/core.h>

#include <opencv2/dnn.hpp>

#include "belt/items/tracker.hpp"
#include "belt/record/measure.hpp"
#include "kernels/rbox/nms.hpp"
#include "kernels/rbox/pairs.hpp"
#include "support/random.hpp"
#include "tests/bench/bench.hpp"
#include "tests/bench/nvidia.hpp"
#include "tests/reference/polygons.hpp"

namespace beltvision::bench {
namespace {

constexpr float kThreshold = 0.5;
using Boxes = std::vector<Detection>;

Box box_of(double x, double y, double w, double h, double angle) {
  return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(w), static_cast<float>(h),
          static_cast<float>(angle)};
}

Box any_box(Random& random, double scale = 1) {
  const Point centre{random.between(0, scale * kFullHd.width), random.between(0, scale * kFullHd.height)};
  const Point sides{random.between(30, 120), random.between(20, 60)};
  return box_of(centre.x, centre.y, sides.x, sides.y, random.within(kPi));
}

Box jittered(Box box, Random& random) {
  for (const auto& [value, reach] :
       {std::pair(&box.x, 6.0), {&box.y, 6}, {&box.w, 5}, {&box.h, 3}, {&box.angle, 0.15}})
    *value += static_cast<float>(random.within(reach));
  return box;
}

Boxes in_clusters(int count, int cluster, Random& random, double scale = 1) {
  std::vector<Box> centres(ceil_div(count, cluster));
  for (Box& centre : centres) centre = any_box(random, scale);
  Boxes boxes(count);
  for (int i = 0; i < count; ++i)
    boxes[i] = {jittered(centres[random.below(centres.size())], random),
                static_cast<float>(random.between(0, 1)), 0, i};
  return boxes;
}

Boxes clusters(int count, Random& random) { return in_clusters(count, 20, random); }
// As dense as 10,000 in one picture.
Boxes even_density(int count, Random& random) {
  return in_clusters(count, 20, random, std::sqrt(count / 1e4));
}

// A network's output of a fixed size, of which a tenth is filled.
Boxes zero_padded(int count, Random& random) {
  Boxes boxes = even_density(count / 10, random);
  for (int i = count / 10; i < count; ++i) boxes.push_back({{}, 0, 0, i});
  return boxes;
}

// A batch of pictures, with each one's number as the label.
Boxes many_labels(int count, Random& random) {
  constexpr int kEach = 500;
  Boxes boxes;
  for (int label = 0; label < count / kEach; ++label) {
    for (const Detection& one : clusters(kEach, random))
      boxes.push_back({one.box, one.score, label, label * kEach + one.index});
  }
  return boxes;
}

// Two tiles of a map.
Boxes two_sites(int count, Random& random) {
  Boxes boxes = even_density(count / 2, random);
  for (Detection one : even_density(count / 2, random)) {
    one.box.x += 1e6;
    one.box.y += 1e6;
    one.index += count / 2;
    boxes.push_back(one);
  }
  return boxes;
}

Boxes one_spot(int count, Random& random) { return in_clusters(count, count, random); }

// Each box removes only the next, so every decision hangs on all before it. The first stands apart, which
// makes every first guess wrong.
Boxes one_chain(int count, Random& /*random*/) {
  Boxes boxes(count);
  for (int i = 0; i < count; ++i)
    boxes[i] = {box_of(10.0 * i, i == 0 ? 99 : 0, 40, 20, 0), static_cast<float>(count - i), 0, i};
  return boxes;
}

std::vector<int> plain_greedy(Boxes boxes) {
  std::ranges::stable_sort(boxes, std::greater<>(), &Detection::score);
  constexpr float kCell = 150;  // no box is as long
  std::map<std::array<int, 3>, std::vector<Box>>
      kept;  // by label and cell, each in all the cells around its own
  std::vector<int> indices;
  for (const Detection& next : boxes) {
    const auto x = static_cast<int>(next.box.x / kCell);
    const auto y = static_cast<int>(next.box.y / kCell);
    if (std::ranges::any_of(kept[{next.label, x, y}],
                            [&](Box box) { return iou(box, next.box) > kThreshold; }))
      continue;
    for (int i = 0; i < 9 && next.box.w > 0; ++i)
      kept[{next.label, x + i % 3 - 1, y + i / 3 - 1}].push_back(next.box);
    indices.push_back(next.index);
  }
  return indices;
}

// Ten times the work may take fifteen times as long. `tenth` is the time of a tenth of it, or 0.
double add_with_growth(const Bench& bench, Row row, double tenth) {
  constexpr double kMostGrowth = 15;
  if (tenth > 0)
    row.remark +=
        fmt::format("{}{:.1f} times a tenth's time", row.remark.empty() ? "" : "; ", row.time / tenth);
  if (tenth > 0 && !bench.on_gpu()) row.target.time = std::round(kMostGrowth * tenth);
  bench.add(row);
  return row.time;
}

Rival opencv_nms(const std::vector<Boxes>& sets, std::vector<int>& kept) {
  std::vector<std::vector<cv::RotatedRect>> boxes(sets.size());
  std::vector<std::vector<float>> scores(sets.size());
  for (size_t i = 0; i < sets.size(); ++i) {
    for (const auto& [box, score, label, index] : sets[i]) {
      boxes[i].emplace_back(cv::Point2f(box.x, box.y), cv::Size2f(box.w, box.h), degrees(box.angle));
      scores[i].push_back(score);
    }
  }
  return {"OpenCV", [boxes, scores, &kept](int i) {
            cv::dnn::NMSBoxes(boxes[i % boxes.size()], scores[i % boxes.size()], 0, kThreshold, kept);
          }};
}

double time_nms(const Bench& bench, int count, const char* kind, Boxes (*make)(int, Random&),
                Target target = {}, double tenth = 0) {
  Random random(1);
  std::vector<Boxes> sets(count > 10000 ? 1 : kFrames);
  std::vector<DetectionList> lists;
  for (Boxes& boxes : sets) {
    boxes = make(count, random);
    const DetectionList& list = lists.emplace_back(bench.device, count);
    bench.device->copy(list.items(), boxes.data(), boxes.size() * sizeof(Detection));
    bench.device->copy(list.count(), &count, sizeof count);
  }
  const size_t before = bench.on_gpu() ? used_device_memory() : 0;
  const auto nms = make_nms(bench.device, count);
  const DetectionList kept(bench.device, count);
  const auto run = [&](int i) { nms->run(lists[i % lists.size()], {kThreshold}, kept); };
  target = bench.either<Target>({target.time}, {0, target.ratio});
  std::vector<int> theirs;
  const std::optional<Rival> rival =
      target.ratio > 0 ? std::optional(opencv_nms(sets, theirs)) : std::nullopt;
  Row row = bench.race(fmt::format("NMS, {} boxes{}", count, kind), run, rival);
  row.target = target;
  if (bench.on_gpu() && count > 10000)
    row.remark = fmt::format("in {} MB", (used_device_memory() - before) / 1000000);
  run(0);
  const Boxes result = bench.fetch(kept.items(), bench.fetch(kept.count(), 1)[0]);
  require(std::ranges::equal(result, plain_greedy(sets[0]), {}, &Detection::index), row.workload);
  if (rival) {  // it takes a box inside another for a full overlap, so it may keep a few less
    rival->call(0);
    require(theirs.size() <= result.size() + 1 && theirs.size() * 5 >= result.size() * 4,
            row.workload + ", by OpenCV");
  }
  return add_with_growth(bench, row, tenth);
}

void time_iou(const Bench& bench, const char* name, size_t count, Pairing pairing, double target,
              double limit) {
  const bool matched = pairing == Pairing::matched;
  const size_t sets = matched ? 8 : 1;
  Random random(1);
  std::vector<Box> a(count * sets);
  std::vector<Box> b(a.size());
  const Boxes clustered = matched ? Boxes() : clusters(static_cast<int>(2 * count), random);
  for (size_t i = 0; i < a.size(); ++i) {
    const Box centre = any_box(random);
    a[i] = matched ? jittered(centre, random) : clustered[i].box;
    b[i] = matched ? jittered(centre, random) : clustered[count + i].box;
  }
  const Array<Box> first(bench.device, a);
  const Array<Box> second(bench.device, b);
  const Array<float> results(bench.device, matched ? a.size() : count * count);
  const double time = bench.time_of([&](int i) {
    const size_t at = i % sets * count;
    iou_of<Box>(*bench.device, {first.data() + at, count}, {second.data() + at, count}, pairing,
                results.data() + at);
  });
  const auto outline = [](Box box) { return reference::rectangle(box.x, box.y, box.w, box.h, box.angle); };
  const size_t row = matched ? 0 : count - 1;
  const std::vector<float> found = bench.fetch(results.data() + row * count, 10000);
  for (size_t i = 0; i < found.size(); ++i)
    require(std::abs(found[i] - reference::polygon_iou(outline(a[matched ? i : row]), outline(b[i]))) < 1e-4,
            name);
  bench.add({name, time, {}, {bench.either(target)}, bench.either(limit)});
}

// The host's share of a frame, on either back end. Items stand in ten rows, and each is in view for 100
// frames.
double time_tracking(const Bench& bench, int items, double tenth) {
  constexpr int kRows = 10, kRowPitch = 100, kStep = 10;
  const int columns = items / kRows;
  const Size size{40 * columns, kRows * kRowPitch};
  View view{size, size};
  view.belt = BeltFrame{{size.width / 2.0, 0}, 1.0 * size.width, 1.0 * size.height, 1000, true};
  Tracker tracker;
  tracker.restart(view);
  Record record{.classes = std::make_shared<std::vector<std::string>>(1, "item")};
  int frames = 0;
  int64_t counted = 0;
  const double time = bench.time_of(
      [&](int /*call*/) {
        record.items.clear();
        record.counted.clear();
        for (int i = 0; i < items; ++i) {
          const int y = (i / columns * kRowPitch + frames * kStep) % size.height;
          record.items.push_back(
              measure_item(view, {box_of(20 + i % columns * 40, y + 5, 30, 20, 0.3), 1}, true));
        }
        tracker.follow(record, kStep, from_seconds(1.0 / 30));
        counted += std::ssize(record.counted);
        ++frames;
      },
      100);
  const std::string name = fmt::format("Measuring and tracking {} items", items);
  require(std::abs(counted - int64_t{frames} * kStep / kRowPitch * columns) <= columns, name);
  return add_with_growth(bench, {name, time}, tenth);
}

}  // namespace

void time_boxes(const Bench& bench) {
  time_iou(bench, "Matched IoU, 1,000,000 pairs", 1000000, Pairing::matched, 25, 15);
  time_iou(bench, "Pairwise IoU, 10,000 x 10,000", 10000, Pairing::pairwise, 180, 135);
  if (bench.threads > 1) return;  // the rest takes one thread
  time_nms(bench, 100, "", clusters, {12});
  time_nms(bench, 1000, "", clusters, {25, 30});
  time_nms(bench, 10000, "", clusters, {140});
  time_nms(bench, 100000, "", clusters);
  for (const int count : {1000, 10000}) time_nms(bench, count, ", all on one spot", one_spot);
  for (const int count : {1000, 10000}) time_nms(bench, count, ", one chain", one_chain);
  double tenth = 0;
  for (const auto& [count, target] : {std::pair(10000, 100.0), {100000, 400}, {1000000, 4000}})
    tenth = time_nms(bench, count, ", at even density", even_density, {target}, tenth);
  for (const auto& [kind, make] : {std::pair(", with zero padding", &zero_padded),
                                   {", of many labels", many_labels},
                                   {", at two distant sites", two_sites}})
    time_nms(bench, 100000, kind, make, {}, time_nms(bench, 10000, kind, make));
  if (bench.on_gpu()) return;
  tenth = 0;
  for (const int items : {20, 200, 2000}) tenth = time_tracking(bench, items, tenth);
}

}  // namespace beltvision::bench
