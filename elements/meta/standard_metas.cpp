#include "elements/meta/standard_metas.hpp"

#include <gst/video/video.h>

#include <algorithm>

#include "elements/meta/analytics.hpp"
#include "kernels/core/error.hpp"

namespace beltvision {
namespace {

// The pixels that lie within `reach` of `centre`, and in the picture.
Span pixels_around(double centre, double reach, int side) {
  const auto border = [&](double at) {
    return static_cast<int>(clamped<double>(std::floor(at + 0.5), 0, side));
  };
  return {border(centre - reach), border(centre + reach)};
}

// A region is upright, so the box itself goes into its parameters.
void add_region(GstBuffer* buffer, Size picture, const ExportedBox& exported) {
  const Box& box = exported.box;
  const double cos = std::abs(std::cos(box.angle));
  const double sin = std::abs(std::sin(box.angle));
  const Span columns = pixels_around(box.x, at_least(box.w * cos + box.h * sin, 0.0) / 2, picture.width);
  const Span rows = pixels_around(box.y, at_least(box.w * sin + box.h * cos, 0.0) / 2, picture.height);
  GstVideoRegionOfInterestMeta* region =
      gst_buffer_add_video_region_of_interest_meta(buffer, exported.class_name, columns.begin, rows.begin,
                                                   columns.end - columns.begin, rows.end - rows.begin);
  if (exported.id) region->id = static_cast<gint>(*exported.id);
  gst_video_region_of_interest_meta_add_param(
      region, gst_structure_new("rotated-box", "score", G_TYPE_DOUBLE, exported.score, "cx", G_TYPE_DOUBLE,
                                box.x, "cy", G_TYPE_DOUBLE, box.y, "w", G_TYPE_DOUBLE, box.w, "h",
                                G_TYPE_DOUBLE, box.h, "angle", G_TYPE_DOUBLE, box.angle, nullptr));
}

}  // namespace

GstClockTime MetaExporter::first_seen(int64_t id, GstClockTime now) {
  auto track = std::ranges::find(tracks_, id, &Sightings::id);
  if (track == tracks_.end()) track = tracks_.insert(track, {id, now, frame_});
  track->last_frame = frame_;
  return track->first;
}

void MetaExporter::publish(GstBuffer* buffer, Size picture) {
  constexpr size_t kMaxExported = 4096;  // GstAnalytics takes the square of this in bytes, four times
  constexpr int64_t kFramesRemembered = 1000;
  if (boxes_.size() > kMaxExported) {
    throw InputError(
        "{} boxes are too many to export, and the limit is {}. Raise score-threshold, or set max-boxes.",
        boxes_.size(), kMaxExported);
  }
  for (ExportedBox& exported : boxes_) {
    if (exported.id) exported.first_seen = first_seen(*exported.id, GST_BUFFER_PTS(buffer));
    add_region(buffer, picture, exported);
  }
  analytics::add_detections(buffer, boxes_, GST_BUFFER_PTS(buffer));
  boxes_.clear();
  ++frame_;
  std::erase_if(tracks_,
                [&](const Sightings& track) { return frame_ - track.last_frame > kFramesRemembered; });
}

}  // namespace beltvision
