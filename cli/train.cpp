#include <algorithm>

#include "belt/items/training.hpp"
#include "belt/text.hpp"
#include "cli/commands.hpp"
#include "cli/input.hpp"
#include "cli/warning.hpp"

namespace beltvision::cli {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxPictures = 500;

std::optional<Path> first_existing(const std::vector<Path>& paths) {
  const auto found =
      std::find_if(paths.begin(), paths.end(), [](const Path& path) { return fs::is_regular_file(path); });
  return found == paths.end() ? std::nullopt : std::optional(*found);
}

// Beside the picture, or at the same place under labels/ as the picture has under images/.
std::optional<Path> labels_of(const Path& picture) {
  std::vector<Path> places{picture};
  for (Path folder = picture.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (lower_case(folder.filename()) != "images") continue;
    for (const char* name : {"labels", "Labels", "labelTxt"})
      places.push_back(folder.parent_path() / name / picture.lexically_relative(folder));
    break;
  }
  std::vector<Path> names;
  for (Path& place : places)
    names.insert(names.end(), {Path(place).replace_extension(".txt"), Path(place).replace_extension(".TXT")});
  return first_existing(names);
}

struct Pair {
  Path picture, labels;
};

std::vector<Pair> find_pairs(const Path& folder) {
  if (!fs::exists(folder)) throw FileError::reading(folder, "folder", ENOENT);
  if (!fs::is_directory(folder))
    throw InputError("{} is not a folder. Give one with pictures and their labels.", folder.string());
  std::vector<Pair> pairs;
  size_t unlabelled = 0;
  for (const auto& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::follow_directory_symlink)) {
    if (!entry.is_regular_file() || !is_still(entry.path())) continue;
    const auto labels = labels_of(entry.path());
    if (labels) pairs.push_back({entry.path(), *labels});
    unlabelled += labels ? 0 : 1;
    if (pairs.size() > kMaxPictures)
      throw InputError("{} has more than {} labelled pictures. A few are enough.", folder.string(),
                       kMaxPictures);
  }
  if (pairs.empty()) {
    throw InputError(
        "{} has no labelled pictures. Put NAME.txt beside NAME.jpg, or under labels/ for a picture under "
        "images/.",
        folder.string());
  }
  if (unlabelled > 0) warn("{} of the pictures have no label file, and are left out.", unlabelled);
  std::sort(pairs.begin(), pairs.end(), [](const Pair& a, const Pair& b) { return a.picture < b.picture; });
  return pairs;
}

LabelledPicture load(const Pair& pair, const std::vector<std::string>& class_names) {
  const Picture picture = Input(pair.picture).first_picture();
  const DevicePtr cpu = open_cpu();
  LabelledPicture labelled{ImageBuffer(cpu, picture.format.size()), picture.format.black(),
                           load_labels(pair.labels, picture.format.size(), class_names)};
  copy_image(*cpu, labelled.luma.image(),
             MappedFrame(picture.buffer.get(), picture.format, GST_MAP_READ).image());
  return labelled;
}

void report(const Assessment& assessment, double threshold) {
  constexpr double kPoor = 0.9;
  const auto [pictures, tally] = assessment;
  const auto text = [](Measure share) { return share ? fmt::format("{:.3f}", *share) : "unknown"; };
  fmt::print("Threshold {:.2f}: precision {}, recall {} ({} of {} found, {} false),\n", threshold,
             text(tally.precision()), text(tally.recall()), tally.found, tally.items, tally.invented);
  if (pictures > 0) {
    fmt::print(
        "  on turned and faded views of {} held-out picture{}, which the model learnt only afterwards.\n",
        pictures, pictures == 1 ? "" : "s");
  } else {
    fmt::print(
        "  on new, turned and faded views of what it was taught. Label one more picture for a harder "
        "test.\n");
  }
  if (tally.recall().value_or(1) < kPoor)
    warn("Many items were missed. Label more pictures, with each kind of item.");
  if (tally.precision().value_or(1) < kPoor)
    warn(
        "Many finds have no label. Check that every item is labelled, or add pictures of what is mistaken "
        "for one.");
}

}  // namespace

void train(const TrainOptions& options) {
  const auto calibration =
      options.config.empty() ? std::nullopt : std::optional(load_config(options.config).belt);
  check_scales(options.scales);
  const std::vector<Pair> pairs = find_pairs(options.folder);
  refuse_same_file(options.output, options.config);
  static_cast<void>(DraftFile(options.output, "model"));  // fails now, and not after the training
  const Path label_folder = pairs.front().labels.parent_path();
  const auto names = first_existing(
      {label_folder / "classes.txt", options.folder / "classes.txt", label_folder / "../classes.txt"});
  const std::vector<std::string> class_names = names ? load_class_names(*names) : std::vector<std::string>();

  choose_decoders(false);
  std::vector<LabelledPicture> pictures;
  size_t items = 0;
  for (const Pair& pair : pairs) {
    refuse_same_file(options.output, pair.picture);
    refuse_same_file(options.output, pair.labels);
    items += pictures.emplace_back(load(pair, class_names)).labels.size();
  }
  Assessment assessment;
  Model model = beltvision::train(pictures, calibration, &assessment);
  model.scales = options.scales;
  save_model(options.output, model);

  fmt::print("Wrote {}, taught by {} item{} in {} picture{}{}.\n", options.output.string(), items,
             items == 1 ? "" : "s", pictures.size(), pictures.size() == 1 ? "" : "s",
             calibration ? ", rectified" : "");
  for (size_t i = 0; i < model.class_names.size(); ++i) {
    const cohog::ClassRule& rule = model.templates.classes[i];
    fmt::print("  {}: {:.0f}x{:.0f} px{}\n", model.class_names[i], rule.w * model.taught.scale,
               rule.h * model.taught.scale,
               rule.oriented ? "" : "; its labels are upright, so its angle will be unknown");
    if (std::max(rule.w, rule.h) < 2 * cohog::kCell) {
      warn(
          "\"{}\" is under a third as long as the longest class, and will hardly "
          "be found. Give it a model of its own.",
          model.class_names[i]);
    }
  }
  report(assessment, model.threshold);
}

}  // namespace beltvision::cli
