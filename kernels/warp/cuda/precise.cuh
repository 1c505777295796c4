// A thread's pixels of a PreciseJob. Taps outside the source are read at its side, and replaced afterwards.
#pragma once

#include <climits>

#include "kernels/core/cuda_device.cuh"
#include "kernels/warp/cuda/layer.cuh"

namespace beltvision::cuda::precise {

using namespace warping;

__device__ inline double row_of(const Matrix<double>& m, int first, Spot2<double> spot) {
  return fma(m[first], spot.x, fma(m[first + 1], spot.y, m[first + 2]));
}

// Good to about the last bit.
__device__ inline double rough_reciprocal(double depth) {
  double seed;
  asm("rcp.approx.ftz.f64 %0,%1;" : "=d"(seed) : "d"(depth));
  seed = __hiloint2double(__double2hiint(seed), 1);
  const double error = fma(-depth, seed, 1.0);
  return fma(seed, fma(error, error, error), seed);
}

// project(), with one reciprocal for both quotients. These are the steps of CUDA's own division, without the
// range checks, which no matrix that we accept needs.
__device__ inline bool project_quickly(const Matrix<double>& m, Spot2<double>& spot) {
  const double depth = row_of(m, 6, spot), rough = rough_reciprocal(depth);
  const double scale = fma(rough, fma(-depth, rough, 1.0), rough);
  const auto divided = [&](double top) { return fma(scale, fma(-depth, top * scale, top), top * scale); };
  spot = {divided(row_of(m, 0, spot)), divided(row_of(m, 3, spot))};
  return depth > kMinDepth;
}

// A coordinate's floor, which saturates, and its fraction.
template <class Sum>
struct Split {
  int whole;
  Sum fraction;
};

template <class Sum>
struct Footprint {
  Split<Sum> x, y;  // an x of kHidden sees only the border
};

template <class Sample>
using Loaded = std::conditional_t<std::is_integral_v<Sample>, uint32_t, Sample>;

inline constexpr int kHidden = INT_MIN, kFar = -8;

// It makes pixels (x + i * kSpacing, y), as far as they lie in the target.
template <class Sum, int Taps>
struct Thread {
  using Real = double;
  static constexpr int kCount = Taps == 4 ? 2 : 4, kTaps = Taps, kBefore = (Taps - 1) / 2;
  static constexpr int kBlocksAtOnce = std::is_same_v<Sum, double> ? 4 : Taps == 4 ? 6 : Taps == 2 ? 8 : 12;
  using Footprints = Footprint<Sum>[kCount];

  const Layer<double>& job;
  const Picture<double>& picture;
  int x, y;

  __device__ void run() const {
    Footprints prints{};
    uint32_t outside[kCount]{};
    const bool guessed = Taps == 1 && job.may_guess && guess_footprints(prints);
    if (!guessed) find_footprints(prints);
    if (guessed || __all_sync(kWholeWarp, are_inside(prints))) return make_any<true>(prints, outside);
#pragma unroll
    for (int p = 0; p < kCount; ++p) outside[p] = bring_near(prints[p]);
    make_any<false>(prints, outside);
  }

  __device__ bool are_inside(const Footprints& prints) const {
    uint32_t most_x = 0, most_y = 0;
#pragma unroll
    for (const Footprint<Sum>& print : prints) {
      most_x = max(most_x, static_cast<uint32_t>(print.x.whole) - kBefore);
      most_y = max(most_y, static_cast<uint32_t>(print.y.whole) - kBefore);
    }
    return (most_x < job.quick_columns) & (most_y < job.quick_rows);
  }

  // One tap needs only floors. A rougher quotient, in fixed point with 32 bits of fraction, is off by less
  // than two units. It has the same floor unless it lies that near a whole number. False if any lane has a
  // doubt.
  __device__ bool guess_footprints(Footprints& prints) const {
    constexpr double kFixer = 0x1.8p20;
    constexpr uint32_t kDoubt = 2;
    const Matrix<double>& m = picture.map;
    uint32_t clearance = ~0U;
    int least_depth = INT_MAX;
#pragma unroll
    for (int p = 0; p < kCount; ++p) {
      const Spot2<double> from{static_cast<double>(x) + p * kSpacing, static_cast<double>(y)};
      const double depth = row_of(m, 6, from), scale = rough_reciprocal(depth);
      const auto guess = [&](int row) {
        const double fixed = fma(row_of(m, row, from), scale, kFixer + job.shift);
        clearance = min(clearance, __double2loint(fixed) + kDoubt);
        return static_cast<int>(static_cast<uint32_t>(__double2hiint(fixed)) - __double2hiint(kFixer));
      };
      prints[p] = {{guess(0), 0}, {guess(3), 0}};
      least_depth = min(least_depth, __double2hiint(depth));
    }
    return __all_sync(kWholeWarp, (clearance >= 2 * kDoubt) & (least_depth > __double2hiint(kMinDepth)) &
                                      are_inside(prints));
  }

  __device__ Split<Sum> split(double at) const {
    constexpr double kFloorer = 0x1.8p52;  // a sum with this has no fraction
    if constexpr (Taps == 1) return {__double2int_rd(at + job.shift), 0};
    return {__double2int_rd(at), static_cast<Sum>(at - (__dadd_rd(at, kFloorer) - kFloorer))};
  }

  __device__ Footprint<Sum> footprint_at(Spot2<double> at, bool seen) const {
    const Split<Sum> across = split(at.x);
    return {{seen ? max(across.whole, kFar) : kHidden, across.fraction}, split(at.y)};
  }

  __device__ void find_footprints(Footprints& prints) const {
    if (job.has_lens || job.border == Border::cut) {
      fill_in_turn(prints, [&](int i) {
        Spot2<double> at{static_cast<double>(x + i * kSpacing), static_cast<double>(y)};
        bool seen = project_quickly(picture.map, at);
        if (job.has_lens) {
          seen = seen && job.distortion.covers(at);
          at = job.distortion(at);
          seen = project(job.to_pixels, at) && seen;
        }
        return footprint_at(
            at, seen && (job.border != Border::cut || (survives_cut(at.x, job.source.width, job.shift) &&
                                                       survives_cut(at.y, job.source.height, job.shift))));
      });
      return;
    }
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      Spot2<double> at{i == 0 ? x : static_cast<double>(x) + i * kSpacing, static_cast<double>(y)};
      const bool seen = project_quickly(picture.map, at);
      prints[i] = footprint_at(at, seen);
    }
  }

  // What PreciseJob::keep_near() does. Returns a bit for each tap that takes the border's value.
  __device__ uint32_t bring_near(Footprint<Sum>& print) const {
    constexpr uint32_t kAll = (1 << Taps * Taps) - 1, kRow = (1 << Taps) - 1, kColumn = kAll / kRow;
    const bool constant = job.border == Border::constant;
    const auto is_far = [](Split<Sum> at, int side) {
      return (at.whole < -2) | ((at.whole == -2) & (at.fraction == 0)) | (at.whole > side);
    };
    const bool far_x = is_far(print.x, job.source.width), far_y = is_far(print.y, job.source.height);
    const bool hidden = (print.x.whole == kHidden) | (constant & (far_x | far_y));
    print = {{max(min(print.x.whole, job.source.width + 1), -2), far_x | hidden ? 0 : print.x.fraction},
             {max(min(print.y.whole, job.source.height + 1), -2), far_y | hidden ? 0 : print.y.fraction}};
    uint32_t outside = 0;
#pragma unroll
    for (int i = 0; i < Taps; ++i) {
      outside |= static_cast<uint32_t>(print.x.whole - kBefore + i) < static_cast<uint32_t>(job.source.width)
                     ? 0
                     : kColumn << i;
      outside |= static_cast<uint32_t>(print.y.whole - kBefore + i) < static_cast<uint32_t>(job.source.height)
                     ? 0
                     : kRow << i * Taps;
    }
    return hidden ? kAll : constant ? outside : 0;
  }

  template <bool Quick, class Sample>
  __device__ void load_taps(const uint8_t* channel, const Footprint<Sum>& print,
                            Loaded<Sample> (&samples)[Taps * Taps]) const {
    const Steps steps = job.source_steps;
    const int left = afresh(print.x.whole) - kBefore, top = afresh(print.y.whole) - kBefore;
#pragma unroll
    for (int i = 0; i < Taps * Taps; ++i) {
      const int across = i % Taps, down = i / Taps;
      const uint8_t* tap =
          Quick ? pixel_at<true>(channel, steps, left, top) +
                      static_cast<uint32_t>(down * steps.row + across * steps.pixel)
                : pixel_at<false>(channel, steps, max(min(left + across, job.source.width - 1), 0),
                                  max(min(top + down, job.source.height - 1), 0));
      samples[i] = __ldg(reinterpret_cast<const Sample*>(tap));
    }
  }

  // The quick way is for little-endian samples.
  template <bool Quick, class Sample>
  __device__ static Loaded<Sample> in_order(Loaded<Sample> sample, bool big_endian) {
    if constexpr (std::is_integral_v<Sample>) {
      const uint32_t word =
          !Quick && sizeof(Sample) == 2 && big_endian ? __byte_perm(sample, 0, 0x4401) : sample;
      return static_cast<uint32_t>(afresh(word));  // a whole word converts faster than a narrow one
    } else {
      return sample;
    }
  }

  template <class Sample>
  __device__ Sample filtered(const Footprint<Sum>& print, const Sum (&values)[Taps * Taps]) const {
    const Window<Sum, Taps> across(0, print.x.fraction), down(0, print.y.fraction);
    Sum sum = 0;
#pragma unroll
    for (int i = 0; i < Taps * Taps; ++i) {
      const Sum weight = across.weights[i % Taps] * down.weights[i / Taps];
      if (std::is_integral_v<Sample> || weight != 0) sum = fused(weight, values[i], sum);
    }
    return job.rounding.template of<Sample>(sum);
  }

  template <bool Quick, class Sample>
  __device__ void find_results(const Footprints& prints, const uint32_t (&outside)[kCount], int c,
                               Sample (&results)[kCount]) const {
    Loaded<Sample> samples[kCount][Taps * Taps]{};
    if (Quick || job.source.width > 0) {
#pragma unroll
      for (int p = 0; p < kCount; ++p)
        load_taps<Quick, Sample>(picture.source + job.source.offsets[c], prints[p], samples[p]);
    }
    const Sum border =
        std::is_same_v<Sum, float> ? job.border_floats[c] : static_cast<Sum>(job.border_values[c]);
#pragma unroll
    for (int p = 0; p < kCount; ++p) {
      Sum values[Taps * Taps];
#pragma unroll
      for (int i = 0; i < Taps * Taps; ++i)
        values[i] = !Quick && (outside[p] >> i & 1) != 0
                        ? border
                        : static_cast<Sum>(in_order<Quick, Sample>(samples[p][i], job.source.big_endian));
      results[p] =
          Quick && Taps == 1 && sizeof(Sample) == 1 ? samples[p][0] : filtered<Sample>(prints[p], values);
      if constexpr (!Quick && sizeof(Sample) == 2)
        results[p] = in_order<false, Sample>(results[p], job.target.big_endian);
    }
  }

  template <bool Quick, class Sample>
  __device__ void make(const Footprints& prints, const uint32_t (&outside)[kCount]) const {
    int c = 0;
#pragma unroll 1
    do {
      Sample results[kCount];
      find_results<Quick>(prints, outside, c, results);
      uint8_t* to = pixel_at<Quick>(picture.target + job.target.offsets[c], job.target_steps, x, afresh(y));
#pragma unroll
      for (int p = 0; p < kCount; ++p, to += int64_t{kSpacing} * job.target_steps.pixel) {
        if (Quick || x + p * kSpacing < job.target.width) *reinterpret_cast<Sample*>(to) = results[p];
      }
    } while (++c < job.channels);
  }

  template <bool Quick>
  __device__ void make_any(const Footprints& prints, const uint32_t (&outside)[kCount]) const {
    if constexpr (std::is_same_v<Sum, double>) {
      make<Quick, double>(prints, outside);
    } else {
      if (job.type == SampleType::uint8) return make<Quick, uint8_t>(prints, outside);
      job.type == SampleType::uint16 ? make<Quick, uint16_t>(prints, outside)
                                     : make<Quick, float>(prints, outside);
    }
  }
};

}  // namespace beltvision::cuda::precise
