#include "elements/monitor/video_timer.hpp"

#include <gst/base/gstbasetransform.h>

#include "elements/base/messages.hpp"

namespace beltvision {
namespace {

constexpr int kLooksPerTimeout = 10;
constexpr int kStartFactor = 3;  // a camera takes longer to connect than from frame to frame

}  // namespace

VideoTimer::VideoTimer(GstElement* element, Options options, std::function<void(Duration)> on_silence)
    : element_(element),
      options_(options),
      on_silence_(std::move(on_silence)),
      timeout_(options.timeout),
      thread_([this](const std::stop_token& stop) { guarded(element_, [&] { watch(stop); }); }) {}

void VideoTimer::watch(const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  const Duration pause =
      std::max<Duration>(options_.timeout / kLooksPerTimeout, std::chrono::milliseconds(5));
  int64_t frames = 0;
  bool called = false;
  for (Clock::time_point since = Clock::now();
       !sleeper.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });) {
    const Clock::time_point now = Clock::now();
    if (std::exchange(frames, frames_) != frames_ || ended_ || !playing()) since = now;
    if (now - since < timeout_.load() * (frames == 0 && !called ? kStartFactor : 1)) continue;
    if (!options_.live_only || !known_not_live()) on_silence_(now - since);
    since = now;
    called = true;
  }
}

bool VideoTimer::playing() const {
  GST_OBJECT_LOCK(element_);
  const bool playing = GST_STATE(element_) == GST_STATE_PLAYING;
  GST_OBJECT_UNLOCK(element_);
  return playing;
}

// A source that is still connecting has no answer.
bool VideoTimer::known_not_live() const {
  const Ref query(gst_query_new_latency());
  if (!gst_pad_peer_query(GST_BASE_TRANSFORM_SINK_PAD(element_), query.get())) return false;
  gboolean live = FALSE;
  gst_query_parse_latency(query.get(), &live, nullptr, nullptr);
  return live == FALSE;
}

}  // namespace beltvision
