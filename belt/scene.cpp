#include "belt/scene.hpp"

#include "belt/measure.hpp"
#include "belt/random.hpp"

namespace beltvision {
namespace {

// Millimetres and seconds. At these proportions the rectified picture is 16:9, and a carton is 1/12 of its
// width.
constexpr double kBeltWidth = 1200, kBeltLength = 945, kSpeed = 500;
constexpr double kDrift = 75, kDriftPeriod = 8, kSkewDegrees = 0.6, kSkewPeriod = 5;
constexpr float kCartonLength = 140, kCartonWidth = 72;
// Cartons lie near the middles of a grid on the belt, which keeps them apart.
constexpr int kLanes = 5, kRows = 12, kRowsBefore = 4;
constexpr float kLanePitch = 225, kRowPitch = 236, kScatter = 26;

constexpr int kGrainSide = 256;
constexpr float kGrainCell = 4;

struct Carton {
  int64_t id;
  float x, y, angle, cos, sin, brightness;
};

uint32_t mix(uint64_t value) {
  value = (value ^ value >> 31) * 0x9e3779b97f4a7c15ULL;
  value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9ULL;
  return static_cast<uint32_t>(value >> 32);
}

// How much of a pixel lies inside an outline that is `inside` millimetres away.
float coverage(float inside, float pixels_per_mm) { return clamped(0.5F + inside * pixels_per_mm, 0.F, 1.F); }

float inside_rectangle(float x, float y, float half_length, float half_width) {
  return at_most(half_length - std::abs(x), half_width - std::abs(y));
}

}  // namespace

struct Scene::Colour {
  float y, u, v;

  [[nodiscard]] Colour under(Colour top, float share) const {
    return {y + (top.y - y) * share, u + (top.u - u) * share, v + (top.v - v) * share};
  }
};

struct Scene::Moment {
  float drift, slope;
  float grain_shift;
  float first_row_y;
  std::array<Carton, size_t{kRows} * kLanes> cartons;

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

Scene::Scene(SceneKind kind, Size size, uint32_t seed)
    : kind_(kind),
      seed_(seed),
      view_(View::rectified(calibration(size), size)),
      classes_(std::make_shared<std::vector<std::string>>(1, "carton")),
      grain_(size_t{kGrainSide} * kGrainSide) {
  Random random(seed);
  for (float& value : grain_) value = static_cast<float>(random.within(1));

  const Homography to_belt = Homography::translation({-kBeltWidth / 2, 0}) *
                             Homography::scaling(kBeltWidth, kBeltLength) *
                             Homography::from_unit_square(calibration(size).corners).inverse();
  samples_.reserve(static_cast<size_t>(size.width) * size.height);
  for (int row = 0; row < size.height; ++row) {
    for (int column = 0; column < size.width; ++column) {
      const Point at = to_belt(Point{1.0 * column, 1.0 * row});
      Sample sample{static_cast<float>(at.x), static_cast<float>(at.y),
                    static_cast<float>(1 / length(to_belt(Point{column + 1.0, 1.0 * row}) - at))};
      // Concrete, with the rollers that carry the belt.
      const float concrete = 150 + 14 * grain(sample.x / 9, sample.y / 9) + 7 * grain(sample.x, sample.y);
      const float across_roller = std::remainder(sample.y - 150, 320.F) / 40;
      const float roller =
          coverage(inside_rectangle(sample.x, across_roller * 40, 900, 40), sample.pixels_per_mm);
      sample.ground = concrete + (205 - 95 * across_roller * across_roller - concrete) * roller;
      samples_.push_back(sample);
    }
  }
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
  const double wander = kind_ == SceneKind::centred ? 0 : 1;
  const double travel = kSpeed * seconds;
  const auto rows_passed = static_cast<int64_t>(travel / kRowPitch);
  Moment now{static_cast<float>(wander * kDrift * std::sin(2 * kPi * seconds / kDriftPeriod)),
             static_cast<float>(wander *
                                std::tan(radians(kSkewDegrees * std::sin(2 * kPi * seconds / kSkewPeriod)))),
             static_cast<float>(std::fmod(travel, kGrainSide * kGrainCell)),
             static_cast<float>(travel - static_cast<double>(rows_passed + kRowsBefore) * kRowPitch)};
  for (int i = 0; i < kRows * kLanes; ++i) {
    const int row = i / kLanes;
    const int lane = i % kLanes;
    const int64_t id = (rows_passed + kRows - 1 - row) * kLanes + lane;
    const auto within = [&](uint64_t trait, float reach) {
      return reach *
             (static_cast<float>(mix(uint64_t{seed_} << 32 | mix(4 * id + trait))) / 2147483648.F - 1);
    };
    const float y = now.first_row_y + (static_cast<float>(row) + 0.5F) * kRowPitch + within(0, kScatter);
    const float x =
        now.centre_at(y) + (static_cast<float>(lane) - (kLanes - 1) / 2.F) * kLanePitch + within(1, kScatter);
    const float angle = within(2, static_cast<float>(kPi));
    now.cartons[i] = {id, x, y, angle, std::cos(angle), std::sin(angle), 170 + within(3, 20)};
  }
  return now;
}

Scene::Colour Scene::shade(const Moment& now, const Sample& sample) const {
  const float across = sample.x - now.centre_at(sample.y);
  const auto cover = [&](float inside) { return coverage(inside, sample.pixels_per_mm); };
  const Colour ground{sample.ground, 131, 125};
  const float on_belt = cover(static_cast<float>(kBeltWidth / 2) - std::abs(across));
  if (on_belt == 0) return ground;
  const float texture = grain(across, sample.y - now.grain_shift);
  const Colour belt = ground.under({58 + 5 * texture + 5 * grain(across / 5, 0), 129, 127}, on_belt);

  const float lane = across / kLanePitch + kLanes / 2.F;
  const float row = (sample.y - now.first_row_y) / kRowPitch;
  if (kind_ == SceneKind::empty || lane < 0 || lane >= kLanes || row < 0 || row >= kRows) return belt;
  const Carton& carton = now.cartons[static_cast<int>(row) * kLanes + static_cast<int>(lane)];
  const float x = (sample.x - carton.x) * carton.cos + (sample.y - carton.y) * carton.sin;
  const float y = (sample.y - carton.y) * carton.cos - (sample.x - carton.x) * carton.sin;
  const float on_carton = cover(inside_rectangle(x, y, kCartonLength / 2, kCartonWidth / 2));
  if (on_carton == 0) return belt;
  const Colour board{carton.brightness + 3 * texture, 100, 149};
  const Colour taped = board.under({carton.brightness - 45, 98, 152}, cover(7 - std::abs(y)));
  return belt.under(taped.under({228, 128, 128}, cover(inside_rectangle(x - 36, y, 20, 24))), on_carton);
}

void Scene::render(double seconds, const Image& image) const {
  const Moment now = moment(seconds);
  const Size size = image.size();
  const uint64_t noise_seed = uint64_t{mix(seed_ + static_cast<uint64_t>(seconds * 1e6))} << 32;
  const bool interleaved = image.format == PixelFormat::nv12;
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const size_t index = static_cast<size_t>(y) * size.width + x;
      const Colour colour = shade(now, samples_[index]);
      const float noise =
          static_cast<float>(mix(noise_seed | index) >> 24) / 64 - 1.5F;  // +-2, and 0.5 to round
      image.planes[0].row(y)[x] = static_cast<uint8_t>(clamped(colour.y + noise, 16.F, 235.F));
      if (image.format == PixelFormat::gray8 || x % 2 != 0 || y % 2 != 0) continue;
      uint8_t* u = image.planes[1].row(y / 2) + (interleaved ? x : x / 2);
      *u = static_cast<uint8_t>(colour.u);
      *(interleaved ? u + 1 : image.planes[2].row(y / 2) + x / 2) = static_cast<uint8_t>(colour.v);
    }
  }
}

void Scene::tell_truth(double seconds, Record& record) const {
  const Moment now = moment(seconds);
  const BeltFrame& belt = view_.belt.value();
  const auto scale = static_cast<float>(belt.width_px / kBeltWidth);
  const auto edge = [&](double side) { return Edge{(now.drift + side * kBeltWidth) * scale, now.slope, 1}; };
  record.belt = measure_belt(view_, {edge(-0.5), edge(0.5)});
  record.belt.speed_mm_s = kSpeed;
  record.classes = classes_;
  record.items.clear();
  for (const Carton& carton : now.cartons) {
    if (kind_ == SceneKind::empty || carton.y < 0 || carton.y > kBeltLength) continue;
    const Box box{static_cast<float>(belt.origin.x) + carton.x * scale,
                  static_cast<float>(belt.origin.y) + carton.y * scale, kCartonLength * scale,
                  kCartonWidth * scale, carton.angle};
    record.items.push_back(measure_item(view_, {box, 1}, true));
    record.items.back().id = carton.id;
  }
}

}  // namespace beltvision
