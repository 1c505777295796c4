#include "kernels/warp/warp.hpp"

#include "kernels/core/arguments.hpp"
#include "kernels/warp/resample.hpp"

namespace beltvision {
namespace {

using warping::Part;

// A component of a colour, as the picture stores it.
double stored_value(uint32_t argb, const WarpParams& params, const PixelLayout& layout, int component) {
  const auto share = [&](int shift) { return (argb >> shift & 0xff) / 255.0; };
  if (component == 3) return layout.alpha ? argb >> 24 : 255;
  const auto [red, blue] = params.luma_weights;
  const double luma = red * share(16) + (1 - red - blue) * share(8) + blue * share(0);
  const double step = 1 << (layout.bits - 8);  // of an 8-bit level
  const double most = (1 << layout.bits) - 1;
  double value = 0;
  if (layout.rgb || component == 0) {
    const double level = layout.rgb ? share(16 - 8 * component) : luma;
    value = params.black == 0 ? level * most : (params.black + 219 * level) * step;
  } else {
    const double level =
        component == 1 ? (share(0) - luma) / (2 - 2 * blue) : (share(16) - luma) / (2 - 2 * red);
    value = 128 * step + level * (params.black == 0 ? most : 224 * step);
  }
  return clamped(std::round(value), 0.0, most) * (1 << layout.shift());
}

Mapping in_chroma_pixels(const WarpParams& params, const PixelLayout& layout) {
  const Point site{layout.chroma_columns > 1 ? params.chroma_site.x : 0,
                   layout.chroma_rows > 1 ? params.chroma_site.y : 0};
  const Homography to_luma =
      Homography::translation(site) * Homography::scaling(layout.chroma_columns, layout.chroma_rows);
  const Homography to_chroma = to_luma.inverse();
  const std::optional<Lens>& lens = params.to_source.lens;
  return {to_chroma * params.to_source.homography * to_luma,
          lens ? std::optional(lens->after(to_chroma)) : lens};
}

// Components that are interleaved in both pictures are warped together.
bool join(Part& part, const Part& next) {
  const auto alike = [](const auto& a, const auto& b) {
    return a.data == b.data && a.pixel_step == b.pixel_step;
  };
  if (!alike(part.source, next.source) || !alike(part.target, next.target)) return false;
  part.source.offsets[part.channels] = next.source.offsets[0];
  part.target.offsets[part.channels] = next.target.offsets[0];
  part.border_values[part.channels++] = next.border_values[0];
  return true;
}

bool has_chroma(const PixelLayout& layout) { return layout.count > 1 && !layout.rgb; }

int table_columns(Size plane) { return round_up(plane.width, warping::Table::kColumnsAtOnce); }
size_t table_words(Size plane) { return size_t{2} * table_columns(plane) * plane.height; }

warping::Table table_in(const Array<uint32_t>& tables, Size picture, PixelFormat format, bool chroma) {
  return {tables.data() + (chroma ? table_words(picture) : 0),
          table_columns(plane_size(picture, chroma ? 1 : 0, format))};
}

}  // namespace

Warp::Warp(const WarpParams& params, PixelFormat target_format) : params_(params), format_(target_format) {
  const PixelLayout layout = layout_of(format_);
  if (has_chroma(layout)) chroma_to_source_ = in_chroma_pixels(params, layout);
}

void Warp::prepare(const DevicePtr& device, Size target) {
  check_size(target, "The warped picture");
  tables_.reset();
  const PixelLayout layout = layout_of(format_);
  if (!params_.to_source.lens || params_.method != Method::bilinear || layout.sample_bytes() > 1 ||
      at_least(target.width, target.height) > kMaxQuickSide)
    return;
  const Size chroma = has_chroma(layout) ? plane_size(target, 1, format_) : Size{};
  auto tables = std::make_shared<const Array<uint32_t>>(device, table_words(target) + table_words(chroma));
  const DeviceScope scope(*device);
  warping::fill_table(*device, params_.to_source, table_in(*tables, target, format_, false), target.height);
  if (has_chroma(layout))
    warping::fill_table(*device, chroma_to_source_, table_in(*tables, target, format_, true), chroma.height);
  device->wait();
  prepared_size_ = target;
  tables_ = std::move(tables);
}

void Warp::run(Device& device, const ConstImage& source, const Image& target) const {
  target.format == format_ ? run_prepared(device, source, target)
                           : Warp(params_, target.format).run_prepared(device, source, target);
}

void Warp::run_prepared(Device& device, const ConstImage& source, const Image& target) const {
  check_size(source.size(), "The picture to warp");
  check_size(target.size(), "The warped picture");
  const PixelLayout from = source.layout();
  const PixelLayout to = target.layout();
  const bool chroma_fits = from.count == 1 || to.count == 1 ||
                           (from.chroma_columns == to.chroma_columns && from.chroma_rows == to.chroma_rows);
  const bool depth_fits = from.sample_bytes() == to.sample_bytes() && from.bits <= to.bits;
  check_argument(from.rgb == to.rgb && depth_fits && chroma_fits && source.sensor.mosaic == Mosaic::none,
                 "a warp does not convert between colour formats");

  constexpr uint32_t kOpaqueBlack = 0xff000000;  // for a component that the source lacks
  PixelLayout border_layout = from;              // the border is blended with the source's samples
  border_layout.alpha = to.alpha;

  std::array<Part, kMaxChannels> parts;
  size_t count = 0;
  for (int c = 0; c < to.count; ++c) {
    const bool given = c < from.count && (c < 3 || from.alpha == to.alpha);
    Part part{given ? component_of(source, c) : ConstSamples{},
              component_of(target, c),
              1,
              {stored_value(given ? params_.border_color : kOpaqueBlack, params_, border_layout, c)},
              c > 0 && !to.rgb ? chroma_to_source_ : params_.to_source};
    if (tables_ && target.size() == prepared_size_)
      part.table = table_in(*tables_, prepared_size_, format_, c > 0 && !to.rgb);
    if (packs_pairs(target.format) && c == 0) part.target.width = round_up(part.target.width, 2);
    if (count == 0 || !join(parts[count - 1], part)) parts[count++] = part;
  }
  warping::resample(device, {parts.data(), count},
                    {to.sample_bytes() == 2 ? SampleType::uint16 : SampleType::uint8,
                     params_.method,
                     params_.border,
                     {from.bits, from.shift(), to.shift() + to.bits - from.bits}});
}

}  // namespace beltvision
