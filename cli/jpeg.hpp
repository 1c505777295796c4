// What jpegdec does not tell: which way is up, and whether the file is whole.
#pragma once

#include <gst/video/video.h>

#include <string_view>

namespace beltvision::cli {

struct JpegFacts {
  GstVideoOrientationMethod turn = GST_VIDEO_ORIENTATION_IDENTITY;  // what a viewer does, by the EXIF tag
  bool cut_short = false;
};

// Any other kind of file gives the defaults.
JpegFacts inspect_jpeg(std::string_view bytes);

}  // namespace beltvision::cli
