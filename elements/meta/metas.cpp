#include "elements/meta/metas.hpp"

#include <gst/video/video.h>

#include <algorithm>
#include <span>

#include "elements/meta/analytics.hpp"

namespace beltvision {
namespace {

template <class T>
struct Carrier {
  GstMeta meta;
  T value;

  static T& of(GstMeta* meta) { return reinterpret_cast<Carrier*>(meta)->value; }

  static GType api() {
    static const GType kApi = [] {
      const gchar* no_tags = nullptr;
      return gst_meta_api_type_register((std::string(T::kName) + "MetaAPI").c_str(), &no_tags);
    }();
    return kApi;
  }

  static const GstMetaInfo* info() {
    static const GstMetaInfo* const kInfo = gst_meta_register(api(), (std::string(T::kName) + "Meta").c_str(),
                                                              sizeof(Carrier), init, free, transform);
    return kInfo;
  }

  static gboolean init(GstMeta* meta, gpointer /*params*/, GstBuffer* /*buffer*/) noexcept {
    std::construct_at(&of(meta));
    return TRUE;
  }

  static void free(GstMeta* meta, GstBuffer* /*buffer*/) noexcept { std::destroy_at(&of(meta)); }

  static gboolean transform(GstBuffer* to, GstMeta* meta, GstBuffer* /*from*/, GQuark type,
                            gpointer /*data*/) noexcept {
    if (!GST_META_TRANSFORM_IS_COPY(type)) return FALSE;
    Meta<T>::attach(to, of(meta));
    return TRUE;
  }
};

bool survives(GType api, Pixels pixels) {
  if (api == GST_VIDEO_META_API_TYPE || api == GST_PARENT_BUFFER_META_API_TYPE ||
      gst_meta_api_type_has_tag(api, g_quark_from_static_string(GST_META_TAG_MEMORY_STR))) {
    return false;
  }
  if (pixels == Pixels::same) return true;
  const std::array ours{Carrier<ChainMeta>::api(),    Carrier<ViewMeta>::api(),
                        Carrier<FeaturesMeta>::api(), Carrier<CandidatesMeta>::api(),
                        Carrier<BoxesMeta>::api(),    Carrier<LinesMeta>::api(),
                        Carrier<RecordMeta>::api(),   Carrier<TensorsMeta>::api()};
  if (std::find(ours.begin(), ours.end(), api) != ours.end() || analytics::is_tensor_meta(api)) return false;
  for (const gchar* const* tag = gst_meta_api_type_get_tags(api); tag != nullptr && *tag != nullptr; ++tag) {
    if (std::string_view(*tag) != GST_META_TAG_VIDEO_STR) return false;
  }
  return true;
}

}  // namespace

template <class T>
T* Meta<T>::find(GstBuffer* buffer) {
  GstMeta* meta = gst_buffer_get_meta(buffer, Carrier<T>::api());
  return meta == nullptr ? nullptr : &Carrier<T>::of(meta);
}

template <class T>
T& Meta<T>::attach(GstBuffer* buffer, T value) {
  T* place = find(buffer);
  if (place == nullptr) place = &Carrier<T>::of(gst_buffer_add_meta(buffer, Carrier<T>::info(), nullptr));
  return *place = std::move(value);
}

template struct Meta<ChainMeta>;
template struct Meta<ViewMeta>;
template struct Meta<FeaturesMeta>;
template struct Meta<CandidatesMeta>;
template struct Meta<BoxesMeta>;
template struct Meta<LinesMeta>;
template struct Meta<RecordMeta>;
template struct Meta<TruthMeta>;
template struct Meta<StillMeta>;
template struct Meta<TensorsMeta>;

void copy_metadata(GstBuffer* to, GstBuffer* from, Pixels pixels) {
  gst_buffer_copy_into(
      to, from, static_cast<GstBufferCopyFlags>(GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS), 0, -1);
  gpointer position = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta(from, &position)) {
    if (meta->info->transform_func == nullptr || !survives(meta->info->api, pixels)) continue;
    GstMetaTransformCopy whole{FALSE, 0, static_cast<gsize>(-1)};
    meta->info->transform_func(to, meta, from, _gst_meta_transform_copy, &whole);
  }
}

}  // namespace beltvision
