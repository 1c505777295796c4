// What an element's source pad leads to.
#pragma once

#include <gst/gst.h>

namespace beltvision {

// Marks the types that follow a frame's queue.
inline GQuark own_type_mark() { return g_quark_from_static_string("beltvision-transform"); }

// The next element to use a frame from this pad.
enum class Next { foreign, ours, ours_past_a_queue };
Next next_after(GstPad* source);

// These look along every branch, to its end.
bool leads_to_video_encoder(GstPad* source);
bool leads_to_nvcodec(GstPad* source);

}  // namespace beltvision
