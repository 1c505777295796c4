#include "kernels/warp/warp.hpp"

#include <algorithm>

#include "kernels/core/dispatch.hpp"
#include "kernels/core/error.hpp"

namespace beltvision {
namespace {

constexpr uint8_t kNeutralChroma = 128;

warping::PlaneMap to_plane_map(const Homography& to_source) {
  const auto& m = to_source.m;
  // A positive factor changes neither the map nor its horizon, and keeps the depths far from kMinDepth.
  const double largest = std::max({std::abs(m[6]), std::abs(m[7]), std::abs(m[8])});
  warping::PlaneMap map{};
  for (size_t i = 0; i < map.size(); ++i) {
    map[i] = static_cast<float>(m[i] / largest * (i < 6 ? warping::kOne : 1));
    if (!std::isfinite(map[i])) throw InputError("The warp's matrix is not finite. Give ordinary numbers.");
  }
  return map;
}

Homography in_chroma_pixels(const WarpParams& params) {
  const Homography to_luma = Homography::translation(params.chroma_site) * Homography::scaling(2, 2);
  return to_luma.inverse() * params.to_source * to_luma;
}

}  // namespace

Warp::Warp(const WarpParams& params)
    : luma_map_(to_plane_map(params.to_source)),
      chroma_map_(to_plane_map(in_chroma_pixels(params))),
      black_(params.black) {}

void Warp::run(Device& device, const ConstImage& source, const Image& target) const {
  check_size(source.size(), "The picture to warp");
  check_size(target.size(), "The warped picture");
  if (source.format != target.format && source.format != PixelFormat::gray8) {
    throw std::invalid_argument("a warp does not convert between colour formats");
  }
  std::array<warping::PlaneJob, kMaxPlanes> jobs{};
  const size_t planes = plane_count(target.format);
  for (size_t i = 0; i < planes; ++i) {
    jobs[i] = {source.planes[i], target.planes[i], i == 0 ? luma_map_ : chroma_map_,
               channel_count(target.format, static_cast<int>(i)),
               (i == 0 ? black_ : kNeutralChroma) * 0x01010101U};
  }
  BV_DISPATCH(device, warp(device, {jobs.data(), planes}));
}

}  // namespace beltvision
