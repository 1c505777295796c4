#include "cli/media/still_queue.hpp"

namespace beltvision::cli {

StillQueue::StillQueue(std::vector<Path> stills, size_t most_ahead, size_t most_bytes, Decode decode)
    : stills_(std::move(stills)),
      most_ahead_(most_ahead),
      most_bytes_(most_bytes),
      decode_(std::move(decode)) {}

StillQueue::Ahead StillQueue::start(const Path& still) const {
  constexpr size_t kBytesAPixel = 8;  // of a decoder's picture, and of what that is converted to
  try {
    const StillHeader header = inspect_still(still);
    return {std::async(std::launch::async, decode_, still, header),
            header.bytes + kBytesAPixel * header.size.width * header.size.height};
  } catch (const InputError&) {
    std::promise<Picture> refused;
    refused.set_exception(std::current_exception());
    return {refused.get_future()};
  }
}

Picture StillQueue::next() {
  // The first is decoded alone. It loads the plugins, and the depth of the samples is judged by it.
  const size_t wanted = started_ == 0 ? 1 : most_ahead_;
  while (started_ < stills_.size() && ahead_.size() < wanted && bytes_ahead_ < most_bytes_)
    bytes_ahead_ += ahead_.emplace_back(start(stills_[started_++])).bytes;
  Ahead first = std::move(ahead_.front());
  ahead_.pop_front();
  bytes_ahead_ -= first.bytes;
  return first.picture.get();
}

}  // namespace beltvision::cli
