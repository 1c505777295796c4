// Most vectors of a FixedPointJob read only a window of three short rows, and shuffling that is cheaper than
// gathering.
// runs.cpp includes this once for each vector target.

namespace beltvision::warping::HWY_NAMESPACE {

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
  const int last_left = setup.source.width - kWindowPixels - (plan.pixel_step > setup.channels ? 1 : 0);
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

struct alignas(64) Pairs {
  std::array<RunOf<int32_t>, kWidestStep / 2> tops, bottoms;  // for each half of a pixel's word
  RunOf<int32_t> doubled_us, vs;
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
    for (int half = 0; 2 * half < Step; ++half) {
      const auto middle = pick(window + pitch, half);
      hn::Store(chosen(lower, middle, pick(window, half)), Ints(), &pairs.tops[half][i * kLanes]);
      hn::Store(chosen(lower, pick(window + 2 * pitch, half), middle), Ints(),
                &pairs.bottoms[half][i * kLanes]);
    }
    hn::Store(doubled(u), Ints(), &pairs.doubled_us[i * kLanes]);
    hn::Store(v, Ints(), &pairs.vs[i * kLanes]);
  }
  return hn::AllTrue(Ints(), hn::And(is_below(hn::BitCast(Ints(), most_u), kWindowAcross),
                                     is_below(hn::BitCast(Ints(), most_v), kWindowDown)));
}

// Unit is a result's width in `out`.
template <int Channels, class Unit>
HWY_NOINLINE void blend_pairs(const ConstSamples& source, const Plan& plan, const Pairs& pairs, Span vectors,
                              uint8_t* out) {
  Lanes<Channels> puts;  // for each byte of a pixel
  for (int c = 0; c < Channels; ++c)
    puts.set(Channels == 1 ? 0 : static_cast<int>(source.offsets[c]), places_of(plan.puts[c]));
  for (ptrdiff_t i = ptrdiff_t{vectors.begin} * kLanes; i < ptrdiff_t{vectors.end} * kLanes; i += kLanes) {
    const auto across = pair_weights(hn::Load(Ints(), &pairs.doubled_us[i])),
               down = down_weights(hn::Load(Ints(), &pairs.vs[i]));
    auto result = all(0);
    BV_UNROLL
    for (int byte = 0; byte < Channels; ++byte) {
      const auto taps = [&](const auto& halves) HWY_ATTR {
        const auto both = hn::Load(Ints(), &halves[byte / 2][i]);
        return hn::And(byte % 2 == 0 ? both : hn::ShiftRight<8>(both), all(0xff00ff));
      };
      result =
          hn::Or(result, hn::TableLookupBytesOr0(blended(taps(pairs.tops), taps(pairs.bottoms), across, down),
                                                 puts.at(byte)));
    }
    store_narrowed<Unit>(result, out + i * sizeof(Unit));
  }
}

// For pixels of `Step` bytes, or of more.
template <int Step, class Source>
HWY_INLINE bool blend_by_shuffling(const Setup<float>& setup, const Plan& plan, const Source& spots,
                                   const Windows& windows, Span vectors, Results& results) {
  if constexpr (Step < kWidestStep) {
    if (plan.pixel_step > Step)
      return blend_by_shuffling<Step + 1>(setup, plan, spots, windows, vectors, results);
  }
  const bool single = plan.channels == 1;
  Pairs pairs;
  if (!pick_pairs<Step>(setup.source.data + (single ? setup.source.offsets[0] : 0), plan.row_step, spots,
                        windows, vectors, pairs))
    return false;
  using Pixel = std::conditional_t<Step == 2, uint16_t, uint32_t>;
  const bool straight = results.straight != nullptr;
  const auto blend = straight ? (single ? blend_pairs<1, uint8_t> : blend_pairs<Step, Pixel>)
                              : (single ? blend_pairs<1, uint32_t> : blend_pairs<Step, uint32_t>);
  blend(setup.source, plan, pairs, vectors,
        straight ? results.straight : reinterpret_cast<uint8_t*>(results.words[0].data()));
  return true;
}

HWY_INLINE bool suits_windows(const Setup<float>& setup, const Plan& plan) {
  const ConstSamples& source = setup.source;
  if (source.width <= kWindowPixels || source.height < 3 || plan.pixel_step < 1 ||
      plan.pixel_step > kWidestStep)
    return false;
  return setup.channels == 1 || (is_packed(source, setup.channels, 1) && plan.merged_bytes > 0);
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
  // Changing between the two ways costs more than a few windows save.
  const int fewest = at_most(64 / kLanes, count);
  int done = 0;
  const auto gather_up_to = [&](int end) HWY_ATTR {
    if (done < end) gather({done * kLanes, end * kLanes});
  };
  for (Span vectors; vectors.end < count;) {
    vectors = {vectors.end, all_fit ? count : vectors.end};
    while (vectors.end < count && fits(vectors.end) == fits(vectors.begin)) ++vectors.end;
    if (!fits(vectors.begin) || vectors.end - vectors.begin < fewest ||
        !blend_by_shuffling<1>(setup, plan, spots, windows, vectors, results))
      continue;
    gather_up_to(vectors.begin);
    done = vectors.end;
  }
  gather_up_to(count);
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
                         reinterpret_cast<const int32_t*>(setup.table.vs(run.y)),
                         setup.table.us(2) - setup.table.us(0)}
                 .from(run.x);
  } else {
    find_spots(setup, run, spots);
  }
  blend_run(setup, plan, stored, run.length, results, [&](Span pixels) HWY_ATTR {
    blend_by_gathering(setup, plan, stored.from(pixels.begin), pixels, results);
  });
}

}  // namespace beltvision::warping::HWY_NAMESPACE
