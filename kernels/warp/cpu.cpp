#include "kernels/warp/planes.hpp"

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
#if HWY_NATIVE_FMA && !HWY_HAVE_SCALABLE

// Eight neighbours in the output mostly read 16 bytes of two or three rows. Shuffling those is far cheaper
// than gathering.
using Floats = hn::CappedTag<float, 8>;
using Ints = hn::RebindToSigned<Floats>;
using Words = hn::Vec<Ints>;
constexpr int kLanes = hn::MaxLanes(Floats());
constexpr int kRun = 32 * kLanes;

// A run of pixels' source coordinates, times kOne. Those beyond the horizon are far outside.
struct Coordinates {
  std::array<int32_t, kRun> u, v;
};

void locate_run(const PlaneMap& m, int x, int y, int length, Coordinates& out) {
  const Floats floats;
  const Ints ints;
  const auto row_start = [&](int i) {
    return hn::Set(floats, fmaf(m[i + 1], static_cast<float>(y), m[i + 2]));
  };
  const std::array starts{row_start(0), row_start(3), row_start(6)};
  const std::array steps{hn::Set(floats, m[0]), hn::Set(floats, m[3]), hn::Set(floats, m[6])};
  auto xs = hn::Iota(floats, static_cast<float>(x));
  for (int i = 0; i < length; i += kLanes, xs = hn::Add(xs, hn::Set(floats, kLanes))) {
    const auto depth = hn::MulAdd(steps[2], xs, starts[2]);
    const auto scale = hn::Div(hn::Set(floats, 1), depth);
    const auto coordinate = [&](int axis) {
      const auto shifted =
          hn::MulAdd(hn::MulAdd(steps[axis], xs, starts[axis]), scale, hn::Set(floats, kMantissaShift));
      const auto seen = hn::IfThenElseZero(hn::Gt(depth, hn::Set(floats, kMinDepth)), shifted);
      return hn::Sub(hn::Max(hn::BitCast(ints, seen), hn::Zero(ints)), hn::Set(ints, kOrigin * kOne));
    };
    hn::StoreU(coordinate(0), ints, &out.u[i]);
    hn::StoreU(coordinate(1), ints, &out.v[i]);
  }
}

// Each word starts with a pixel and its right neighbour.
struct Pairs {
  Words top, bottom;
};

template <int Channels, int Channel>
HWY_INLINE Words blend_channel(Pairs pairs, Words u, Words v) {
  const Ints ints;
  const hn::Repartition<int16_t, Ints> shorts;
  const auto right = hn::And(u, hn::Set(ints, kOne - 1));
  const auto weights =
      hn::BitCast(shorts, hn::Or(hn::ShiftLeft<16>(right), hn::Sub(hn::Set(ints, kOne), right)));
  const auto across = [&](Words word) {
    const auto spread = Channels == 1 ? hn::Or(hn::And(word, hn::Set(ints, 0xff)), hn::ShiftLeft<8>(word))
                                      : hn::ShiftRight<8 * Channel>(word);
    auto odd = hn::Zero(ints);
    const auto even = hn::ReorderWidenMulAccumulate(
        ints, hn::BitCast(shorts, hn::And(spread, hn::Set(ints, 0xff00ff))), weights, hn::Zero(ints), odd);
    return hn::RearrangeToOddPlusEven(even, odd);
  };
  const auto upper = across(pairs.top);
  const auto down = hn::And(v, hn::Set(ints, kOne - 1));
  const auto sum =
      hn::Add(hn::ShiftLeft<kFractionBits>(upper), hn::Mul(hn::Sub(across(pairs.bottom), upper), down));
  return hn::ShiftRight<2 * kFractionBits>(hn::Add(sum, hn::Set(ints, kOne * kOne / 2)));
}

HWY_INLINE auto between(Words value, int first, int last) {
  return hn::And(hn::Gt(value, hn::Set(Ints(), first - 1)), hn::Lt(value, hn::Set(Ints(), last + 1)));
}

// False if some tap lies outside the source, or too near its end for a wide load.
template <int Channels>
HWY_INLINE bool load_pairs(ConstPlane source, const int32_t* us, const int32_t* vs, Pairs& pairs) {
  const Ints ints;
  const auto column = hn::ShiftRight<kFractionBits>(hn::LoadU(ints, us));
  const auto row = hn::ShiftRight<kFractionBits>(hn::LoadU(ints, vs));
  const int left = at_most(us[0], us[kLanes - 1]) >> kFractionBits;
  const int top = at_most(vs[0], vs[kLanes - 1]) >> kFractionBits;
  constexpr int kLoaded = 16 / Channels;
  if (left >= 0 && left <= source.width - kLoaded && top >= 0 && top < source.height - 2 &&
      hn::AllTrue(ints, hn::And(between(column, left, left + kLoaded - 2), between(row, top, top + 1)))) {
    const auto first = hn::ShiftLeft<Channels - 1>(hn::Sub(column, hn::Set(ints, left)));
    const auto twice = hn::Or(first, hn::ShiftLeft<8>(first));
    const auto bytes =
        hn::Add(Channels == 1 ? twice : hn::Or(twice, hn::ShiftLeft<16>(twice)), hn::Set(ints, 0x03020100));
    const auto shuffled = [&](int y) {
      return hn::TableLookupBytes(
          hn::LoadDup128(hn::Repartition<uint8_t, Ints>(), source.row(y) + ptrdiff_t{left} * Channels),
          bytes);
    };
    const auto higher = hn::Eq(row, hn::Set(ints, top));
    const auto middle = shuffled(top + 1);
    pairs = {hn::IfThenElse(higher, shuffled(top), middle),
             hn::IfThenElse(higher, middle, shuffled(top + 2))};
    return true;
  }
  if (!hn::AllTrue(
          ints, hn::And(between(column, 0, source.width - 4 / Channels), between(row, 0, source.height - 2))))
    return false;
  const auto offsets =
      hn::Add(hn::Mul(row, hn::Set(ints, source.pitch)), hn::ShiftLeft<Channels - 1>(column));
  pairs = {hn::GatherOffset(ints, reinterpret_cast<const int32_t*>(source.row(0)), offsets),
           hn::GatherOffset(ints, reinterpret_cast<const int32_t*>(source.row(1)), offsets)};
  return true;
}

// Returns the number of pixels done.
template <int Channels>
int warp_vectors(const PlaneJob& job, int y) {
  using Pixel = std::conditional_t<Channels == 1, uint8_t, uint16_t>;
  const Ints ints;
  const hn::Rebind<Pixel, Ints> pixels;
  const ConstPlane source = job.source;
  const int end = job.target.width / kLanes * kLanes;
  auto* out = reinterpret_cast<Pixel*>(job.target.row(y));
  Coordinates run;
  for (int x = 0; x < end; x += kLanes) {
    if (x % kRun == 0) locate_run(job.map, x, y, at_most(kRun, end - x), run);
    const auto u = hn::LoadU(ints, &run.u[x % kRun]);
    const auto v = hn::LoadU(ints, &run.v[x % kRun]);
    if (Pairs pairs{}; load_pairs<Channels>(source, &run.u[x % kRun], &run.v[x % kRun], pairs)) {
      auto result = blend_channel<Channels, 0>(pairs, u, v);
      if constexpr (Channels == 2)
        result = hn::Or(result, hn::ShiftLeft<8>(blend_channel<Channels, 1>(pairs, u, v)));
      hn::StoreU(hn::DemoteTo(pixels, result), pixels, out + x);
    } else if (hn::AllFalse(ints, hn::And(between(u, -kOne, source.width * kOne),
                                          between(v, -kOne, source.height * kOne)))) {
      hn::StoreU(hn::Set(pixels, static_cast<Pixel>(job.border)), pixels, out + x);
    } else {
      warp_checked<Channels>(job, y, {x, x + kLanes});
    }
  }
  return end;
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

void cpu::warp_planes(Device& /*device*/, std::span<const warping::PlaneJob> jobs) {
  using namespace warping;
  for (const PlaneJob& job : jobs) HWY_DYNAMIC_DISPATCH(warp_plane)(job);
}

}  // namespace beltvision
#endif
