// Decodes the stills of a folder ahead of their turn, each on a thread of its own.
#pragma once

#include <deque>
#include <functional>
#include <future>

#include "cli/media/still_file.hpp"
#include "elements/memory/video_frames.hpp"

namespace beltvision::cli {

struct Picture {
  Ref<GstBuffer> buffer;
  VideoFormat format;
};

class StillQueue {
 public:
  using Decode = std::function<Picture(const Path&, const StillHeader&)>;

  // At most so many stills are held at once, and fewer if they are large.
  StillQueue(std::vector<Path> stills, size_t most_ahead, size_t most_bytes, Decode decode);

  // For each still in turn. Throws what inspecting or decoding it threw.
  Picture next();

 private:
  struct Ahead {
    std::future<Picture> picture;
    size_t bytes = 0;
  };

  [[nodiscard]] Ahead start(const Path& still) const;

  std::vector<Path> stills_;
  size_t most_ahead_, most_bytes_, started_ = 0, bytes_ahead_ = 0;
  Decode decode_;
  std::deque<Ahead> ahead_;
};

}  // namespace beltvision::cli
