// A camera's pictures for the page. They are taken only when somebody asks, and shared among all who do.
#pragma once

#include "cli/live/camera.hpp"
#include "cli/live/clock.hpp"

namespace beltvision::cli::web {

struct Photo {
  int64_t id = 0;
  Shot shot;
  std::string json;  // as the API gives it
};
using PhotoPtr = std::shared_ptr<const Photo>;

// Every function is for any thread. Those with a camera block, and throw a Refusal if it gives no frame.
class Album {
 public:
  // A recent one whose id is not `seen`.
  PhotoPtr preview(Camera& camera, int64_t seen) { return next(small_, camera, seen); }
  PhotoPtr full_size(Camera& camera, int64_t seen) { return next(full_, camera, seen); }

  // Full-size pictures are forgotten within seconds, and frozen ones only when several more have been frozen.
  PhotoPtr freeze(const PhotoPtr& photo);
  // Throws a Refusal if it was forgotten.
  [[nodiscard]] PhotoPtr find(int64_t id) const;

 private:
  struct Reel {
    int max_width;
    Duration interval;
    size_t kept;
    std::mutex shooting;
    Clock::time_point started, ended;  // the last try
    PhotoPtr latest;                   // null if that failed
    std::deque<PhotoPtr> recent;       // under the album's mutex
  };

  PhotoPtr next(Reel& reel, Camera& camera, int64_t seen);

  Reel small_{960, 100ms, 0}, full_{kMaxSide, 200ms, 10};
  // A page that outlives the server must not get another picture for its id.
  std::atomic<int64_t> last_id_ = utc_now_ns() / 1000;
  mutable std::mutex mutex_;
  std::deque<PhotoPtr> frozen_;
};

}  // namespace beltvision::cli::web
