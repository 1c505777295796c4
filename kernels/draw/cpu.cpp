// What a Patch paints, but a stroke at a time and row by row. A lane is the next sample in memory, whichever
// component that is, so every format is loaded and stored in whole vectors.
#include <algorithm>

#include "kernels/draw/draw.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/draw/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beltvision::drawing::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int kMostLanes = 16;
using Floats = hn::CappedTag<float, kMostLanes>;
using Ints = hn::RebindToSigned<Floats>;
using Values = hn::Vec<Floats>;
using Words = hn::Vec<Ints>;

HWY_INLINE Values all(float value) { return hn::Set(Floats(), value); }

// clamped() from 0 to 1, which gives 0 for a NaN.
HWY_INLINE Values share_of(Values values) {
  return hn::Min(hn::IfThenElseZero(hn::Gt(values, all(0)), values), all(1));
}

// How much of each sample the stroke covers, with its smooth edge.
HWY_INLINE Values cover_at(const Spine& spine, float reach, Values x, float y) {
  const auto right = hn::Sub(x, all(spine.x));
  const float down = y - spine.y;
  const auto t = share_of(
      hn::Mul(hn::Add(hn::Mul(right, all(spine.along_x)), all(down * spine.along_y)), all(spine.scale)));
  const auto dx = hn::Sub(right, hn::Mul(t, all(spine.along_x)));
  const auto dy = hn::Sub(all(down), hn::Mul(t, all(spine.along_y)));
  const auto squared = hn::Add(hn::Mul(dx, dx), hn::Mul(dy, dy));
  return hn::IfThenElseZero(hn::Lt(squared, all(reach * reach)),
                            share_of(hn::Sub(all(reach), hn::Sqrt(squared))));
}

// The order of the samples in the rows of one plane.
struct Interleaving {
  static constexpr int kPeriod = 12, kLength = kPeriod + kMostLanes;  // samples
  static constexpr int kNoInk = 3;

  Interleaving(const Image& image, int plane) {
    const PixelLayout layout = image.layout();
    const int bytes = layout.sample_bytes();
    for (auto& row : inks) row.fill(kNoInk);
    for (int c = 0; c < at_most(layout.count, kNoInk); ++c) {
      if (layout.components[c].plane != plane) continue;
      const int step = layout.components[c].step / bytes;
      const int columns = c == 0 ? 1 : layout.chroma_columns;
      pixels_across = kPeriod / step * columns;
      pixels_down = c == 0 ? 1 : layout.chroma_rows;
      for (int x = 0, i = layout.components[c].offset / bytes; i < kLength; ++x, i += step) {
        centres[i] = centre_of(x, columns);
        for (const int y : {0, 1})
          inks[y][i] = image.sensor.mosaic == Mosaic::none ? c : filter_at(image.sensor.mosaic, x, y);
      }
    }
  }

  int pixels_across = 0, pixels_down = 0;  // of a period, and of a row
  std::array<float, kLength> centres{};
  std::array<std::array<int32_t, kLength>, 2> inks{};  // which of the three, in even rows and in odd ones
};

// Weights are of 255. The sums stay below 2^24, so floats hold them, and the quotient's floor, exactly.
template <class Sample>
HWY_INLINE void mix(const PixelLayout& layout, Values inks, Words weights, Sample* samples) {
  const hn::Rebind<Sample, Ints> stored;
  const auto in_order = [&](Words words) HWY_ATTR {
    if (sizeof(Sample) == 1 || !layout.big_endian) return words;
    return hn::Or(hn::ShiftRight<8>(words), hn::ShiftLeft<8>(hn::And(words, hn::Set(Ints(), 0xff))));
  };
  const auto before = in_order(hn::PromoteTo(Ints(), hn::LoadU(stored, samples)));
  const auto share = hn::ConvertTo(Floats(), weights);
  const auto sum = hn::Add(hn::Mul(hn::ConvertTo(Floats(), before), hn::Sub(all(255), share)),
                           hn::Add(hn::Mul(inks, share), all(127)));
  auto after = hn::ConvertTo(Ints(), hn::Div(sum, all(255)));
  if constexpr (sizeof(Sample) > 1) {
    after = hn::IfThenElse(hn::Eq(weights, hn::Zero(Ints())), before,
                           hn::And(after, hn::Set(Ints(), 0xffff << layout.shift())));
  }
  hn::StoreU(hn::DemoteTo(stored, in_order(after)), stored, samples);
}

// Of `count` samples, those between two coordinates and `reach` beyond them.
HWY_INLINE Span samples_near(float from, float to, float reach, float per_pixel, int count) {
  const auto limited = [&](float at) {
    return static_cast<int>(clamped(at * per_pixel, 0.F, static_cast<float>(count)));
  };
  return {limited(at_most(from, to) - reach), limited(at_least(from, to) + reach + 2)};
}

template <class Sample>
HWY_FLATTEN void paint_plane(std::span<const Stroke> strokes, const Image& image, int index) {
  const PixelLayout layout = image.layout();
  const Plane plane = image.planes[index];
  const Interleaving order(image, index);
  const int length = row_bytes(image.format, index, plane.width) / layout.sample_bytes();
  const int lanes = static_cast<int>(hn::Lanes(Floats()));
  const float per_column = Interleaving::kPeriod / static_cast<float>(order.pixels_across);
  const float per_row = 1 / static_cast<float>(order.pixels_down);
  const auto width = all(static_cast<float>(image.size().width));  // a pair of packed pixels may be cut

  for (const Stroke s : strokes) {
    const Brush brush(s, layout, image.sensor.mosaic);
    const Spine& spine = brush.spine;
    const auto ink = [&](int c) HWY_ATTR { return all(static_cast<float>(brush.inks[c])); };
    const auto first_ink = ink(0), second_ink = ink(1), third_ink = ink(2);
    const float room = s.radius + 1, rise = 1 / spine.along_y;
    const auto x_at = [&](float y) { return s.x0 + spine.along_x * clamped((y - s.y0) * rise, 0.F, 1.F); };
    const Span rows = samples_near(s.y0, s.y1, room, per_row, plane.height);
    for (int row = rows.begin; row < rows.end; ++row) {
      const float y = centre_of(row, order.pixels_down);
      auto* samples = reinterpret_cast<Sample*>(plane.row(row));
      const Span near = samples_near(x_at(y - room), x_at(y + room), room + 1, per_column, length);
      for (int first = near.begin; first < near.end; first += lanes) {
        const int period = first / Interleaving::kPeriod, phase = first % Interleaving::kPeriod;
        const auto x = hn::Add(hn::LoadU(Floats(), &order.centres[phase]),
                               all(static_cast<float>(period * order.pixels_across)));
        const auto which = hn::LoadU(Ints(), &order.inks[row % 2][phase]);
        const auto is = [&](int c)
                            HWY_ATTR { return hn::RebindMask(Floats(), hn::Eq(which, hn::Set(Ints(), c))); };
        const auto inks = hn::IfThenElse(is(0), first_ink, hn::IfThenElse(is(1), second_ink, third_ink));
        const auto opacity =
            hn::IfThenElseZero(hn::AndNot(is(Interleaving::kNoInk), hn::Lt(x, width)), all(brush.opacity));
        const auto weights = hn::ConvertTo(Ints(), hn::Mul(cover_at(spine, brush.reach, x, y), opacity));
        if (first + lanes <= length) {
          mix(layout, inks, weights, samples + first);
          continue;
        }
        std::array<Sample, kMostLanes> last{};
        std::copy(samples + first, samples + length, last.begin());
        mix(layout, inks, weights, last.data());
        std::copy_n(last.begin(), length - first, samples + first);
      }
    }
  }
}

void paint_strokes(std::span<const Stroke> strokes, const Image& image) {
  for (int plane = 0; plane < plane_count(image.format); ++plane)
    (image.layout().sample_bytes() > 1 ? paint_plane<uint16_t> : paint_plane<uint8_t>)(strokes, image, plane);
}

}  // namespace beltvision::drawing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beltvision {
namespace drawing {
HWY_EXPORT(paint_strokes);
}  // namespace drawing

void cpu::paint(Device& /*device*/, std::span<const Stroke> strokes, const Stroke* /*groups*/,
                const Image& image) {
  using namespace drawing;
  HWY_DYNAMIC_DISPATCH(paint_strokes)(strokes, image);
}

}  // namespace beltvision
#endif
