// A row is warped in runs, and a run in three tight passes: find the coordinates, fetch the taps, and blend
// them.
#include "kernels/core/workers.hpp"
#include "kernels/warp/planes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/warp/cpu.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beltvision::warping::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Without fused multiply-adds, vectors would round otherwise than locate() does.
#if HWY_NATIVE_FMA && !HWY_HAVE_SCALABLE

using Floats = hn::CappedTag<float, 16>;
using Ints = hn::RebindToSigned<Floats>;
constexpr int kLanes = hn::MaxLanes(Floats());
constexpr int kRun = 256;

// Eight neighbours in the output mostly read 16 bytes of two or three rows. Shuffling those is far cheaper
// than gathering.
using GroupInts = hn::CappedTag<int32_t, 8>;
constexpr int kGroup = hn::MaxLanes(GroupInts());

template <int Channels>
struct alignas(64) Run {
  using Words = std::array<int32_t, kRun>;
  Words u, v;  // source coordinates, times kOne; those beyond the horizon are far outside
  // A word has two channels of a tap in its low half, and those of its right neighbour in its high half.
  std::array<Words, ceil_div(Channels, 2)> top, bottom;
  std::array<uint8_t, size_t{kRun} * Channels> pixels;
};

HWY_NOINLINE void locate_run(const PlaneMap& m, int x, int y, int length, int32_t* us, int32_t* vs) {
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
    const auto scale = hn::IfThenElse(hn::Gt(depth, hn::Set(floats, kMinDepth)),
                                      hn::Div(hn::Set(floats, 1), depth), hn::Set(floats, NAN));
    const auto coordinate = [&](int axis) {
      const auto shifted =
          hn::MulAdd(hn::MulAdd(steps[axis], xs, starts[axis]), scale, hn::Set(floats, kMantissaShift));
      return hn::Sub(hn::Max(hn::BitCast(ints, shifted), hn::Zero(ints)), hn::Set(ints, kOrigin * kOne));
    };
    hn::Store(coordinate(0), ints, us + i);
    hn::Store(coordinate(1), ints, vs + i);
  }
}

// Fetches the taps of the group that starts at `first`, a pixel at a time.
template <int Channels>
HWY_NOINLINE void fetch_singly(const PlaneJob& job, Run<Channels>& run, int first) {
  const ConstPlane source = job.source;
  const uint32_t border = job.border;
  const auto load = [](const uint8_t* pixel) {
    uint32_t channels = 0;
    std::memcpy(&channels, pixel, Channels);
    return channels;
  };
  const auto checked = [&](int x, int y) {
    const bool inside = x >= 0 && x < source.width && y >= 0 && y < source.height;
    return inside ? load(source.row(y) + ptrdiff_t{x} * Channels) : border >> (32 - 8 * Channels);
  };
  for (int i = first; i < first + kGroup; ++i) {
    const int x = run.u[i] >> kFractionBits;
    const int y = run.v[i] >> kFractionBits;
    Taps taps{};
    if (x >= 0 && x < source.width - 1 && y >= 0 && y < source.height - 1) {
      const uint8_t* top = source.row(y) + ptrdiff_t{x} * Channels;
      taps = {load(top), load(top + Channels), load(top + source.pitch), load(top + source.pitch + Channels)};
    } else {
      taps = {checked(x, y), checked(x + 1, y), checked(x, y + 1), checked(x + 1, y + 1)};
    }
    for (size_t half = 0; half < run.top.size(); ++half) {
      const auto pair = [&](uint32_t left, uint32_t right) {
        return static_cast<int32_t>((left >> 16 * half & 0xffff) | right >> 16 * half << 16);
      };
      run.top[half][i] = pair(taps.top_left, taps.top_right);
      run.bottom[half][i] = pair(taps.bottom_left, taps.bottom_right);
    }
  }
}

// Fetches groups by shuffling, from `first` until one does not lie within 16 bytes of three rows. Returns
// where that one starts.
template <int Channels>
HWY_NOINLINE int fetch_groups(ConstPlane source, Run<Channels>& run, int first, int end) {
  constexpr int kLoaded = 16 / Channels, kRowsAhead = 4;
  const GroupInts ints;
  const hn::Repartition<uint8_t, GroupInts> bytes;
  const auto low_byte_everywhere =
      hn::Mul(hn::And(hn::Iota(ints, 0), hn::Set(ints, 3)), hn::Set(ints, 0x04040404));
  // A top bit makes a zero. With two channels, the second byte of each half is the next one.
  const auto tap_bytes = hn::Set(ints, static_cast<int32_t>(Channels == 1 ? 0x80018000 : 0x03020100));
  for (; first < end; first += kGroup) {
    const int32_t* us = &run.u[first];
    const int32_t* vs = &run.v[first];
    const int left = at_most(us[0], us[kGroup - 1]) >> kFractionBits;
    const int top = at_most(vs[0], vs[kGroup - 1]) >> kFractionBits;
    if (left < 0 || left > source.width - kLoaded || top < 0 || top >= source.height - 2) break;
    const auto column = hn::Sub(hn::ShiftRight<kFractionBits>(hn::Load(ints, us)), hn::Set(ints, left));
    const auto row = hn::Sub(hn::ShiftRight<kFractionBits>(hn::Load(ints, vs)), hn::Set(ints, top));
    const auto outside = hn::Or(hn::Or(column, hn::Sub(hn::Set(ints, kLoaded - 2), column)),
                                hn::Or(row, hn::Sub(hn::Set(ints, 1), row)));
    if (!hn::AllFalse(ints, hn::Lt(outside, hn::Zero(ints)))) break;

    const auto places =
        hn::Add(hn::TableLookupBytes(hn::ShiftLeft<Channels - 1>(column), low_byte_everywhere), tap_bytes);
    const uint8_t* from = source.row(top) + ptrdiff_t{left} * Channels;
    const auto shuffled = [&](ptrdiff_t down) {
      return hn::TableLookupBytesOr0(hn::LoadDup128(bytes, from + down * source.pitch), places);
    };
    hwy::Prefetch(from + ptrdiff_t{at_most(kRowsAhead, source.height - 1 - top)} * source.pitch);
    const auto higher = hn::Eq(row, hn::Zero(ints));
    const auto middle = shuffled(1);
    hn::Store(hn::IfThenElse(higher, shuffled(0), middle), ints, &run.top[0][first]);
    hn::Store(hn::IfThenElse(higher, middle, shuffled(2)), ints, &run.bottom[0][first]);
  }
  return first;
}

// False if some tap of the group may lie in the source.
template <int Channels>
bool fill_with_border(const PlaneJob& job, Run<Channels>& run, int first) {
  const GroupInts ints;
  const auto reaches = [&](const int32_t* coordinates, int side) {
    const auto at = hn::Load(ints, coordinates + first);
    return hn::And(hn::Gt(at, hn::Set(ints, -kOne)), hn::Lt(at, hn::Set(ints, side * kOne)));
  };
  if (!hn::AllFalse(
          ints, hn::And(reaches(run.u.data(), job.source.width), reaches(run.v.data(), job.source.height))))
    return false;
  for (size_t half = 0; half < run.top.size(); ++half) {
    const uint32_t channels = job.border >> 16 * half & (Channels == 1 ? 0xff : 0xffff);
    hn::Store(hn::Set(ints, static_cast<int32_t>(channels * 0x10001)), ints, &run.top[half][first]);
    hn::Store(hn::Set(ints, static_cast<int32_t>(channels * 0x10001)), ints, &run.bottom[half][first]);
  }
  return true;
}

template <int Channels>
HWY_NOINLINE void blend_run(Run<Channels>& run, int length) {
  using Pixel = hwy::UnsignedFromSize<Channels>;
  const Ints ints;
  const hn::RebindToUnsigned<Ints> words;
  const hn::Repartition<int16_t, Ints> shorts;
  const hn::Rebind<Pixel, Ints> pixels;
  for (int i = 0; i < length; i += kLanes) {
    const auto right = hn::And(hn::Load(ints, &run.u[i]), hn::Set(ints, kOne - 1));
    const auto down = hn::And(hn::Load(ints, &run.v[i]), hn::Set(ints, kOne - 1));
    const auto weights =
        hn::BitCast(shorts, hn::Or(hn::ShiftLeft<16>(right), hn::Sub(hn::Set(ints, kOne), right)));
    auto result = hn::Zero(ints);
    BV_UNROLL
    for (int c = 0; c < Channels; ++c) {
      const auto across = [&](const int32_t* pairs) {
        auto taps = hn::Load(ints, pairs);
        if (Channels > 1) taps = hn::And(hn::ShiftRightSame(taps, c % 2 * 8), hn::Set(ints, 0xff00ff));
        auto odd = hn::Zero(ints);
        const auto even =
            hn::ReorderWidenMulAccumulate(ints, hn::BitCast(shorts, taps), weights, hn::Zero(ints), odd);
        return hn::RearrangeToOddPlusEven(even, odd);
      };
      const auto top = across(&run.top[c / 2][i]);
      const auto sum = hn::Add(hn::ShiftLeft<kFractionBits>(top),
                               hn::Mul(hn::Sub(across(&run.bottom[c / 2][i]), top), down));
      const auto value = hn::ShiftRight<2 * kFractionBits>(hn::Add(sum, hn::Set(ints, kOne * kOne / 2)));
      result = c == 0 ? value : hn::Or(result, hn::ShiftLeftSame(value, 8 * c));
    }
    auto* to = reinterpret_cast<Pixel*>(run.pixels.data()) + i;
    if constexpr (Channels == 4) {
      hn::StoreU(hn::BitCast(words, result), pixels, to);
    } else {
      hn::StoreU(hn::TruncateTo(pixels, hn::BitCast(words, result)), pixels, to);
    }
  }
}

template <int Channels>
void warp_row(const PlaneJob& job, int y) {
  Run<Channels> run;
  for (int x = 0; x < job.target.width; x += kRun) {
    const int length = at_most(kRun, job.target.width - x);
    const int padded = round_up(length, kLanes);
    locate_run(job.map, x, y, padded, run.u.data(), run.v.data());
    for (int first = 0; first < padded; first += kGroup) {
      if constexpr (Channels < 4) first = fetch_groups(job.source, run, first, padded);
      if (first < padded && !fill_with_border(job, run, first)) fetch_singly(job, run, first);
    }
    blend_run(run, padded);
    std::memcpy(job.target.row(y) + ptrdiff_t{x} * Channels, run.pixels.data(),
                static_cast<size_t>(length) * Channels);
  }
}

#else

template <int Channels>
void warp_row(const PlaneJob& job, int y) {
  uint8_t* out = job.target.row(y);
  for (int x = 0; x < job.target.width; ++x) {
    const Spot spot = locate(job.map, static_cast<float>(x), static_cast<float>(y));
    for (int c = 0; c < Channels; ++c)
      out[x * Channels + c] = static_cast<uint8_t>(blend(checked_taps<Channels>(job, spot, c), spot));
  }
}

#endif

void warp_rows(const PlaneJob& job, Span rows) {
  const auto one_row = job.channels == 1 ? warp_row<1> : job.channels == 2 ? warp_row<2> : warp_row<4>;
  for (int y = rows.begin; y < rows.end; ++y) one_row(job, y);
}

}  // namespace beltvision::warping::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beltvision {
namespace warping {
HWY_EXPORT(warp_rows);
}

void cpu::warp_planes(Device& device, std::span<const warping::PlaneJob> jobs) {
  using namespace warping;
  for (const PlaneJob& job : jobs) {
    in_parallel(device, job.target.height, rows_worth_a_thread(job.target.width),
                [&](Span rows, int /*worker*/) {
                  HWY_DYNAMIC_DISPATCH(warp_rows)
                  (job, rows);
                });
  }
}

}  // namespace beltvision
#endif
