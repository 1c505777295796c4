#include "elements/meta/metas.hpp"

#include <gst/video/video.h>

#include <algorithm>
#include <span>

#include "elements/meta/analytics.hpp"
#include "elements/meta/carrier.hpp"

namespace beltvision {
namespace {

bool survives(GType api, Pixels pixels) {
  if (api == GST_VIDEO_META_API_TYPE || api == GST_PARENT_BUFFER_META_API_TYPE ||
      gst_meta_api_type_has_tag(api, g_quark_from_static_string(GST_META_TAG_MEMORY_STR))) {
    return false;
  }
  if (pixels == Pixels::same) return true;
  if (g_type_get_qdata(api, placed_mark()) != nullptr || analytics::is_tensor_meta(api)) return false;
  for (const gchar* const* tag = gst_meta_api_type_get_tags(api); tag != nullptr && *tag != nullptr; ++tag) {
    if (std::string_view(*tag) != GST_META_TAG_VIDEO_STR) return false;
  }
  return true;
}

}  // namespace

void ChainMeta::submit() const {
  if (!queued) return;
  const DeviceScope scope(*placement.device);
  placement.device->submit();
  if (side) side->submit();
}

ChainMeta::~ChainMeta() {
  try {
    submit();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nobody wants this frame's results
  }
}

template struct Meta<ChainMeta>;
template struct Meta<HintsMeta>;
template struct Meta<FeaturesMeta>;
template struct Meta<CandidatesMeta>;
template struct Meta<BoxesMeta>;
template struct Meta<LinesMeta>;
template struct Meta<TensorsMeta>;

Ref<GstBuffer> made_writable(Ref<GstBuffer> buffer) {
  if (gst_buffer_is_writable(buffer.get())) return buffer;
  Ref copy(gst_buffer_copy(buffer.get()));  // a shallow one
  analytics::carry_tensors(copy.get(), buffer.get());
  return copy;
}

void copy_metadata(GstBuffer* to, GstBuffer* from, Pixels pixels) {
  gst_buffer_copy_into(
      to, from, static_cast<GstBufferCopyFlags>(GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS), 0, -1);
  gpointer position = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta(from, &position)) {
    if (meta->info->transform_func == nullptr || !survives(meta->info->api, pixels)) continue;
    GstMetaTransformCopy whole{FALSE, 0, static_cast<gsize>(-1)};
    meta->info->transform_func(to, meta, from, _gst_meta_transform_copy, &whole);
  }
  if (pixels == Pixels::same) analytics::carry_tensors(to, from);
}

}  // namespace beltvision
