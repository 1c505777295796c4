// Bilinear perspective warp with a black border. Pixel centres are whole numbers.
#pragma once

#include <span>

#include "kernels/core/homography.hpp"
#include "kernels/core/image.hpp"
#include "kernels/warp/math.hpp"

namespace beltvision {

struct WarpParams {
  // From output to input pixels. Output pixels without a positive depth are beyond the horizon.
  Homography to_source;
  uint8_t black = 0;  // the border's luma: 16 in limited range
  // Where the first chroma sample lies, in luma pixels, in both pictures.
  Point chroma_site{0.5, 0.5};
};

class Warp {
 public:
  explicit Warp(const WarpParams& params);

  // The two pictures have the same format, or the source is grey; they must not overlap.
  void run(Device& device, const ConstImage& source, const Image& target) const;

 private:
  warping::PlaneMap luma_map_, chroma_map_;
  uint8_t black_;
};

namespace cpu {
void warp(Device& device, std::span<const warping::PlaneJob> jobs);
}
namespace cuda {
void warp(Device& device, std::span<const warping::PlaneJob> jobs);
}

}  // namespace beltvision
