// The file: a line with the format's name and version, a line of JSON, the weights, and a CRC-32 of all that.
#include "belt/line/model.hpp"

#include <zlib.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "kernels/cohog/liblinear.hpp"

namespace beltvision {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kMagic = "beltvision-model ";
constexpr int kModelVersion = 1, kMaxHeaderDepth = 8;
constexpr size_t kChecksumBytes = 4, kModelMegabytes = 32, kMaxHeaderBytes = 65536;

// What the weights mean.
Json layout() {
  return {{"gradient", "prewitt"},
          {"bins", cohog::kBins},
          {"cell", cohog::kCell},
          {"window", {cohog::kWindow, cohog::kWindow}},
          {"rotations", cohog::kRotations}};
}

std::string checksum(std::string_view bytes) {
  const auto crc = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return {static_cast<char>(crc), static_cast<char>(crc >> 8), static_cast<char>(crc >> 16),
          static_cast<char>(crc >> 24)};
}

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::invalid_argument(otherwise);
}

double number(const Json& value, double low, double high) {
  require(value.is_number() && value >= low && value <= high, "a number is out of range");
  return value.get<double>();
}

std::optional<double> optional_width(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional(number(value, 1e-6, 1e6));
}

Model parse(std::string_view body) {
  const size_t header_bytes = body.find('\n');
  require(header_bytes < kMaxHeaderBytes, "its header is missing or too long");
  const Json header = Json::parse(body.substr(0, header_bytes), [](int depth, auto&&...) {
    require(depth <= kMaxHeaderDepth, "its header is nested too deeply");  // copying it would recurse
    return true;
  });
  require(header.at("layout") == layout(), "its templates have an unknown layout");

  Model model;
  const Json& taught = header.at("taught");
  const auto side = [&](size_t i) { return static_cast<int>(number(taught.at("size").at(i), 1, kMaxSide)); };
  model.taught = {{side(0), side(1)},
                  optional_width(taught.at("belt_width_px")),
                  optional_width(taught.at("belt_width_mm")),
                  number(taught.at("scale"), Shrink::kMinScale, Shrink::kMaxScale)};
  model.threshold = number(header.at("threshold"), 0, 1);
  model.scales = header.value("scales", model.scales);
  check_scales(model.scales);
  model.templates.small_weight = number(header.value("small_weight", Json(1)), 0, 1);
  model.templates.min_gradient = static_cast<int>(number(header.at("min_gradient"), 0, 1000));
  for (const Json& entry : header.at("classes")) {
    const auto single = [](const Json& value, double low) {
      return static_cast<float>(number(value, low, 1e4));
    };
    cohog::ClassRule rule{single(entry.at("gain"), 0),
                          {},
                          single(entry.at("size").at(0), 1e-3),
                          single(entry.at("size").at(1), 1e-3),
                          entry.at("oriented").get<bool>()};
    for (size_t i = 0; i < rule.bias.size(); ++i) rule.bias[i] = single(entry.at("bias").at(i), -1e4);
    const auto name = entry.at("name").get<std::string>();
    require(!name.empty() && std::ranges::count(model.class_names, name) == 0,
            "a class has no name of its own");
    model.class_names.push_back(name);
    model.templates.classes.push_back(rule);
  }
  const size_t classes = model.class_names.size();
  const std::string_view weights = body.substr(header_bytes + 1);
  require(classes >= 1 && classes <= kMaxClasses &&
              weights.size() == classes * cohog::kRotations * cohog::kTemplateWeights,
          "its weights do not match its classes");
  model.templates.weights.assign(weights.begin(), weights.end());
  return model;
}

Detector templates_in(const std::string& file, const Path& path) {
  if (!file.starts_with(kMagic)) {
    throw InputError(
        "{} is not a beltvision model or a LIBLINEAR one, or is damaged. Make one with \"beltvision train\", "
        "or give a network whose name ends in .onnx.",
        path.string());
  }
  int version = 0;
  std::from_chars(file.data() + kMagic.size(), file.data() + file.size(), version);
  refuse_newer_format("The model " + path.string(), version, kModelVersion);
  try {
    const std::string_view checked(file.data(), file.size() - kChecksumBytes);
    require(version == kModelVersion && file.ends_with(checksum(checked)),
            "it is cut short or its bytes have changed");
    Model model = parse(checked.substr(checked.find('\n') + 1));
    ItemClasses classes{std::make_shared<std::vector<std::string>>(model.class_names)};
    for (size_t i = 0; i < model.class_names.size(); ++i)
      classes.upright |= model.templates.classes[i].oriented ? 0 : 1U << i;
    return {std::move(model), classes};
  } catch (const std::exception& error) {
    throw InputError("The model {} is damaged: {}. Copy it again, or train it again.", path.string(),
                     error.what());
  }
}

// It has one class, which its file does not name.
Detector liblinear_in(const std::string& file, const Path& path) {
  const std::string text = as_text(file, path);
  return {naming_file(path, [&] { return parse_liblinear(text); }),
          {std::make_shared<std::vector<std::string>>(1, "item"), 1}};
}

}  // namespace

double Model::scale_for(const PictureScale& picture) const {
  if (taught.belt_width_px && !picture.ruler_px) {
    throw InputError(
        "The model was taught on a rectified belt, and this picture is not rectified. "
        "Give the configuration too, or train without one.");
  }
  if (!taught.belt_width_px && picture.ruler_px) {
    throw InputError(
        "The model was taught on the camera's own picture, and this one is rectified. "
        "Train again with --config, or run without the configuration.");
  }
  if (!picture.ruler_px)
    return taught.scale *
           (same_shape(taught.size, picture.size) ? 1.0 * picture.size.width / taught.size.width : 1);
  // An item keeps its size in millimetres where both belts have one, and otherwise its share of the belt.
  const double narrower =
      taught.belt_width_mm && picture.ruler_mm ? *taught.belt_width_mm / *picture.ruler_mm : 1;
  return taught.scale * narrower * *picture.ruler_px / *taught.belt_width_px;
}

std::optional<std::string> Model::shape_warning(const PictureScale& picture) const {
  if (picture.ruler_px || same_shape(taught.size, picture.size)) return std::nullopt;
  return fmt::format(
      "The model was taught on pictures of {}x{}, and this one is {}x{}, another shape. Items are looked for "
      "at "
      "the size in pixels that they had there. If those pictures were stretched, padded or resized, sizes "
      "and "
      "counts will be wrong: export them without that step, and train again.",
      taught.size.width, taught.size.height, picture.size.width, picture.size.height);
}

void check_scales(std::span<const double> factors) {
  constexpr size_t kMaxScales = Scorer::kMaxLevels;
  if (factors.empty() || factors.size() > kMaxScales ||
      !std::ranges::all_of(factors, [](double f) { return f >= 0.1 && f <= 10; }))
    throw InputError(
        "Those scales cannot be searched. Give up to {} factors from 0.1 to 10, like 0.8,1,1.25.",
        kMaxScales);
}

std::vector<double> Model::scales_for(const PictureScale& picture, const std::vector<double>& factors) const {
  std::vector<double> result = factors.empty() ? scales : factors;
  check_scales(result);
  for (double& scale : result) scale *= scale_for(picture);
  return result;
}

Detector load_detector(const Path& path) {
  const std::string file = read_bytes(path, "model", kModelMegabytes);
  std::string start = file.substr(0, 64);
  std::erase(start, '\0');  // it may be UTF-16
  Detector detector =
      start.find("solver_type") != std::string::npos ? liblinear_in(file, path) : templates_in(file, path);
  detector.fingerprint = std::hash<std::string>()(file);
  return detector;
}

void save_model(const Path& path, const Model& model) {
  const auto or_null = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  Json header{{"layout", layout()},
              {"min_gradient", model.templates.min_gradient},
              {"threshold", model.threshold},
              {"scales", model.scales},
              {"small_weight", model.templates.small_weight},
              {"taught",
               {{"size", {model.taught.size.width, model.taught.size.height}},
                {"belt_width_px", or_null(model.taught.belt_width_px)},
                {"belt_width_mm", or_null(model.taught.belt_width_mm)},
                {"scale", model.taught.scale}}}};
  for (size_t i = 0; i < model.class_names.size(); ++i) {
    const cohog::ClassRule& rule = model.templates.classes[i];
    header["classes"].push_back({{"name", model.class_names[i]},
                                 {"size", {rule.w, rule.h}},
                                 {"oriented", rule.oriented},
                                 {"gain", rule.gain},
                                 {"bias", rule.bias}});
  }
  std::string file = fmt::format("{}{}\n{}\n", kMagic, kModelVersion,
                                 header.dump(-1, ' ', false, Json::error_handler_t::replace));
  file.append(model.templates.weights.begin(), model.templates.weights.end());
  write_bytes(path, "model", file + checksum(file));
}

}  // namespace beltvision
