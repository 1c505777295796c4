// Warps video frames. Pixel centres are whole numbers.
#pragma once

#include <memory>

#include "kernels/core/image.hpp"
#include "kernels/warp/geometry.hpp"
#include "kernels/warp/options.hpp"

namespace beltvision {

struct WarpParams {
  Mapping to_source;
  uint8_t black = 0;  // 16 in limited range
  // Where the first chroma sample lies, in luma pixels, in both pictures.
  Point chroma_site{0.5, 0.5};
  Method method = Method::bilinear;
  Border border = Border::constant;
  uint32_t border_color = 0xff000000;  // alpha, red, green and blue
  LumaWeights luma_weights;
};

class Warp {
 public:
  // Prepares for targets of one format. Another works too, and is prepared for in each run.
  explicit Warp(const WarpParams& params, PixelFormat target_format = PixelFormat::gray8);

  // For many frames of one size: works the lens out once, into a table of 8 bytes a pixel, where that is
  // quicker. It allocates and waits. Later runs give the same bits, and must be on a device that can read
  // this one's memory.
  void prepare(const DevicePtr& device, Size target);

  // The pictures must not overlap. Their formats may differ in the order of samples, and either may lack
  // chroma or alpha. A 16-bit target may use more of its bits than the source, whose values then move up.
  // Colours are not converted.
  void run(Device& device, const ConstImage& source, const Image& target) const;

 private:
  void run_prepared(Device& device, const ConstImage& source, const Image& target) const;

  WarpParams params_;
  PixelFormat format_;
  Mapping chroma_to_source_;
  Size prepared_size_;
  std::shared_ptr<const Array<uint32_t>> tables_;  // luma's, then chroma's
};

}  // namespace beltvision
