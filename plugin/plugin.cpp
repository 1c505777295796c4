#include "elements/elements.hpp"
#include "kernels/build_config.hpp"

#define PACKAGE "beltvision"

namespace {

// The elements are the same with and without a GPU, so the registry's cache never goes stale.
gboolean init_plugin(GstPlugin* plugin) noexcept {
  return beltvision::register_elements(plugin) ? TRUE : FALSE;
}

}  // namespace

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, beltvision,
                  "Watches a conveyor belt: edges, drift and items", init_plugin, BELTVISION_VERSION,
                  "MIT/X11", "beltvision", "Unknown package origin")
