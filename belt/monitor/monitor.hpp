// The one monitor, behind beltmonitor, run, check, serve and setup: from what the chain found in a frame to
// its record.
//
// Its alarm, latch, counts, ids and the camera's aim last as long as it does. An owner that keeps it across
// streams gets one story from all of them.
#pragma once

#include <atomic>
#include <mutex>

#include "belt/items/rivals.hpp"
#include "belt/items/tracker.hpp"
#include "belt/monitor/alarm_logic.hpp"
#include "belt/monitor/counts.hpp"
#include "belt/monitor/edge_watch.hpp"
#include "belt/monitor/frame_clock.hpp"
#include "belt/monitor/motion_watch.hpp"
#include "kernels/rbox/detections.hpp"
#include "support/recycler.hpp"

namespace beltvision {

// One frame. Its pixels and lines are on the monitor's device, and its boxes on the host.
struct Observation {
  std::string_view source;
  std::optional<Duration> stream_time;
  Duration period{};  // zero if the frame rate is not known
  std::optional<int64_t> utc_ns;
  bool is_still = false;  // a picture of its own, unrelated to the one before
  bool is_live = false;
  bool is_damaged = false;  // by a loss in the compressed stream, so nothing is measured in it

  ConstPlane luma;                                  // only if the view has a belt
  EdgeWork edges;                                   // only if its edges are watched
  std::optional<std::span<const Detection>> boxes;  // none if the frame was not searched
  const ItemClasses* classes = nullptr;

  Log log;
};

// How long a stream may be silent before that is reported.
struct Patience {
  Duration timeout{};
  int at_start = 1;                  // timeouts, before the first record
  std::optional<Duration> interval;  // between reports; by default the timeout

  // A slow camera is given three of its frames' time.
  [[nodiscard]] Duration limit(Duration frame_period) const { return std::max(timeout, 3 * frame_period); }
};

class Monitor {
 public:
  // What can outlast a monitor.
  struct Memory {
    CountsByName counts;
    std::optional<Side> latched;
    std::shared_ptr<const Reference> learned;  // of a belt that has no reference; it holds the camera's aim
  };
  struct Terms {
    std::string camera;
    std::optional<AlarmRules> rules;  // none without a calibration
    bool plays_stills = false;        // as a camera's frames, so alarms keep their delays and counts stand
  };
  // What is known of a frame so far.
  struct Progress {
    Duration elapsed{}, since_whole_frame{};
    bool jumped = false, assumed_time = false;
    Sighting sighting;
    Measure shift;  // of the belt since the last frame, in pixels
    std::shared_ptr<const Reference> learned;
    std::shared_ptr<Record> record;
  };
  // How things stand after a record.
  struct Standing {
    bool blind;  // also under a trip, which hides that level
    const CountsByName& counts;
  };
  // Gets every record, one at a time and in order, and may complete it. It must not call the monitor.
  using Listener = std::function<void(const std::shared_ptr<Record>&, const Standing&)>;

  Monitor(Listener listener, const Memory& memory);

  // These are for any thread.

  void set_terms(Terms terms);
  // The classes whose counts the records list, until a frame brings others.
  void expect_classes(const ClassNames& classes);
  // Frees a latched trip at the next record, unless its cause is still seen.
  void reset_trip() { reset_ = true; }
  [[nodiscard]] CountsByName counts() const;
  [[nodiscard]] std::shared_ptr<const Reference> learned() const;

  // How much longer no frame may come.
  [[nodiscard]] Duration patience_left(const Patience& patience) const;
  // Makes a no-video record if that time is up.
  void check_video(const Patience& patience);
  // The silence so far was no fault, as in a pause.
  void excuse_silence();

  // These are for the thread that has the frames.

  void configure(const DevicePtr& device, const std::shared_ptr<const View>& view, const EdgeSettings& edges,
                 double counting_line);
  // Lets go of the device. Until the next configure(), frames get records without measurements.
  void release_device();
  // The next frame need not follow from the last.
  void new_segment() { clock_.new_segment(); }
  // A frame takes these steps. Those of one group may run on a thread of their own, beside other frames'
  // other groups. `queue` is the device or a branch of it, and is waited for before the step that follows.

  // Only for a frame whose edges have room for the found candidates. They shorten the next group.
  void start_ahead(Device& queue, const Observation& frame) const;
  void read_ahead(const Observation& frame) const;

  [[nodiscard]] Progress start_edges(Device& queue, const Observation& frame);
  void read_edges(const Observation& frame, Progress& progress);

  // This may also come straight after start_edges(). It returns its results for the queue to deliver.
  [[nodiscard]] Parcel start_motion(Device& queue, const Observation& frame, const Progress& progress);
  void read_motion(const Observation& frame, Progress& progress);

  // The first step that needs the boxes.
  void follow(const Observation& frame, Progress& progress);
  std::shared_ptr<const Record> conclude(const Observation& frame, Progress& progress);

  // All the steps, for a monitor that has no device.
  void finish(const Observation& frame);
  // Whether the last frame's time is a guess, which gives no speed.
  [[nodiscard]] bool assumed_time() const { return clock_.assumed(); }

 private:
  // Since the last frame that was searched for items.
  struct Travel {
    Measure shift = 0.0;
    Duration elapsed{};
  };

  [[nodiscard]] bool has_belt() const { return view_ && view_->belt; }
  [[nodiscard]] bool watches_edges() const { return has_belt() && edges_wanted_; }
  void restart_motion();
  void restart_items();
  void describe_items(const Observation& frame, const Edges& edges, Record& record);
  void track_items(const Observation& frame, Measure shift, Duration elapsed, Record& record);

  // These need the lock. `elapsed` is none for a picture that is judged on its own.
  [[nodiscard]] Duration until_no_video(const Patience& patience) const;
  void publish(const std::shared_ptr<Record>& record, std::optional<Duration> elapsed);

  DevicePtr device_;
  std::shared_ptr<const View> view_;
  bool edges_wanted_ = true;

  // Of the edges' steps.
  FrameClock clock_;
  Duration since_whole_frame_{};
  EdgeWatch edge_watch_;

  // Of the motion's.
  std::optional<MotionWatch> motion_watch_;

  // Of the items'.
  Rivals rivals_;
  Tracker tracker_;
  Travel travel_;
  int64_t frames_ = 0;
  Recycler<Record> records_;

  // Shared with the thread that notices silence.
  const Listener listener_;
  std::atomic<bool> reset_ = false;
  mutable std::mutex mutex_;
  Terms terms_;
  AlarmLogic alarms_;
  Counts counts_;
  std::shared_ptr<const Reference> learned_;
  std::string source_;
  Duration period_{};
  Clock::time_point heard_ = Clock::now();
  std::optional<BeltState> last_state_;
};

}  // namespace beltvision
