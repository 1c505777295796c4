// One pixel of any warp, which defines the bits that both back ends give. 8-bit bilinear follows math.hpp;
// the others find their coordinates in double precision.
#pragma once

#include "kernels/core/samples.hpp"
#include "kernels/warp/distortion.hpp"
#include "kernels/warp/math.hpp"
#include "kernels/warp/options.hpp"

namespace beltvision::warping {

template <class Real>
using Matrix = std::array<Real, 9>;

// One output picture of a batch.
template <class Real>
struct Task {
  Matrix<Real> map;  // to the source's pixels or, with a lens, to its rays
  int image;
};

// Where an integer sample keeps its value. The result is rounded to the source's precision.
struct Depth {
  int bits = 0;                            // 0: all
  int source_shift = 0, target_shift = 0;  // the unused bits below it
};

// From a sum to a sample.
struct Rounding {
  float half_step, most;
  int down, up;  // shifts

  BV_PORTABLE static Rounding to(Depth depth, int sample_bytes) {
    const int bits = depth.bits == 0 ? 8 * sample_bytes : depth.bits + depth.source_shift;
    return {static_cast<float>(1 << depth.source_shift) / 2, static_cast<float>((1 << bits) - 1),
            depth.source_shift, depth.target_shift};
  }

  template <class Sample, class Sum>
  [[nodiscard]] BV_PORTABLE Sample of(Sum sum) const {
    if constexpr (std::is_floating_point_v<Sample>) {
      return sum;
    } else {
      return static_cast<Sample>(static_cast<uint32_t>(fminf(fmaxf(sum + half_step, 0), most)) >> down << up);
    }
  }
};

// The coordinates of a fixed-point warp, worked out beforehand. Each row has all its u, and then all its v.
struct Table {
  static constexpr int kColumnsAtOnce = 128;  // rows are padded to this, so that no reader needs a check
  uint32_t* data = nullptr;
  int columns = 0;

  [[nodiscard]] BV_PORTABLE uint32_t* us(int y) const { return data + ptrdiff_t{2} * columns * y; }
  [[nodiscard]] BV_PORTABLE uint32_t* vs(int y) const { return us(y) + columns; }
};

template <class Real>
struct Setup {
  ConstSamples source;  // may be empty, with a constant border, which fills the target
  Samples target;
  int channels;
  Border border;
  std::array<double, kMaxChannels> border_values;
  Depth depth;

  Matrix<Real> map;  // as a Task's
  bool has_lens;
  Distortion<Real> distortion;
  Matrix<Real> to_pixels;  // from the lens
  Table table{};           // if there is one, it gives what the map and the lens would

  // Null for a tap that takes the border's value.
  [[nodiscard]] BV_PORTABLE const uint8_t* tap(int x, int y) const {
    if (border != Border::constant)
      return source.pixel(clamped(x, 0, source.width - 1), clamped(y, 0, source.height - 1));
    return x >= 0 && x < source.width && y >= 0 && y < source.height ? source.pixel(x, y) : nullptr;
  }
};

// False beyond the horizon.
template <class Real>
BV_PORTABLE bool project(const Matrix<Real>& m, Spot2<Real>& spot) {
  const auto row = [&](int i) { return fused(m[i], spot.x, fused(m[i + 1], spot.y, m[i + 2])); };
  const Real depth = row(6);
  const Spot2<Real> top{row(0), row(3)};
  spot = depth == 1 ? top : Spot2<Real>{top.x / depth, top.y / depth};
  return depth > kMinDepth;
}

// Takes an output pixel to the ray that the lens makes of it. False if there is none.
template <class Real>
BV_PORTABLE bool through_lens(const Setup<Real>& setup, const Matrix<Real>& map, Spot2<Real>& spot) {
  const bool seen = project(map, spot) && setup.distortion.covers(spot);
  spot = setup.distortion(spot);
  return seen;
}

// With a u of kUnseen beyond the horizon or the lens's reach.
BV_PORTABLE Spot spot_of(const Setup<float>& setup, const Matrix<float>& map, int x, int y) {
  Spot2<float> from{static_cast<float>(x), static_cast<float>(y)};
  const bool seen = !setup.has_lens || through_lens(setup, map, from);
  const Spot spot = locate(setup.has_lens ? setup.to_pixels : map, from.x, from.y);
  return {seen && spot.depth > kMinDepth ? spot.u : kUnseen, spot.v};
}

struct FixedPointJob : Setup<float> {
  BV_PORTABLE void operator()(int x, int y, int /*z*/) const {
    Spot spot = table.data != nullptr ? Spot{table.us(y)[x], table.vs(y)[x]} : spot_of(*this, map, x, y);
    const bool seen =
        spot.u != kUnseen && keep_near(spot.u, source.width) && keep_near(spot.v, source.height);

    std::array<const uint8_t*, 4> taps{};
    for (int i = 0; i < 4; ++i) taps[i] = seen ? tap(whole(spot.u) + i % 2, whole(spot.v) + i / 2) : nullptr;
    for (int c = 0; c < channels; ++c) {
      const auto value = [&](int i) {
        return taps[i] != nullptr ? source.load<uint8_t>(taps[i], c) : static_cast<uint8_t>(border_values[c]);
      };
      target.store<uint8_t>(target.pixel(x, y), c, blend({value(0), value(1), value(2), value(3)}, spot));
    }
  }

  // False if the border cuts the coordinate off.
  BV_PORTABLE bool keep_near(uint32_t& coordinate, int side) const {
    if (border == Border::constant) return true;
    const float shifted = float_of(coordinate);
    const float end = kMantissaShift + static_cast<float>(side * kOne);
    coordinate = bits_of(clamped(shifted, kMantissaShift, end - kOne));
    return border == Border::replicate || (shifted >= kMantissaShift && shifted < end);
  }
};

struct TableJob {
  Setup<float> warp;

  BV_PORTABLE void operator()(int x, int y, int /*z*/) const {
    const Spot spot = spot_of(warp, warp.map, x, y);
    warp.table.us(y)[x] = spot.u;
    warp.table.vs(y)[x] = spot.v;
  }
};

// The weights of `Taps` samples in a row, from `first` on.
template <class Sum, int Taps>
struct Window {
  int first = 0;
  std::array<Sum, Taps> weights{1};

  BV_PORTABLE explicit Window(double at)
      : Window(static_cast<int>(floor(at)), static_cast<Sum>(at - floor(at))) {}
  BV_PORTABLE Window(int whole_part, [[maybe_unused]] Sum t) : first(whole_part - (Taps - 1) / 2) {
    if constexpr (Taps == 2) weights = {1 - t, t};
    if constexpr (Taps == 4) {  // Keys' cubic with a = -0.75, as in OpenCV and PyTorch
      const auto inner = [](Sum d) { return (Sum{1.25} * d - Sum{2.25}) * d * d + 1; };
      const auto outer = [](Sum d) { return Sum{-0.75} * d * (1 - d) * (1 - d); };
      weights = {outer(t), inner(t), inner(1 - t), outer(1 - t)};
    }
  }
};

inline constexpr double kCutSlack = 1e-4;  // ArrayFire's

BV_PORTABLE bool survives_cut(double at, int side, double shift) {
  return at >= -kCutSlack && at + (shift >= 0.5 ? 0.5 : 0) < side;
}

// With one tap it serves `nearest` and `lower`.
template <class Sample, int Taps>
struct PreciseJob : Setup<double> {
  using Sum = std::conditional_t<std::is_same_v<Sample, double>, double, float>;
  using Sums = std::array<Sum, kMaxChannels>;
  double shift;  // added to each coordinate

  BV_PORTABLE void operator()(int x, int y, int /*z*/) const {
    Spot2<double> from{static_cast<double>(x), static_cast<double>(y)};
    const bool seen = to_source(from);
    const Rounding rounding = Rounding::to(depth, sizeof(Sample) == 1 ? 1 : 2);
    Sums sums{};
    if (seen) add_taps(from, sums);
    for (int c = 0; c < kMaxChannels; ++c) {
      if (c < channels)
        target.store(target.pixel(x, y), c,
                     rounding.template of<Sample>(seen ? sums[c] : static_cast<Sum>(border_values[c])));
    }
  }

  // Both are false if only the border's value is seen there.
  BV_PORTABLE bool to_source(Spot2<double>& spot) const {
    return (!has_lens || through_lens(*this, map, spot)) && project(has_lens ? to_pixels : map, spot) &&
           keep_near(spot.x, source.width) && keep_near(spot.y, source.height);
  }
  BV_PORTABLE bool keep_near(double& at, int side) const {
    if (border == Border::cut && !survives_cut(at, side, shift)) return false;
    if (border == Border::constant && !(at > -2 && at < side + 1)) return false;
    at = clamped(at, -2.0, side + 1.0) + shift;
    return true;
  }

  BV_PORTABLE void add_taps(Spot2<double> at, Sums& sums) const {
    const Window<Sum, Taps> across(at.x), down(at.y);
    for (int i = 0; i < Taps * Taps; ++i) {
      const Sum weight = across.weights[i % Taps] * down.weights[i / Taps];
      if (weight == 0) continue;  // or a NaN would spread to neighbours that take nothing from it
      const uint8_t* pixel = tap(across.first + i % Taps, down.first + i / Taps);
      for (int c = 0; c < kMaxChannels; ++c) {
        if (c >= channels) continue;
        const Sum value =
            pixel != nullptr ? source.load<Sample>(pixel, c) : static_cast<Sum>(border_values[c]);
        sums[c] = fused(weight, value, sums[c]);
      }
    }
  }
};

// The transpose of a PreciseJob, whose source and target are both the sums that this adds to.
template <class Sample, int Taps>
struct SpreadJob {
  static constexpr bool kThreadsShareOnlyZ = true;  // so that the CPU adds in one order
  PreciseJob<Sample, Taps> forward;
  ConstSamples warped;

  BV_PORTABLE void operator()(int x, int y, int /*z*/) const {
    Spot2<double> from{static_cast<double>(x), static_cast<double>(y)};
    if (!forward.to_source(from)) return;
    const Window<Sample, Taps> across(from.x), down(from.y);
    for (int i = 0; i < Taps * Taps; ++i) {
      const Sample weight = across.weights[i % Taps] * down.weights[i / Taps];
      const uint8_t* tap = forward.tap(across.first + i % Taps, down.first + i / Taps);
      if (weight == 0 || tap == nullptr) continue;
      uint8_t* sums = forward.target.data + (tap - forward.source.data);
      for (int c = 0; c < forward.channels; ++c) {
        add_shared(reinterpret_cast<Sample*>(sums + forward.target.offsets[c]),
                   weight * warped.load<Sample>(warped.pixel(x, y), c));
      }
    }
  }
};

struct Filter {
  SampleType type;
  Method method;

  [[nodiscard]] int taps() const {
    return method == Method::bicubic ? 4 : method == Method::bilinear ? 2 : 1;
  }
  [[nodiscard]] double shift() const {
    constexpr double kTieSlack =
        1e-9;  // rounding must not push a whole or half coordinate to the pixel before
    return method == Method::nearest ? 0.5 + kTieSlack : method == Method::lower ? kTieSlack : 0;
  }

  // Both call `run` with the PreciseJob of this filter.
  template <class Sample, class Run>
  void with_job_for(const Setup<double>& setup, Run run) const {
    if (taps() == 1) return run(PreciseJob<Sample, 1>{setup, shift()});
    taps() == 2 ? run(PreciseJob<Sample, 2>{setup, 0}) : run(PreciseJob<Sample, 4>{setup, 0});
  }
  template <class Run>
  void with_job(const Setup<double>& setup, Run run) const {
    switch (type) {
      case SampleType::uint8: return with_job_for<uint8_t>(setup, run);
      case SampleType::uint16: return with_job_for<uint16_t>(setup, run);
      case SampleType::float32: return with_job_for<float>(setup, run);
      case SampleType::float64: return with_job_for<double>(setup, run);
    }
  }
};

// Calls `X` with each job that a GPU runs point by point.
#define BV_WARP_JOBS(X)             \
  X(warping::TableJob);             \
  X(warping::SpreadJob<float, 1>);  \
  X(warping::SpreadJob<float, 2>);  \
  X(warping::SpreadJob<float, 4>);  \
  X(warping::SpreadJob<double, 1>); \
  X(warping::SpreadJob<double, 2>); \
  X(warping::SpreadJob<double, 4>)

}  // namespace beltvision::warping
