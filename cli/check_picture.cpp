#include "cli/check_picture.hpp"

#include "belt/annotation.hpp"
#include "kernels/draw/draw.hpp"

namespace beltvision::cli {
namespace {

Ref<GstSample> converted(GstSample* sample, const char* caps) {
  Ref result(
      gst_video_convert_sample(sample, Ref(gst_caps_from_string(caps)).get(), GST_CLOCK_TIME_NONE, nullptr));
  if (!result)
    throw std::runtime_error("The picture could not be made. \"beltvision doctor\" shows what to install.");
  return result;
}

}  // namespace

void write_check_picture(const Path& path, const Picture& picture, const Calibration& calibration,
                         std::string_view caption) {
  const Ref original(gst_sample_new(picture.buffer.get(), picture.format.caps.get(), nullptr, nullptr));
  const Ref coloured = converted(original.get(), "video/x-raw,format=I420");
  const VideoFormat format(gst_sample_get_caps(coloured.get()));
  const Ref canvas(gst_buffer_copy_deep(gst_sample_get_buffer(coloured.get())));
  std::vector<Stroke> strokes;
  annotate_calibration(calibration, caption, strokes);
  Painter(open_cpu()).paint(strokes, MappedFrame(canvas.get(), format, GST_MAP_READWRITE).image());

  const Ref png =
      converted(Ref(gst_sample_new(canvas.get(), format.caps.get(), nullptr, nullptr)).get(), "image/png");
  GstBuffer* encoded = gst_sample_get_buffer(png.get());
  std::string bytes(gst_buffer_get_size(encoded), '\0');
  gst_buffer_extract(encoded, 0, bytes.data(), bytes.size());
  write_bytes(path, "picture", bytes);
}

}  // namespace beltvision::cli
