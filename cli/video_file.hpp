#pragma once

#include <string>

#include "belt/files.hpp"
#include "belt/text.hpp"

namespace beltvision::cli {

// The end of a pipeline's description that encodes frames as H.264. Set the location of "video", and optionally
// the caps of "size".
inline std::string video_file_description(const Path& path) {
  const std::string extension = lower_case(path.extension());
  if (extension != ".mp4" && extension != ".mkv") throw InputError("The video {} must be named .mp4 or .mkv.", path.string());
  return fmt::format(
      "videoconvert ! videoscale ! capsfilter name=size "
      "caps=\"video/x-raw,format=I420,colorimetry=bt709,width=[16,3840,2],height=[16,2160,2]\" ! queue ! "
      "openh264enc rate-control=quality qp-max=24 bitrate=20000000 ! h264parse ! {} ! filesink name=video",
      extension == ".mp4" ? "mp4mux" : "matroskamux");
}

}  // namespace beltvision::cli
