#include "belt/line/calibration.hpp"
#include "belt/line/named_files.hpp"
#include "cli/chessboard/lens_measurement.hpp"
#include "cli/commands/arguments.hpp"
#include "cli/media/belt_search.hpp"
#include "cli/media/check_picture.hpp"
#include "cli/media/input.hpp"
#include "support/number_list.hpp"

namespace beltvision::cli {
namespace {

struct CalibrateOptions {
  std::string input, corners;
  std::optional<double> width_mm, length_mm, length_ratio;
  Path output, picture, lens;
  std::optional<std::string> chessboard;
  bool fisheye = false;
  std::optional<bool> guards;
  int bit_depth = 0;
};

Quad parse_corners(const std::string& text) {
  const std::vector<double> n = parse_number_list(text, "--corners");
  if (n.size() != 8) {
    throw InputError(
        "--corners needs eight numbers, and got \"{}\". Give X,Y for far left, far right, near right and "
        "near left.",
        text);
  }
  return quad_of(n);
}

Path picture_path(const CalibrateOptions& options) {
  if (!options.picture.empty() || !options.corners.empty()) return options.picture;
  Path path = options.output;
  return path.replace_filename(path.stem().string() + "-check.png");
}

// Sets the picture's size and the corners.
void find_corners(const BeltSearch& search, const Path& picture, Calibration& calibration) {
  if (const auto& corners = search.finding.corners) {
    calibration.image_size = search.picture.format.size();
    calibration.corners = *corners;
    write_check_picture(picture, search.picture, calibration, search.caption());
  }
  search.require_belt(
      fmt::format("{} shows it. If it is right, give those numbers as --corners.", picture.string()));
  fmt::print("Found the belt, {}.\nCheck its edges on {}. Drift is measured from there.\n",
             search.description(), picture.string());
}

void print_check(const std::vector<Remark>& remarks) {
  const auto faults =
      std::ranges::count_if(remarks, [](const Remark& remark) { return !remark.cure.empty(); });
  fmt::print("\nCommissioning check: {}\n", faults == 0 ? "all is well." : counted(faults, "warning") + '.');
  for (const auto& [topic, finding, cure] : remarks) {
    fmt::print("  {:<8} {}: {}.\n", cure.empty() ? "ok" : "WARNING", topic, finding);
    if (!cure.empty()) fmt::print("  {:<8} {}\n", "", cure);
  }
}

void calibrate(const CalibrateOptions& options) {
  if (options.chessboard)
    return measure_lens(options.input, options.bit_depth, *options.chessboard, options.fisheye,
                        options.output);
  Input input(options.input);
  input.set_bit_depth(options.bit_depth > 0 ? options.bit_depth : bit_depth_in(options.output));
  const Path picture = picture_path(options);
  // One that goes to a pipe or a device has no place beside it.
  const bool is_file =
      !std::filesystem::is_other(options.output) && !options.output.native().starts_with("/dev/");
  const Path reference = is_file ? reference_beside(options.output) : Path();
  for (const Path& written : {options.output, picture, reference}) {
    refuse_same_file(written, input.files());
    refuse_same_file(written, options.lens);
  }
  refuse_same_file(picture, options.output);
  refuse_same_file(picture, files_named_by(options.output));
  constexpr Quad kAnyCorners{{{0, 0}, {100, 0}, {100, 100}, {0, 100}}};
  Calibration calibration{{1, 1},
                          options.corners.empty() ? kAnyCorners : parse_corners(options.corners),
                          options.width_mm,
                          options.length_mm,
                          options.length_ratio};
  if (!options.lens.empty()) calibration.lens = load_lens(options.lens);
  calibration.check();  // before a camera is kept waiting
  choose_decoders(false);
  const Opening opening(input, Opening::Speed::checked);
  if (options.corners.empty()) {
    find_corners(BeltSearch(opening), picture, calibration);
  } else {
    calibration.image_size = opening.pictures.front().format.size();
    if (!picture.empty()) write_check_picture(picture, opening.pictures.front(), calibration, "as given");
  }

  Config config = recalibrated(options.output, calibration);
  if (options.bit_depth > 0) config.bit_depth = options.bit_depth;
  const View view = checked_view(config.belt);
  const BeltFrame& belt = view.belt.value();
  const Commissioning learned = opening.commission(config.belt);
  config.edges.guards = options.guards.value_or(config.edges.guards);
  config.edges.reference_file = reference;
  static_cast<void>(DraftFile(options.output, "configuration"));  // fails before the old reference is gone
  if (is_file) write_bytes(reference, "reference", reference_text(learned.reference));
  save_config(options.output, config);
  fmt::print("Wrote {}: pictures of {}x{} are rectified to {}x{}", options.output.string(), view.camera.width,
             view.camera.height, view.size.width, view.size.height);
  fmt::print("{}.\n",
             belt.width_mm ? fmt::format(", at {:.2f} mm a pixel", *belt.width_mm / belt.width_px) : "");
  const auto& [a, b, c, d] = calibration.corners;
  if (cross(b - a, c - b) < 0)
    fmt::print("The corners run anticlockwise, so the rectified picture is a mirror image.\n");
  if (!belt.width_mm) fmt::print("Without --width-mm there are percentages, but no millimetres.\n");
  if (!belt.length_known)
    fmt::print("Without --length-mm or --length-ratio, skew and distances along the belt are unknown.\n");
  if (is_file)
    fmt::print("Wrote {}, which holds what the belt and its surroundings look like. Keep the two together.\n",
               reference.string());
  print_check(learned.remarks);
}

}  // namespace

void declare_calibrate(CLI::App& app) {
  const auto [command, options] =
      add_command(app, "calibrate", "Write a camera's configuration from a picture of the belt", calibrate);
  command->add_option("INPUT", options->input, kInputHelp)->required();
  command
      ->add_option("--corners", options->corners,
                   "In camera pixels: far left, far right, near right, near left (default: find the belt)")
      ->type_name("X,Y,X,Y,X,Y,X,Y");
  command->add_option("--width-mm", options->width_mm, "The belt's width");
  command->add_option("--length-mm", options->length_mm,
                      "The distance from the far corners to the near ones");
  command->add_option("--length-ratio", options->length_ratio, "That distance over the belt's width");
  add_path(command, "-o,--output", options->output, "The configuration or lens file to write")->required();
  add_path(command, "--picture", options->picture,
           "The PNG picture to check the corners on (default without --corners: beside the configuration)");
  add_path(command, "--lens", options->lens, "The camera's lens file, from --chessboard or from OpenCV");
  command->add_flag("--guards,!--no-guards", options->guards,
                    "The belt can run under side guards (default: as the file has it, or no)");
  add_bit_depth(command, options->bit_depth);
  CLI::Option* chessboard =
      command
          ->add_option_function<std::string>(
              "--chessboard",
              [chosen = options](const std::string& text) {
                chosen->chessboard = text.empty() ? "9x6" : text;
              },
              "Measure the lens instead, from a board with this many inner corners (default: 9x6)")
          ->expected(0, 1)
          ->type_name("COLUMNSxROWS");
  for (const char* other :
       {"--corners", "--width-mm", "--length-mm", "--length-ratio", "--picture", "--lens", "--guards"})
    chessboard->excludes(other);
  command->add_flag("--fisheye", options->fisheye, "The lens to measure is a fisheye")->needs(chessboard);
}

}  // namespace beltvision::cli
