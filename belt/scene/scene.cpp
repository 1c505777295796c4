#include "belt/scene/scene.hpp"

#include "belt/measure.hpp"
#include "belt/random.hpp"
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

constexpr int kGrainSide = 256;
constexpr float kGrainCell = 4;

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
      const float in_hollow = cover(20 - std::hypot(std::abs(along) - 28, across));
      const Colour floor = Colour{brightness - 40, 160, 110}.under({70, 150, 118}, in_hollow);
      return belt.under(Colour{brightness + 20, 150, 115}.under(floor, cover(inside - 12)), on_item);
    }
    const Colour board{brightness + 3 * texture, 100, 149};
    const Colour taped = board.under({brightness - 45, 98, 152}, cover(7 - std::abs(across)));
    return belt.under(taped.under({228, 128, 128}, cover(inside_rectangle(along - 36, across, 20, 24))),
                      on_item);
  }
};

struct Scene::Moment {
  struct Heap {
    float across, y, half_length;
  };

  double speed;
  float drift, slope;
  float grain_shift;
  float first_row_y;
  std::array<Place, size_t{kRows} * kLanes> places;
  std::array<Heap, 2> heaps;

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
      grain_(size_t{kGrainSide} * kGrainSide) {
  Random random(seed);
  for (float& value : grain_) value = static_cast<float>(random.within(1));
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
  const float concrete = 150 + 14 * grain(sample.x / 9, sample.y / 9) + 7 * grain(sample.x, sample.y);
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

// Smooth noise from -1 to 1.
float Scene::grain(float x, float y) const {
  constexpr float kPositive = 16 * kGrainSide;  // so that truncating is flooring
  const float u = x / kGrainCell + kPositive;
  const float v = y / kGrainCell + kPositive;
  const int column = static_cast<int>(u);
  const int row = static_cast<int>(v);
  const auto along = [&](int r) {
    const float* values = &grain_[static_cast<size_t>(r & (kGrainSide - 1)) * kGrainSide];
    const float left = values[column & (kGrainSide - 1)];
    return left + (values[(column + 1) & (kGrainSide - 1)] - left) * (u - static_cast<float>(column));
  };
  const float upper = along(row);
  return upper + (along(row + 1) - upper) * (v - static_cast<float>(row));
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
      static_cast<float>(std::fmod(travel, kGrainSide * kGrainCell)),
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

Scene::Colour Scene::with_load(Colour colour, const Moment& now, const Sample& sample) const {
  const float across = sample.x - now.centre_at(sample.y);
  for (const Moment::Heap& heap : now.heaps) {
    const float along = sample.y - heap.y;
    const float inside = inside_rectangle(along, across - heap.across, heap.half_length, kHeapHalfWidth);
    if (inside < -kHeapLumps) continue;
    const float lumpy = inside + kHeapLumps * grain(across / 9, along / 9);
    colour = colour.under({108 + 45 * grain(across / 3, along / 3), 118, 138},
                          coverage(lumpy, sample.pixels_per_mm));
  }
  return colour;
}

Scene::Colour Scene::shade(const Moment& now, const Sample& sample) const {
  const float across = sample.x - now.centre_at(sample.y);
  const float inside = static_cast<float>(kBeltWidth / 2) - std::abs(across);
  const float on_belt = coverage(inside, sample.pixels_per_mm);
  Colour colour{sample.ground, 131, 125};
  float texture = 0;
  if (on_belt > 0) {
    texture = grain(across, sample.y - now.grain_shift);
    colour = colour.under({58 + 5 * texture + 5 * grain(across / 5, 0), 129, 127}, on_belt);
  }
  if (scenario_.nuisances.load && std::abs(inside) < kHeapHalfWidth + kHeapLumps)
    colour = with_load(colour, now, sample);

  const float lane = across / kLanePitch + kLanes / 2.F;
  const float row = (sample.y - now.first_row_y) / kRowPitch;
  if (lane < 0 || lane >= kLanes || row < 0 || row >= kRows) return colour;
  const Place& here = now.places[static_cast<int>(row) * kLanes + static_cast<int>(lane)];
  return here.items == 0 ? colour : here.over(colour, sample, texture);
}

void Scene::render(double seconds, const Image& image) const {
  if (scenario_.cover.holds_at(seconds)) return optics_.cover(seconds, image);
  const Moment now = moment(seconds);
  const Aim& camera = scenario_.knock.holds_at(seconds) ? knocked_ : calibrated_;
  const Size size = image.size();
  const uint64_t noise_seed = uint64_t{scatter(seed_ + static_cast<uint64_t>(seconds * 1e6))} << 32;
  const bool interleaved = image.format == PixelFormat::nv12;
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const size_t index = static_cast<size_t>(y) * size.width + x;
      const Colour colour = shade(now, camera.samples[index]);
      const float noise =
          static_cast<float>(scatter(noise_seed | index) >> 24) / 64 - 1.5F;  // +-2, and 0.5 to round
      image.planes[0].row(y)[x] = static_cast<uint8_t>(clamped(colour.y + noise, 16.F, 235.F));
      if (image.format == PixelFormat::gray8 || x % 2 != 0 || y % 2 != 0) continue;
      uint8_t* u = image.planes[1].row(y / 2) + (interleaved ? x : x / 2);
      *u = static_cast<uint8_t>(colour.u);
      *(interleaved ? u + 1 : image.planes[2].row(y / 2) + x / 2) = static_cast<uint8_t>(colour.v);
    }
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
