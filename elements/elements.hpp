#pragma once

#include <gst/gst.h>

namespace beltvision {

bool register_cudawarp(GstPlugin* plugin);
bool register_cudacohog(GstPlugin* plugin);
bool register_cudahough(GstPlugin* plugin);
bool register_rboxnms(GstPlugin* plugin);
bool register_beltmonitor(GstPlugin* plugin);
bool register_beltoverlay(GstPlugin* plugin);
bool register_belttestsrc(GstPlugin* plugin);
bool register_beltvision(GstPlugin* plugin);

// A program that links this library passes null, and needs no plugin file.
inline bool register_elements(GstPlugin* plugin) {
  return register_cudawarp(plugin) && register_cudacohog(plugin) && register_cudahough(plugin) &&
         register_rboxnms(plugin) && register_beltmonitor(plugin) && register_beltoverlay(plugin) &&
         register_belttestsrc(plugin) && register_beltvision(plugin);
}

}  // namespace beltvision
