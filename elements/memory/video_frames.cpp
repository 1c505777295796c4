#include "elements/memory/video_frames.hpp"

#include "elements/memory/formats.hpp"
#include "kernels/core/error.hpp"

namespace beltvision {
namespace {

// GStreamer takes a video meta's strides and offsets on trust.
bool lies_in(const GstMapInfo& memory, Plane plane, int bytes_a_row) {
  const ptrdiff_t end = plane.data - memory.data + ptrdiff_t{plane.pitch} * (plane.height - 1) + bytes_a_row;
  return plane.pitch >= bytes_a_row && end <= static_cast<ptrdiff_t>(memory.size);
}

}  // namespace

bool is_cuda(GstCaps* caps, guint index) {
  return gst_caps_features_contains(gst_caps_get_features(caps, index), gst_cuda::kCapsFeature) != FALSE;
}

VideoFormat::VideoFormat(GstCaps* fixed_caps) : caps(Ref<GstCaps>::share(fixed_caps)) {
  if (!gst_video_info_from_caps(&info, fixed_caps))
    throw InputError("The caps do not describe raw video. Decode the stream first.");
  // GStreamer 1.22 forgets the siting of caps that have no colorimetry.
  if (const char* site = gst_structure_get_string(gst_caps_get_structure(fixed_caps, 0), "chroma-site"))
    info.chroma_site = gst_video_chroma_site_from_string(site);
  check_size(size(), "The picture");
  cuda_memory = is_cuda(fixed_caps, 0);
}

PixelFormat VideoFormat::pixel_format() const {
  for (const KnownFormat& known : kKnownFormats) {
    if (known.video == GST_VIDEO_INFO_FORMAT(&info)) return known.pixels;
  }
  throw InputError("{} frames cannot be read. Put videoconvert before the element.",
                   GST_VIDEO_INFO_NAME(&info));
}

uint8_t VideoFormat::black() const {
  const GstVideoColorRange range = info.colorimetry.range;
  const bool full = range == GST_VIDEO_COLOR_RANGE_0_255 ||
                    (range == GST_VIDEO_COLOR_RANGE_UNKNOWN && !GST_VIDEO_INFO_IS_YUV(&info));
  return full ? 0 : 16;
}

LumaWeights VideoFormat::luma_weights() const {
  LumaWeights weights;
  return gst_video_color_matrix_get_Kr_Kb(info.colorimetry.matrix, &weights.red, &weights.blue)
             ? weights
             : LumaWeights{};
}

Point VideoFormat::chroma_site() const {
  return {(info.chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED) != 0 ? 0 : 0.5,
          (info.chroma_site & GST_VIDEO_CHROMA_SITE_V_COSITED) != 0 ? 0 : 0.5};
}

MappedFrame::MappedFrame(GstBuffer* buffer, const VideoFormat& format, GstMapFlags access, bool on_device)
    : image_{format.pixel_format()} {
  const auto flags = static_cast<GstMapFlags>(access | (on_device ? gst_cuda::kMapOnDevice : 0) |
                                              static_cast<int>(GST_VIDEO_FRAME_MAP_FLAG_NO_REF));
  if (!gst_video_frame_map(&frame_, &format.info, buffer, flags)) {
    if (gst_cuda::context_of(buffer) != nullptr)
      throw std::runtime_error("A frame in CUDA memory could not be mapped. Memory may have run out.");
    throw InputError("A buffer of {} bytes cannot be read as a {}x{} {} frame. Check the caps of its source.",
                     gst_buffer_get_size(buffer), format.info.width, format.info.height,
                     GST_VIDEO_INFO_NAME(&format.info));
  }
  for (int i = 0; i < plane_count(image_.format); ++i) {
    const Size size = plane_size(format.size(), i);
    image_.planes[i] = {static_cast<uint8_t*>(frame_.data[i]), size.width, size.height,
                        frame_.info.stride[i]};
    if (frame_.meta == nullptr || format.cuda_memory ||
        lies_in(frame_.map[i], image_.planes[i], row_bytes(image_.format, i, size.width)))
      continue;
    gst_video_frame_unmap(&frame_);
    throw InputError(
        "A {}x{} {} frame with a stride of {} bytes does not fit its buffer, or its rows run upward. Check "
        "the video meta of its source.",
        format.info.width, format.info.height, GST_VIDEO_INFO_NAME(&format.info), image_.planes[i].pitch);
  }
}

FramePool::FramePool(const VideoFormat& format, gst_cuda::Context* context)
    : pool_(format.cuda_memory ? gst_cuda::make_pool(context) : Ref(gst_video_buffer_pool_new())),
      height_(format.info.height) {
  GstStructure* config = gst_buffer_pool_get_config(pool_.get());
  // GStreamer 1.22 misplaces the last plane of I420 in CUDA memory if the height is odd. So the memory gets a
  // row more.
  const Ref caps(gst_caps_copy(format.caps.get()));
  if (format.cuda_memory)
    gst_caps_set_simple(caps.get(), "height", G_TYPE_INT, round_up(height_, 2), nullptr);
  gst_buffer_pool_config_set_params(config, caps.get(), format.info.size, 0, 0);
  gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  if (!gst_buffer_pool_set_config(pool_.get(), config) || !gst_buffer_pool_set_active(pool_.get(), TRUE)) {
    throw std::runtime_error("A pool of frames could not be set up. Memory may have run out.");
  }
}

Ref<GstBuffer> FramePool::acquire() {
  GstBuffer* buffer = nullptr;
  if (gst_buffer_pool_acquire_buffer(pool_.get(), &buffer, nullptr) != GST_FLOW_OK) {
    throw std::runtime_error("There is no memory left for another frame.");
  }
  gst_buffer_get_video_meta(buffer)->height = height_;
  return Ref(buffer);
}

}  // namespace beltvision
