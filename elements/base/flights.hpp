// Frames in flight. While a source is ahead, an element takes the next frame before it has finished the last.
#pragma once

#include <gst/base/gstbasetransform.h>

#include "elements/base/frame.hpp"
#include "elements/base/properties.hpp"
#include "support/relay.hpp"

namespace beltvision {

inline constexpr int kMaxFramesInFlight = 16;

struct FlightSettings {
  Overridable<int> frames_in_flight{8};

  template <class Settings>
  static PropertyTable<Settings> with_properties(PropertyTable<Settings> table) {
    table.push_back(
        {"frames-in-flight",
         "How many frames it may hold, and pass on from a thread of its own (0: none; unset: only "
         "on a GPU, while a source that is not live gives over 2,000 a second)",
         &FlightSettings::frames_in_flight,
         {.max = kMaxFramesInFlight}});
    return table;
  }
};

// One frame on its way through an element.
struct Passage {
  Ref<GstBuffer> input, output;  // no output if the input itself goes on
  std::optional<Frame> frame;

  void clear() {
    frame.reset();
    input = output = {};
  }
};

// Its functions are for the streaming thread. It never waits for a later frame.
class Flights {
 public:
  struct Steps {
    int stages;
    std::function<void(Frame&, int stage)> resume;
    std::function<Ref<GstBuffer>(Passage&)> conclude;  // gives what is to be pushed
  };

  Flights(GstBaseTransform* base, DevicePtr device, int places, Steps steps);

  [[nodiscard]] const DevicePtr& device() const { return device_; }
  // Waits until there is room for another frame.
  [[nodiscard]] int next_place() const { return relay_.next_place(); }
  [[nodiscard]] Passage& passage(int place) { return flights_[place].passage; }
  // Hands that frame to the stages.
  void launch(int place);
  // Waits until every frame has been pushed.
  void land() const { relay_.drain(); }
  // Whether a frame has failed, or downstream has refused one.
  [[nodiscard]] bool has_trouble() const { return flow_ != GST_FLOW_OK; }
  // After land().
  GstFlowReturn take_flow();
  // After land(), for each serialised event.
  void settle_flow(GstEventType event);

 private:
  struct Flight {
    Passage passage;
    Frame::Milestones milestones;
    bool dropped = false;
  };

  void run(int stage, Flight& flight) noexcept;
  Ref<GstBuffer> resume(int stage, Flight& flight);
  void note(int stage, GstFlowReturn flow);

  GstBaseTransform* base_;
  DevicePtr device_;
  Steps steps_;
  std::vector<DevicePtr> branches_;  // for each stage
  std::vector<Flight> flights_;
  std::vector<uint8_t> halted_;  // for each stage, and written by its thread
  std::atomic<GstFlowReturn> flow_ = GST_FLOW_OK;
  Relay relay_;  // the last member: its threads use the others
};

// Whether upstream is to stop. After the others, as at a seek, a frame that was taken is still measured.
inline bool ends_the_stream(GstFlowReturn flow) { return flow <= GST_FLOW_EOS; }

}  // namespace beltvision
