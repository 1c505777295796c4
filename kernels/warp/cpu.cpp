#include "kernels/warp/warp.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/warp/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beltvision::warping::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <int Channels>
void warp_checked(const PlaneJob& job, int y, Span columns) {
  uint8_t* out = job.target.row(y);
  for (int x = columns.begin; x < columns.end; ++x) {
    const Spot spot = locate(job.map, static_cast<float>(x), static_cast<float>(y));
    for (int c = 0; c < Channels; ++c) {
      out[x * Channels + c] = static_cast<uint8_t>(blend(checked_taps<Channels>(job, spot, c), spot));
    }
  }
}

// Without fused multiply-adds, vectors would round otherwise than locate() does.
#if HWY_NATIVE_FMA

using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;

// Blends one channel. Each word of `top` and `bottom` starts with a pixel and its right neighbour.
template <int Channels, int Channel>
hn::Vec<Ints> blend_channel(hn::Vec<Ints> top, hn::Vec<Ints> bottom, hn::Vec<Ints> right, hn::Vec<Ints> down) {
  const Ints ints;
  const auto across = [&](hn::Vec<Ints> word) {
    const auto first = hn::And(hn::ShiftRight<8 * Channel>(word), hn::Set(ints, 0xff));
    const auto second = hn::And(hn::ShiftRight<8 * (Channel + Channels)>(word), hn::Set(ints, 0xff));
    return hn::Add(hn::ShiftLeft<kFractionBits>(first), hn::Mul(hn::Sub(second, first), right));
  };
  const auto upper = across(top);
  const auto sum = hn::Add(hn::ShiftLeft<kFractionBits>(upper), hn::Mul(hn::Sub(across(bottom), upper), down));
  return hn::ShiftRight<2 * kFractionBits>(hn::Add(sum, hn::Set(ints, kOne * kOne / 2)));
}

// Returns the number of pixels done.
template <int Channels>
int warp_vectors(const PlaneJob job, int y) {
  using Pixel = std::conditional_t<Channels == 1, uint8_t, uint16_t>;
  const Floats floats;
  const Ints ints;
  const hn::Rebind<Pixel, Ints> pixels;
  const int lanes = static_cast<int>(hn::Lanes(floats));
  const PlaneMap& m = job.map;
  const auto row_start = [&](int i) { return hn::Set(floats, fmaf(m[i + 1], static_cast<float>(y), m[i + 2])); };
  const auto u_start = row_start(0);
  const auto v_start = row_start(3);
  const auto depth_start = row_start(6);
  const auto between = [&](hn::Vec<Ints> value, int first, int last) {
    return hn::And(hn::Gt(value, hn::Set(ints, first - 1)), hn::Lt(value, hn::Set(ints, last + 1)));
  };
  const auto whole_of = [&](hn::Vec<Ints> bits) {  // a negative float stays far outside, as in whole()
    return hn::Sub(hn::ShiftRight<kFractionBits>(bits), hn::Set(ints, kOrigin));
  };
  auto* out = reinterpret_cast<Pixel*>(job.target.row(y));

  int x = 0;
  for (auto xs = hn::Iota(floats, 0); x + lanes <= job.target.width;
       x += lanes, xs = hn::Add(xs, hn::Set(floats, static_cast<float>(lanes)))) {
    const auto depth = hn::MulAdd(hn::Set(floats, m[6]), xs, depth_start);
    const auto scale = hn::Div(hn::Set(floats, 1), depth);
    const auto shift = hn::Set(floats, kMantissaShift);
    const auto u = hn::BitCast(ints, hn::MulAdd(hn::MulAdd(hn::Set(floats, m[0]), xs, u_start), scale, shift));
    const auto v = hn::BitCast(ints, hn::MulAdd(hn::MulAdd(hn::Set(floats, m[3]), xs, v_start), scale, shift));
    const auto column = whole_of(u);
    const auto row = whole_of(v);
    const auto seen = hn::RebindMask(ints, hn::Gt(depth, hn::Set(floats, kMinDepth)));
    // A gather reads four bytes, which must all lie in the row.
    const auto inside =
        hn::And(between(column, 0, job.source.width - 4 / Channels), between(row, 0, job.source.height - 2));
    if (hn::AllTrue(ints, hn::And(seen, inside))) {
      const auto offsets = hn::Add(hn::Mul(row, hn::Set(ints, job.source.pitch)), hn::ShiftLeft<Channels - 1>(column));
      const auto top = hn::GatherOffset(ints, reinterpret_cast<const int32_t*>(job.source.row(0)), offsets);
      const auto bottom = hn::GatherOffset(ints, reinterpret_cast<const int32_t*>(job.source.row(1)), offsets);
      const auto right = hn::And(u, hn::Set(ints, kOne - 1));
      const auto down = hn::And(v, hn::Set(ints, kOne - 1));
      auto result = blend_channel<Channels, 0>(top, bottom, right, down);
      if constexpr (Channels == 2) {
        result = hn::Or(result, hn::ShiftLeft<8>(blend_channel<Channels, 1>(top, bottom, right, down)));
      }
      hn::StoreU(hn::DemoteTo(pixels, result), pixels, out + x);
    } else if (hn::AllFalse(ints, hn::And(between(column, -1, job.source.width - 1),
                                          between(row, -1, job.source.height - 1)))) {
      hn::StoreU(hn::Set(pixels, static_cast<Pixel>(job.border)), pixels, out + x);
    } else {
      warp_checked<Channels>(job, y, {x, x + lanes});
    }
  }
  return x;
}

#else

template <int Channels>
int warp_vectors(const PlaneJob& /*job*/, int /*y*/) {
  return 0;
}

#endif

void warp_plane(const PlaneJob& job) {
  for (int y = 0; y < job.target.height; ++y) {
    if (job.channels == 1) {
      warp_checked<1>(job, y, {warp_vectors<1>(job, y), job.target.width});
    } else {
      warp_checked<2>(job, y, {warp_vectors<2>(job, y), job.target.width});
    }
  }
}

}  // namespace beltvision::warping::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beltvision {
namespace warping {
HWY_EXPORT(warp_plane);
}

void cpu::warp(Device& /*device*/, std::span<const warping::PlaneJob> jobs) {
  using namespace warping;
  for (const PlaneJob& job : jobs) HWY_DYNAMIC_DISPATCH(warp_plane)(job);
}

}  // namespace beltvision
#endif
