// Publishes results in GStreamer's own metas, for elements that are not ours.
#pragma once

#include <gst/gst.h>

#include <optional>
#include <vector>

#include "kernels/core/image.hpp"
#include "kernels/rbox/math.hpp"

namespace beltvision {

struct ExportedBox {
  Box box;
  float score;
  const char* class_name;
  std::optional<int64_t> id;
  GstClockTime first_seen = GST_CLOCK_TIME_NONE;
};

class MetaExporter {
 public:
  void add(const ExportedBox& exported) { boxes_.push_back(exported); }
  // Puts what was added on a writable buffer, as ROI metas and, where GStreamer has them, as oriented
  // detections.
  void publish(GstBuffer* buffer, Size picture);

 private:
  struct Sightings {
    int64_t id;
    GstClockTime first;
    int64_t last_frame;
  };

  GstClockTime first_seen(int64_t id, GstClockTime now);

  std::vector<ExportedBox> boxes_;
  std::vector<Sightings> tracks_;
  int64_t frame_ = 0;
};

}  // namespace beltvision
