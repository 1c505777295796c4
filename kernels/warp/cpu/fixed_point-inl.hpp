// A run of a FixedPointJob, by gathering. A pair is a tap in a word's low half, and its right neighbour in
// the high half. runs.cpp includes this once for each vector target.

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
  ptrdiff_t ahead = 0;  // to those of a later row, in a table: it is too large for the cache

  [[nodiscard]] HWY_INLINE StoredSpots from(int first) const { return {us + first, vs + first, ahead}; }
  [[nodiscard]] HWY_INLINE SpotVector at(Words pixels) const {
    return {hn::GatherIndex(Ints(), us, pixels), hn::GatherIndex(Ints(), vs, pixels)};
  }
  HWY_INLINE SpotVector next() {
    const SpotVector spots{hn::LoadU(Ints(), us), hn::LoadU(Ints(), vs)};
    hwy::Prefetch(us + ahead);
    hwy::Prefetch(vs + ahead);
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
  const auto offsets = offsets_of(plan, across.first, down.first);
  for (int word = 0; any && word < plan.word_count; ++word)
    words.set(word,
              gathered_with_care(plan, setup.source.data, hn::Add(offsets, all(plan.word_offsets[word]))));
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
  const Interior interior(source, plan);
  int count = 0;
  for (; count < most; ++count) {
    const auto [u, v] = spots.next();
    const auto x = hn::Sub(hn::ShiftRight<kFractionBits>(u), all(kOrigin)),
               y = hn::Sub(hn::ShiftRight<kFractionBits>(v), all(kOrigin));
    auto offsets = all(0);
    if (!interior.locate(x, y, offsets)) break;
    chunk.offsets.set(count, offsets);
    chunk.across.set(count, pair_weights(doubled(u)));
    chunk.down.set(count, down_weights(v));
  }
  chunk.count = count;
}

HWY_INLINE void blend_chunk(const uint8_t* source, const Plan& plan, Chunk& chunk, int first,
                            Results& results) {
  gather_chunk(source, plan, chunk);
  for (int c = 0; c < plan.channels; ++c) {
    const auto taps = [&](int tap) HWY_ATTR {
      return [&words = chunk.words[plan.word_of[4 * c + tap]], places = places_of(plan.takes[4 * c + tap])](
                 int i) HWY_ATTR { return hn::TableLookupBytesOr0(words.at(i), places); };
    };
    const auto top_left = taps(0), top_right = taps(1), bottom_left = taps(2), bottom_right = taps(3);
    results.put(plan, c, first, chunk.count, [&](int i) HWY_ATTR {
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

}  // namespace beltvision::warping::HWY_NAMESPACE
