// A run of a PreciseJob.
// runs.cpp includes this once for each vector target.

namespace beltvision::warping::HWY_NAMESPACE {

// Window's weights.
template <int Taps>
HWY_INLINE void find_weights(Values t, Lanes<Taps>& weights) {
  const auto number = [](float value) HWY_ATTR { return hn::Set(Floats(), value); };
  const auto rest = [&](Values d) HWY_ATTR { return hn::Sub(number(1), d); };
  const auto inner = [&](Values d) HWY_ATTR {
    return hn::Add(hn::Mul(hn::Mul(hn::Sub(hn::Mul(number(1.25F), d), number(2.25F)), d), d), number(1));
  };
  const auto outer = [&](Values d)
                         HWY_ATTR { return hn::Mul(hn::Mul(hn::Mul(number(-0.75F), d), rest(d)), rest(d)); };
  if constexpr (Taps == 2) {
    weights.set(0, rest(t));
    weights.set(1, t);
  } else {
    weights.set(0, outer(t));
    weights.set(1, inner(t));
    weights.set(2, inner(rest(t)));
    weights.set(3, outer(rest(t)));
  }
}

// Reads each tap on its own, at the source's side, and then lets the border replace it. Returns the lanes
// that see only the border.
HWY_NOINLINE Words sample_at_side(const Setup<double>& setup, const Plan& plan, const Splits& splits, int i,
                                  Lanes<kMostSamples>& samples) {
  const ConstSamples& source = setup.source;
  const int taps = plan.taps;
  const bool constant = setup.border == Border::constant;
  const auto x = hn::Load(Ints(), &splits.wholes[0][i]), y = hn::Load(Ints(), &splits.wholes[1][i]);
  const auto is_far = [&](int axis, Words at, int side) HWY_ATTR {
    if (taps == 1) return hn::Not(is_below(at, side));
    const auto is_whole =
        hn::RebindMask(Ints(), hn::Eq(hn::Load(Floats(), &splits.fractions[axis][i]), hn::Zero(Floats())));
    return hn::Or(hn::Gt(at, all(side)), hn::And(hn::Eq(at, all(-2)), is_whole));
  };
  auto hidden = hn::Eq(x, all(Splits::kHidden));
  if (constant) hidden = hn::Or(hidden, hn::Or(is_far(0, x, source.width), is_far(1, y, source.height)));
  const bool reads = source.width > 0 && !hn::AllTrue(Ints(), hidden);
  for (int tap = 0; tap < taps * taps; ++tap) {
    const auto column = hn::Add(x, all(tap % taps - (taps - 1) / 2)),
               row = hn::Add(y, all(tap / taps - (taps - 1) / 2));
    const auto offsets =
        offsets_of(plan, kept_within(column, 0, source.width - 1), kept_within(row, 0, source.height - 1));
    const auto outside =
        constant
            ? hn::Or(hidden, hn::Not(hn::And(is_below(column, source.width), is_below(row, source.height))))
            : hidden;
    for (int c = 0; c < setup.channels; ++c) {
      const double value = setup.border_values[c];
      auto sample = all(plan.floats ? static_cast<int32_t>(bits_of(static_cast<float>(value)))
                                    : static_cast<int32_t>(value));
      if (reads) {
        const auto word =
            gathered_with_care(plan, source.data, hn::Add(offsets, all(static_cast<int>(source.offsets[c]))));
        sample = hn::IfThenElse(outside, sample, shuffled(word, plan.take_first));
      }
      samples.set(c * taps * taps + tap, sample);
    }
  }
  return hn::VecFromMask(Ints(), hidden);
}

HWY_INLINE Words rounded(Values sum, Rounding rounding) {
  const auto kept = hn::Min(hn::Max(hn::Add(sum, hn::Set(Floats(), rounding.half_step)), hn::Zero(Floats())),
                            hn::Set(Floats(), rounding.most));
  return hn::ShiftLeftSame(hn::ShiftRightSame(hn::ConvertTo(Ints(), kept), rounding.down), rounding.up);
}

// Of the vector at `i`. Hidden lanes count as whole pixels.
template <int Taps>
struct Weights {
  Lanes<Taps> across, down;

  HWY_INLINE void find(const Splits& splits, int i, Words hidden) {
    const auto fractions = [&](int axis) HWY_ATTR {
      return hn::AndNot(hn::BitCast(Floats(), hidden), hn::Load(Floats(), &splits.fractions[axis][i]));
    };
    if constexpr (Taps > 1) {
      find_weights<Taps>(fractions(0), across);
      find_weights<Taps>(fractions(1), down);
    }
  }
};

// The nearest byte is copied: only deeper samples can be out of range.
template <int Taps, bool OfFloats, class SampleAt>
HWY_INLINE Words filtered(const Weights<Taps>& weights, bool of_bytes, Rounding rounding,
                          SampleAt sample_at) {
  if (Taps == 1 && of_bytes) return sample_at(0);
  auto sum = hn::Zero(Floats());
  BV_UNROLL
  for (int tap = 0; tap < Taps * Taps; ++tap) {
    const auto weight =
        Taps == 1 ? hn::Set(Floats(), 1)
                  : hn::Mul(weights.across.values_at(tap % Taps), weights.down.values_at(tap / Taps));
    if constexpr (OfFloats) {
      sum = hn::IfThenElse(hn::Eq(weight, hn::Zero(Floats())), sum,
                           hn::MulAdd(weight, hn::BitCast(Floats(), sample_at(tap)), sum));
    } else {
      sum = hn::MulAdd(weight, hn::ConvertTo(Floats(), sample_at(tap)), sum);
    }
  }
  return OfFloats ? hn::BitCast(Ints(), sum) : rounded(sum, rounding);
}

// Vectors whose taps all lie inside, and few enough to stay in the cache from pass to pass.
template <int Taps>
struct PreciseChunk {
  static constexpr int kVectors = (Taps == 4 ? 64 : 256) / kLanes;
  int count = 0;
  Lanes<kVectors> offsets;
  std::array<Weights<Taps>, kVectors> weights;
  std::array<Lanes<kVectors>, size_t{Taps} * Taps * kMaxChannels> words;

  // It ends before the first vector that needs care.
  HWY_INLINE void find(const ConstSamples& source, const Plan& plan, const Splits& splits, Span pixels) {
    const Interior interior(source, plan);
    const int most = at_most(ceil_div(pixels.end - pixels.begin, kLanes), kVectors);
    int found = 0;
    for (int i = pixels.begin; found < most; ++found, i += kLanes) {
      const auto x = hn::Sub(hn::Load(Ints(), &splits.wholes[0][i]), all((Taps - 1) / 2)),
                 y = hn::Sub(hn::Load(Ints(), &splits.wholes[1][i]), all((Taps - 1) / 2));
      auto places = all(0);
      if (!interior.locate(x, y, places)) break;
      offsets.set(found, places);
      weights[found].find(splits, i, all(0));
    }
    count = found;
  }
};

template <int Taps, bool OfFloats>
HWY_NOINLINE void filter_vectors(const Setup<double>& setup, const Plan& plan, int length,
                                 const Splits& splits, Results& results) {
  constexpr int kSamples = Taps * Taps;
  const bool of_bytes = plan.sample_bytes == 1;
  const Rounding rounding = Rounding::to(setup.depth, of_bytes ? 1 : 2);
  PreciseChunk<Taps> chunk;
  for (int i = 0; i < length; i += at_least(chunk.count, 1) * kLanes) {
    chunk.find(setup.source, plan, splits, {i, length});
    if (chunk.count == 0) {
      Lanes<kMostSamples> samples;
      chunk.weights[0].find(splits, i, sample_at_side(setup, plan, splits, i, samples));
      for (int c = 0; c < plan.channels; ++c) {
        results.put(plan, c, i,
                    filtered<Taps, OfFloats>(chunk.weights[0], of_bytes, rounding, [&](int tap) HWY_ATTR {
                      return samples.at(c * kSamples + tap);
                    }));
      }
      continue;
    }
    gather_chunk(setup.source.data, plan, chunk);
    for (int c = 0; c < plan.channels; ++c) {
      std::array<const Lanes<PreciseChunk<Taps>::kVectors>*, kSamples> words;
      Lanes<kSamples> takes;
      BV_UNROLL
      for (int tap = 0; tap < kSamples; ++tap) {
        words[tap] = &chunk.words[plan.word_of[c * kSamples + tap]];
        takes.set(tap, places_of(plan.takes[c * kSamples + tap]));
      }
      results.put(plan, c, i, chunk.count, [&](int vector) HWY_ATTR {
        return filtered<Taps, OfFloats>(chunk.weights[vector], of_bytes, rounding, [&](int tap) HWY_ATTR {
          return OfFloats ? words[tap]->at(vector)
                          : hn::TableLookupBytesOr0(words[tap]->at(vector), takes.at(tap));
        });
      });
    }
  }
}

template <int Taps>
HWY_INLINE auto filter_for(const Plan& plan) {
  return plan.floats ? filter_vectors<Taps, true> : filter_vectors<Taps, false>;
}

HWY_NOINLINE void make_results(const Setup<double>& setup, Filter filter, const Plan& plan, Run run,
                               Results& results) {
  Splits splits;
  find_splits(setup, filter, run, splits);
  const auto make = plan.taps == 1   ? filter_for<1>(plan)
                    : plan.taps == 2 ? filter_for<2>(plan)
                                     : filter_for<4>(plan);
  make(setup, plan, run.length, splits, results);
}

}  // namespace beltvision::warping::HWY_NAMESPACE
