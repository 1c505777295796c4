#include "cli/media/gop_syntax.hpp"

#include <algorithm>

#include "elements/base/probes.hpp"
#include "support/byte_order.hpp"

namespace beltvision::cli {

std::optional<GopSyntax> GopSyntax::of(GstCaps* caps) {
  const GstStructure* stream = gst_caps_get_structure(caps, 0);
  GopSyntax syntax;
  syntax.is_h264_ = gst_structure_has_name(stream, "video/x-h264") != FALSE;
  if ((!syntax.is_h264_ && !gst_structure_has_name(stream, "video/x-h265")) ||
      g_strcmp0(gst_structure_get_string(stream, "alignment"), "au") != 0)
    return std::nullopt;
  const GValue* data = gst_structure_get_value(stream, "codec_data");
  if (data != nullptr && GST_VALUE_HOLDS_BUFFER(data) &&
      g_strcmp0(gst_structure_get_string(stream, "stream-format"), "byte-stream") != 0)
    syntax.codec_data_ = BufferBytes(gst_value_get_buffer(data)).view();
  return syntax;
}

std::string_view GopSyntax::framing() const {
  return std::string_view(codec_data_).substr(0, is_h264_ ? 5 : 22);
}

GopSyntax::Packet GopSyntax::read(GstBuffer* packet) {
  constexpr std::string_view kStartCode("\0\0\1", 3);
  const bool has_lengths = !codec_data_.empty();
  const size_t prefix = has_lengths ? (framing().back() & 3) + 1 : kStartCode.size();
  const BufferBytes map(packet);
  std::string_view bytes = map.view();
  if (!has_lengths) bytes.remove_prefix(std::min(bytes.find(kStartCode), bytes.size()));
  Packet found;
  std::vector<std::string> sets;
  while (bytes.size() > prefix) {
    std::string_view unit = bytes.substr(
        0, has_lengths ? prefix + big_endian(bytes.substr(0, prefix)) : bytes.find(kStartCode, prefix));
    const int type = is_h264_ ? bytes[prefix] & 31 : bytes[prefix] >> 1 & 63;
    bytes.remove_prefix(unit.size());
    found.is_idr |= is_h264_ ? type == 5 : type == 19 || type == 20;
    if (is_h264_ ? type != 7 && type != 8 : type < 32 || type > 34) continue;
    if (!has_lengths) unit = unit.substr(0, unit.find_last_not_of('\0') + 1);
    found.changes_parameters |= std::ranges::count(parameter_sets_, sets.emplace_back(unit)) == 0;
  }
  if (found.changes_parameters) parameter_sets_ = std::move(sets);
  return found;
}

std::optional<Buffers> GopSyntax::standing_alone(Buffers packets) const {
  std::string sets;
  for (const std::string& set : parameter_sets_) sets += set;
  packets.front() = Ref(gst_buffer_copy(packets.front().get()));
  if (!sets.empty()) {
    const Ref front(gst_buffer_new_memdup(sets.data(), sets.size()));
    gst_buffer_prepend_memory(packets.front().get(), gst_buffer_get_memory(front.get(), 0));
  }
  const auto reader = SliceReader::make(is_h264_ ? SliceReader::Codec::h264 : SliceReader::Codec::h265);
  // Sets in the stream may have replaced those of the caps.
  reader->configure(sets.empty() ? codec_data_ : framing());
  for (const Ref<GstBuffer>& packet : packets) {
    const std::optional<PacketFacts> facts = reader->read(BufferBytes(packet.get()).view());
    if (!facts || facts->incomplete || (&packet == packets.data() ? !facts->is_key : facts->after_loss))
      return std::nullopt;
  }
  return packets;
}

}  // namespace beltvision::cli
