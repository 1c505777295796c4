// What calibrating does, from the command and from the page.
#pragma once

#include "belt/view.hpp"

namespace beltvision::cli {

// The file's configuration with this calibration. It keeps the lens, the model and the alarm levels. A file
// that they cannot be read from is set aside.
Config recalibrated(const Path& path, const Calibration& calibration);

// Throws an InputError unless the calibration is sound and marks a belt in the picture.
View checked_view(const Calibration& calibration);

}  // namespace beltvision::cli
