// A thread's pixels of a FixedPointJob. At the source's sides the four taps move inside and their weights
// change, so no load needs a check.
#pragma once

#include "kernels/core/cuda_device.cuh"
#include "kernels/warp/cuda/layer.cuh"

namespace beltvision::cuda::fixed_point {

using namespace warping;

inline constexpr int kPixels = 4;
// Weights down the picture are this much larger, which puts a result in a word's top byte.
inline constexpr uint32_t kDownScale = 16, kWholeWeight = kOne * kOne * kDownScale;

struct Footprint {
  int x, y;                    // of the top left tap
  uint32_t across;             // the left weight, and the right one in the high half
  uint32_t top, bottom, rest;  // weights; the last is the border's

  __device__ uint32_t mix(uint32_t top_sum, uint32_t bottom_sum, uint32_t border) const {
    return top_sum * top + (bottom_sum * bottom + (border * rest + kWholeWeight / 2));
  }
};

// The weights of the samples `first` and `first + 1`.
struct Tent {
  int first;
  uint32_t near, far;
};

__device__ inline Tent tent_at(uint32_t coordinate, int side, Border border) {
  const float shifted = float_of(coordinate), end = kMantissaShift + static_cast<float>(side * kOne);
  const float margin = border == Border::constant ? kOne : 0;
  const int at =
      bits_of(fminf(fmaxf(shifted, kMantissaShift - margin), end - kOne + margin)) - kOrigin * kOne;
  const int first = max(min(at >> kFractionBits, side - 2), 0), past = at - first * kOne;
  const bool cut_off =
      (border == Border::cut) & (coordinate - kOrigin * kOne >= static_cast<uint32_t>(side * kOne));
  const int height = cut_off | (coordinate == kUnseen) | (side == 0) ? 0 : kOne;
  return {first, static_cast<uint32_t>(max(height - abs(past), 0)),
          static_cast<uint32_t>(max((side > 1 ? height : 0) - abs(past - kOne), 0))};
}

// A packed pixel and its right neighbour.
template <int Bytes>
__device__ uint2 load_pair(const uint8_t* at) {
  if constexpr (Bytes == 3) {  // the two or three words that hold these six bytes
    const auto skipped = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(at) % 4);
    const auto* words = reinterpret_cast<const uint32_t*>(reinterpret_cast<uintptr_t>(at) & ~uintptr_t{3});
    const uint32_t first = __ldg(words), second = __ldg(words + 1),
                   third = skipped == 3 ? __ldg(words + 2) : 0;
    const uint32_t low = __funnelshift_r(first, second, 8 * skipped);
    return {low, __byte_perm(low, __funnelshift_r(second, third, 8 * skipped), 0x6543)};
  } else {
    using Pixel = std::conditional_t<Bytes == 1, uint8_t, std::conditional_t<Bytes == 2, uint16_t, uint32_t>>;
    return {__ldg(reinterpret_cast<const Pixel*>(at)), __ldg(reinterpret_cast<const Pixel*>(at) + 1)};
  }
}

// The word that holds a picture's last byte may reach past its memory.
__device__ inline uint2 load_triples_by_byte(const uint8_t* at) {
  const auto triple = [](const uint8_t* first) -> uint32_t {
    return __ldg(first) | __ldg(first + 1) << 8 | __ldg(first + 2) << 16;
  };
  return {triple(at), triple(at + 3)};
}

template <int Bytes>
__device__ uint32_t blend_packed(uint2 top, uint2 bottom, const Footprint& print, uint32_t border) {
  uint32_t halves[2]{};
#pragma unroll
  for (int c = 0; c < Bytes; c += 2) {
    const uint32_t pairing = c == 0 ? 0x5140 : 0x7362;  // each channel beside its right neighbour's
    const uint32_t upper = __byte_perm(top.x, top.y, pairing),
                   lower = __byte_perm(bottom.x, bottom.y, pairing);
    const uint32_t even = print.mix(__dp2a_lo(print.across, upper, 0U), __dp2a_lo(print.across, lower, 0U),
                                    border >> 8 * c & 0xff);
    const uint32_t odd = print.mix(__dp2a_hi(print.across, upper, 0U), __dp2a_hi(print.across, lower, 0U),
                                   border >> 8 * (c + 1) & 0xff);
    halves[c / 2] = c + 1 < Bytes ? __byte_perm(even, odd, 0x73) : even >> 24;
  }
  return Bytes <= 2 ? halves[0] : __byte_perm(halves[0], halves[1], 0x5410);
}

// Four lanes store their pixels of three bytes as three words.
__device__ inline void store_triples(uint8_t* first, const uint32_t (&pixels)[kPixels]) {
  const uint32_t place = threadIdx.x % 4;
#pragma unroll
  for (int i = 0; i < kPixels; ++i) {
    const uint32_t word =
        __funnelshift_r(pixels[i] << 8, __shfl_down_sync(kWholeWarp, pixels[i], 1), 8 * place + 8);
    if (place < 3) *reinterpret_cast<uint32_t*>(first + place + 3 * kSpacing * i) = word;
  }
}

// It makes pixels (x + i * kSpacing, y), as far as they lie in the target. Wide: of three or four packed
// bytes.
template <bool Wide>
struct Thread {
  using Real = float;
  using Footprints = Footprint[kPixels];
  static constexpr int kCount = kPixels, kTaps = 2, kBlocksAtOnce = Wide ? 8 : 12;

  const Layer<float>& job;
  const Picture<float>& picture;
  int x, y;

  __device__ void run() const {
    Spot spots[kPixels]{};
    find_spots(spots);
    Footprints prints;
    uint32_t most_x = 0, most_y = 0;
#pragma unroll
    for (int i = 0; i < kPixels; ++i) {
      const uint32_t right = spots[i].u % kOne, down = spots[i].v % kOne * kDownScale;
      prints[i] = {
          whole(spots[i].u), whole(spots[i].v), right * 0xffff + kOne, kOne * kDownScale - down, down, 0};
      most_x = max(most_x, static_cast<uint32_t>(prints[i].x));
      most_y = max(most_y, static_cast<uint32_t>(prints[i].y));
    }
    if (__all_sync(kWholeWarp, (most_x < job.quick_columns) & (most_y < job.quick_rows)))
      return make<true>(prints, true);
    bool any = false;
#pragma unroll
    for (int i = 0; i < kPixels; ++i) {
      const Tent across = tent_at(spots[i].u, job.source.width, job.border);
      const Tent down = tent_at(spots[i].v, job.source.height, job.border);
      const uint32_t covered = (across.near + across.far) * (down.near + down.far) * kDownScale;
      prints[i] = {across.first,
                   down.first,
                   across.far << 16 | across.near,
                   down.near * kDownScale,
                   down.far * kDownScale,
                   kWholeWeight - covered};
      any |= covered != 0;
    }
    make<false>(prints, any);
  }

  __device__ void find_spots(Spot (&spots)[kPixels]) const {
    if (job.table.data != nullptr) {
      const uint32_t* us = job.table.data + static_cast<uint32_t>(2 * y * job.table.columns + x);
      const uint32_t* vs = us + static_cast<uint32_t>(job.table.columns);
#pragma unroll
      for (int i = 0; i < kPixels; ++i) spots[i] = {__ldg(us + i * kSpacing), __ldg(vs + i * kSpacing)};
    } else if (job.has_lens) {
      fill_in_turn(spots, [&](int i) { return spot_of(job, picture.map, x + i * kSpacing, y); });
    } else {
#pragma unroll
      for (int i = 0; i < kPixels; ++i) {
        spots[i] = locate(picture.map, i == 0 ? x : static_cast<float>(x) + i * kSpacing, y);
        if (!(spots[i].depth > kMinDepth)) spots[i].u = kUnseen;
      }
    }
  }

  // Unless `any` tap counts, none may be read.
  template <bool Quick>
  __device__ void make(const Footprints& prints, bool any) const {
    const int step = job.source_steps.pixel;
    if constexpr (Wide) {
      job.channels == 3 ? make_packed<Quick, 3>(prints, any) : make_packed<Quick, 4>(prints, any);
    } else if constexpr (Quick) {
      if (step == 1) return make_channels<1>(prints, any);
      if (job.packed) return make_packed<true, 2>(prints, any);
      step == 2 ? make_channels<2>(prints, any) : make_channels<4>(prints, any);
    } else {
      make_channels<0>(prints, any);
    }
  }

  template <bool Quick, int Bytes>
  __device__ void make_packed(const Footprints& prints, bool any) const {
    uint2 tops[kPixels]{}, bottoms[kPixels]{};
    const auto load_with = [&](auto pair_at) {
#pragma unroll
      for (int i = 0; i < kPixels; ++i) {
        const uint8_t* top =
            pixel_at<Quick>(picture.source, {Bytes, job.source_steps.row}, prints[i].x, prints[i].y);
        tops[i] = pair_at(top);
        bottoms[i] = pair_at(top + job.source_steps.row);
      }
    };
    if (Bytes == 3 && !Quick && any && may_end_source(prints)) {
      load_with([](const uint8_t* at) { return load_triples_by_byte(at); });
    } else if (any) {
      load_with([](const uint8_t* at) { return load_pair<Bytes>(at); });
    }
    uint32_t
        pixels[kPixels];  // all made before the first store, whose branch would keep them from overlapping
#pragma unroll
    for (int i = 0; i < kPixels; ++i)
      pixels[i] = blend_packed<Bytes>(tops[i], bottoms[i], prints[i], job.border_pixel);
    uint8_t* first = pixel_at<Quick>(picture.target, {Bytes, job.target_steps.row}, x, y);
    if (Bytes == 3 && __all_sync(kWholeWarp, (reinterpret_cast<uintptr_t>(first) + threadIdx.x) % 4 == 0 &&
                                                 (Quick || has(kPixels - 1))))
      return store_triples(first, pixels);
#pragma unroll
    for (int i = 0; i < kPixels; ++i) {
      uint8_t* to = first + i * kSpacing * Bytes;
      if (!Quick && !has(i)) continue;
      if constexpr (Bytes == 2) *reinterpret_cast<uint16_t*>(to) = pixels[i];
      if constexpr (Bytes == 4) *reinterpret_cast<uint32_t*>(to) = pixels[i];
      for (int c = 0; Bytes == 3 && c < 3; ++c) to[c] = pixels[i] >> 8 * c;
    }
  }

  // The quick way has one step from pixel to pixel in both pictures. The other has 0 here.
  template <int Step>
  __device__ void make_channels(const Footprints& prints, bool any) const {
    constexpr bool kQuick = Step > 0;
    const Steps from{kQuick ? Step : job.source_steps.pixel, job.source_steps.row};
    const Steps to{kQuick ? Step : job.target_steps.pixel, job.target_steps.row};
    int c = 0;
#pragma unroll 1
    do {
      uint2 tops[kPixels]{}, bottoms[kPixels]{};
      if (any) {
#pragma unroll
        for (int i = 0; i < kPixels; ++i) {
          const uint8_t* channel = picture.source + job.source.offsets[c];
          const uint8_t* top = pixel_at<kQuick>(channel, from, prints[i].x, afresh(prints[i].y));
          const uint8_t* bottom = top + from.row;
          tops[i] = {__ldg(top), __ldg(top + from.pixel)};
          bottoms[i] = {__ldg(bottom), __ldg(bottom + from.pixel)};
        }
      }
      uint32_t values[kPixels];
#pragma unroll
      for (int i = 0; i < kPixels; ++i)
        values[i] = blend_packed<1>(tops[i], bottoms[i], prints[i], job.border_pixel >> 8 * c);
      uint8_t* first = pixel_at<kQuick>(picture.target + job.target.offsets[c], to, x, afresh(y));
#pragma unroll
      for (int i = 0; i < kPixels; ++i) {
        if (kQuick || has(i)) first[int64_t{i} * kSpacing * to.pixel] = values[i];
      }
    } while (++c < job.channels);
  }

  __device__ bool may_end_source(const Footprints& prints) const {
    bool may = false;
#pragma unroll
    for (const Footprint& print : prints) {
      may |= (print.x + kTaps >= job.source.width) &
             ((print.y + kTaps >= job.source.height) | (job.source_steps.row <= 0));
    }
    return may;
  }

  __device__ bool has(int pixel) const { return x + pixel * kSpacing < job.target.width; }
};

}  // namespace beltvision::cuda::fixed_point
