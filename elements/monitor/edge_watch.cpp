#include "elements/monitor/edge_watch.hpp"

#include "belt/measure.hpp"
#include "kernels/probe/probe.hpp"

namespace beltvision {

void EdgeWatch::configure(const Stream& stream) {
  stream_ = &stream;
  visible_ = Array<Span>(stream.device(), stream.view().visible);
  profiles_ = Array<LineProfiles>(stream.device(), kProbedLines);
  host_profiles_ = Array<LineProfiles>(stream.device(), kProbedLines, Place::host);
}

void EdgeWatch::start(Frame& frame) {
  const auto* found = frame.find<LinesMeta>();
  if (found == nullptr) throw InputError("beltmonitor got frames without lines. Put cudahough before it.");
  const Array<Line>& lines = staged_lines_.on(stream_->device(), *found->lines);
  probe_lines(frame.queue(),
              {frame.luma(), visible_.data(), lines.data(), found->bands,
               static_cast<int>(lines.size()) / found->bands, kProbedLines / found->bands, profiles_.data()});
  frame.queue().copy(host_profiles_.data(), profiles_.data(), profiles_.bytes());
}

Sighting EdgeWatch::finish(const Frame& /*frame*/) {
  const View& view = stream_->view();
  const Edges edges = choose_edges(
      *view.belt, std::span<const LineProfiles, kProbedLines>(host_profiles_.data(), kProbedLines));
  return {edges, measure_belt(view, edges)};
}

}  // namespace beltvision
