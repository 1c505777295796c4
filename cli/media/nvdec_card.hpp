// What a card offers for decoding, which GStreamer does not tell.
#pragma once

#include <gst/gst.h>

namespace beltvision::cli {

struct NvdecCard {
  int engines = 1;
  size_t free_bytes = 0;

  // For the CUDA context of one of its decoders, which has loaded NVIDIA's libraries.
  static NvdecCard of(GstContext* context);
};

}  // namespace beltvision::cli
