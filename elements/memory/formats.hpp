// The video formats that the elements take, in their order of preference.
#pragma once

#include <gst/video/video.h>

#include "kernels/core/pixel_format.hpp"

namespace beltvision {

struct KnownFormat {
  GstVideoFormat video;
  PixelFormat pixels;
  // What a filter makes of a format that GStreamer's CUDA memory lacks. It loses nothing.
  GstVideoFormat stand_in = GST_VIDEO_FORMAT_UNKNOWN;
};

inline constexpr std::array<KnownFormat, 18> kKnownFormats{{
    {GST_VIDEO_FORMAT_NV12, PixelFormat::nv12},
    {GST_VIDEO_FORMAT_I420, PixelFormat::i420},
    {GST_VIDEO_FORMAT_GRAY8, PixelFormat::gray8, GST_VIDEO_FORMAT_NV12},
    {GST_VIDEO_FORMAT_YUY2, PixelFormat::yuy2},
    {GST_VIDEO_FORMAT_P010_10LE, PixelFormat::p010},
    {GST_VIDEO_FORMAT_P016_LE, PixelFormat::p016},
    {GST_VIDEO_FORMAT_GRAY16_LE, PixelFormat::gray16, GST_VIDEO_FORMAT_P016_LE},
    {GST_VIDEO_FORMAT_GRAY16_BE, PixelFormat::gray16_be, GST_VIDEO_FORMAT_P016_LE},
    {GST_VIDEO_FORMAT_RGBA, PixelFormat::rgba},
    {GST_VIDEO_FORMAT_BGRA, PixelFormat::bgra},
    {GST_VIDEO_FORMAT_ARGB, PixelFormat::argb},
    {GST_VIDEO_FORMAT_ABGR, PixelFormat::abgr},
    {GST_VIDEO_FORMAT_RGBx, PixelFormat::rgbx},
    {GST_VIDEO_FORMAT_BGRx, PixelFormat::bgrx},
    {GST_VIDEO_FORMAT_xRGB, PixelFormat::xrgb, GST_VIDEO_FORMAT_RGBx},
    {GST_VIDEO_FORMAT_xBGR, PixelFormat::xbgr, GST_VIDEO_FORMAT_BGRx},
    {GST_VIDEO_FORMAT_RGB, PixelFormat::rgb},
    {GST_VIDEO_FORMAT_BGR, PixelFormat::bgr},
}};

}  // namespace beltvision
