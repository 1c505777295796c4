// Deals a recording out to several decoders by its groups of pictures (GOPs), since one decoder keeps only
// one of a card's engines busy.
//
// The decoder that GStreamer chose stays in the pipeline. A probe holds its packets back, cuts them at IDR
// pictures into runs, and has copies of the decoder work on those ahead. Their pictures leave by its source
// pad, in order. A run about which there is any doubt goes to that decoder after all, and so does the run
// before, so that it meets each fault, error and change of format as it would have alone.
#pragma once

#include <atomic>

#include "elements/base/ref.hpp"

namespace beltvision::cli {

inline constexpr int kMaxDecoders = 64;
// For the pictures that are decoded ahead. On a card they also take no more than a quarter of what is free.
inline constexpr size_t kHostBytesAhead = size_t{1} << 30, kCardBytesAhead = size_t{8} << 30;

struct Decoders {
  int count = 1;             // 0: as many as keep the hardware busy
  int shared_by = 1;         // the inputs that play at once, and share the engines, the cores and the memory
  uintmax_t file_bytes = 0;  // which tell how many are worth starting
};

// For any element of a decodebin that reads a file. It does nothing unless that is a decoder that may be
// helped, and must be the first to put a probe on it.
// It sets `has_dealt`, which must outlast the decoder, before a side decoder's first picture leaves.
void deal_out(GstElement* element, Decoders wanted, std::atomic<bool>& has_dealt);

}  // namespace beltvision::cli
