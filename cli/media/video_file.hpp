// Frames to an H.264 file.
#pragma once

#include "cli/media/pipeline.hpp"

namespace beltvision::cli {

// The end of a pipeline's description. The name's extension chooses the container.
std::string video_file_description(const Path& name, bool may_use_gpu);

// Points such a pipeline at the file to write.
void connect_video_file(Pipeline& pipeline, const Path& path);

}  // namespace beltvision::cli
