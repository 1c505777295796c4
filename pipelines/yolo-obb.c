/* Hands a YOLO-OBB network's output to rboxnms, and prints the boxes that are left.
 * Here the network is a file of float32 values, [1, 4 + classes + 1, anchors], for an input of 640 by 640.
 *
 *   cc yolo-obb.c -o yolo-obb $(pkg-config --cflags --libs beltvision)
 *   ./yolo-obb output0.bin nut,bolt */
#include <beltvision.h>
#include <stdio.h>

static const char* const kLaunchLine =
    "videotestsrc num-buffers=1 ! video/x-raw,width=1280,height=720 ! rboxnms name=nms tensor-id=output0 "
    "tensor-layout=channels-first input-width=640 input-height=640 ! fakesink";

/* Your inference goes here. A tensor may also lie in CUDA memory, with the stream that is still writing it.
 */
static GstPadProbeReturn attach(GstPad* pad G_GNUC_UNUSED, GstPadProbeInfo* info, gpointer tensor) {
  g_autoptr(GError) error = NULL;
  info->data = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
  if (!beltvision_buffer_add_tensor(info->data, tensor, NULL, NULL, &error))
    g_printerr("%s\n", error->message);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn print(GstPad* pad G_GNUC_UNUSED, GstPadProbeInfo* info,
                               gpointer data G_GNUC_UNUSED) {
  BeltvisionBox boxes[300];
  const gint count = beltvision_buffer_get_boxes(info->data, boxes, G_N_ELEMENTS(boxes), NULL);
  for (gint i = 0; i < MIN(count, (gint)G_N_ELEMENTS(boxes)); ++i) {
    const BeltvisionBox* box = &boxes[i];
    printf("%s %.2f: %.1f by %.1f at %.1f, %.1f, turned %.2f\n", box->class_name, box->score, box->w, box->h,
           box->cx, box->cy, box->angle);
  }
  return GST_PAD_PROBE_OK;
}

static void play(GstElement* pipeline, const gchar* labels, BeltvisionTensor* tensor, GError** error) {
  g_autoptr(GstElement) nms = gst_bin_get_by_name(GST_BIN(pipeline), "nms");
  g_autoptr(GstPad) before = gst_element_get_static_pad(nms, "sink");
  g_autoptr(GstPad) after = gst_element_get_static_pad(nms, "src");
  g_object_set(nms, "labels", labels, NULL);
  gst_pad_add_probe(before, GST_PAD_PROBE_TYPE_BUFFER, attach, tensor, NULL);
  gst_pad_add_probe(after, GST_PAD_PROBE_TYPE_BUFFER, print, NULL, NULL);

  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  g_autoptr(GstMessage) end =
      gst_bus_timed_pop_filtered(bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  if (GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR) gst_message_parse_error(end, error, NULL);
  gst_element_set_state(pipeline, GST_STATE_NULL);
}

static int fail(const gchar* message) {
  g_printerr("%s\n", message);
  return 1;
}

int main(int argc, char** argv) {
  gst_init(NULL, NULL);
  if (argc != 3) return fail("usage: yolo-obb TENSOR LABEL,LABEL...");
  g_autoptr(GError) error = NULL;
  g_autofree gchar* values = NULL;
  gsize bytes = 0;
  if (!g_file_get_contents(argv[1], &values, &bytes, &error)) return fail(error->message);
  g_auto(GStrv) labels = g_strsplit(argv[2], ",", -1);
  const gsize rows = 4 + g_strv_length(labels) + 1;
  if (bytes % (rows * sizeof(gfloat)) != 0) return fail("The tensor's size does not fit that many labels.");
  BeltvisionTensor tensor = {.id = "output0",
                             .type = BELTVISION_TENSOR_FLOAT32,
                             .n_dims = 3,
                             .dims = {1, rows, bytes / rows / sizeof(gfloat)},
                             .data = values,
                             .memory = BELTVISION_MEMORY_HOST};

  g_autoptr(GstElement) pipeline = gst_parse_launch(kLaunchLine, &error);
  if (error == NULL) play(pipeline, argv[2], &tensor, &error);
  return error == NULL ? 0 : fail(error->message);
}
