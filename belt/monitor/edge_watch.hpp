// The part of the monitor that sees the belt's edges.
#pragma once

#include "belt/edges/lookout.hpp"

namespace beltvision {

// What belongs to one frame.
struct EdgeWork {
  probe::Colours colours;
  const Array<Line>* lines = nullptr;  // a list of the same length for each band
  int bands = 0;
  Readings* readings = nullptr;      // as Place::host
  FoundCandidates* found = nullptr;  // only for a frame that is read ahead
};

// It keeps what it has learned, and the camera's aim, until the corners or the reference change. The view
// must have a belt.
class EdgeWatch {
 public:
  // What an earlier watch has learned serves where the settings have no reference.
  explicit EdgeWatch(std::shared_ptr<const Reference> learned) : inherited_(std::move(learned)) {}

  void configure(const DevicePtr& device, const std::shared_ptr<const View>& view,
                 const EdgeSettings& settings);
  [[nodiscard]] const std::shared_ptr<const Reference>& learned() const {
    return lookout_ && lookout_->learned() ? lookout_->learned() : inherited_;
  }
  // For the user, if the reference that the settings name cannot serve. Otherwise empty.
  [[nodiscard]] static std::string warning_about(const EdgeSettings& settings, const View& view);
  void release_device() { visible_ = {}; }
  void lose_track() { lookout_->lose_track(); }

  // These two do what follows from no earlier frame, so another thread may still be at those. The queue is
  // waited for between them.
  void start_ahead(Device& queue, ConstPlane luma, const EdgeWork& work) const;
  void finish_ahead(const EdgeWork& work) const;
  // Queues the rest of the work on a frame. A still has no `elapsed`.
  void start(Device& queue, ConstPlane luma, const EdgeWork& work, std::optional<Duration> elapsed);
  // After the frame was waited for.
  [[nodiscard]] Sighting finish(const EdgeWork& work, Log log);

 private:
  void read(Device& queue, probe::Job job, probe::Part part, ConstPlane luma, const EdgeWork& work) const;

  std::shared_ptr<const View> view_;
  EdgeSettings settings_;
  std::shared_ptr<const Reference> inherited_;
  std::optional<Lookout> lookout_;
  Array<Span> visible_;
};

}  // namespace beltvision
