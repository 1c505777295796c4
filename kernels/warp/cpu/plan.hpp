// What the CPU works out once for a picture, so that its vector code serves any strides.
#pragma once

#include <tuple>

#include "kernels/warp/sampling.hpp"

namespace beltvision::warping {

// Moves bytes within each of four words, and clears the others.
struct alignas(16) Shuffle {
  std::array<uint8_t, 16> places;
};

inline constexpr int kRowsAhead = 4;                    // of the source, to prefetch
inline constexpr int kMostSamples = 16 * kMaxChannels;  // that one pixel is made of

// What the target's next rows will read first.
struct Lookahead {
  std::array<ptrdiff_t, 2> jumps;  // from a tap
  int count;
  int pixels_a_line;  // so many of a row's pixels need only one look
  bool along_rows;    // of the source; or else down
};

// Which words of the source hold a pixel's taps, and where its results go.
struct Plan {
  int taps, channels, sample_bytes;
  bool floats;
  int pixel_step, row_step;
  int last_word;  // the furthest that a word may start in the source

  int word_count;
  std::array<int, kMostSamples> word_offsets;  // from the top left tap's pixel, in rising order
  // By channel, row and column: a tap's word, and what takes it from there. In fixed point, the right taps
  // go into the high half.
  std::array<int, kMostSamples> word_of;
  std::array<Shuffle, kMostSamples> takes;
  Shuffle take_first;  // for a word that starts with its sample

  Lookahead ahead;

  int merged_bytes;  // of a target's pixel, if it is packed and fits a word; or else 0
  std::array<Shuffle, kMaxChannels> puts;
};

template <class Real>
using RowMaker = void (*)(const Setup<Real>& setup, Filter filter, const Plan& plan, Span rows);
using RowMakers = std::tuple<RowMaker<float>, RowMaker<double>>;

// Null on a CPU whose vectors will not do.
RowMakers row_makers();

}  // namespace beltvision::warping
