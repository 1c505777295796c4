// Reads TOML files that people edit.
#pragma once

#include <toml++/toml.h>

#include <algorithm>

#include "belt/alarms/settings.hpp"
#include "belt/files.hpp"
#include "belt/text.hpp"
#include "kernels/core/homography.hpp"
#include "kernels/core/image.hpp"

namespace beltvision {

// One table of the file. Every complaint names the key and its line.
class Section {
 public:
  Section(const toml::table& table, std::initializer_list<std::string_view> keys) : table_(table) {
    for (const auto& [key, value] : table) {
      if (std::find(keys.begin(), keys.end(), key.str()) == keys.end()) refuse_unknown(key, keys);
    }
  }

  // The version is looked at first: a later format may have keys that this one lacks.
  static Section top(const toml::table& file, int known_version,
                     std::initializer_list<std::string_view> keys) {
    const auto version = file["version"].value<int64_t>();
    if (version > known_version)
      throw InputError("it has format version {}, and this beltvision reads {}. Update beltvision.", *version,
                       known_version);
    Section section(file, keys);
    if (version != known_version)
      throw InputError("it must start with the line: version = {}", known_version);
    return section;
  }

  [[nodiscard]] const toml::table* table(std::string_view key, std::string_view parent = "") const {
    if (!table_[key]) return nullptr;
    if (!table_[key].is_table()) refuse(key, fmt::format("a section: [{}{}]", parent, key));
    return table_[key].as_table();
  }

  [[nodiscard]] std::optional<double> positive(std::string_view key) const {
    if (!table_[key]) return std::nullopt;
    const auto value = table_[key].value<double>();
    if (!value || !(*value > 0) || !std::isfinite(*value))
      refuse(key, "a number above 0, without quotes or a unit");
    return value;
  }

  [[nodiscard]] std::optional<double> seconds(std::string_view key) const {
    return from_zero_to(key, AlarmSettings::kMaxDelay, "a number of seconds, from 0 to a million");
  }

  // From NAME_percent or NAME_mm.
  [[nodiscard]] std::optional<Distance> distance(const std::string& name, bool may_be_zero = false) const {
    const auto percent = from_zero_to(name + "_percent", 100, "a number from 0 to 100");
    const auto mm = from_zero_to(name + "_mm", 1e6, "a number of millimetres, from 0 to a million");
    if (percent && mm) refuse(name + "_mm", fmt::format("left out if \"{}_percent\" is given", name));
    if (!may_be_zero && (percent == 0 || mm == 0)) refuse(name + (mm ? "_mm" : "_percent"), "above 0");
    if (mm) return Distance{*mm, Distance::Unit::mm};
    return percent ? std::optional(Distance{*percent}) : std::nullopt;
  }

  [[nodiscard]] std::optional<bool> flag(std::string_view key) const {
    if (table_[key] && !table_[key].is_boolean()) refuse(key, "true or false, without quotes");
    return table_[key].value<bool>();
  }

  [[nodiscard]] std::string text(std::string_view key) const {
    if (table_[key] && !table_[key].is_string()) refuse(key, "text in quotes");
    return table_[key].value_or("");
  }

  [[nodiscard]] Size size(std::string_view key) const {
    const auto sides = pair(table_.get(key));
    const auto whole = [](double side) { return side >= 1 && side <= 1e5 && side == std::floor(side); };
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

  [[nodiscard]] std::optional<double> from_zero_to(std::string_view key, double most,
                                                   std::string_view wanted) const {
    if (!table_[key]) return std::nullopt;
    const auto value = table_[key].value<double>();
    if (!value || !(*value >= 0 && *value <= most))
      refuse(key, fmt::format("{}, without quotes or a unit", wanted));
    return value;
  }

  [[noreturn]] void refuse(std::string_view key, std::string_view wanted) const {
    const toml::node* node = table_.get(key);
    if (node == nullptr) throw InputError("\"{}\" is missing. It must be {}.", key, wanted);
    throw InputError("line {}: \"{}\" must be {}.", node->source().begin.line, key, wanted);
  }

 private:
  [[noreturn]] static void refuse_unknown(const toml::key& key, std::initializer_list<std::string_view> keys);

  static std::optional<Point> pair(const toml::node* node) {
    const toml::array* array = node != nullptr ? node->as_array() : nullptr;
    if (array == nullptr || array->size() != 2 || !(*array)[0].is_number() || !(*array)[1].is_number())
      return std::nullopt;
    return Point{(*array)[0].value_or(0.0), (*array)[1].value_or(0.0)};
  }

  const toml::table& table_;
};

// A line of a file that may hold a password must not reach a log.
enum class FaultyLine { quoted, kept_secret };

// Throws an InputError that names the faulty line, and ends with `cure` unless it knows a better one.
toml::table parse_toml(const std::string& text, std::string_view cure, FaultyLine faulty_line);

// Gives the file's top table to `parse`, and puts the file's name before each complaint.
template <class Parse>
auto read_toml(const Path& path, std::string_view what, std::string_view cure, Parse parse,
               FaultyLine faulty_line = FaultyLine::quoted) {
  const std::string text = read_text(path, what, 1);
  try {
    return parse(parse_toml(text, cure, faulty_line));
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

}  // namespace beltvision
