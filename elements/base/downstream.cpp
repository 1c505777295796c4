// Queries would not do: elements that know nothing of what is asked pass them on, and a tee drops answers.
#include "elements/base/downstream.hpp"

#include <string_view>

#include "elements/base/bins.hpp"

namespace beltvision {
namespace {

template <bool (*Matches)(GstElementFactory*)>
gboolean leads_to(GstPad* source, gpointer /*data*/ = nullptr) {
  const Ref peer(gst_pad_get_peer(source));
  if (!peer) return FALSE;
  const Ref element(gst_pad_get_parent_element(peer.get()));
  GstElementFactory* factory = element ? gst_element_get_factory(element.get()) : nullptr;
  return (factory != nullptr && Matches(factory)) || gst_pad_forward(peer.get(), leads_to<Matches>, nullptr);
}

// Some encoders of stills call themselves encoders of video.
bool encodes_video(GstElementFactory* factory) {
  return gst_element_factory_list_is_type(
             factory, GST_ELEMENT_FACTORY_TYPE_ENCODER | GST_ELEMENT_FACTORY_TYPE_MEDIA_VIDEO) &&
         !gst_element_factory_can_src_any_caps(factory,
                                               Ref(gst_caps_from_string("image/jpeg; image/png")).get());
}

bool is_of_nvcodec(GstElementFactory* factory) {
  return g_strcmp0(gst_plugin_feature_get_plugin_name(GST_PLUGIN_FEATURE(factory)), "nvcodec") == 0;
}

}  // namespace

Next next_after(GstPad* source) {
  const Ref peer(gst_pad_get_peer(source));
  if (!peer) return Next::foreign;
  if (GST_IS_PROXY_PAD(peer.get())) {
    const Ref other_side(GST_PAD_CAST(gst_proxy_pad_get_internal(GST_PROXY_PAD(peer.get()))));
    return other_side ? next_after(other_side.get()) : Next::foreign;
  }
  const Ref element(gst_pad_get_parent_element(peer.get()));
  if (!element) return Next::foreign;
  // These two never touch pixels.
  if (const std::string_view name = factory_name(element.get()); name == "queue" || name == "capsfilter") {
    const Next next = next_after(Ref(gst_element_get_static_pad(element.get(), "src")).get());
    return name == "queue" && next == Next::ours ? Next::ours_past_a_queue : next;
  }
  return g_type_get_qdata(G_OBJECT_TYPE(element.get()), own_type_mark()) != nullptr ? Next::ours
                                                                                    : Next::foreign;
}

bool leads_to_video_encoder(GstPad* source) { return leads_to<encodes_video>(source) != FALSE; }
bool leads_to_nvcodec(GstPad* source) { return leads_to<is_of_nvcodec>(source) != FALSE; }

}  // namespace beltvision
