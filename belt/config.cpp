#include "belt/config.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

namespace beltvision {
namespace {

constexpr int kVersion = 1;
constexpr double kMinSidePixels = 16, kMaxCoordinate = 1e5, kMaxRatio = 50;

// One table of the file. Every complaint names the key and its line.
class Section {
 public:
  Section(const toml::table& table, std::initializer_list<std::string_view> keys) : table_(table) {
    for (const auto& [key, value] : table) {
      if (std::find(keys.begin(), keys.end(), key.str()) != keys.end()) continue;
      std::string known;
      for (const std::string_view name : keys) known += fmt::format("{}{}", known.empty() ? "" : ", ", name);
      throw InputError("line {}: there is no key \"{}\" here. Use one of: {}.", key.source().begin.line,
                       key.str(), known);
    }
  }

  [[nodiscard]] const toml::table* table(std::string_view key) const {
    if (!table_[key]) return nullptr;
    if (!table_[key].is_table()) refuse(key, fmt::format("a section: [{}]", key));
    return table_[key].as_table();
  }

  [[nodiscard]] std::optional<double> positive(std::string_view key) const {
    if (!table_[key]) return std::nullopt;
    const auto value = table_[key].value<double>();
    if (!value || !(*value > 0) || !std::isfinite(*value))
      refuse(key, "a number above 0, without quotes or a unit");
    return value;
  }

  [[nodiscard]] std::string text(std::string_view key) const {
    if (table_[key] && !table_[key].is_string()) refuse(key, "text in quotes");
    return table_[key].value_or("");
  }

  [[nodiscard]] Size size(std::string_view key) const {
    const auto sides = pair(table_.get(key));
    const auto whole = [](double side) {
      return side >= 1 && side <= kMaxCoordinate && side == std::floor(side);
    };
    if (!sides || !whole(sides->x) || !whole(sides->y))
      refuse(key, "the picture's width and height, like [1920, 1080]");
    return {static_cast<int>(sides->x), static_cast<int>(sides->y)};
  }

  [[nodiscard]] Quad quad(std::string_view key) const {
    const toml::array* points = table_[key].as_array();
    Quad corners;
    for (size_t i = 0; i < corners.size(); ++i) {
      const auto point =
          points != nullptr && points->size() == corners.size() ? pair(points->get(i)) : std::nullopt;
      if (!point) refuse(key, "four points, like [[167, 54], [765, 54], [742, 486], [177, 486]]");
      corners[i] = *point;
    }
    return corners;
  }

 private:
  static std::optional<Point> pair(const toml::node* node) {
    const toml::array* array = node != nullptr ? node->as_array() : nullptr;
    if (array == nullptr || array->size() != 2 || !(*array)[0].is_number() || !(*array)[1].is_number())
      return std::nullopt;
    return Point{(*array)[0].value_or(0.0), (*array)[1].value_or(0.0)};
  }

  [[noreturn]] void refuse(std::string_view key, std::string_view wanted) const {
    const toml::node* node = table_.get(key);
    if (node == nullptr) throw InputError("\"{}\" is missing. It must be {}.", key, wanted);
    throw InputError("line {}: \"{}\" must be {}.", node->source().begin.line, key, wanted);
  }

  const toml::table& table_;
};

Config parse(const toml::table& file, const Path& folder) {
  // The version comes first: a later format may have keys that this one lacks.
  const auto version = file["version"].value<int64_t>();
  if (version > kVersion)
    throw InputError("it has format version {}, and this beltvision reads {}. Update beltvision.", *version,
                     kVersion);
  const Section top(file, {"version", "belt", "items", "alarms"});
  if (version != kVersion) throw InputError("it must start with the line: version = {}", kVersion);
  if (top.table("belt") == nullptr)
    throw InputError("it has no [belt] section. Make one with \"beltvision calibrate\".");

  Config config;
  const Section belt(*top.table("belt"), {"image_size", "corners", "width_mm", "length_mm", "length_ratio"});
  config.belt = {belt.size("image_size"), belt.quad("corners"), belt.positive("width_mm"),
                 belt.positive("length_mm"), belt.positive("length_ratio")};
  config.belt.check();
  if (const toml::table* table = top.table("items")) {
    const std::string model = Section(*table, {"model"}).text("model");
    if (!model.empty()) config.model = folder / model;
  }
  if (const toml::table* table = top.table("alarms")) {
    const Section alarms(*table, {"warning_percent", "trip_percent"});
    config.warning_percent = alarms.positive("warning_percent");
    config.trip_percent = alarms.positive("trip_percent");
  }
  return config;
}

void check_corners(const Quad& corners) {
  int clockwise = 0;
  for (size_t i = 0; i < corners.size(); ++i) {
    if (!(std::abs(corners[i].x) <= kMaxCoordinate && std::abs(corners[i].y) <= kMaxCoordinate)) {
      throw InputError("Corner {} is not a pixel position. Give numbers within {:.0f} of the picture.", i + 1,
                       kMaxCoordinate);
    }
    const Point side = corners[(i + 1) % 4] - corners[i];
    const Point next = corners[(i + 2) % 4] - corners[(i + 1) % 4];
    if (length(side) < kMinSidePixels) {
      throw InputError(
          "Corners {} and {} are less than {} pixels apart. Spread them along the belt's two edges.", i + 1,
          (i + 1) % 4 + 1, kMinSidePixels);
    }
    if (std::abs(cross(side, next)) < 0.02 * length(side) * length(next)) {
      throw InputError("Three corners lie on one line. Put two on each of the belt's edges.");
    }
    clockwise += cross(side, next) > 0 ? 1 : 0;
  }
  if (clockwise % 4 != 0) {
    throw InputError("The corners {}. Give them in this order: far left, far right, near right, near left.",
                     clockwise == 2 ? "are crossed" : "make a dented outline");
  }
}

}  // namespace

std::optional<double> Calibration::known_ratio() const {
  return length_mm && width_mm ? *length_mm / *width_mm : length_ratio;
}

void Calibration::check() const {
  check_size(image_size, "The camera's picture");
  check_corners(corners);
  for (const auto& measure : {width_mm, length_mm, length_ratio}) {
    if (measure && !(*measure > 0 && *measure <= 1e6)) {
      throw InputError(
          "A width, length or ratio of {} is impossible. Give a number above 0 and up to a million.",
          *measure);
    }
  }
  if (length_mm && length_ratio) throw InputError("Both a length and a length ratio are given. Keep one.");
  if (length_mm && !width_mm)
    throw InputError("A length in millimetres needs the width in millimetres too. Add it.");
  if (const auto ratio = known_ratio(); ratio && (*ratio > kMaxRatio || *ratio < 1 / kMaxRatio)) {
    throw InputError(
        "The length is {:.3g} times the width, and must be from 1/{} to {} times. Check the units.", *ratio,
        kMaxRatio, kMaxRatio);
  }
}

Config load_config(const Path& path) {
  const std::string text = read_text(path, "configuration", 1);
  try {
    return parse(toml::parse(text), path.parent_path());
  } catch (const toml::parse_error& error) {
    throw InputError(
        "{}: line {} is not valid TOML: {}. Correct it, or make a new file with \"beltvision calibrate\".",
        path.string(), error.source().begin.line, error.description());
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

void save_config(const Path& path, const Config& config) {
  const Calibration& belt = config.belt;
  belt.check();
  std::string text = fmt::format("version = {}\n\n[belt]\nimage_size = [{}, {}]\n", kVersion,
                                 belt.image_size.width, belt.image_size.height);
  text += "# On the belt's edges, in camera pixels: far left, far right, near right, near left.\ncorners = [";
  for (const Point& corner : belt.corners) text += fmt::format("[{}, {}], ", corner.x, corner.y);
  text.replace(text.size() - 2, 2, "]\n");
  const auto add = [&](std::string_view key, std::optional<double> value) {
    if (value) text += fmt::format("{} = {}\n", key, *value);
  };
  add("width_mm", belt.width_mm);
  add("length_mm", belt.length_mm);
  add("length_ratio", belt.length_ratio);
  if (!belt.width_mm) text += "# Add width_mm to get millimetres.\n";
  if (!belt.known_ratio())
    text += "# Add length_mm or length_ratio, from the far corners to the near ones, to get skew.\n";
  if (!config.model.empty()) {
    const Path model =
        std::filesystem::proximate(config.model, std::filesystem::absolute(path).parent_path());
    std::ostringstream quoted;
    quoted << toml::toml_formatter(toml::value<std::string>(model.string()),
                                   toml::format_flags::allow_unicode_strings);
    text += "\n[items]\nmodel = " + quoted.str() + "\n";
  }
  if (config.warning_percent || config.trip_percent) text += "\n[alarms]\n";
  add("warning_percent", config.warning_percent);
  add("trip_percent", config.trip_percent);
  write_bytes(path, "configuration", text);
}

}  // namespace beltvision
