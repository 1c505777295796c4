#include "kernels/warp/arrays.hpp"

#include <algorithm>
#include <limits>

#include "kernels/core/arguments.hpp"
#include "kernels/core/error.hpp"
#include "kernels/warp/resample.hpp"

namespace beltvision {
namespace {

template <class Byte, class Void>
SamplesOf<Byte> channels_from(const ImageArrayOf<Void>& array, int first) {
  const ptrdiff_t step = array.strides[3];
  return {static_cast<Byte*>(array.data) + first * step,
          array.shape[1] == 0 ? 0 : array.shape[2],
          array.shape[1],
          array.strides[2],
          array.strides[1],
          array.strides[0],
          {0, step, 2 * step, 3 * step}};
}

template <class Source, class Target>
void check(const Source& source, const Target& target, const ArrayWarp& how) {
  const auto count = static_cast<size_t>(target.shape[0]);
  if (source.type != target.type || source.shape[3] != target.shape[3] || how.images.size() != count ||
      how.to_source.size() != count || std::any_of(how.images.begin(), how.images.end(), [&](int i) {
        return i < 0 || i >= source.shape[0];
      })) {
    throw InputError(
        "The arrays do not fit. Give them one type and number of channels, and each target an image and a "
        "map.");
  }
  if (std::max({source.shape[1], source.shape[2], target.shape[1], target.shape[2]}) > kMaxArraySide)
    throw InputError("An image has a side of more than {} pixels. Warp it in parts.", kMaxArraySide);
  if (how.border_values.size() != 1 && how.border_values.size() != static_cast<size_t>(source.shape[3])) {
    throw InputError("There are {} border values for {} channels. Give one, or one for each.",
                     how.border_values.size(), source.shape[3]);
  }
  if (source.type != SampleType::uint8 && source.type != SampleType::uint16) return;
  const int most = source.type == SampleType::uint8 ? 255 : 65535;
  for (const double value : how.border_values) {
    if (!(value >= 0 && value <= most && value == std::floor(value)))
      throw InputError("The image cannot hold the border value {}. Give a whole number from 0 to {}.", value,
                       most);
  }
}

template <class Void>
void check_strides_for_gpu(const ImageArrayOf<Void>& array) {
  for (const int axis : {1, 2}) {
    if (array.shape[axis] > 1 && std::abs(array.strides[axis]) > std::numeric_limits<int>::max())
      throw InputError(
          "An image's rows or columns lie 2 GiB or more apart. Copy it into an array of its own.");
  }
}

}  // namespace

void warp_arrays(const DevicePtr& device, const ConstImageArray& source, const ImageArray& target,
                 const ArrayWarp& how) {
  check(source, target, how);
  if (std::count(target.shape.begin(), target.shape.end(), 0) > 0) return;
  if (device->backend() == Backend::cuda) {
    check_strides_for_gpu(source);
    check_strides_for_gpu(target);
  }
  for (int first = 0; first < source.shape[3]; first += kMaxChannels) {
    warping::Part part{channels_from<const uint8_t>(source, first),
                       channels_from<uint8_t>(target, first),
                       std::min(source.shape[3] - first, kMaxChannels),
                       {},
                       {{}, how.lens}};
    for (int c = 0; c < part.channels; ++c)
      part.border_values[c] = how.border_values[(first + c) % how.border_values.size()];
    warping::resample_batch(*device, part, {source.type, how.method, how.border}, how.images, how.to_source);
  }
}

void add_warp_gradient(Device& device, const ImageArray& source, const ConstImageArray& target,
                       const ArrayWarp& how) {
  check(source, target, how);
  check_argument(source.type == SampleType::float32 || source.type == SampleType::float64,
                 "only floats have a gradient");
  if (std::count(source.shape.begin(), source.shape.end(), 0) > 0) return;
  for (int first = 0; first < source.shape[3]; first += kMaxChannels) {
    const warping::Part part{channels_from<const uint8_t>(target, first),
                             channels_from<uint8_t>(source, first),
                             std::min(source.shape[3] - first, kMaxChannels),
                             {},
                             {{}, how.lens}};
    warping::spread_batch(device, part, {source.type, how.method, how.border}, how.images, how.to_source);
  }
}

}  // namespace beltvision
