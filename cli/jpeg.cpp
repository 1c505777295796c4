#include "cli/jpeg.hpp"

#include <gst/tag/tag.h>

#include "elements/base/ref.hpp"

namespace beltvision::cli {

JpegFacts inspect_jpeg(std::string_view bytes) {
  using namespace std::string_view_literals;
  constexpr auto kStart = "\xff\xd8"sv, kScan = "\xff\xda"sv, kEnd = "\xff\xd9"sv, kExif = "Exif\0\0"sv;
  JpegFacts facts;
  if (!bytes.starts_with(kStart)) return facts;
  bytes.remove_prefix(kStart.size());
  // Each segment before the picture's data is a marker and a length. Skipping them skips the thumbnail too.
  while (bytes.size() > 4 && bytes[0] == '\xff' && bytes[1] != '\xff' && !bytes.starts_with(kScan)) {
    const std::string_view segment = bytes.substr(0, size_t{2} + GST_READ_UINT16_BE(bytes.data() + 2));
    bytes.remove_prefix(segment.size());
    if (segment.size() <= 4 + kExif.size() || !segment.substr(4).starts_with(kExif)) continue;
    const std::string_view exif = segment.substr(4 + kExif.size());
    const Ref buffer(gst_buffer_new_memdup(exif.data(), exif.size()));
    if (const Ref tags{gst_tag_list_from_exif_buffer_with_tiff_header(buffer.get())})
      gst_video_orientation_from_tag(tags.get(), &facts.turn);
  }
  facts.cut_short = bytes.find(kEnd) == std::string_view::npos;
  return facts;
}

}  // namespace beltvision::cli
