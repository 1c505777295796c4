// Gathering the words that hold a vector's taps, and storing a run's results.
// runs.cpp includes this once for each vector target.

namespace beltvision::warping::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr int kRun = 1024;  // pixels; a pass may make a few more than it is asked for, up to this
template <class T>
using RunOf = std::array<T, kRun>;

struct Run {
  int x, y, length;
};

using Ints = hn::CappedTag<int32_t, 16>;
using Naturals = hn::RebindToUnsigned<Ints>;
using Floats = hn::Rebind<float, Ints>;
using Shorts = hn::Repartition<int16_t, Ints>;
using Bytes = hn::Repartition<uint8_t, Ints>;
using Words = hn::Vec<Ints>;
using Values = hn::Vec<Floats>;
using Mask = hn::Mask<Ints>;
constexpr int kLanes = hn::MaxLanes(Ints());

// On NEON, an array cannot make empty vectors: its constructor is not compiled for that target.
template <size_t Count>
struct alignas(64) Lanes {
  std::array<std::array<int32_t, kLanes>, Count> lanes;

  [[nodiscard]] HWY_INLINE Words at(int i) const { return hn::Load(Ints(), lanes[i].data()); }
  HWY_INLINE void set(int i, Words words) { hn::Store(words, Ints(), lanes[i].data()); }
  [[nodiscard]] HWY_INLINE Values values_at(int i) const { return hn::BitCast(Floats(), at(i)); }
  HWY_INLINE void set(int i, Values values) { set(i, hn::BitCast(Ints(), values)); }
};

HWY_INLINE Words all(int32_t value) { return hn::Set(Ints(), value); }

// Iota() writes its lanes one by one, and then stalls to read them.
HWY_INLINE Words counting_from(int32_t first) {
  alignas(64) static constexpr std::array<int32_t, 16> kCounts{0, 1, 2,  3,  4,  5,  6,  7,
                                                               8, 9, 10, 11, 12, 13, 14, 15};
  return hn::Add(hn::Load(Ints(), kCounts.data()), all(first));
}

HWY_INLINE Words places_of(const Shuffle& shuffle) {
  return hn::BitCast(Ints(), hn::LoadDup128(Bytes(), shuffle.places.data()));
}
HWY_INLINE Words shuffled(Words words, const Shuffle& shuffle) {
  return hn::TableLookupBytesOr0(words, places_of(shuffle));
}

// From 0 up to, but without, `end`.
HWY_INLINE Mask is_below(Words words, int end) {
  return hn::RebindMask(Ints(),
                        hn::Lt(hn::BitCast(Naturals(), words), hn::Set(Naturals(), at_least(end, 0))));
}

HWY_INLINE Words kept_within(Words words, int low, int high) {
  return hn::Max(hn::Min(words, all(high)), all(low));
}

HWY_INLINE Words offsets_of(const Plan& plan, Words x, Words y) {
  return hn::Add(hn::Mul(x, all(plan.pixel_step)), hn::Mul(y, all(plan.row_step)));
}

// It reads no byte past the source's last.
HWY_INLINE Words gathered_with_care(const Plan& plan, const uint8_t* source, Words offsets) {
  const auto starts = hn::Min(offsets, all(plan.last_word));
  const auto words = hn::GatherOffset(Naturals(), reinterpret_cast<const uint32_t*>(source), starts);
  return hn::BitCast(Ints(),
                     hn::Shr(words, hn::BitCast(Naturals(), hn::ShiftLeft<3>(hn::Sub(offsets, starts)))));
}

// Where a top left tap may lie, if all taps are to be inside the source, and their words whole.
class Interior {
 public:
  HWY_INLINE Interior(const ConstSamples& source, const Plan& plan)
      : plan_(plan),
        columns_(source.width - plan.taps + 1),
        rows_(source.height - plan.taps + 1),
        last_(all(plan.last_word - plan.word_offsets[at_least(plan.word_count - 1, 0)])) {}

  // The offsets are of use only if it returns true, which means that every lane lies here.
  HWY_INLINE bool locate(Words x, Words y, Words& offsets) const {
    offsets = offsets_of(plan_, x, y);
    return hn::AllTrue(
        Ints(), hn::AndNot(hn::Gt(offsets, last_), hn::And(is_below(x, columns_), is_below(y, rows_))));
  }

 private:
  const Plan& plan_;
  int columns_, rows_;
  Words last_;
};

template <class AnyLanes>
HWY_INLINE void prefetch_ahead(const uint8_t* source, const Lookahead& ahead, const AnyLanes& offsets,
                               int vectors) {
  // Each of the source's rows needs its turn. Taking pixels in a cycle would fall in with some angles.
  const int step = at_most(ahead.pixels_a_line, kLanes);
  const uint32_t seed = offsets.lanes[0][0], hash = seed * seed * 0x9e3779b9U >> 16;
  const int first = ahead.along_rows ? static_cast<int>(hash * step >> 16) : 0;
  for (const ptrdiff_t jump : std::span(ahead.jumps).first(ahead.count)) {
    for (int i = first; i < vectors * kLanes; i += step)
      hwy::Prefetch(source + offsets.lanes[i / kLanes][i % kLanes] + jump);
  }
}

// Fills the words of a chunk's vectors, from their offsets. Plain copies are quicker than gather
// instructions.
template <class AnyChunk>
HWY_INLINE void gather_chunk(const uint8_t* source, const Plan& plan, AnyChunk& chunk) {
  const int count = chunk.count;
  prefetch_ahead(source, plan.ahead, chunk.offsets, count);
  for (int word = 0; word < plan.word_count; ++word) {
    const uint8_t* from = source + plan.word_offsets[word];
    for (int i = 0; i < count; ++i) {
      BV_UNROLL
      for (int lane = 0; lane < kLanes; ++lane) {
        int32_t taps = 0;
        std::memcpy(&taps, from + chunk.offsets.lanes[i][lane], sizeof(taps));
        asm("" : "+r"(taps));  // or the compiler builds a vector of them, lane by lane
        chunk.words[word].lanes[i][lane] = taps;
      }
    }
  }
}

template <class Unit>
HWY_INLINE void store_narrowed(Words words, uint8_t* to) {
  const hn::Rebind<Unit, Ints> units;
  if constexpr (sizeof(Unit) == 4) {
    hn::StoreU(hn::BitCast(units, words), units, reinterpret_cast<Unit*>(to));
  } else {
    hn::StoreU(hn::TruncateTo(units, hn::BitCast(Naturals(), words)), units, reinterpret_cast<Unit*>(to));
  }
}

// Merged pixels of one, two or four bytes go straight into the target. Others wait here for store_run().
struct alignas(64) Results {
  std::array<RunOf<int32_t>, kMaxChannels> words;  // for each channel, or for all if they are merged
  uint8_t* straight;                               // the run in the target, or null

  // Takes result_of(i) for `count` vectors, from pixel `first` on. Channels come in their order.
  template <class ResultOf>
  HWY_INLINE void put(const Plan& plan, int channel, ptrdiff_t first, int count, ResultOf result_of) {
    const int bytes = plan.merged_bytes;
    int32_t* waiting = &words[bytes > 0 ? 0 : channel][first];
    const auto places = places_of(plan.puts[channel]);
    const bool joins = bytes > 0 && channel > 0;
    const auto store_all = [&]<class Unit>(Unit* to) HWY_ATTR {
      for (ptrdiff_t i = 0; i < count; ++i) {
        const auto placed = hn::TableLookupBytesOr0(result_of(static_cast<int>(i)), places);
        store_narrowed<Unit>(joins ? hn::Or(hn::Load(Ints(), waiting + i * kLanes), placed) : placed,
                             reinterpret_cast<uint8_t*>(to + i * kLanes));
      }
    };
    const bool waits = straight == nullptr || channel + 1 < plan.channels;
    if (waits || bytes == 4)
      return store_all(waits ? reinterpret_cast<uint32_t*>(waiting)
                             : reinterpret_cast<uint32_t*>(straight) + first);
    bytes == 1 ? store_all(straight + first) : store_all(reinterpret_cast<uint16_t*>(straight) + first);
  }
  HWY_INLINE void put(const Plan& plan, int channel, ptrdiff_t first, Words result) {
    put(plan, channel, first, 1, [&](int /*vector*/) HWY_ATTR { return result; });
  }
};

template <class Unit>
HWY_INLINE void store_units(const int32_t* from, ptrdiff_t count, uint8_t* to, ptrdiff_t step) {
  ptrdiff_t i = 0;
  for (; step == sizeof(Unit) && i + kLanes <= count; i += kLanes)
    store_narrowed<Unit>(hn::Load(Ints(), from + i), to + i * step);
#pragma GCC unroll 8
  for (; i < count; ++i) std::memcpy(to + i * step, from + i, sizeof(Unit));
}

// Four pixels write four bytes more than they have, which the next ones overwrite.
HWY_INLINE void store_triples(const int32_t* from, ptrdiff_t count, uint8_t* to) {
  static constexpr Shuffle kClosingUp{{0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14}};
  const hn::FixedTag<uint8_t, 16> bytes;
  ptrdiff_t i = 0;
  for (; i + 6 <= count; i += 4) {
    const auto four = hn::Load(bytes, reinterpret_cast<const uint8_t*>(from + i));
    hn::StoreU(hn::TableLookupBytes(four, hn::Load(bytes, kClosingUp.places.data())), bytes, to + 3 * i);
  }
  for (; i < count; ++i) std::memcpy(to + 3 * i, from + i, 3);
}

HWY_NOINLINE void store_run(const Samples& target, const Plan& plan, Run run, const Results& results) {
  const ptrdiff_t step = target.pixel_step, bytes = plan.merged_bytes > 0 ? step : plan.sample_bytes;
  for (int c = 0; c < (plan.merged_bytes > 0 ? 1 : plan.channels); ++c) {
    uint8_t* to = target.pixel(run.x, run.y) + (plan.merged_bytes > 0 ? 0 : target.offsets[c]);
    const int32_t* from = results.words[c].data();
    if (bytes == 1) store_units<uint8_t>(from, run.length, to, step);
    if (bytes == 2) store_units<uint16_t>(from, run.length, to, step);
    if (bytes == 3) store_triples(from, run.length, to);
    if (bytes == 4) store_units<uint32_t>(from, run.length, to, step);
  }
}

}  // namespace beltvision::warping::HWY_NAMESPACE
