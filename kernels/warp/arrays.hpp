// Warps batches of arrays, of any sample type, strides and number of channels.
#pragma once

#include <vector>

#include "kernels/warp/geometry.hpp"
#include "kernels/warp/options.hpp"

namespace beltvision {

inline constexpr int kMaxArraySide = 1 << 24;

// Images, rows, columns and channels. Strides are in bytes.
template <class Void>
struct ImageArrayOf {
  Void* data;
  SampleType type;
  std::array<int, 4> shape;
  std::array<ptrdiff_t, 4> strides;

  [[nodiscard]] Size size() const { return {shape[2], shape[1]}; }
};
using ImageArray = ImageArrayOf<void>;
using ConstImageArray = ImageArrayOf<const void>;

// Target i shows source images[i] through to_source[i].
struct ArrayWarp {
  std::vector<int> images;
  std::vector<Homography> to_source;
  Method method = Method::bilinear;
  Border border = Border::constant;
  std::vector<double> border_values{0};  // one for all channels, or one for each
  std::optional<Lens> lens;
};

// Both arrays lie on the device, and must not overlap. Throws an InputError if they do not fit each other.
void warp_arrays(const DevicePtr& device, const ConstImageArray& source, const ImageArray& target,
                 const ArrayWarp& how);

// The transpose of that warp, for floats: `target` is a loss's gradient, and that of the source is added to
// `source`. A GPU adds in no fixed order.
void add_warp_gradient(Device& device, const ImageArray& source, const ConstImageArray& target,
                       const ArrayWarp& how);

}  // namespace beltvision
