// Lines, boxes and features, which stay on the device that made them.
#include <algorithm>

#include "kernels/hough/hough.hpp"
#include "plugin/calls.hpp"
#include "plugin/cuda.hpp"

namespace {

using namespace beltvision;
using namespace beltvision::api;

#define SAME_PLACE(Public, theirs, Own, ours) static_assert(offsetof(Public, theirs) == offsetof(Own, ours))
static_assert(sizeof(BeltvisionRawLine) == sizeof(Line) && sizeof(BeltvisionRawBox) == sizeof(Detection));
SAME_PLACE(BeltvisionRawLine, theta, Line, theta);
SAME_PLACE(BeltvisionRawLine, cos_theta, Line, cos);
SAME_PLACE(BeltvisionRawLine, votes, Line, votes);
SAME_PLACE(BeltvisionRawLine, polarity, Line, polarity);
SAME_PLACE(BeltvisionRawBox, w, Detection, box.w);
SAME_PLACE(BeltvisionRawBox, angle, Detection, box.angle);
SAME_PLACE(BeltvisionRawBox, score, Detection, score);
SAME_PLACE(BeltvisionRawBox, class_index, Detection, label);
SAME_PLACE(BeltvisionRawBox, candidate, Detection, index);

const LinesMeta& lines_on(GstBuffer* buffer) { return result_on<LinesMeta>(buffer, "lines", "cudahough"); }
const BoxesMeta& boxes_on(GstBuffer* buffer) { return result_on<BoxesMeta>(buffer, "boxes", "rboxnms"); }
const ChainMeta& chain_on(GstBuffer* buffer) {
  return result_on<ChainMeta>(buffer, "results", "an analyser");
}

// Brings values to the host a piece at a time, so that nothing is allocated. The copy is queued behind
// whatever still writes them.
template <class T, class Visit>
void for_each(Device& device, const T* values, size_t count, Visit&& visit) {
  std::array<T, 512> piece;
  const DeviceScope scope(device);
  for (size_t first = 0; first < count; first += piece.size()) {
    const size_t length = std::min(piece.size(), count - first);
    device.copy(piece.data(), values + first, length * sizeof(T));
    device.wait();
    for (size_t i = 0; i < length; ++i) visit(piece[i], first + i);
  }
}

// A probe between two of our elements sees frames whose work is still queued.
BeltvisionLocation finish_on(const DevicePtr& device, GstBuffer* buffer) {
  if (device->backend() == Backend::cpu) return {BELTVISION_MEMORY_HOST, -1, nullptr};
  const ChainMeta& chain = chain_on(buffer);
  if (chain.placement.device.get() != &device->trunk()) {
    throw InputError(
        "The frame has moved to another back end or GPU since this result was made. Take the buffer before "
        "that element, or give the whole chain one back end.");
  }
  if (chain.queued) {
    const DeviceScope scope(*device);
    device->wait();
  }
  gst_cuda::Context* context = chain.placement.context.get();
  return {BELTVISION_MEMORY_CUDA, gst_cuda::device_index(context), handle_of(context)};
}

}  // namespace

gint beltvision_buffer_get_lines(GstBuffer* buffer, BeltvisionLine* lines, guint capacity, GError** error) {
  return answer(error, -1, [&] {
    ListWriter list(lines, capacity);
    const LinesMeta& meta = lines_on(buffer);
    const Array<Line>& found = *meta.lines;
    const Size picture = chain_on(buffer).size;
    for_each(*found.device(), found.data(), found.size(), [&](const Line& line, size_t place) {
      if (line.votes == 0) return;
      const auto [from, to] = end_points(line, picture);
      list.add({.rho = line.rho,
                .theta = line.theta,
                .ends = {point_of(from), point_of(to)},
                .votes = line.votes,
                .polarity = line.polarity,
                .band = static_cast<gint>(place * meta.bands / found.size())});
    });
    return list.count();
  });
}

gint beltvision_buffer_get_boxes(GstBuffer* buffer, BeltvisionBox* boxes, guint capacity, GError** error) {
  return answer(error, -1, [&] {
    ListWriter list(boxes, capacity);
    const BoxesMeta& meta = boxes_on(buffer);
    Device& device = *meta.list->device();
    gint count = 0;
    for_each(device, meta.list->count(), 1, [&](int32_t value, size_t /*place*/) { count = value; });
    for_each(device, meta.list->items(), std::min<size_t>(count, capacity),
             [&](const Detection& found, size_t /*place*/) {
               const Box& box = found.box;
               list.add({box.x, box.y, box.w, box.h, box.angle, found.score,
                         meta.classes.names->at(found.label).c_str(), found.label});
             });
    return count;
  });
}

gboolean beltvision_buffer_peek_lines(GstBuffer* buffer, BeltvisionRawLines* lines, GError** error) {
  return fill(lines, error, [&] {
    const LinesMeta& meta = lines_on(buffer);
    return BeltvisionRawLines{.location = finish_on(meta.lines->device(), buffer),
                              .lines = reinterpret_cast<const BeltvisionRawLine*>(meta.lines->data()),
                              .n_bands = static_cast<guint>(meta.bands),
                              .band_length = static_cast<guint>(meta.lines->size() / meta.bands)};
  });
}

gboolean beltvision_buffer_peek_boxes(GstBuffer* buffer, BeltvisionRawBoxes* boxes, GError** error) {
  return fill(boxes, error, [&] {
    const DetectionList& list = *boxes_on(buffer).list;
    return BeltvisionRawBoxes{.location = finish_on(list.device(), buffer),
                              .boxes = reinterpret_cast<const BeltvisionRawBox*>(list.items()),
                              .count = list.count(),
                              .capacity = static_cast<guint>(list.capacity())};
  });
}

gboolean beltvision_buffer_peek_features(GstBuffer* buffer, BeltvisionRawFeatures* features, GError** error) {
  return fill(features, error, [&] {
    const Features& found = *result_on<FeaturesMeta>(buffer, "features", "cudacohog").features;
    const Plane bins = found.bins.luma();
    BeltvisionRawFeatures raw{.location = finish_on(found.bins.device(), buffer),
                              .bins = bins.data,
                              .strength = found.strength.luma().data,
                              .width = bins.width,
                              .height = bins.height,
                              .pitch = bins.pitch,
                              .n_bins = found.made_with.orientations.bins};
    for (const Span& columns : found.made_with.stripes) {
      const Span filled{std::max(columns.begin, 0), std::min(columns.end, bins.width)};
      if (filled.begin >= filled.end) continue;
      raw.band_begin[raw.n_bands] = filled.begin;
      raw.band_end[raw.n_bands++] = filled.end;
    }
    return raw;
  });
}
