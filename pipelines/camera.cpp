// A camera application: frames go in through appsrc, and typed results come out of appsink.
// Here the camera is standard input, with 8-bit grey frames one after the other.
//
//   g++ camera.cpp -o camera $(pkg-config --cflags --libs beltvision gstreamer-app-1.0)
//   ./camera line.toml items.model 1280 720 30 <frames.raw
#include <beltvision.h>
#include <gst/app/app.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iterator>

namespace {

// Your camera's SDK goes here. Null at the end.
GstBuffer* grab(int width, int height) {
  const gsize bytes = static_cast<gsize>(width) * height;
  gpointer pixels = g_malloc(bytes);
  if (std::fread(pixels, bytes, 1, stdin) != 1) {
    g_free(pixels);
    return nullptr;
  }
  // Nothing is copied: the last argument gives the memory back when the pipeline has done with it.
  GstBuffer* frame =
      gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, pixels, bytes, 0, bytes, pixels, g_free);
  gsize offsets[GST_VIDEO_MAX_PLANES] = {0};
  gint strides[GST_VIDEO_MAX_PLANES] = {width};
  gst_buffer_add_video_meta_full(frame, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8, width, height, 1,
                                 offsets, strides);
  return frame;
}

void print_results(GstBuffer* frame) {
  BeltvisionRecord record;
  if (!beltvision_buffer_get_record(frame, &record, nullptr)) return;
  std::printf("frame %" G_GINT64_FORMAT ": drift %.2f mm%s\n", record.frame, record.drift_mm,
              record.alarm_level == BELTVISION_ALARM_TRIP ? ", TRIP" : "");
  BeltvisionItem items[256];
  const int count = beltvision_buffer_get_items(frame, items, std::size(items), nullptr);
  for (int i = 0; i < std::min<int>(count, std::size(items)); ++i) {
    std::printf("  %s %" G_GINT64_FORMAT " at %.2f, %.2f mm\n", items[i].class_name, items[i].id,
                items[i].box_mm[0], items[i].box_mm[1]);
  }
}

bool print_error(GstElement* pipeline) {
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);  // drops the others
  if (message == nullptr) return false;
  g_autoptr(GError) error = nullptr;
  gst_message_parse_error(message, &error, nullptr);
  std::fprintf(stderr, "%s\n", error->message);
  return true;
}

bool watch(GstElement* pipeline, int width, int height, int fps) {
  g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "source");
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
  g_autoptr(GstCaps) caps =
      gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING, "GRAY8", "width", G_TYPE_INT, width,
                          "height", G_TYPE_INT, height, "framerate", GST_TYPE_FRACTION, fps, 1, nullptr);
  gst_app_src_set_caps(GST_APP_SRC(source), caps);
  if (gst_element_set_state(pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE) {
    print_error(pipeline);
    return false;
  }
  for (guint64 n = 0; GstBuffer* frame = grab(width, height); ++n) {
    GST_BUFFER_PTS(frame) = gst_util_uint64_scale_int(n, GST_SECOND, fps);  // speed and delays go by this
    gst_app_src_push_buffer(GST_APP_SRC(source), frame);
    g_autoptr(GstSample) sample = nullptr;
    while (sample == nullptr) {
      if (print_error(pipeline)) return false;
      sample = gst_app_sink_try_pull_sample(GST_APP_SINK(sink), 100 * GST_MSECOND);
    }
    print_results(gst_sample_get_buffer(sample));
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  gst_init(nullptr, nullptr);
  if (argc != 6 || std::min({std::atoi(argv[3]), std::atoi(argv[4]), std::atoi(argv[5])}) <= 0) {
    std::fprintf(stderr, "usage: %s CONFIG MODEL WIDTH HEIGHT FPS <frames\n", argv[0]);
    return 2;
  }
  g_autoptr(GError) error = nullptr;
  g_autoptr(GstElement) pipeline = gst_parse_launch(
      "appsrc name=source format=time ! beltvision name=belt ! appsink name=sink sync=false", &error);
  if (error != nullptr) {
    std::fprintf(stderr, "%s\n", error->message);
    return 1;
  }
  gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "belt::config", argv[1], "belt::model", argv[2], nullptr);
  const bool done = watch(pipeline, std::atoi(argv[3]), std::atoi(argv[4]), std::atoi(argv[5]));
  gst_element_set_state(pipeline, GST_STATE_NULL);
  return done ? 0 : 1;
}
