// JPEG, PNG, BMP and TIFF files, and what their decoders do not tell in time.
#pragma once

#include <gst/video/video.h>

#include <optional>
#include <vector>

#include "kernels/core/image.hpp"
#include "support/files.hpp"

namespace beltvision::cli {

// By its extension. Hidden files do not count.
bool is_still(const Path& path);

struct StillFolder {
  explicit StillFolder(const Path& folder);

  std::vector<Path> stills;          // in name order
  std::vector<Path> other_pictures;  // of kinds that are not read, such as HEIC
};

struct StillHeader {
  GstVideoOrientationMethod turn = GST_VIDEO_ORIENTATION_IDENTITY;  // what a viewer does, by its tag
  std::string_view whole_format;  // "bmp" or "tiff", whose decoders must be given the whole file at once
  size_t bytes = 0;
  Size size;  // empty if it is of another format
  bool is_jpeg = false;
};

// Throws an InputError if it is too large, cut short, a JPEG in CMYK or a TIFF that cannot be read. What is
// of another format is left for a decoder to judge.
StillHeader inspect_still(const Path& path);

// The size that its header claims, if this is a JPEG.
std::optional<Size> jpeg_size(std::string_view bytes);
// The first whole JPEG picture in a stream of them. It is empty if there is none.
std::string_view first_jpeg(std::string_view stream);

}  // namespace beltvision::cli
