#include "cli/calibration.hpp"

#include "cli/warning.hpp"

namespace beltvision::cli {
namespace {

Config earlier_config(const Path& path) {
  if (!std::filesystem::is_regular_file(path) || std::filesystem::is_empty(path)) return {};
  try {
    return load_config(path);
  } catch (const InputError&) {
    Path backup = path;
    while (std::filesystem::exists(backup)) backup += ".bak";
    std::filesystem::copy_file(path, backup);
    warn("{} was no valid configuration, so nothing in it is kept. It is now {}.", path.string(),
         backup.string());
    return {};
  }
}

}  // namespace

Config recalibrated(const Path& path, const Calibration& calibration) {
  Config config = earlier_config(path);
  const std::optional<LensFile> lens = calibration.lens ? calibration.lens : config.belt.lens;
  config.belt = calibration;
  config.belt.lens = lens;
  return config;
}

View checked_view(const Calibration& calibration) {
  calibration.check();
  View view = View::rectified(calibration, calibration.image_size);
  const BeltFrame& belt = view.belt.value();
  for (const Span& columns : view.visible) {
    if (columns.begin < belt.origin.x + belt.width_px / 2 && columns.end > belt.origin.x - belt.width_px / 2)
      return view;
  }
  throw InputError("The corners mark a belt that lies outside the {}x{} picture. Give them in its pixels.",
                   view.camera.width, view.camera.height);
}

}  // namespace beltvision::cli
