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

template <int Taps, bool OfFloats, class SampleAt>
HWY_INLINE Values filtered(const Lanes<Taps>& across, const Lanes<Taps>& down, SampleAt sample_at) {
  auto sum = hn::Zero(Floats());
  BV_UNROLL
  for (int tap = 0; tap < Taps * Taps; ++tap) {
    const auto weight =
        Taps == 1 ? hn::Set(Floats(), 1) : hn::Mul(across.values_at(tap % Taps), down.values_at(tap / Taps));
    if constexpr (OfFloats) {
      sum = hn::IfThenElse(hn::Eq(weight, hn::Zero(Floats())), sum,
                           hn::MulAdd(weight, hn::BitCast(Floats(), sample_at(tap)), sum));
    } else {
      sum = hn::MulAdd(weight, hn::ConvertTo(Floats(), sample_at(tap)), sum);
    }
  }
  return sum;
}

template <int Taps, bool OfFloats>
HWY_NOINLINE void filter_vectors(const Setup<double>& setup, const Plan& plan, int length,
                                 const Splits& splits, Results& results) {
  const ConstSamples source = setup.source;
  const Rounding rounding = Rounding::to(setup.depth, plan.sample_bytes == 1 ? 1 : 2);
  const int channels = setup.channels;
  const bool copies = Taps == 1 && plan.sample_bytes == 1;
  for (int i = 0; i < length; i += kLanes) {
    const auto first = [&](int axis) HWY_ATTR {
      return hn::Sub(hn::Load(Ints(), &splits.wholes[axis][i]), all((Taps - 1) / 2));
    };
    const bool inside = hn::AllTrue(Ints(), hn::And(is_below(first(0), source.width - Taps + 1),
                                                    is_below(first(1), source.height - Taps + 1)));
    Lanes<kMostSamples> words;
    auto hidden = all(0);
    if (inside) {
      gather_words(plan, source.data, offsets_of(plan, first(0), first(1)), words);
    } else {
      hidden = sample_at_side(setup, plan, splits, i, words);
    }
    Lanes<Taps> across, down;
    if constexpr (Taps > 1) {
      find_weights<Taps>(
          hn::AndNot(hn::BitCast(Floats(), hidden), hn::Load(Floats(), &splits.fractions[0][i])), across);
      find_weights<Taps>(
          hn::AndNot(hn::BitCast(Floats(), hidden), hn::Load(Floats(), &splits.fractions[1][i])), down);
    }
    for (int c = 0; c < channels; ++c) {
      const auto sample_at = [&](int tap) HWY_ATTR {
        const int index = c * Taps * Taps + tap;
        if (!inside) return words.at(index);
        return OfFloats ? words.at(plan.word_of[index])
                        : shuffled(words.at(plan.word_of[index]), plan.takes[index]);
      };
      if (copies) {
        results.put(plan, c, i, sample_at(0));
        continue;
      }
      const auto sum = filtered<Taps, OfFloats>(across, down, sample_at);
      results.put(plan, c, i, OfFloats ? hn::BitCast(Ints(), sum) : rounded(sum, rounding));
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
