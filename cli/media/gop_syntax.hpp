// Where an H.264 or H.265 stream may be cut, so that each part decodes alone.
#pragma once

#include "cli/media/side_coder.hpp"
#include "elements/coding/slices.hpp"

namespace beltvision::cli {

class GopSyntax {
 public:
  struct Packet {
    bool is_idr = false;  // no later picture refers to an earlier one, which other key frames do not promise
    bool changes_parameters = false;
  };

  // Nothing for another codec, or unless each packet is a picture.
  static std::optional<GopSyntax> of(GstCaps* caps);

  // For each packet of the stream, in turn.
  Packet read(GstBuffer* packet);
  // For packets that start with an IDR picture and change no parameters: the same, with the parameter sets in
  // front. Nothing if they need others, or a loss shows in them.
  [[nodiscard]] std::optional<Buffers> standing_alone(Buffers packets) const;

 private:
  // Up to the size of a unit's length. It is empty with start codes.
  [[nodiscard]] std::string_view framing() const;

  bool is_h264_ = false;
  std::string codec_data_;
  std::vector<std::string> parameter_sets_;  // of the latest packet that changed them
};

}  // namespace beltvision::cli
