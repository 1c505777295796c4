#include "belt/scene/scene.hpp"

#include "belt/measure.hpp"
#include "belt/scene/drive.hpp"

namespace beltvision {
namespace {

// Millimetres and seconds. At these proportions the rectified picture is 16:9, and a carton is 1/12 of its
// width.
constexpr double kBeltWidth = 1200, kBeltLength = 945;
constexpr double kDrift = 75, kDriftPeriod = 8, kSkewDegrees = 0.6, kSkewPeriod = 5;

struct ItemShape {
  float length, width;
};
constexpr int kCarton = 0, kTray = 1;
constexpr std::array<ItemShape, 2> kShapes{{{140, 72}, {124, 92}}};
// Items lie near the middles of a grid on the belt, which keeps them apart, except for pairs that share a
// place.
constexpr int kLanes = 5, kRows = 12, kRowsBefore = 4;
constexpr float kLanePitch = 225, kRowPitch = 236, kScatter = 26, kPairScatter = 10;
constexpr int64_t kTwinIds = 1'000'000'000'000;

// Each length of belt has one heap, which spills over an edge.
constexpr double kHeapPitch = 3200;
constexpr float kHeapHalfWidth = 62, kHeapLumps = 22;
constexpr float kRailMiddle = 730, kRailHalfWidth = 24;

constexpr size_t kPlaces = size_t{kRows} * kLanes, kHeaps = 2;

// The pixels that something may touch.
struct Patch {
  Span columns, rows;

  [[nodiscard]] Span in_row(int y) const { return y >= rows.begin && y < rows.end ? columns : Span{}; }
};

// From a rectangle on the belt's plane.
Patch patch_around(Point centre, Point reach, const Homography& to_camera, Size size) {
  Point low{INFINITY, INFINITY};
  Point high{-INFINITY, -INFINITY};
  for (const Point sign : {Point{-1, -1}, Point{-1, 1}, Point{1, -1}, Point{1, 1}}) {
    // Farther along, the plane passes behind the camera.
    const double y = clamped(centre.y + sign.y * reach.y, -2 * kBeltLength, 2 * kBeltLength);
    const Point corner = to_camera(Point{centre.x + sign.x * reach.x, y});
    low = {at_most(low.x, corner.x), at_most(low.y, corner.y)};
    high = {at_least(high.x, corner.x), at_least(high.y, corner.y)};
  }
  const auto span = [](double from, double to, int side) {
    return Span{clamped(static_cast<int>(from) - 2, 0, side), clamped(static_cast<int>(to) + 3, 0, side)};
  };
  return {span(low.x, high.x, size.width), span(low.y, high.y, size.height)};
}

// How much of a pixel lies inside an outline that is `inside` millimetres away.
float coverage(float inside, float pixels_per_mm) { return clamped(0.5F + inside * pixels_per_mm, 0.F, 1.F); }

float inside_rectangle(float x, float y, float half_length, float half_width) {
  return at_most(half_length - std::abs(x), half_width - std::abs(y));
}

Homography camera_to_belt(Size size) {
  return Homography::translation({-kBeltWidth / 2, 0}) * Homography::scaling(kBeltWidth, kBeltLength) *
         Homography::from_unit_square(Scene::calibration(size).corners).inverse();
}

Point point_on_an_edge(Size size, uint32_t seed) {
  return camera_to_belt(size).inverse()(
      Point{std::copysign(kBeltWidth / 2, chance(seed, 11)), kBeltLength * (0.5 + 0.35 * chance(seed, 12))});
}

// Mostly sideways, which looks like drift, and with a slight roll.
Homography knock(Size size, uint32_t seed, double percent) {
  const Point middle{size.width / 2.0, size.height / 2.0};
  const double reach = std::copysign(percent / 100 * size.width, chance(seed, 13));
  const double direction = 0.6 * chance(seed, 14);
  return Homography::translation(middle + reach * Point{std::cos(direction), std::sin(direction)}) *
         Homography::rotation(radians(0.2 * percent * chance(seed, 15))) *
         Homography::translation(-1 * middle);
}

}  // namespace

struct Scene::Colour {
  float y, u, v;

  [[nodiscard]] Colour under(Colour top, float share) const {
    return {y + (top.y - y) * share, u + (top.u - u) * share, v + (top.v - v) * share};
  }
};

// One item, or two that touch along their long sides.
struct Scene::Place {
  int64_t id;
  float x, y, angle, cos, sin, brightness;
  int label, items;

  // Half the sides of an upright rectangle around it.
  [[nodiscard]] Point reach() const {
    const float length = kShapes[label].length;
    const float width = kShapes[label].width * static_cast<float>(items);
    return 0.5 * Point{length * std::abs(cos) + width * std::abs(sin),
                       length * std::abs(sin) + width * std::abs(cos)};
  }

  [[nodiscard]] Colour over(Colour belt, const Sample& sample, float texture) const {
    const auto cover = [&](float inside) { return coverage(inside, sample.pixels_per_mm); };
    const auto [length, width] = kShapes[label];
    const float along = (sample.x - x) * cos + (sample.y - y) * sin;
    float across = (sample.y - y) * cos - (sample.x - x) * sin;
    if (items == 2) across = std::abs(across) - width / 2;
    const float inside = inside_rectangle(along, across, length / 2, width / 2);
    const float on_item = cover(inside);
    if (on_item == 0) return belt;
    if (label == kTray) {
      const float in_hollow =
          cover(20 - static_cast<float>(beltvision::length({std::abs(along) - 28, across})));
      const Colour floor = Colour{brightness - 40, 160, 110}.under({70, 150, 118}, in_hollow);
      return belt.under(Colour{brightness + 20, 150, 115}.under(floor, cover(inside - 12)), on_item);
    }
    const Colour board{brightness + 3 * texture, 100, 149};
    const Colour taped = board.under({brightness - 45, 98, 152}, cover(7 - std::abs(across)));
    return belt.under(taped.under({228, 128, 128}, cover(inside_rectangle(along - 36, across, 20, 24))),
                      on_item);
  }
};

struct Scene::Heap {
  float across, y, half_length;
};

// One row of the picture while it is painted. Each step is a plain loop, which the compiler vectorises.
struct Scene::Row {
  std::array<float, Optics::kMaxWidth> across, on_belt, texture, streaks, luma, u, v;

  [[nodiscard]] Colour at(int x) const { return {luma[x], u[x], v[x]}; }
  void set(int x, Colour colour) {
    luma[x] = colour.y;
    u[x] = colour.u;
    v[x] = colour.v;
  }

  void write(const Image& image, int y, uint64_t noise_key) const {
    const int width = image.size().width;
    std::array<int32_t, Optics::kMaxWidth> noise{};
    for (int x = 0; x < width; ++x) noise[x] = static_cast<int32_t>(scatter(noise_key + x) >> 24);
    uint8_t* out = image.planes[0].row(y);
    for (int x = 0; x < width; ++x) {
      const float noisy = luma[x] + (static_cast<float>(noise[x]) / 64 - 1.5F);  // +-2, and 0.5 to round
      out[x] = static_cast<uint8_t>(clamped(noisy, 16.F, 235.F));
    }
    if (image.format == PixelFormat::gray8 || y % 2 != 0) return;
    const ptrdiff_t step = image.format == PixelFormat::nv12 ? 2 : 1;
    uint8_t* out_u = image.planes[1].row(y / 2);
    uint8_t* out_v = step == 2 ? out_u + 1 : image.planes[2].row(y / 2);
    for (int x = 0; x < width; x += 2) {
      out_u[x / 2 * step] = static_cast<uint8_t>(u[x]);
      out_v[x / 2 * step] = static_cast<uint8_t>(v[x]);
    }
  }
};

struct Scene::Moment {
  double speed;
  float drift, slope;
  float grain_shift;
  float first_row_y;
  std::array<Place, kPlaces> places;
  std::array<Heap, kHeaps> heaps;

  [[nodiscard]] float centre_at(float y) const {
    return drift + slope * (y - static_cast<float>(kBeltLength / 2));
  }
};

Calibration Scene::calibration(Size size) {
  // Sixty-fourths of the picture, from its edge: one configuration then fits every size of the same shape.
  const auto corner = [&](int x, int y) {
    return Point{x * size.width / 64.0 - 0.5, y * size.height / 64.0 - 0.5};
  };
  return {size, {corner(17, 5), corner(47, 6), corner(54, 60), corner(9, 59)}, kBeltWidth, kBeltLength};
}

Scene::Scene(SceneKind kind, Size size, uint32_t seed, const Scenario& scenario)
    : kind_(kind),
      seed_(seed),
      scenario_(scenario),
      view_(View::rectified(calibration(size), size)),
      classes_(std::make_shared<std::vector<std::string>>(kind == SceneKind::mixed
                                                              ? std::vector<std::string>{"carton", "tray"}
                                                              : std::vector<std::string>{"carton"})),
      optics_(scenario.nuisances, size, seed, point_on_an_edge(size, seed)),
      grain_(seed) {
  calibrated_ = aim(camera_to_belt(size));
  if (std::isfinite(scenario.knock.start))
    knocked_ = aim(calibrated_.to_belt * knock(size, seed, scenario.knock_percent));
}

Scene::Aim Scene::aim(const Homography& to_belt) const {
  const Size size = view_.camera;
  Aim result{to_belt};
  result.samples.reserve(static_cast<size_t>(size.width) * size.height);
  for (int row = 0; row < size.height; ++row) {
    for (int column = 0; column < size.width; ++column) {
      const Point at = to_belt(Point{1.0 * column, 1.0 * row});
      Sample sample{static_cast<float>(at.x), static_cast<float>(at.y),
                    static_cast<float>(1 / length(to_belt(Point{column + 1.0, 1.0 * row}) - at))};
      sample.ground = ground_at(sample);
      result.samples.push_back(sample);
    }
  }
  return result;
}

// Concrete, with the rollers that carry the belt.
float Scene::ground_at(const Sample& sample) const {
  const float concrete = 150 + 14 * grain_.at(sample.x / 9, sample.y / 9) + 7 * grain_.at(sample.x, sample.y);
  const float across_roller = std::remainder(sample.y - 150, 320.F) / 40;
  const float roller =
      coverage(inside_rectangle(sample.x, across_roller * 40, 900, 40), sample.pixels_per_mm);
  const float ground = concrete + (205 - 95 * across_roller * across_roller - concrete) * roller;
  if (!scenario_.nuisances.rails) return ground;

  // One rail is darker than the belt, and the other shines, with a dark gap on its inner side.
  const auto strip = [&](float middle, float half_width) {
    return coverage(half_width - std::abs(std::abs(sample.x) - middle), sample.pixels_per_mm);
  };
  const bool dark = (sample.x < 0) == (chance(seed_, 16) < 0);
  const float with_gap = dark ? ground : ground + (35 - ground) * strip(kRailMiddle - kRailHalfWidth, 9);
  return with_gap + ((dark ? 40.F : 220.F) - with_gap) * strip(kRailMiddle, kRailHalfWidth);
}

Scene::Moment Scene::moment(double seconds) const {
  // A belt wanders only while it runs.
  const auto [run, rate] = progress_at(scenario_, seed_, seconds);
  const double wander = kind_ == SceneKind::centred ? 0 : 1;
  const double travel = scenario_.speed_mm_s * run;
  const auto rows_passed = static_cast<int64_t>(std::floor(travel / kRowPitch));
  Moment now{
      scenario_.speed_mm_s * rate,
      static_cast<float>(wander * kDrift * std::sin(2 * kPi * run / kDriftPeriod)),
      static_cast<float>(wander * std::tan(radians(kSkewDegrees * std::sin(2 * kPi * run / kSkewPeriod)))),
      static_cast<float>(std::fmod(travel, Grain::kPeriod)),
      static_cast<float>(travel - static_cast<double>(rows_passed + kRowsBefore) * kRowPitch)};
  for (int i = 0; i < kRows * kLanes; ++i) {
    const int row = i / kLanes;
    const int lane = i % kLanes;
    now.places[i] = place(now, row, lane, (rows_passed + kRows - 1 - row) * kLanes + lane);
  }
  for (size_t i = 0; i < now.heaps.size(); ++i) {
    const double number = std::floor((travel - kBeltLength / 2) / kHeapPitch) + static_cast<double>(i);
    const auto key = static_cast<uint64_t>(static_cast<int64_t>(number)) * 2;
    now.heaps[i] = {std::copysign(static_cast<float>(kBeltWidth / 2), chance(~seed_, key)),
                    static_cast<float>(travel - number * kHeapPitch), 400 + 250 * chance(~seed_, key + 1)};
  }
  return now;
}

Scene::Place Scene::place(const Moment& now, int row, int lane, int64_t id) const {
  const auto within = [&](uint64_t trait, float reach) { return reach * chance(seed_, 4 * id + trait); };
  const int label = kind_ == SceneKind::mixed && chance(seed_ + 1, id) < -0.3F ? kTray : kCarton;
  const float crowding = scenario_.nuisances.touching ? chance(seed_ + 2, id) : 0;
  int items = label == kCarton && crowding > 0.4F ? 2 : 1;
  if (kind_ == SceneKind::empty || crowding < -0.8F) items = 0;
  const float reach = items == 2 ? kPairScatter : kScatter;
  const float y = now.first_row_y + (static_cast<float>(row) + 0.5F) * kRowPitch + within(0, reach);
  const float x =
      now.centre_at(y) + (static_cast<float>(lane) - (kLanes - 1) / 2.F) * kLanePitch + within(1, reach);
  const float angle = within(2, static_cast<float>(kPi));
  return {id, x, y, angle, std::cos(angle), std::sin(angle), 170 + within(3, 20), label, items};
}

void Scene::paint_belt(const Moment& now, const Sample* samples, Row& row) const {
  const int width = view_.camera.width;
  for (int x = 0; x < width; ++x) {
    const Sample& sample = samples[x];
    row.across[x] = sample.x - now.centre_at(sample.y);
    row.on_belt[x] =
        coverage(static_cast<float>(kBeltWidth / 2) - std::abs(row.across[x]), sample.pixels_per_mm);
  }
  Span belt{0, width};
  while (belt.begin < belt.end && row.on_belt[belt.begin] == 0) ++belt.begin;
  while (belt.begin < belt.end && row.on_belt[belt.end - 1] == 0) --belt.end;
  const float shift = now.grain_shift;
  grain_.along(
      belt, [&](int x) { return std::pair(row.across[x], samples[x].y - shift); }, row.texture.data());
  grain_.along(
      belt, [&](int x) { return std::pair(row.across[x] / 5, 0.F); }, row.streaks.data());
  for (int x = 0; x < width; ++x) {
    const Colour ground{samples[x].ground, 131, 125};
    row.set(x, ground.under({58 + 5 * row.texture[x] + 5 * row.streaks[x], 129, 127}, row.on_belt[x]));
  }
}

void Scene::paint_heap(const Heap& heap, Span columns, const Sample* samples, Row& row) const {
  for (int x = columns.begin; x < columns.end; ++x) {
    const float across = row.across[x];
    const float along = samples[x].y - heap.y;
    const float inside = inside_rectangle(along, across - heap.across, heap.half_length, kHeapHalfWidth);
    if (inside < -kHeapLumps) continue;
    const float lumpy = inside + kHeapLumps * grain_.at(across / 9, along / 9);
    row.set(x, row.at(x).under({108 + 45 * grain_.at(across / 3, along / 3), 118, 138},
                               coverage(lumpy, samples[x].pixels_per_mm)));
  }
}

void Scene::render(double seconds, const Image& image) const {
  if (scenario_.cover.holds_at(seconds)) return optics_.cover(seconds, image);
  const Moment now = moment(seconds);
  const Aim& camera = scenario_.knock.holds_at(seconds) ? knocked_ : calibrated_;
  const Size size = image.size();
  const Homography to_camera = camera.to_belt.inverse();
  std::array<Patch, kPlaces> places{};
  for (size_t i = 0; i < kPlaces; ++i) {
    const Place& here = now.places[i];
    if (here.items > 0) places[i] = patch_around({here.x, here.y}, here.reach(), to_camera, size);
  }
  std::array<Patch, kHeaps> heaps{};
  for (size_t i = 0; i < kHeaps && scenario_.nuisances.load; ++i) {
    const Heap& heap = now.heaps[i];
    heaps[i] =
        patch_around({now.drift + heap.across, heap.y},
                     {kHeapHalfWidth + 2 * kHeapLumps, heap.half_length + kHeapLumps}, to_camera, size);
  }

  const uint64_t noise_seed = uint64_t{scatter(seed_ + static_cast<uint64_t>(seconds * 1e6))} << 32;
  Row row{};
  for (int y = 0; y < size.height; ++y) {
    const size_t first = static_cast<size_t>(y) * size.width;
    const Sample* samples = &camera.samples[first];
    paint_belt(now, samples, row);
    for (size_t i = 0; i < kHeaps; ++i) paint_heap(now.heaps[i], heaps[i].in_row(y), samples, row);
    for (size_t i = 0; i < kPlaces; ++i) {
      const Span columns = places[i].in_row(y);
      for (int x = columns.begin; x < columns.end; ++x)
        row.set(x, now.places[i].over(row.at(x), samples[x], row.texture[x]));
    }
    row.write(image, y, noise_seed | first);
  }
  optics_.spoil(seconds, camera.to_belt, image.luma());
}

void Scene::tell_truth(double seconds, Record& record) const {
  record.classes = classes_;
  record.items.clear();
  if (scenario_.cover.holds_at(seconds) || scenario_.knock.holds_at(seconds)) {
    record.belt = {scenario_.cover.holds_at(seconds) ? BeltState::no_edge : BeltState::camera_moved};
    return;
  }
  const Moment now = moment(seconds);
  const BeltFrame& belt = view_.belt.value();
  const auto scale = static_cast<float>(belt.width_px / kBeltWidth);
  const auto edge = [&](double side) { return Edge{(now.drift + side * kBeltWidth) * scale, now.slope, 1}; };
  record.belt = measure_belt(view_, {edge(-0.5), edge(0.5)});
  record.belt.speed_mm_s = now.speed;
  for (const Place& here : now.places) {
    const auto [length, width] = kShapes[here.label];
    for (int i = 0; i < here.items; ++i) {
      const float aside = (static_cast<float>(i) - static_cast<float>(here.items - 1) / 2) * width;
      const float y = here.y + aside * here.cos;
      if (y < 0 || y > kBeltLength) continue;
      const Box box{static_cast<float>(belt.origin.x) + (here.x - aside * here.sin) * scale,
                    static_cast<float>(belt.origin.y) + y * scale, length * scale, width * scale, here.angle};
      record.items.push_back(measure_item(view_, {box, 1, here.label}, true));
      record.items.back().id = here.id + i * kTwinIds;
    }
  }
}

// Now and then, up to five in a row.
bool Scene::drops(int64_t frame) const {
  constexpr int64_t kBatch = 16;
  const auto lost = static_cast<int64_t>(8 * chance(seed_ + 3, frame / kBatch) - 2);
  return scenario_.nuisances.drops && frame % kBatch >= kBatch - lost;
}

}  // namespace beltvision
