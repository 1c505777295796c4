// The part of the monitor that sees the belt's edges.
#pragma once

#include "belt/edges/lookout.hpp"

namespace beltvision {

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
  void release_device() { memory_ = {}; }
  void lose_track() { lookout_->lose_track(); }

  // Queues the work on a frame. `lines` has a list of the same length for each band. A still has no
  // `elapsed`.
  void start(Device& queue, ConstPlane luma, const probe::Colours& colours, const Array<Line>& lines,
             int bands, std::optional<Duration> elapsed);
  // After the frame was waited for.
  [[nodiscard]] Sighting finish(Log log);

 private:
  struct DeviceMemory {
    Array<Span> visible;
    Array<Readings> readings;  // on the host
  };

  std::shared_ptr<const View> view_;
  EdgeSettings settings_;
  std::shared_ptr<const Reference> inherited_;
  std::optional<Lookout> lookout_;
  DeviceMemory memory_;
};

}  // namespace beltvision
