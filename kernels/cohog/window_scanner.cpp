#include "kernels/cohog/window_scanner.hpp"

#include <algorithm>

#include "kernels/core/each.hpp"
#include "kernels/core/error.hpp"

namespace beltvision {
namespace {

using cohog::ResizeJob;

// Past a side, OpenCV gives a column's whole weight to the edge, but keeps a row's two weights.
std::vector<ResizeJob::Taps> taps_between(int from, int to, bool columns) {
  std::vector<ResizeJob::Taps> taps;
  const double step = 1 / (static_cast<double>(to) / from);
  for (int i = 0; i < to; ++i) {
    const auto at = static_cast<float>((i + 0.5) * step - 0.5);
    const int first = static_cast<int>(std::floor(at));
    const float part = columns && (first < 0 || first >= from - 1) ? 0 : at - static_cast<float>(first);
    taps.push_back({clamped(first, 0, from - 1), clamped(first + 1, 0, from - 1),
                    static_cast<int>(std::lrint((1 - part) * 2048)),
                    static_cast<int>(std::lrint(part * 2048))});
  }
  return taps;
}

void check(const DescriptorLayout& layout, const LinearModel& model, const WindowSearch& search) {
  layout.check();
  if (model.weights.size() != static_cast<size_t>(layout.length())) {
    throw InputError(
        "The model has {} weights, and {} bins with {}x{} blocks need {}. Give the bins and blocks that it "
        "was trained with.",
        model.weights.size(), layout.gradient.orientations.bins, layout.blocks.width, layout.blocks.height,
        layout.length());
  }
  if (!std::isfinite(model.bias) ||
      !std::all_of(model.weights.begin(), model.weights.end(), [](double w) { return std::abs(w) < 1e30; }))
    throw InputError("A weight of the model is NaN, infinite or past 1e30. Train it again.");
  if (search.stride.width < 1 || search.stride.height < 1 || !(search.scale_factor >= 1.01))
    throw InputError(
        "The search would never end. Give strides of at least 1, and a scale factor of at least 1.01.");
  if (search.min_height < 1 || search.min_height > search.max_height)
    throw InputError("No height lies from {} to {} pixels. Give a rising range above 0.", search.min_height,
                     search.max_height);
}

}  // namespace

WindowScanner::WindowScanner(const DevicePtr& device, Size picture, const DescriptorLayout& layout,
                             const LinearModel& model, const WindowSearch& search)
    : picture_(picture), layout_(layout), stride_(search.stride), bias_(model.bias) {
  check(layout, model, search);
  const auto [least, most] = std::minmax_element(model.weights.begin(), model.weights.end());
  int exponent = 0;
  std::frexp(std::max({-*least, *most, 1e-200}), &exponent);
  unit_ = std::ldexp(1, exponent - 30);
  std::vector<int32_t> whole(model.weights.size());
  std::transform(model.weights.begin(), model.weights.end(), whole.begin(),
                 [&](double w) { return std::lround(w / unit_); });
  weights_ = Array<int32_t>(device, whole);

  // In single precision, as in libcohog: the last bit decides a level's size.
  const auto scale_for = [&](int height) {
    return static_cast<float>(1.0 * layout.window().height / height);
  };
  float scale = scale_for(search.max_height);
  while (scale <= scale_for(search.min_height)) {
    add_level(device, scale);
    scale *= static_cast<float>(search.scale_factor);
  }
  if (levels_.empty()) return;
  small_ = ImageBuffer(device, levels_.back().size);
  bins_ = ImageBuffer(device, levels_.back().size);
  sums_ = Array<cohog::WindowSum>(
      device, static_cast<size_t>(levels_.back().windows.width) * levels_.back().windows.height);
}

void WindowScanner::add_level(const DevicePtr& device, float scale) {
  const auto scaled = [&](int side) {
    return static_cast<int>(at_most(static_cast<float>(side) * scale, 1e9F));
  };
  const Size size{scaled(picture_.width), scaled(picture_.height)};
  const Size spare{size.width - layout_.window().width, size.height - layout_.window().height};
  if (spare.width <= 0 || spare.height <= 0)
    return;  // libcohog's windows never touch the right or the bottom
  check_size(size, "The picture, scaled for the least height,");
  const Size windows{(spare.width - 1) / stride_.width + 1, (spare.height - 1) / stride_.height + 1};
  capacity_ += windows.width * windows.height;
  if (capacity_ > kMaxBoxes)
    throw InputError(
        "The search has more than {} windows. Raise the least height, the strides or the scale factor.",
        kMaxBoxes);
  levels_.push_back({scale,
                     size,
                     windows,
                     {device, taps_between(picture_.width, size.width, true)},
                     {device, taps_between(picture_.height, size.height, false)}});
}

void WindowScanner::run(ConstPlane luma, float threshold, const DetectionList& candidates) {
  check_argument(luma.size() == picture_ && candidates.capacity() >= capacity_,
                 "a scanner was given another picture size or a shorter list than it was made for");
  Device& device = *weights_.device();
  device.clear(candidates.count(), sizeof(int32_t));
  int first_index = 0;
  for (const Level& level : levels_) {
    const auto part_of = [&](const ImageBuffer& image) {
      return Plane{image.luma().data, level.size.width, level.size.height, image.luma().pitch};
    };
    const auto [across, down] = level.windows;
    each(device, {level.size.width, level.size.height},
         ResizeJob{luma, part_of(small_), level.columns.data(), level.rows.data()});
    orient(device, part_of(small_), layout_.gradient, part_of(bins_), {});
    each(device, {across, down, layout_.window().height - 2},
         cohog::WindowRowJob{part_of(bins_), layout_, stride_, weights_.data(), sums_.data(), across});
    each(device, {across, down},
         cohog::WindowListJob{sums_.data(), across, first_index, layout_.window(), stride_, level.scale,
                              unit_, bias_, threshold, candidates.items(), candidates.count()});
    first_index += across * down;
  }
}

}  // namespace beltvision
