#include <algorithm>
#include <nlohmann/json.hpp>

#include "kernels/rbox/kept_grid.hpp"
#include "kernels/rbox/nms_arrays.hpp"
#include "kernels/rbox/pairs.hpp"
#include "tests/kernels/targets.hpp"
#include "tests/reference/polygons.hpp"

namespace beltvision::test {
namespace {

TEST_ON_EVERY_TARGET(Suppression);

double exact_iou(Box a, Box b) {
  return reference::polygon_iou(reference::rectangle(a.x, a.y, a.w, a.h, a.angle),
                                reference::rectangle(b.x, b.y, b.w, b.h, b.angle));
}

std::vector<int> suppress(const DevicePtr& device, const std::vector<Detection>& boxes, NmsParams params,
                          int room = -1, Crowding crowding = Crowding::full) {
  const auto count = static_cast<int32_t>(boxes.size());
  const DetectionList candidates(device, count + 3);
  const DetectionList kept(device, room < 0 ? count : room);
  device->copy(candidates.items(), boxes.data(), boxes.size() * sizeof(Detection));
  device->copy(candidates.count(), &count, sizeof count);
  const auto nms = make_nms(device, candidates.capacity(), crowding);
  for (int frame = 0; frame < 2; ++frame) nms->run(candidates, params, kept);
  DetectionReader reader;
  device->deliver({reader.start(kept)});
  device->wait();
  std::vector<int> indices;
  for (const Detection& box : reader.finish(*device)) indices.push_back(box.index);
  return indices;
}

std::vector<int> plain_greedy(std::vector<Detection> boxes, NmsParams params) {
  std::sort(boxes.begin(), boxes.end(), [](const auto& a, const auto& b) {
    return std::pair(-a.score, a.index) < std::pair(-b.score, b.index);
  });
  std::vector<Detection> kept;
  std::vector<int> indices;
  for (const Detection& box : boxes) {
    const auto removes = [&](const Detection& other) {
      const float reach = other.box.w + other.box.h + box.box.w + box.box.h;
      return (params.class_agnostic || other.label == box.label) &&
             std::hypot(other.box.x - box.box.x, other.box.y - box.box.y) < reach &&
             exact_iou(other.box, box.box) > params.iou_threshold;
    };
    if (box.score < params.score_threshold || std::any_of(kept.begin(), kept.end(), removes)) continue;
    kept.push_back(box);
    indices.push_back(box.index);
  }
  return indices;
}

TEST_P(Suppression, PairwiseIouEqualsPolygonClippingAtEverySize) {
  for (const auto& [rows, columns] : {std::pair(1, 1), {37, 132}, {9, 643}}) {
    std::vector<Box> boxes(rows + columns);
    for (Box& box : boxes) {
      for (float* value : {&box.x, &box.y}) *value = static_cast<float>(uniform(0, 200));
      for (float* value : {&box.w, &box.h, &box.angle}) *value = static_cast<float>(uniform(5, 60));
    }
    const Array<Box> both(device, boxes);
    for (const int start : {0, 1}) {  // aligned, and not
      const Array<float> result(device, std::vector<float>(rows * columns + 2, -1));
      iou_of<Box>(*device, {both.data(), both.data() + rows}, {both.data() + rows, both.data() + both.size()},
                  Pairing::pairwise, result.data() + start);
      const std::vector<float> found = fetch(*device, result.data(), result.size());
      for (int i = 0; i < rows * columns; ++i)
        ASSERT_NEAR(found[start + i], exact_iou(boxes[i / columns], boxes[rows + i % columns]), 1e-4);
      EXPECT_EQ(found[start + rows * columns], -1);
    }
  }
}

TEST(Iou, EqualsPolygonClipping) {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> within(-1, 1);
  for (int i = 0; i < 20000; ++i) {
    const Box a{500 * within(random), 500 * within(random), 60 + 50 * within(random),
                30 + 29.9F * within(random), 7 * within(random)};
    const float nudge = std::pow(10.F, static_cast<float>(-i % 8));  // from unrelated to nearly equal
    const Box b{a.x + 40 * nudge * within(random), a.y + 40 * nudge * within(random),
                a.w * (1 + 0.9F * nudge * within(random)), a.h, a.angle + 3 * nudge * within(random)};
    ASSERT_NEAR(iou(a, b), exact_iou(a, b), 1e-4) << i;
    ASSERT_EQ(iou(a, a), 1);
  }
}

TEST(Iou, IsRightWhereOtherLibrariesWereWrong) {
  const auto path = shared_folder() / "cases/rbox_iou.csv";
  NEEDS_FILE(path);
  std::ifstream file(path);
  std::string line;
  int cases = 0;
  for (std::getline(file, line); std::getline(file, line); ++cases) {
    std::string numbers = line.substr(line.find(',', line.find(',') + 1));
    std::replace(numbers.begin(), numbers.end(), ',', ' ');
    std::istringstream fields(numbers);
    std::array<Box, 2> pair{};
    double expected = -1;
    for (Box& box : pair) fields >> box.x >> box.y >> box.w >> box.h >> box.angle;
    fields >> expected;
    EXPECT_NEAR(iou(pair[0], pair[1]), expected, 1e-4) << line;
    EXPECT_NEAR(iou(pair[1], pair[0]), expected, 1e-4) << line;
  }
  EXPECT_GT(cases, 50);
}

TEST_P(Suppression, IsRightWhereOtherLibrariesWereWrong) {
  const auto path = shared_folder() / "cases/rbox_nms.json";
  NEEDS_FILE(path);
  for (const auto& entry : nlohmann::json::parse(content_of(path))) {
    std::vector<Detection> boxes;
    for (size_t i = 0; i < entry["boxes"].size(); ++i) {
      const auto& b = entry["boxes"][i];
      boxes.push_back({{b[0], b[1], b[2], b[3], b[4]},
                       entry["scores"][i],
                       entry["labels"].is_null() ? 0 : entry["labels"][i].get<int>(),
                       static_cast<int>(i)});
    }
    EXPECT_EQ(suppress(device, boxes, {entry["iou_threshold"]}), entry["keep"].get<std::vector<int>>())
        << entry["id"];
  }
}

TEST_P(Suppression, EqualsPlainGreedyWithTiesAndClasses) {
  for (const int count : {0, 1, 33, 127, 128, 129, 1500}) {
    std::vector<Detection> boxes;
    const auto any = [&](double low, double high) { return static_cast<float>(uniform(low, high)); };
    for (int i = 0; i < count; ++i) {
      const Box leader = i % 10 == 0 ? Box{} : boxes[i - i % 10].box;
      const Box box = i % 10 == 0 ? Box{any(0, 1920), any(0, 1080), any(30, 120), any(20, 60), any(-3, 3)}
                                  : Box{leader.x + any(-9, 9), leader.y + any(-9, 9), leader.w, leader.h,
                                        leader.angle + any(-0.2, 0.2)};
      boxes.push_back({box, static_cast<float>(random() % 5), static_cast<int>(random() % 2), i});
    }
    std::shuffle(boxes.begin(), boxes.end(), random);  // the order in the list must not matter
    for (const NmsParams params : {NmsParams{0.5F}, NmsParams{0.3F, 1, true}}) {
      const std::vector<int> expected = plain_greedy(boxes, params);
      for (const Crowding crowding : {Crowding::full, Crowding::sparse})
        EXPECT_EQ(suppress(device, boxes, params, -1, crowding), expected) << count;
    }
  }
}

// Small boxes in pairs, and among them some that are huge, far away, or both.
std::vector<Detection> with_strays(int count, int strays, std::mt19937& random) {
  const auto any = [&](float low, float high) { return std::uniform_real_distribution(low, high)(random); };
  const float side = 20 * std::sqrt(static_cast<float>(count));
  std::vector<Detection> boxes;
  for (int i = 0; i < count; ++i) {
    Box box{any(0, side), any(0, side), any(4, 8), any(4, 8), any(-3, 3)};
    if (i < strays && i % 3 != 0) box.w = box.h = std::pow(10.F, any(1, 5));
    if (i < strays && i % 3 != 1) box.x = box.y = any(-1e7F, 1e7F);
    if (i % 2 == 1) box = {boxes.back().box.x + 1, boxes.back().box.y, box.w, box.h, box.angle};
    boxes.push_back({box, any(0, 1), 0, i});
  }
  return boxes;
}

TEST_P(Suppression, EqualsPlainGreedyAmongHugeAndDistantBoxes) {
  for (const int strays : {1, 2, 12, 100, 600}) {
    const std::vector<Detection> boxes = with_strays(600, strays, random);
    for (const float threshold : {0.F, 0.001F, 0.3F})
      EXPECT_EQ(suppress(device, boxes, {threshold}), plain_greedy(boxes, {threshold})) << strays;
  }
}

// Long enough for the GPU's cells. The plain way has the same IoU, so that no rounding parts the two.
TEST_P(Suppression, EqualsPlainGreedyOnLongListsOfEveryKind) {
  const bool on_gpu = device->backend() == Backend::cuda;
  const auto any = [&](double low, double high) { return static_cast<float>(uniform(low, high)); };
  for (const auto& [side, octaves, threshold] : {std::tuple(900.0, 1.0, 0.5F),
                                                 {8, 1, 0.5F},
                                                 {3000, 12, 0.F},
                                                 {400, 6, 0.1F},
                                                 {60, 3, 0.3F},
                                                 {300, 0, 1.F}}) {
    std::vector<Detection> boxes = with_strays(!on_gpu ? 500 : side == 900 ? 11000 : 2500, 12, random);
    for (Detection& one : std::span(boxes).subspan(12)) {
      const float size = std::exp2(any(4 - octaves / 2, 4 + octaves / 2));
      const float site = one.index % 3 == 0 ? -1e6F : 0;
      one = {{site + any(0, side), any(0, side), size * any(0.1, 2), size, any(-3, 3)},
             std::round(any(-99, 99)),
             static_cast<int>(random() % 3) - 1,
             one.index};
      if (one.index % 11 == 0) one.box = {};
    }
    const NmsParams params{threshold, -90, side < 100};
    std::vector<Detection> kept = boxes;
    std::ranges::stable_sort(kept, std::greater<>(), &Detection::score);
    std::vector<int> expected;
    for (const Detection& next : kept) {
      const auto removes = [&](int index) {
        return rbox::circles_touch(boxes[index].box, next.box) && params.removes(boxes[index], next);
      };
      if (params.admits(next) && std::ranges::none_of(expected, removes)) expected.push_back(next.index);
    }
    EXPECT_EQ(suppress(device, boxes, params), expected) << side;
  }
}

// A box on the slope has more than a thousand better ones that would remove it, and few of them are kept.
TEST_P(Suppression, EqualsPlainGreedyOnWindowsWithSmoothScores) {
  const int side = device->backend() == Backend::cuda ? 70 : 20;
  std::vector<Detection> boxes;
  for (int i = 0; i < side * side; ++i) {
    const auto x = static_cast<float>(i % side);
    const auto y = static_cast<float>(i / side);  // NOLINT(bugprone-integer-division)
    boxes.push_back({{x, y, 64.3F, 96.1F, 0}, -std::hypot(x - 9, y - 5), 0, i});
  }
  EXPECT_EQ(suppress(device, boxes, {0.4F}), plain_greedy(boxes, {0.4F}));
}

TEST(Nearness, HoldsForEveryPairAboveTheThreshold) {
  std::mt19937 random(1);
  const auto any = [&](float low, float high) { return std::uniform_real_distribution(low, high)(random); };
  for (int i = 0; i < 200000; ++i) {
    const Box a{0, 0, 1, std::exp2(any(-8, 0)), 0};
    const float nudge = std::exp2(any(-10, 1));  // thin boxes in a row come nearest to the bounds
    const Box b{any(0, 1), nudge * any(0, a.h), std::exp2(nudge * any(-3, 3)),
                a.h * std::exp2(nudge * any(-3, 3)), nudge * any(-1, 1)};
    const float threshold = std::nextafter(iou(a, b), 0.F);
    if (threshold == 0) continue;
    const rbox::Nearness nearness(threshold);
    const auto [less, more] = std::minmax({nearness.reach_of(a), nearness.reach_of(b)});
    ASSERT_TRUE(rbox::circles_touch(b.x, b.y, less + more)) << i;
    ASSERT_GE(less, more * nearness.least_size_ratio()) << i;
  }
}

TEST(KeptBoxes, MeetFewOthersDespiteStraysPaddingLabelsAndDistantSites) {
  constexpr int kCount = 20000;
  using Change = void (*)(Detection&);
  std::mt19937 random(1);
  for (const Change change : std::initializer_list<Change>{
           [](Detection&) {}, [](Detection& one) { one.box = one.index % 10 == 0 ? one.box : Box{}; },
           [](Detection& one) {
             one = {{one.box.x / 50, one.box.y / 50, 6, 6, 0}, 1, one.index / 20};
           },
           [](Detection& one) { one.box.x += one.index % 2 == 0 ? 1e6F : 0; }}) {
    std::vector<Detection> boxes = with_strays(kCount, 30, random);
    std::ranges::for_each(boxes, change);
    cpu::KeptGrid<float> grid(kCount);
    grid.lay_out(boxes, {});
    int64_t meetings = 0;
    for (std::span<const Detection> rest(boxes); !rest.empty();) {
      for (const auto& search : grid.plan(rest)) {
        EXPECT_FALSE(grid.finds(search, [&](int, const auto&) { return ++meetings == 0; }));
        grid.add(search);
        rest = rest.subspan(1);
      }
    }
    EXPECT_LT(meetings / kCount, 10);
  }
}

TEST_P(Suppression, ACuboidWithoutHeightRemovesNothing) {
  const Array<float> cuboids(device, std::vector<float>{0, 0, 0, 2, 2, 0, 0, 0, 0, 0, 2, 2, 2, 0});
  const Array<float> scores(device, std::vector{0.9F, 0.8F});
  const Array<int64_t> kept(device, 2);
  for (const BoxColumns columns : {BoxColumns::cuboid, BoxColumns::upright_cuboid}) {
    EXPECT_EQ(beltvision::suppress<float>(device, {cuboids.data(), columns, scores.data(), nullptr, 2}, 0.5,
                                          kept.data()),
              2);
  }
}

TEST_P(Suppression, ARemovedBoxRemovesNothing) {
  std::vector<Detection> chain;
  std::vector<int> every_other;
  for (int i = 0; i < (device->backend() == Backend::cuda ? 17000 : 400); ++i) {
    chain.push_back({{10.F * static_cast<float>(i), 0, 40, 20, 0}, static_cast<float>(-i), 0, i});
    if (i % 2 == 0) every_other.push_back(i);
  }
  EXPECT_EQ(suppress(device, chain, {0.5F}), every_other);
  every_other.resize(70);
  EXPECT_EQ(suppress(device, chain, {0.5F}, 70), every_other) << "a short list keeps the best";
  chain.resize(400);
  EXPECT_EQ(suppress(device, chain, {0.5F}, 70, Crowding::sparse), every_other);
}

TEST_P(Suppression, DropsWhatIsNotANumber) {
  const Box box{0, 0, 10, 10, 0};
  EXPECT_EQ(suppress(device,
                     {{box, NAN, 0, 0},
                      {{0, 0, 10, 10, NAN}, 9, 0, 1},
                      {box, 1, 0, 2},
                      {{INFINITY, 0, 1, 1, 0}, 5, 0, 3}},
                     {}),
            std::vector{2});
}

}  // namespace
}  // namespace beltvision::test
