#include "cli/media/still_file.hpp"

#include <gst/tag/tag.h>

#include "elements/base/ref.hpp"
#include "support/byte_order.hpp"
#include "support/text.hpp"

namespace beltvision::cli {
namespace {

using namespace std::string_view_literals;

constexpr size_t kMaxMegabytes = 256;
constexpr auto kJpegStart = "\xff\xd8"sv, kJpegEnd = "\xff\xd9"sv, kPngStart = "\x89PNG\r\n\x1a\n"sv;

struct Header {
  std::optional<Size> size;
  std::string_view exif;
  bool cmyk = false, cut_short = false;
  GstVideoOrientationMethod turn = GST_VIDEO_ORIENTATION_IDENTITY;
  bool has_more_pages = false, holds_jpeg = false;
};

bool has_extension(const Path& path, std::initializer_list<std::string_view> extensions) {
  return !path.filename().string().starts_with('.') &&
         std::ranges::count(extensions, lower_case(path.extension())) > 0;
}

int side_of(int64_t stated) { return static_cast<int>(std::min<int64_t>(std::abs(stated), INT_MAX)); }

// Each segment before the picture's data is a marker and a length. Skipping them skips the thumbnail too.
// Leaves the data in `bytes`.
Header take_jpeg_header(std::string_view& bytes) {
  constexpr uint8_t kFill = 0xff, kScan = 0xda, kApplication1 = 0xe1;
  constexpr auto kFrameMarkers = "\xc0\xc1\xc2\xc3\xc5\xc6\xc7\xc9\xca\xcb\xcd\xce\xcf"sv,
                 kExif = "Exif\0\0"sv;
  Header header;
  bytes.remove_prefix(kJpegStart.size());
  while (bytes.size() > 4) {
    const uint8_t marker = bytes[1];
    if (bytes[0] != '\xff' || marker == kFill || marker == 0) {  // libjpeg skips stray bytes too
      bytes.remove_prefix(1);
      continue;
    }
    if (marker == kScan) break;
    const std::string_view body = bytes.substr(4, std::max<size_t>(big_endian(bytes.substr(2, 2)), 2) - 2);
    if (kFrameMarkers.find(bytes[1]) != std::string_view::npos && body.size() > 5 && !header.size) {
      header.size = {static_cast<int>(big_endian(body.substr(3, 2))),
                     static_cast<int>(big_endian(body.substr(1, 2)))};
      header.cmyk = body[5] == 4;
    }
    if (marker == kApplication1 && body.starts_with(kExif)) header.exif = body.substr(kExif.size());
    bytes.remove_prefix(4 + body.size());
  }
  return header;
}

Header jpeg_header(std::string_view bytes) {
  Header header = take_jpeg_header(bytes);
  header.cut_short = bytes.find(kJpegEnd) == std::string_view::npos;
  return header;
}

// Each chunk is a length, a name, a body and a checksum.
Header png_header(std::string_view bytes) {
  constexpr size_t kFraming = 12;
  const auto side = [](std::string_view field) { return side_of(static_cast<int64_t>(big_endian(field))); };
  Header header{.cut_short = true};
  for (size_t at = kPngStart.size(); header.cut_short && at + kFraming <= bytes.size();) {
    const std::string_view name = bytes.substr(at + 4, 4);
    const std::string_view body = bytes.substr(at + 8, big_endian(bytes.substr(at, 4)));
    if (name == "IHDR" && body.size() >= 8 && !header.size)
      header.size = {side(body.substr(0, 4)), side(body.substr(4, 4))};
    if (name == "eXIf") header.exif = body;
    header.cut_short = name != "IEND";
    at += kFraming + body.size();
  }
  return header;
}

// The height is negative where the top row comes first. OS/2's short header has sides of 16 bits.
Header bmp_header(std::string_view bytes) {
  constexpr size_t kHeaderLengthAt = 14, kSidesAt = 18, kLeastBytes = 26, kShortHeader = 12;
  if (bytes.size() < kLeastBytes) return {.cut_short = true};
  const bool is_short = little_endian(bytes.substr(kHeaderLengthAt, 4)) == kShortHeader;
  const auto side = [&](size_t i) {
    return is_short ? static_cast<int>(little_endian(bytes.substr(kSidesAt + 2 * i, 2)))
                    : side_of(static_cast<int32_t>(little_endian(bytes.substr(kSidesAt + 4 * i, 4))));
  };
  // Some writers state a length that is a little off.
  constexpr size_t kSlack = 1024;
  return {.size = Size{side(0), side(1)},
          .cut_short = little_endian(bytes.substr(2, 4)) > bytes.size() + kSlack};
}

// Each page is a count, entries of a tag, a type, a count and a value, and the place of the next page.
Header tiff_header(std::string_view bytes) {
  constexpr uint32_t kWidth = 256, kHeight = 257, kCompression = 259, kOldJpeg = 6, kJpeg = 7,
                     kOrientation = 274, kShort = 3;
  constexpr size_t kEntry = 12;
  constexpr std::array kTurns{GST_VIDEO_ORIENTATION_IDENTITY, GST_VIDEO_ORIENTATION_HORIZ,
                              GST_VIDEO_ORIENTATION_180,      GST_VIDEO_ORIENTATION_VERT,
                              GST_VIDEO_ORIENTATION_UL_LR,    GST_VIDEO_ORIENTATION_90R,
                              GST_VIDEO_ORIENTATION_UR_LL,    GST_VIDEO_ORIENTATION_90L};
  Header header;
  const auto number = [&](size_t at, size_t length) -> uint32_t {
    if (at + length > bytes.size()) return 0;
    return (bytes[0] == 'I' ? little_endian : big_endian)(bytes.substr(at, length));
  };
  const auto end_of = [&](size_t page) { return page + 2 + kEntry * number(page, 2); };
  // The greatest, since a decoder may take any of several.
  const auto value = [&](size_t page, uint32_t tag) {
    uint32_t most = 0;
    for (size_t at = page + 2; at < end_of(page); at += kEntry) {
      if (number(at, 2) == tag) most = std::max(most, number(at + 8, number(at + 2, 2) == kShort ? 2 : 4));
    }
    return most;
  };
  const size_t page = number(4, 4);
  header.cut_short = end_of(page) > bytes.size();
  if (header.cut_short) return header;
  header.size = {side_of(value(page, kWidth)), side_of(value(page, kHeight))};
  if (const uint32_t turn = value(page, kOrientation) - 1; turn < kTurns.size())
    header.turn = kTurns.at(turn);
  // libav makes a blank picture of these, and no error.
  header.holds_jpeg = value(page, kCompression) == kOldJpeg || value(page, kCompression) == kJpeg;
  const size_t next = number(end_of(page), 4);
  header.has_more_pages = next != 0 && value(next, kWidth) == value(page, kWidth);  // or else a thumbnail
  return header;
}

GstVideoOrientationMethod turn_of(std::string_view exif) {
  GstVideoOrientationMethod turn = GST_VIDEO_ORIENTATION_IDENTITY;
  if (exif.empty()) return turn;
  const Ref buffer(gst_buffer_new_memdup(exif.data(), exif.size()));
  if (const Ref tags{gst_tag_list_from_exif_buffer_with_tiff_header(buffer.get())})
    gst_video_orientation_from_tag(tags.get(), &turn);
  return turn;
}

}  // namespace

bool is_still(const Path& path) {
  return has_extension(path, {".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff"});
}

StillFolder::StillFolder(const Path& folder) {
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (std::error_code ignored; entry.is_directory(ignored)) continue;
    if (is_still(entry)) stills.push_back(entry);
    if (has_extension(entry, {".avif", ".dng", ".exr", ".gif", ".heic", ".heif", ".jp2", ".jxl", ".pgm",
                              ".ppm", ".webp"}))
      other_pictures.push_back(entry);
  }
  std::ranges::sort(stills);
  std::ranges::sort(other_pictures);
}

StillHeader inspect_still(const Path& path) {
  const std::string bytes = read_bytes(path, "picture", kMaxMegabytes);
  const bool is_bmp = bytes.starts_with("BM"),
             is_tiff = bytes.starts_with("II*\0"sv) || bytes.starts_with("MM\0*"sv);
  const Header header = bytes.starts_with(kJpegStart)  ? jpeg_header(bytes)
                        : bytes.starts_with(kPngStart) ? png_header(bytes)
                        : is_bmp                       ? bmp_header(bytes)
                        : is_tiff                      ? tiff_header(bytes)
                                                       : Header{};
  if (header.size) check_size(*header.size, path.c_str());
  if (header.cut_short) throw InputError("{} is cut short. Copy it again.", path.string());
  if (header.cmyk) throw InputError("{} is in CMYK, for printing. Save it in RGB.", path.string());
  if (header.holds_jpeg)
    throw InputError("{} is a TIFF compressed as JPEG. Save it as PNG or JPEG.", path.string());
  if (header.has_more_pages)
    throw InputError("{} has several pages. Save each as a file of its own, as TIFF or PNG.", path.string());
  return {is_tiff ? header.turn : turn_of(header.exif),
          is_bmp    ? "bmp"
          : is_tiff ? "tiff"
                    : "",
          bytes.size(), header.size.value_or(Size()), header.size && bytes.starts_with(kJpegStart)};
}

std::string_view first_jpeg(std::string_view stream) {
  stream.remove_prefix(std::min(stream.find("\xff\xd8\xff"sv), stream.size()));
  if (stream.empty()) return {};
  std::string_view scan = stream;
  take_jpeg_header(scan);
  const size_t end = scan.find(kJpegEnd);
  return end == std::string_view::npos
             ? ""
             : stream.substr(0, stream.size() - scan.size() + end + kJpegEnd.size());
}

std::optional<Size> jpeg_size(std::string_view bytes) {
  return bytes.starts_with(kJpegStart) ? take_jpeg_header(bytes).size : std::nullopt;
}

}  // namespace beltvision::cli
