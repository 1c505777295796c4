#include "elements/base/flights.hpp"

#include "elements/base/messages.hpp"
#include "kernels/core/gpu.hpp"

namespace beltvision {

// The stages' few small kernels are waited for, so they go before those of later frames.
Flights::Flights(GstBaseTransform* base, DevicePtr device, int places, Steps steps)
    : base_(base),
      device_(std::move(device)),
      steps_(std::move(steps)),
      flights_(places),
      halted_(steps_.stages),
      relay_(steps_.stages, places, [this](int stage, int place) { run(stage, flights_[place]); }) {
  for (int stage = 0; stage < steps_.stages; ++stage) branches_.push_back(device_->branch(Urgency::high));
  for (Flight& flight : flights_) flight.milestones = {device_->make_milestone(), device_->make_milestone()};
}

void Flights::launch(int place) {
  Flight& flight = flights_[place];
  flight.passage.frame->take_off(flight.milestones);
  relay_.submit();
}

GstFlowReturn Flights::take_flow() {
  std::ranges::fill(halted_, 0);
  return flow_.exchange(GST_FLOW_OK);
}

// As in a queue: a new segment may follow one that downstream has ended, and after the last frame no push is
// left to take a refusal upstream. Whoever returns an error has posted it.
void Flights::settle_flow(GstEventType event) {
  const bool starts_afresh = event == GST_EVENT_SEGMENT || event == GST_EVENT_STREAM_START;
  if (event == GST_EVENT_FLUSH_STOP || (starts_afresh && flow_ == GST_FLOW_EOS)) take_flow();
  if (event != GST_EVENT_EOS && event != GST_EVENT_SEGMENT_DONE) return;
  if (flow_ < GST_FLOW_EOS && flow_ != GST_FLOW_ERROR) {
    const GstFlowReturn refusal = take_flow();
    GST_ELEMENT_FLOW_ERROR(base_, refusal);
  }
}

void Flights::note(int stage, GstFlowReturn flow) {
  if (ends_the_stream(flow)) {
    halted_[stage] = 1;
    flow_ = flow;
  } else if (GstFlowReturn none = GST_FLOW_OK; flow != none) {
    flow_.compare_exchange_strong(none, flow);
  }
}

Ref<GstBuffer> Flights::resume(int stage, Flight& flight) {
  const TraceRange range(G_OBJECT_TYPE_NAME(base_));
  const DeviceScope scope(*device_);
  Frame& frame = *flight.passage.frame;
  frame.go_on_in(branches_[stage]);
  if (flight.dropped) {
    frame.join();
    frame.wait("a frame to drop");
    return {};
  }
  steps_.resume(frame, stage);
  return stage == steps_.stages - 1 ? steps_.conclude(flight.passage) : Ref<GstBuffer>();
}

// A frame that fails is dropped, with all that follow it. Those before it still go on.
void Flights::run(int stage, Flight& flight) noexcept {
  flight.dropped = halted_[stage] != 0 || (stage > 0 && flight.dropped);
  Ref<GstBuffer> output;
  if (!guarded(base_, [&] { output = resume(stage, flight); })) {
    flight.dropped = true;
    note(stage, GST_FLOW_ERROR);
  }
  if (stage == steps_.stages - 1) flight.passage.clear();
  if (output) note(stage, gst_pad_push(base_->srcpad, output.release()));
}

}  // namespace beltvision
