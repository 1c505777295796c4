// A run of a FixedPointJob. Taps are gathered, but most vectors of a plane read only a small window, and
// shuffling that is cheaper. A pair is a tap in a word's low half, and its right neighbour in the high half.
// runs.cpp includes this once for each vector target.

namespace beltvision::warping::HWY_NAMESPACE {

// Weights down the picture are scaled, which puts a result in a word's top byte.
constexpr int kDownBits = 4, kWholeWeight = kOne * kOne << kDownBits, kZeroBits = kOrigin * kOne;

HWY_INLINE Words weighted_pairs(Words pairs, Words across) {
  auto odd = hn::Zero(Ints());
  const auto even = hn::ReorderWidenMulAccumulate(Ints(), hn::BitCast(Shorts(), pairs),
                                                  hn::BitCast(Shorts(), across), hn::Zero(Ints()), odd);
  return hn::RearrangeToOddPlusEven(even, odd);
}

// A word's low half, in both halves.
HWY_INLINE Words doubled(Words words) {
  static constexpr Shuffle kDoubling{{0, 1, 0, 1, 4, 5, 4, 5, 8, 9, 8, 9, 12, 13, 12, 13}};
  return shuffled(words, kDoubling);
}

HWY_INLINE Words pair_weights(Words doubled_u) {
  return hn::Add(hn::Xor(hn::And(doubled_u, all((kOne - 1) * 0x10001)), all(kOne - 1)), all(1));
}

HWY_INLINE Words down_weights(Words v) { return hn::ShiftLeft<kDownBits>(hn::And(v, all(kOne - 1))); }

// blend()
HWY_INLINE Words blended(Words top_pairs, Words bottom_pairs, Words across, Words down) {
  const auto top = weighted_pairs(top_pairs, across);
  return hn::Add(hn::Add(hn::ShiftLeft<kFractionBits + kDownBits>(top), all(kWholeWeight / 2)),
                 hn::Mul(hn::Sub(weighted_pairs(bottom_pairs, across), top), down));
}

// Coordinates that are in memory, in a table or on the stack.
struct StoredSpots {
  const int32_t *us, *vs;

  [[nodiscard]] HWY_INLINE StoredSpots from(int first) const { return {us + first, vs + first}; }
  [[nodiscard]] HWY_INLINE SpotVector at(Words pixels) const {
    return {hn::GatherIndex(Ints(), us, pixels), hn::GatherIndex(Ints(), vs, pixels)};
  }
  HWY_INLINE SpotVector next() {
    const SpotVector spots{hn::LoadU(Ints(), us), hn::LoadU(Ints(), vs)};
    *this = from(kLanes);
    return spots;
  }
};

// Those of a homography. next() takes for granted that they are seen, and divides one call ahead.
class ProjectedSpots {
 public:
  HWY_INLINE ProjectedSpots(const Matrix<float>& map, int x, int y)
      : map_(map), x_(x), y_(y), xs_(floats(counting_from(x))), scale_(scale_at(map, xs_, floats(all(y)))) {}

  [[nodiscard]] HWY_INLINE ProjectedSpots from(int first) const { return {map_, x_ + first, y_}; }
  [[nodiscard]] HWY_INLINE SpotVector at(Words pixels) const {
    return seen_spots_at(map_, floats(hn::Add(pixels, all(x_))), floats(all(y_)));
  }
  HWY_INLINE SpotVector next() {
    const SpotVector spots = spots_at(map_, xs_, floats(all(y_)), scale_);
    xs_ = hn::Add(xs_, hn::Set(Floats(), kLanes));
    scale_ = scale_at(map_, xs_, floats(all(y_)));
    return spots;
  }

 private:
  static HWY_INLINE Values floats(Words words) { return hn::ConvertTo(Floats(), words); }

  Matrix<float> map_;
  int x_, y_;
  Values xs_, scale_;
};

// At the source's sides the taps move inside, and their weights change. These are for `first` and `first +
// 1`.
struct Tent {
  Words first, near, far;
};

HWY_INLINE Tent tent_at(Words bits, int side, Border border) {
  const int margin = border == Border::constant ? kOne : 0;
  // Floats that are not negative rise with their bits, and a NaN counts as the least.
  const auto number = hn::IfThenZeroElse(hn::Gt(bits, all(0x7f800000)), bits);
  const auto at = hn::Sub(kept_within(number, kZeroBits - margin, kZeroBits + (side - 1) * kOne + margin),
                          all(kZeroBits));
  const auto first = kept_within(hn::ShiftRight<kFractionBits>(at), 0, side - 2);
  const auto past = hn::Sub(at, hn::ShiftLeft<kFractionBits>(first));
  auto height = hn::IfThenZeroElse(hn::Eq(bits, all(kUnseen)), all(side > 0 ? kOne : 0));
  if (border == Border::cut)
    height = hn::IfThenElseZero(is_below(hn::Sub(bits, all(kZeroBits)), side * kOne), height);
  return {first, hn::Max(hn::Sub(height, hn::Abs(past)), all(0)),
          hn::Max(hn::Sub(height, hn::Abs(hn::Sub(past, all(kOne)))), all(0))};
}

HWY_INLINE Words pairs_of(const Plan& plan, const Lanes<kMostSamples>& words, int left) {
  return hn::Or(shuffled(words.at(plan.word_of[left]), plan.takes[left]),
                shuffled(words.at(plan.word_of[left + 1]), plan.takes[left + 1]));
}

HWY_INLINE void blend_at_side(const Setup<float>& setup, const Plan& plan, Words u, Words v, int i,
                              Results& results) {
  const Tent across = tent_at(u, setup.source.width, setup.border),
             down = tent_at(v, setup.source.height, setup.border);
  const auto covered = hn::Mul(hn::Add(across.near, across.far), hn::Add(down.near, down.far));
  const bool any = !hn::AllTrue(Ints(), hn::Eq(covered, all(0)));
  Lanes<kMostSamples> words;
  if (any) gather_words(plan, setup.source.data, offsets_of(plan, across.first, down.first), words);
  const auto weights = hn::Or(across.near, hn::ShiftLeft<16>(across.far));
  for (int c = 0; c < setup.channels; ++c) {
    auto sum = hn::Mul(hn::Sub(all(kOne * kOne), covered), all(static_cast<int>(setup.border_values[c])));
    if (any) {
      sum =
          hn::Add(sum, hn::Add(hn::Mul(weighted_pairs(pairs_of(plan, words, 4 * c), weights), down.near),
                               hn::Mul(weighted_pairs(pairs_of(plan, words, 4 * c + 2), weights), down.far)));
    }
    results.put(plan, c, i, hn::Add(hn::ShiftLeft<kDownBits>(sum), all(kWholeWeight / 2)));
  }
}

// Vectors whose taps all lie inside, and few enough to stay in the cache from pass to pass.
struct Chunk {
  static constexpr int kVectors = 256 / kLanes;
  int count = 0;
  Lanes<kVectors> offsets, across, down;
  std::array<Lanes<kVectors>, 4 * kMaxChannels> words;
};

// It ends before the first vector that needs care.
HWY_INLINE void find_chunk(const ConstSamples& source, const Plan& plan, StoredSpots spots, int most,
                           Chunk& chunk) {
  const int columns = source.width - 1, rows = source.height - 1;
  const auto pixel_step = all(plan.pixel_step), row_step = all(plan.row_step);
  const auto last = all(plan.last_word - plan.word_offsets[at_least(plan.word_count - 1, 0)]);
  int count = 0;
  for (; count < most; ++count) {
    const auto [u, v] = spots.next();
    const auto x = hn::Sub(hn::ShiftRight<kFractionBits>(u), all(kOrigin)),
               y = hn::Sub(hn::ShiftRight<kFractionBits>(v), all(kOrigin));
    const auto offsets = hn::Add(hn::Mul(x, pixel_step), hn::Mul(y, row_step));
    if (!hn::AllTrue(Ints(),
                     hn::AndNot(hn::Gt(offsets, last), hn::And(is_below(x, columns), is_below(y, rows)))))
      break;
    chunk.offsets.set(count, offsets);
    chunk.across.set(count, pair_weights(doubled(u)));
    chunk.down.set(count, down_weights(v));
  }
  chunk.count = count;
}

HWY_INLINE void blend_chunk(const uint8_t* source, const Plan& plan, Chunk& chunk, int first,
                            Results& results) {
  const int count = chunk.count;
  const ptrdiff_t ahead = kRowsAhead * plan.row_step;
  for (int i = 0; i < count; ++i) hwy::Prefetch(source + chunk.offsets.lanes[i][0] + ahead);
  for (int word = 0; word < plan.word_count; ++word) {
    const uint8_t* from = source + plan.word_offsets[word];
    for (int i = 0; i < count; ++i) chunk.words[word].set(i, gathered(from, chunk.offsets.at(i)));
  }
  for (int c = 0; c < plan.channels; ++c) {
    const auto taps = [&](int tap) HWY_ATTR {
      return [&words = chunk.words[plan.word_of[4 * c + tap]], places = places_of(plan.takes[4 * c + tap])](
                 int i) HWY_ATTR { return hn::TableLookupBytesOr0(words.at(i), places); };
    };
    const auto top_left = taps(0), top_right = taps(1), bottom_left = taps(2), bottom_right = taps(3);
    results.put(plan, c, first, count, [&](int i) HWY_ATTR {
      return blended(hn::Or(top_left(i), top_right(i)), hn::Or(bottom_left(i), bottom_right(i)),
                     chunk.across.at(i), chunk.down.at(i));
    });
  }
}

// Fills the vectors that the border has to itself, from the first on, and returns their number.
HWY_INLINE int fill_bare(const Setup<float>& setup, const Plan& plan, StoredSpots spots, int most, int first,
                         Results& results) {
  const auto reaches = [](Words bits, int side) HWY_ATTR {
    return is_below(hn::Sub(bits, all(kZeroBits - kOne)), (side + 1) * kOne);
  };
  int count = 0;
  for (; count < most && setup.border != Border::replicate; ++count) {
    const auto [u, v] = spots.next();
    if (!hn::AllFalse(Ints(), hn::And(reaches(u, setup.source.width), reaches(v, setup.source.height))))
      break;
  }
  for (int c = 0; c < plan.channels && count > 0; ++c) {
    const auto value = hn::ShiftLeft<24>(all(static_cast<int>(setup.border_values[c])));
    results.put(plan, c, first, count, [&](int /*vector*/) HWY_ATTR { return value; });
  }
  return count;
}

// The spots start with the first of `pixels`.
HWY_NOINLINE void blend_by_gathering(const Setup<float>& setup, const Plan& plan, StoredSpots spots,
                                     Span pixels, Results& results) {
  Chunk chunk;
  for (int i = pixels.begin, made = 0; i < pixels.end; i += made * kLanes) {
    StoredSpots rest = spots.from(i - pixels.begin);
    const int left = ceil_div(pixels.end - i, kLanes);
    find_chunk(setup.source, plan, rest, at_most(left, Chunk::kVectors), chunk);
    if (chunk.count > 0) blend_chunk(setup.source.data, plan, chunk, i, results);
    made = chunk.count > 0 ? chunk.count : fill_bare(setup, plan, rest, left, i, results);
    if (made > 0) continue;
    const auto [u, v] = rest.next();
    blend_at_side(setup, plan, u, v, i, results);
    made = 1;
  }
}

// ---- Windows: three short rows of the source, which hold all the taps of a vector

constexpr int kWindowPixels = kLanes == 16 ? 32 : 16;
constexpr int kWindowAcross = (kWindowPixels - 1) * kOne,
              kWindowDown = 2 * kOne;  // coordinates lie below these

// For each vector of a run.
struct alignas(64) Windows {
  static constexpr int32_t kNone = std::numeric_limits<int32_t>::min();
  using Numbers = std::array<int32_t, kRun / kLanes>;
  Numbers offsets;  // in the source
  Numbers us, vs;   // of the top left pixel
};

// A guess from each vector's first and last pixel. Returns whether all have one.
template <class Source>
HWY_INLINE bool find_windows(const Setup<float>& setup, const Plan& plan, const Source spots, int length,
                             Windows& windows) {
  constexpr int kSlack = kOne / 32;  // for rounding, and for a lens's curve
  const int vectors = ceil_div(length, kLanes);
  const int last_left = setup.source.width - kWindowPixels - (plan.pixel_step - setup.channels);
  bool all_fit = true;
  for (int i = 0; i < vectors; i += kLanes) {
    const auto pixels = hn::ShiftLeft<hwy::CeilLog2(kLanes)>(hn::Min(counting_from(i), all(vectors - 1)));
    const SpotVector first = spots.at(pixels), last = spots.at(hn::Add(pixels, all(kLanes - 1)));
    auto fits = hn::Eq(pixels, pixels);
    const auto start = [&](Words one, Words other, int last_start, int reach, int32_t* starts) HWY_ATTR {
      const auto pixel =
          kept_within(hn::ShiftRight<kFractionBits>(hn::Sub(hn::Min(one, other), all(kZeroBits + kSlack))), 0,
                      last_start);
      const auto bits = hn::Add(hn::ShiftLeft<kFractionBits>(pixel), all(kZeroBits));
      hn::Store(bits, Ints(), starts);
      fits = hn::And(fits, hn::And(is_below(hn::Sub(one, bits), reach - kSlack),
                                   is_below(hn::Sub(other, bits), reach - kSlack)));
      return pixel;
    };
    const auto left = start(first.u, last.u, last_left, kWindowAcross, &windows.us[i]);
    const auto top = start(first.v, last.v, setup.source.height - 3, kWindowDown, &windows.vs[i]);
    hn::Store(hn::IfThenElse(fits, offsets_of(plan, left, top), all(Windows::kNone)), Ints(),
              &windows.offsets[i]);
    all_fit &= hn::AllTrue(Ints(), fits);
  }
  return all_fit;
}

// Takes pixels of `Step` bytes, each with its right neighbour, from a row of a window.
template <int Step>
class PairPicker {
 public:
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  HWY_INLINE explicit PairPicker(Words doubled_u) : places_(columns_of(doubled_u)) {}

  // Highway cannot look 16-bit lanes up.
  HWY_INLINE Words operator()(const uint8_t* row) const {
    const auto pixels = Step == 1
                            ? _mm512_cvtepu8_epi16(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(row)))
                            : _mm512_loadu_si512(row);
    return {_mm512_permutexvar_epi16(places_.raw, pixels)};
  }
#else
  // A place with its top bit set gives a zero.
  HWY_INLINE explicit PairPicker(Words doubled_u)
      : places_(hn::BitCast(Ints(), Step == 1 ? hn::Or(hn::BitCast(Shorts(), columns_of(doubled_u)),
                                                       hn::Set(Shorts(), -0x8000))
                                              : hn::Add(hn::Mul(hn::BitCast(Shorts(), columns_of(doubled_u)),
                                                                hn::Set(Shorts(), 0x202)),
                                                        hn::Set(Shorts(), 0x100)))) {}

  HWY_INLINE Words operator()(const uint8_t* row) const {
    const Bytes bytes;
    const auto places = hn::BitCast(bytes, places_);
    const auto from = [&](const uint8_t* half, hn::Vec<Bytes> within) HWY_ATTR {
      return hn::BitCast(Ints(), hn::TableLookupBytesOr0(hn::LoadDup128(bytes, half), within));
    };
    if constexpr (Step == 1) return from(row, places);
    const auto in_second = hn::VecFromMask(bytes, hn::TestBit(places, hn::Set(bytes, 16)));
    return hn::Or(from(row, hn::Or(places, in_second)), from(row + 16, hn::Sub(places, hn::Set(bytes, 16))));
  }
#endif

 private:
  // Of the left tap and of the right one.
  static HWY_INLINE Words columns_of(Words doubled_u) {
    return hn::BitCast(
        Ints(), hn::ShiftRight<kFractionBits>(hn::BitCast(Shorts(), hn::Add(doubled_u, all(kOne << 16)))));
  }

  Words places_;
};

// IfThenElse(), by the instruction for floats, which takes whole words.
HWY_INLINE Words chosen(Mask mask, Words yes, Words no) {
  return hn::BitCast(Ints(), hn::IfThenElse(hn::RebindMask(Floats(), mask), hn::BitCast(Floats(), yes),
                                            hn::BitCast(Floats(), no)));
}

struct alignas(64) Pairs {
  RunOf<int32_t> tops, bottoms, doubled_us, vs;
};

// False if a tap turns out to lie outside its window.
template <int Step, class Source>
HWY_NOINLINE bool pick_pairs(const uint8_t* source, ptrdiff_t pitch, const Source& run,
                             const Windows& windows, Span vectors, Pairs& pairs) {
  auto most_u = hn::Zero(Naturals()), most_v = most_u;
  Source spots = run.from(vectors.begin * kLanes);
  for (ptrdiff_t i = vectors.begin; i < vectors.end; ++i) {
    const SpotVector spot = spots.next();
    const auto u = hn::Sub(spot.u, all(windows.us[i])), v = hn::Sub(spot.v, all(windows.vs[i]));
    most_u = hn::Max(most_u, hn::BitCast(Naturals(), u));
    most_v = hn::Max(most_v, hn::BitCast(Naturals(), v));
    const uint8_t* window = source + windows.offsets[i];
    hwy::Prefetch(window + kRowsAhead * pitch);
    const PairPicker<Step> pick(doubled(u));
    const auto lower = hn::Gt(v, all(kOne - 1));
    const auto upper = pick(window), middle = pick(window + pitch), bottom = pick(window + 2 * pitch);
    hn::Store(doubled(u), Ints(), &pairs.doubled_us[i * kLanes]);
    hn::Store(v, Ints(), &pairs.vs[i * kLanes]);
    hn::Store(chosen(lower, middle, upper), Ints(), &pairs.tops[i * kLanes]);
    hn::Store(chosen(lower, bottom, middle), Ints(), &pairs.bottoms[i * kLanes]);
  }
  return hn::AllTrue(Ints(), hn::And(is_below(hn::BitCast(Ints(), most_u), kWindowAcross),
                                     is_below(hn::BitCast(Ints(), most_v), kWindowDown)));
}

// `low` is the channel in a pixel's low byte. Unit is a result's width in `out`.
template <int Channels, class Unit>
HWY_NOINLINE void blend_pairs(const Plan& plan, int low, const Pairs& pairs, Span vectors, uint8_t* out) {
  const auto put_low = places_of(plan.puts[low]), put_high = places_of(plan.puts[1 - low]);
  for (ptrdiff_t i = ptrdiff_t{vectors.begin} * kLanes; i < ptrdiff_t{vectors.end} * kLanes; i += kLanes) {
    const auto across = pair_weights(hn::Load(Ints(), &pairs.doubled_us[i])),
               down = down_weights(hn::Load(Ints(), &pairs.vs[i]));
    const auto tops = hn::Load(Ints(), &pairs.tops[i]), bottoms = hn::Load(Ints(), &pairs.bottoms[i]);
    const auto channel = [&](Words top, Words bottom, Words put) HWY_ATTR {
      return hn::TableLookupBytesOr0(
          blended(hn::And(top, all(0xff00ff)), hn::And(bottom, all(0xff00ff)), across, down), put);
    };
    auto result = channel(tops, bottoms, put_low);
    if constexpr (Channels == 2)
      result = hn::Or(result, channel(hn::ShiftRight<8>(tops), hn::ShiftRight<8>(bottoms), put_high));
    store_narrowed<Unit>(result, out + i * sizeof(Unit));
  }
}

template <class Source>
HWY_INLINE bool blend_by_shuffling(const Setup<float>& setup, const Plan& plan, const Source& spots,
                                   const Windows& windows, Span vectors, Results& results) {
  const bool single = plan.channels == 1;
  const int first = static_cast<int>(setup.source.offsets[0]);
  const auto pick = plan.pixel_step == 1 ? pick_pairs<1, Source> : pick_pairs<2, Source>;
  Pairs pairs;
  if (!pick(setup.source.data + (single ? setup.source.offsets[0] : 0), plan.row_step, spots, windows,
            vectors, pairs))
    return false;
  if (results.straight != nullptr) {
    (single ? blend_pairs<1, uint8_t> : blend_pairs<2, uint16_t>)(plan, single ? 0 : first, pairs, vectors,
                                                                  results.straight);
  } else {
    (single ? blend_pairs<1, uint32_t>
            : blend_pairs<2, uint32_t>)(plan, single ? 0 : first, pairs, vectors,
                                        reinterpret_cast<uint8_t*>(results.words[0].data()));
  }
  return true;
}

HWY_INLINE bool suits_windows(const Setup<float>& setup, const Plan& plan) {
  const ConstSamples& source = setup.source;
  if (source.width <= kWindowPixels || source.height < 3) return false;
  if (setup.channels == 1) return plan.pixel_step == 1 || plan.pixel_step == 2;
  return setup.channels == 2 && plan.pixel_step == 2 && source.offsets[0] + source.offsets[1] == 1 &&
         plan.merged_bytes > 0;
}

// gather(pixels) makes those that no window serves.
template <class Source, class Gather>
HWY_INLINE void blend_run(const Setup<float>& setup, const Plan& plan, const Source& spots, int length,
                          Results& results, Gather gather) {
  if (!suits_windows(setup, plan)) return gather({0, length});
  Windows windows;
  const bool all_fit = find_windows(setup, plan, spots, length, windows);
  const auto fits = [&](int vector) { return windows.offsets[vector] != Windows::kNone; };
  const int count = ceil_div(length, kLanes);
  for (Span vectors; vectors.end < count;) {
    vectors = {vectors.end, all_fit ? count : vectors.end};
    while (vectors.end < count && fits(vectors.end) == fits(vectors.begin)) ++vectors.end;
    if (!fits(vectors.begin) || !blend_by_shuffling(setup, plan, spots, windows, vectors, results))
      gather({vectors.begin * kLanes, vectors.end * kLanes});
  }
}

HWY_NOINLINE HWY_FLATTEN void make_results(const Setup<float>& setup, Filter /*filter*/, const Plan& plan,
                                           Run run, Results& results) {
  Spots spots;
  StoredSpots stored{spots.us.data(), spots.vs.data()};
  if (!setup.has_lens) {
    return blend_run(setup, plan, ProjectedSpots(setup.map, run.x, run.y), run.length, results,
                     [&](Span pixels) HWY_ATTR {
                       find_spots(setup, {run.x + pixels.begin, run.y, pixels.end - pixels.begin}, spots);
                       blend_by_gathering(setup, plan, stored, pixels, results);
                     });
  }
  if (setup.table.data != nullptr) {
    stored = StoredSpots{reinterpret_cast<const int32_t*>(setup.table.us(run.y)),
                         reinterpret_cast<const int32_t*>(setup.table.vs(run.y))}
                 .from(run.x);
  } else {
    find_spots(setup, run, spots);
  }
  blend_run(setup, plan, stored, run.length, results, [&](Span pixels) HWY_ATTR {
    blend_by_gathering(setup, plan, stored.from(pixels.begin), pixels, results);
  });
}

}  // namespace beltvision::warping::HWY_NAMESPACE
