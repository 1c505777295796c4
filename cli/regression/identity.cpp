#include "cli/regression/identity.hpp"

#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <toml++/toml.h>

#include <fstream>
#include <sstream>

#include "cli/media/input.hpp"
#include "cli/regression/compare.hpp"
#include "cli/regression/playback.hpp"
#include "kernels/build_config.hpp"

namespace beltvision::cli::regression {
namespace {

// GLib's is slower than the decoders.
class Sha256 {
 public:
  Sha256() {
    if (!sum_ || EVP_DigestInit_ex(sum_.get(), EVP_sha256(), nullptr) != 1)
      throw std::runtime_error("OpenSSL offers no SHA-256. Check its configuration.");
  }

  void add(std::string_view bytes) { EVP_DigestUpdate(sum_.get(), bytes.data(), bytes.size()); }

  void add_file(const Path& path, std::string_view what, const std::stop_token& stop = {}) {
    std::ifstream file(path, std::ios::binary);
    std::string block(size_t{1} << 18, '\0');
    while (file) {
      if (stop.stop_requested()) throw Interrupted();
      file.read(block.data(), std::ssize(block));
      add({block.data(), static_cast<size_t>(file.gcount())});
    }
    if (!file.eof()) throw FileError::reading(path, what, errno);
  }

  // Only once.
  [[nodiscard]] std::string hex() {
    std::array<uint8_t, 32> digest{};
    EVP_DigestFinal_ex(sum_.get(), digest.data(), nullptr);
    return fmt::format("{:02x}", fmt::join(digest, ""));
  }

 private:
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> sum_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

// By way of the file that we would write, so that comments, spelling and paths do not count.
Json values_of(Config config) {
  const std::optional<LensFile> lens = std::exchange(config.belt.lens, std::nullopt);
  config.model.clear();
  config.edges.reference_file.clear();

  std::ostringstream text;
  text << toml::json_formatter(toml::parse(config_text(config, {})));
  Json values = Json::parse(text.str());
  values.erase("version");
  if (!values.contains("alarms")) values["alarms"] = Json::object();
  Json& belt = values["belt"];
  const Json corners = belt["corners"];
  belt["corners"] = {{"far_left", corners[0]},
                     {"far_right", corners[1]},
                     {"near_right", corners[2]},
                     {"near_left", corners[3]}};
  if (lens) {
    Sha256 sum;
    sum.add(lens->text);
    belt["lens_sha256"] = sum.hex();
  }
  if (config.edges.reference) {
    Sha256 sum;
    sum.add(reference_text(*config.edges.reference));
    belt["reference_sha256"] = sum.hex();
  }
  return values;
}

Json identify_model(const ModelFile& model) {
  static_cast<void>(model.detector());
  Sha256 sum;
  sum.add_file(model.path(), "model");
  return {{"name", model.path().filename().string()}, {"sha256", sum.hex()}};
}

const Json& hash_of(const Json& made_with, const char* file) {
  return member(member(made_with, file), "sha256");
}

std::string file_text(const Json& file) {
  if (file.is_null()) return "none";
  return fmt::format("{} (SHA-256 {:.12})", text_of(member(file, "name")), text_of(member(file, "sha256")));
}

}  // namespace

Json identify_setup(const BeltLine& line) {
  if (!line.config && !line.model)
    throw InputError("Give --config, from \"beltvision calibrate\", or at least --model.");
  return {{"beltvision", BELTVISION_VERSION},
          {"config", line.config ? values_of(*line.config) : Json()},
          {"model", line.model ? identify_model(*line.model) : Json()}};
}

std::shared_future<Json> identify_input(const Path& path, const std::string& name,
                                        const std::stop_token& stop) {
  std::vector<Path> files = Input(path).stills();
  const bool is_file = std::filesystem::is_regular_file(path);
  if (is_file) files = {path};
  if (files.empty())
    throw InputError("{} is not a file, so it cannot be played twice. Save it to a file first.",
                     path.string());
  return std::async(std::launch::async, [=] {
    Sha256 sum;
    for (const Path& file : files) sum.add_file(file, is_file ? "recording" : "picture", stop);
    return Json{{"name", name}, {"sha256", sum.hex()}};
  });
}

bool same_input(const Json& one, const Json& other) {
  return hash_of(one, "input") == hash_of(other, "input");
}

std::vector<std::string> setup_changes(const Json& then, const Json& now) {
  std::vector<std::string> changes;
  for (const Difference& change : compare_values("", member(then, "config"), member(now, "config"))) {
    const auto value = [](const std::string& text) { return text == "unknown" ? "not set" : text; };
    changes.push_back(fmt::format("The configuration has changed: {} was {}, and is {}.",
                                  change.field.empty() ? "it" : change.field, value(change.expected),
                                  value(change.actual)));
  }
  if (hash_of(then, "model") != hash_of(now, "model")) {
    changes.push_back(fmt::format("The model has changed: it was {}, and is {}.",
                                  file_text(member(then, "model")), file_text(member(now, "model"))));
  }
  for (const auto& [key, flag] : {std::pair{"fps", "--fps"}, {"bit_depth", "--bit-depth"}}) {
    const auto given = [key = key](const Json& run) {
      return member(run, key).is_null() ? "not given" : json_text(run[key]);
    };
    if (given(then) != given(now))
      changes.push_back(fmt::format("{} has changed: it was {}, and is {}.", flag, given(then), given(now)));
  }
  return changes;
}

Table made_with_table(const std::vector<std::pair<std::string, Json>>& runs) {
  Table table{"Made with",
              {""},
              {{"Recording"}, {"Configuration"}, {"Model"}, {"Decoder"}, {"Back end"}, {"beltvision"}}};
  for (const auto& [title, run] : runs) {
    Sha256 values;
    values.add(json_text(member(run, "config")));
    const std::array cells{
        file_text(member(run, "input")),
        member(run, "config").is_null() ? "none" : fmt::format("values {:.12}", values.hex()),
        file_text(member(run, "model")),
        text_of(member(run, "decoder")),
        text_of(member(run, "backend")),
        text_of(member(run, "beltvision"))};
    table.columns.push_back(title);
    for (size_t row = 0; row < cells.size(); ++row) table.rows[row].push_back(cells[row]);
  }
  return table;
}

}  // namespace beltvision::cli::regression
