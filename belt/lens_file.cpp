// OpenCV's own reader would bring its core library into the plugin, and refuses ROS's files and a byte-order
// mark.
#include "belt/lens_file.hpp"

#include <yaml-cpp/yaml.h>

#include <map>
#include <pugixml.hpp>

#include "belt/text.hpp"
#include "belt/view.hpp"

namespace beltvision {
namespace {

constexpr size_t kMaxWords = 64;  // no entry that matters has more

// The words of each top-level key, under its name in lower case without "_" and "-".
using Entries = std::map<std::string, std::vector<std::string>>;

void add(Entries& entries, const std::string& key, std::vector<std::string>&& words) {
  std::string name = lower_case(key);
  std::erase_if(name, [](char c) { return c == '_' || c == '-'; });
  entries.try_emplace(name, std::move(words));
}

void collect(const YAML::Node& node, int levels, std::vector<std::string>& words) {
  if (node.IsScalar()) words.push_back(node.Scalar());
  if (levels == 0) return;
  if (node.IsMap() && node["data"]) collect(node["data"], levels - 1, words);
  for (size_t i = 0; node.IsSequence() && i < std::min(node.size(), kMaxWords) && words.size() <= kMaxWords;
       ++i)
    collect(node[i], levels - 1, words);
}

Entries from_yaml(std::string text) {
  if (const size_t at = text.find("%YAML"); at != std::string::npos)
    text[at] = '#';  // OpenCV's is not valid YAML
  std::replace(text.begin(), text.end(), '\t', ' ');
  Entries entries;
  const YAML::Node file = YAML::Load(text);
  if (!file.IsMap()) return entries;
  for (const auto& entry : file) {
    std::vector<std::string> words;
    collect(entry.second, 3, words);
    add(entries, entry.first.Scalar(), std::move(words));
  }
  return entries;
}

Entries from_xml(const std::string& text) {
  pugi::xml_document file;
  if (const pugi::xml_parse_result result = file.load_string(text.c_str()); !result)
    throw InputError("it is not valid XML: {}. Save the calibration again.", result.description());
  Entries entries;
  for (const pugi::xml_node& entry : file.document_element().children()) {
    const pugi::xml_node data = entry.child("data");
    add(entries, entry.name(), split((data.empty() ? entry : data).text().get(), " \t\n\""));
  }
  return entries;
}

std::vector<double> numbers_of(const Entries& entries, std::initializer_list<const char*> names) {
  std::vector<double> numbers;
  for (const char* name : names) {
    if (!entries.contains(name)) continue;
    for (const std::string& word : entries.at(name)) {
      const auto number = to_number(word);
      if (!number)
        throw InputError("\"{:.40}\" is not a finite number. Correct it, with a point for decimals.", word);
      numbers.push_back(*number);
    }
    break;
  }
  return numbers;
}

LensModel model_of(const Entries& entries, size_t coefficients) {
  const std::map<std::string, LensModel> known{{"fisheye", LensModel::fisheye},
                                               {"equidistant", LensModel::fisheye},
                                               {"1", LensModel::fisheye},
                                               {"true", LensModel::fisheye},
                                               {"pinhole", LensModel::pinhole},
                                               {"plumb_bob", LensModel::pinhole},
                                               {"rational_polynomial", LensModel::pinhole},
                                               {"radtan", LensModel::pinhole},
                                               {"0", LensModel::pinhole},
                                               {"false", LensModel::pinhole}};
  for (const char* key : {"distortionmodel", "fisheyemodel", "fisheye", "model"}) {
    if (!entries.contains(key) || entries.at(key).empty()) continue;
    const std::string name = lower_case(entries.at(key).front());
    if (known.contains(name)) return known.at(name);
    if (std::string_view(key) != "model")
      throw InputError("the distortion model \"{:.40}\" is unknown. Calibrate a pinhole or a fisheye.", name);
  }
  if (coefficients == 4) {
    throw InputError(
        "four coefficients may be a fisheye's or a pinhole's. Add distortion_model, with the value fisheye "
        "or pinhole.");
  }
  return LensModel::pinhole;
}

std::optional<Size> size_in(const Entries& entries) {
  std::vector<double> sides = numbers_of(entries, {"imagesize", "resolution", "imagewidth", "width"});
  if (sides.size() == 1)
    std::ranges::copy(numbers_of(entries, {"imageheight", "height"}), std::back_inserter(sides));
  if (sides.empty()) return std::nullopt;
  if (sides.size() != 2 || !std::ranges::all_of(sides, [](double side) { return side >= 1 && side <= 1e5; }))
    throw InputError("its picture size is impossible. Give image_width and image_height in pixels.");
  return Size{static_cast<int>(sides[0]), static_cast<int>(sides[1])};
}

}  // namespace

Lens LensFile::for_picture(Size size) const {
  if (!image_size || *image_size == size) return lens;
  if (!same_shape(*image_size, size)) {
    throw InputError(
        "The lens {} was measured on pictures of {}x{}, and this one is {}x{}, another shape. Measure it "
        "again at this size.",
        path.string(), image_size->width, image_size->height, size.width, size.height);
  }
  return lens.after(
      Homography::resizing(1.0 * size.width / image_size->width, 1.0 * size.height / image_size->height));
}

LensFile load_lens(const Path& path) {
  const std::string text = read_text(path, "lens file", 4);
  try {
    const size_t start = text.find_first_not_of(" \t\n");
    const Entries entries =
        start != std::string::npos && text[start] == '<' ? from_xml(text.substr(start)) : from_yaml(text);
    const std::vector<double> matrix =
        numbers_of(entries, {"cameramatrix", "intrinsicmatrix", "k", "mtx", "m"});
    const std::vector<double> coefficients =
        numbers_of(entries, {"distortioncoefficients", "distcoeffs", "distcoeff", "distortion", "dist", "d"});
    if (matrix.size() != 9 || coefficients.empty()) {
      throw InputError(
          "it needs a camera_matrix of 9 numbers, and distortion_coefficients. Save them with OpenCV, as "
          "YAML, JSON or XML.");
    }
    return {path,
            Lens(Homography::from_numbers(matrix), coefficients, model_of(entries, coefficients.size())),
            size_in(entries)};
  } catch (const YAML::Exception& error) {
    throw InputError("{}: line {} is not valid YAML or JSON: {}. Save the calibration again.", path.string(),
                     error.mark.line + 1, error.msg);
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

}  // namespace beltvision
