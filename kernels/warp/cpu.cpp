// Eight neighbours in the output mostly read a window of 16 bytes by three rows, and shuffling those is far
// cheaper than gathering. Groups that do not are fetched a pixel at a time.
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

using Floats = hn::CappedTag<float, 8>;
using Ints = hn::RebindToSigned<Floats>;
using FloatVector = hn::Vec<Floats>;
using Words = hn::Vec<Ints>;
constexpr int kGroup = hn::MaxLanes(Floats());
constexpr int kGroups = 32, kRun = kGroups * kGroup;
constexpr float kMantissaStart = kMantissaShift - 64 * kOne;

// locate() along one row.
class RowMap {
 public:
  HWY_INLINE RowMap(const PlaneMap& m, int y) {
    for (size_t i = 0; i < 3; ++i) {
      steps_[i] = hn::Set(Floats(), m[3 * i]);
      starts_[i] = hn::Set(Floats(), fmaf(m[3 * i + 1], static_cast<float>(y), m[3 * i + 2]));
    }
  }

  [[nodiscard]] HWY_INLINE FloatVector depth(FloatVector xs) const {
    return hn::MulAdd(steps_[2], xs, starts_[2]);
  }
  // Whole pixels may be taken from the shift: they do not change how the sum rounds.
  [[nodiscard]] HWY_INLINE Words shifted(int axis, FloatVector xs, FloatVector scale, float shift) const {
    return hn::BitCast(
        Ints(), hn::MulAdd(hn::MulAdd(steps_[axis], xs, starts_[axis]), scale, hn::Set(Floats(), shift)));
  }

  // Source coordinates, times kOne. Those beyond the horizon are far outside.
  [[nodiscard]] HWY_INLINE std::array<Words, 2> coordinates(FloatVector xs) const {
    const auto seen = hn::RebindMask(Ints(), hn::Gt(depth(xs), hn::Set(Floats(), kMinDepth)));
    const auto scale = hn::Div(hn::Set(Floats(), 1), depth(xs));
    const auto along = [&](int axis) {
      const auto bits = hn::IfThenElseZero(seen, shifted(axis, xs, scale, kMantissaShift));
      return hn::Sub(hn::Max(bits, hn::Zero(Ints())), hn::Set(Ints(), kOrigin * kOne));
    };
    return {along(0), along(1)};
  }

 private:
  std::array<FloatVector, 3> steps_, starts_;
};

// blend() of one channel. A word has a tap in its low half, and its right neighbour in its high half.
HWY_INLINE Words blend_pairs(Words top_pairs, Words bottom_pairs, Words u, Words v) {
  const Ints ints;
  const hn::Repartition<int16_t, Ints> shorts;
  const auto right = hn::And(u, hn::Set(ints, kOne - 1));
  const auto weights =
      hn::BitCast(shorts, hn::Or(hn::ShiftLeft<16>(right), hn::Sub(hn::Set(ints, kOne), right)));
  const auto across = [&](Words pairs) {
    auto odd = hn::Zero(ints);
    const auto even =
        hn::ReorderWidenMulAccumulate(ints, hn::BitCast(shorts, pairs), weights, hn::Zero(ints), odd);
    return hn::RearrangeToOddPlusEven(even, odd);
  };
  const auto top = across(top_pairs);
  const auto down = hn::Mul(hn::Sub(across(bottom_pairs), top), hn::And(v, hn::Set(ints, kOne - 1)));
  return hn::ShiftRight<2 * kFractionBits>(
      hn::Add(hn::Add(hn::ShiftLeft<kFractionBits>(top), hn::Set(ints, kOne * kOne / 2)), down));
}

template <int Channels>
HWY_INLINE void store_pixels(Words pixels, uint8_t* to) {
  using Pixel = hwy::UnsignedFromSize<Channels>;
  const hn::Rebind<Pixel, Ints> narrow;
  const auto words = hn::BitCast(hn::RebindToUnsigned<Ints>(), pixels);
  if constexpr (Channels == 4) {
    hn::StoreU(words, narrow, reinterpret_cast<Pixel*>(to));
  } else {
    hn::StoreU(hn::TruncateTo(narrow, words), narrow, reinterpret_cast<Pixel*>(to));
  }
}

// For each group of a run.
struct alignas(64) Windows {
  static constexpr int32_t kNone = -1, kOutside = -2;
  std::array<int32_t, kGroups> offsets;           // in the source, or one of those two
  std::array<float, kGroups> u_shifts, v_shifts;  // that measure coordinates from the window's corner
};

// Along a row, coordinates run one way but for their rounding, so a group's two ends bound it.
template <int Channels>
HWY_INLINE void find_windows(const RowMap& map, ConstPlane source, int x, int groups, Windows& windows) {
  constexpr int kLoaded = 16 / Channels, kRounding = 4;
  const Floats floats;
  const Ints ints;
  const auto within = [&](Words value, int first, int last) {
    return hn::And(hn::Gt(value, hn::Set(ints, first - 1)), hn::Lt(value, hn::Set(ints, last + 1)));
  };
  for (int first = 0; first < groups; first += kGroup) {
    const auto xs = hn::MulAdd(hn::Iota(floats, static_cast<float>(first)), hn::Set(floats, kGroup),
                               hn::Set(floats, static_cast<float>(x)));
    const auto last_xs = hn::Add(xs, hn::Set(floats, kGroup - 1));
    const std::array ends{map.coordinates(xs), map.coordinates(last_xs)};
    const auto least = [&](int axis) {
      return hn::ShiftRight<kFractionBits>(
          hn::Sub(hn::Min(ends[0][axis], ends[1][axis]), hn::Set(ints, kRounding)));
    };
    const auto most = [&](int axis) {
      return hn::ShiftRight<kFractionBits>(
          hn::Add(hn::Max(ends[0][axis], ends[1][axis]), hn::Set(ints, kRounding)));
    };
    const auto left = least(0);
    const auto top = least(1);
    const auto fits = hn::And(
        hn::And(within(left, 0, source.width - kLoaded), within(hn::Sub(most(0), left), 0, kLoaded - 2)),
        hn::And(within(top, 0, source.height - 3), within(hn::Sub(most(1), top), 0, 1)));
    const auto seen =
        hn::RebindMask(ints, hn::Gt(hn::Min(map.depth(xs), map.depth(last_xs)), hn::Set(floats, kMinDepth)));
    const auto beyond = [&](int axis, int side) {
      return hn::Or(hn::Lt(most(axis), hn::Set(ints, -1)), hn::Gt(least(axis), hn::Set(ints, side - 1)));
    };
    const auto outside = hn::And(seen, hn::Or(beyond(0, source.width), beyond(1, source.height)));
    const auto offsets =
        hn::Add(hn::Mul(top, hn::Set(ints, source.pitch)), hn::Mul(left, hn::Set(ints, Channels)));
    const auto other =
        hn::IfThenElse(outside, hn::Set(ints, Windows::kOutside), hn::Set(ints, Windows::kNone));
    hn::Store(Channels == 4 ? other : hn::IfThenElse(fits, offsets, other), ints, &windows.offsets[first]);
    const auto shift = [&](Words corner) {
      return hn::NegMulAdd(hn::ConvertTo(floats, corner), hn::Set(floats, kOne),
                           hn::Set(floats, kMantissaStart));
    };
    hn::Store(shift(left), floats, &windows.u_shifts[first]);
    hn::Store(shift(top), floats, &windows.v_shifts[first]);
  }
}

// The two below each make groups from the first on, for as long as they are of its kind, and return where
// that ends. They work in short passes: the processor cannot overlap the steps of one long chain.
template <int Channels>
HWY_NOINLINE int shuffle_groups(const RowMap& map, ConstPlane source, const Windows& windows, int x,
                                Span groups, uint8_t* out) {
  constexpr ptrdiff_t kRowsAhead = 4;
  const Floats floats;
  const Ints ints;
  const hn::Repartition<uint8_t, Ints> bytes;
  std::array<Words, kGroups> us, vs, tops, bottoms;
  auto xs = hn::Iota(floats, static_cast<float>(x + groups.begin * kGroup));
  ptrdiff_t end = groups.begin;
  for (; end < groups.end && windows.offsets[end] >= 0; ++end, xs = hn::Add(xs, hn::Set(floats, kGroup))) {
    const auto scale = hn::Div(hn::Set(floats, 1), map.depth(xs));
    us[end] = map.shifted(0, xs, scale, windows.u_shifts[end]);
    vs[end] = map.shifted(1, xs, scale, windows.v_shifts[end]);
  }

  const auto low_byte_everywhere =
      hn::Mul(hn::And(hn::Iota(ints, 0), hn::Set(ints, 3)), hn::Set(ints, 0x04040404));
  const auto pair_bytes =
      hn::Set(ints, static_cast<int32_t>(Channels == 1 ? 0x80018000 : 0x03020100));  // a top bit makes a zero
  for (ptrdiff_t group = groups.begin; group < end; ++group) {
    const auto column = hn::ShiftLeft<Channels / 2>(hn::ShiftRight<kFractionBits>(us[group]));
    const auto places = hn::Add(hn::TableLookupBytes(column, low_byte_everywhere), pair_bytes);
    const uint8_t* window = source.data + windows.offsets[group];
    hwy::Prefetch(window + kRowsAhead * source.pitch);
    const auto row = [&](ptrdiff_t down) {
      return hn::TableLookupBytesOr0(hn::LoadDup128(bytes, window + down * source.pitch), places);
    };
    const auto lower =
        hn::Gt(vs[group], hn::Set(ints, static_cast<int32_t>(bits_of(kMantissaStart)) + kOne - 1));
    const auto middle = row(1);
    tops[group] = hn::IfThenElse(lower, middle, row(0));
    bottoms[group] = hn::IfThenElse(lower, row(2), middle);
  }

  for (ptrdiff_t group = groups.begin; group < end; ++group) {
    const auto channel = [&](int bit) {
      const auto pairs = [&](Words both) {
        return Channels == 1 ? both : hn::And(hn::ShiftRightSame(both, bit), hn::Set(ints, 0xff00ff));
      };
      return blend_pairs(pairs(tops[group]), pairs(bottoms[group]), us[group], vs[group]);
    };
    tops[group] = Channels == 1 ? channel(0) : hn::Or(channel(0), hn::ShiftLeft<8>(channel(8)));
  }
  for (ptrdiff_t group = groups.begin; group < end; ++group)
    store_pixels<Channels>(tops[group], out + group * kGroup * Channels);
  return static_cast<int>(end);
}

template <int Channels>
HWY_NOINLINE int gather_groups(const RowMap& map, const PlaneJob& job, const Windows& windows, int x,
                               Span groups, uint8_t* out) {
  const Ints ints;
  alignas(64) std::array<std::array<int32_t, kRun>, 2> at;
  alignas(64) std::array<std::array<int32_t, kRun>, 4> taps;
  const int begin = groups.begin * kGroup;
  int end = begin;
  for (; end < groups.end * kGroup && windows.offsets[end / kGroup] == Windows::kNone; end += kGroup) {
    const auto [u, v] = map.coordinates(hn::Iota(Floats(), static_cast<float>(x + end)));
    hn::Store(u, ints, &at[0][end]);
    hn::Store(v, ints, &at[1][end]);
  }

  const ConstPlane source = job.source;
  const auto load = [&](int column, int row) {
    hwy::UnsignedFromSize<Channels> pixel = 0;
    std::memcpy(&pixel, source.row(row) + ptrdiff_t{column} * Channels, Channels);
    return static_cast<int32_t>(pixel);
  };
  for (int i = begin; i < end; ++i) {
    const int left = at[0][i] >> kFractionBits;
    const int top = at[1][i] >> kFractionBits;
    if (left >= 0 && left < source.width - 1 && top >= 0 && top < source.height - 1) {
      BV_UNROLL
      for (int tap = 0; tap < 4; ++tap) taps[tap][i] = load(left + tap % 2, top + tap / 2);
      continue;
    }
    for (int tap = 0; tap < 4; ++tap) {
      const int column = left + tap % 2;
      const int row = top + tap / 2;
      const bool inside = column >= 0 && column < source.width && row >= 0 && row < source.height;
      taps[tap][i] = inside ? load(column, row) : static_cast<int32_t>(job.border);
    }
  }

  for (ptrdiff_t i = begin; i < end; i += kGroup) {
    auto pixels = hn::Zero(ints);
    BV_UNROLL
    for (int bit = 0; bit < 8 * Channels; bit += 8) {
      const auto channel = [&](int tap) {
        return hn::And(hn::ShiftRightSame(hn::Load(ints, &taps[tap][i]), bit), hn::Set(ints, 0xff));
      };
      const auto pairs = [&](int tap) { return hn::Or(channel(tap), hn::ShiftLeft<16>(channel(tap + 1))); };
      pixels = hn::Or(pixels, hn::ShiftLeftSame(blend_pairs(pairs(0), pairs(2), hn::Load(ints, &at[0][i]),
                                                            hn::Load(ints, &at[1][i])),
                                                bit));
    }
    store_pixels<Channels>(pixels, out + i * Channels);
  }
  return end / kGroup;
}

template <int Channels>
void warp_row(const PlaneJob& job, int y) {
  const RowMap map(job.map, y);
  Windows windows;
  std::array<uint8_t, size_t{kRun} * Channels> spill;  // for a run that ends within a group
  for (int x = 0; x < job.target.width; x += kRun) {
    const int length = at_most(kRun, job.target.width - x);
    const int groups = ceil_div(length, kGroup);
    uint8_t* target = job.target.row(y) + ptrdiff_t{x} * Channels;
    uint8_t* out = length % kGroup == 0 ? target : spill.data();
    find_windows<Channels>(map, job.source, x, groups, windows);
    for (int group = 0; group < groups;) {
      if (windows.offsets[group] == Windows::kOutside) {
        store_pixels<Channels>(hn::Set(Ints(), static_cast<int32_t>(job.border)),
                               out + ptrdiff_t{group++} * kGroup * Channels);
      } else if (windows.offsets[group] == Windows::kNone) {
        group = gather_groups<Channels>(map, job, windows, x, {group, groups}, out);
      } else {
        group = shuffle_groups<at_most(Channels, 2)>(map, job.source, windows, x, {group, groups}, out);
      }
    }
    if (out != target) std::memcpy(target, out, static_cast<size_t>(length) * Channels);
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
