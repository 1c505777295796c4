// Taking taps from a short row of the source by shuffling. A picker gives two bytes of each pixel's left tap
// in a word's low half, and those of its right tap in the high half. A pixel of more bytes has two such
// halves. runs.cpp includes this once for each vector target.

namespace beltvision::warping::HWY_NAMESPACE {

constexpr int kWindowPixels = kLanes == 16 ? 32 : 16;
// The bytes of a pixel. With more than two, a row of a window must fit two vectors.
constexpr int kWidestStep = HWY_ARCH_X86 ? 4 : 2;

// Of the left tap and of the right one.
HWY_INLINE Words columns_of(Words doubled_u) {
  return hn::BitCast(
      Ints(), hn::ShiftRight<kFractionBits>(hn::BitCast(Shorts(), hn::Add(doubled_u, all(kOne << 16)))));
}

// IfThenElse(), by the instruction for floats, which takes whole words.
HWY_INLINE Words chosen(Mask mask, Words yes, Words no) {
  return hn::BitCast(Ints(), hn::IfThenElse(hn::RebindMask(Floats(), mask), hn::BitCast(Floats(), yes),
                                            hn::BitCast(Floats(), no)));
}

// For pixels of `Step` bytes.
template <int Step>
class PairPicker {
 public:
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  HWY_INLINE explicit PairPicker(Words doubled_u) : places_(columns_of(doubled_u)) {}

  // Highway cannot look 16-bit lanes up.
  HWY_INLINE Words operator()(const uint8_t* row, int /*half*/) const {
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

  HWY_INLINE Words operator()(const uint8_t* row, int /*half*/) const {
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
  Words places_;
};

#if HWY_ARCH_X86
template <int Step>
requires(Step > 2) class PairPicker<Step> {
 public:
  HWY_INLINE explicit PairPicker(Words doubled_u) : columns_(columns_of(doubled_u)) {}

  HWY_INLINE Words operator()(const uint8_t* row, int half) const {
    const Words first = words_at(row), second = words_at(row + ptrdiff_t{Step} * kLanes);
#if HWY_TARGET <= HWY_AVX3
    const Words halves = hn::Add(hn::Add(columns_, columns_), all(half * 0x10001));
    return {_mm512_permutex2var_epi16(first.raw, halves.raw, second.raw)};
#else
    const auto taps = [&](Words columns) HWY_ATTR {
      const auto lanes = hn::IndicesFromVec(Ints(), hn::And(columns, all(kLanes - 1)));
      return chosen(hn::TestBit(columns, all(kLanes)), hn::TableLookupLanes(second, lanes),
                    hn::TableLookupLanes(first, lanes));
    };
    const Words left = taps(columns_), right = taps(hn::ShiftRight<16>(columns_));
    return hn::BitCast(Ints(),
                       hn::OddEven(hn::BitCast(Shorts(), half == 0 ? hn::ShiftLeft<16>(right) : right),
                                   hn::BitCast(Shorts(), half == 0 ? left : hn::ShiftRight<16>(left))));
#endif
  }

 private:
  // A word for each of a vector's pixels. It reads no byte past the last.
  static HWY_INLINE Words words_at(const uint8_t* pixels) {
    const auto* words = reinterpret_cast<const int32_t*>(pixels);
    if constexpr (Step == 4) return hn::BitCast(Ints(), hn::LoadU(Bytes(), pixels));
    // Twelve words become sixteen, and then twelve bytes of each block do.
    static constexpr Shuffle kSpreading{{0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11}};
    static constexpr std::array<int32_t, 16> kWords{0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11};
    const Words packed = hn::MaskedLoad(hn::FirstN(Ints(), 3 * kLanes / 4), Ints(), words);
    return shuffled(hn::TableLookupLanes(packed, hn::SetTableIndices(Ints(), kWords.data())), kSpreading);
  }

  Words columns_;
};
#endif

}  // namespace beltvision::warping::HWY_NAMESPACE
