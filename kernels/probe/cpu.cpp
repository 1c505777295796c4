#include <algorithm>

#include "kernels/core/prefetch.hpp"
#include "kernels/core/workers.hpp"
#include "kernels/probe/probe.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/probe/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beltvision::probe::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Sums for each pixel under the comb. They add up to the same as tap_value().
class CombSums {
 public:
  explicit CombSums(int pitch) : pitch_(pitch) {
    std::fill_n(sums_.begin(), pixels(), 0);
    std::fill_n(recent_.begin(), pixels(), 0);
  }

  void add(const uint8_t* row, Span visible, Comb comb) {
    std::array<uint8_t, kMostPixels + 1> padded;
    const uint8_t* from = padded.data();
    if (comb.first >= visible.begin && comb.first + pixels() < visible.end) {
      from = row + comb.first;
    } else {
      for (int i = 0; i <= pixels(); ++i)
        padded[i] = row[clamped(comb.first + i, visible.begin, visible.end - 1)];
    }
    const hn::CappedTag<uint16_t, kTaps> shorts;
    const hn::Rebind<uint8_t, decltype(shorts)> bytes;
    const auto far = hn::Set(shorts, static_cast<uint16_t>(comb.fraction));
    const auto near = hn::Sub(hn::Set(shorts, kSubpixels), far);
    for (int i = 0, end = pixels(); i < end; i += static_cast<int>(hn::Lanes(shorts))) {
      const auto both = hn::Add(hn::Mul(hn::PromoteTo(shorts, hn::LoadU(bytes, from + i)), near),
                                hn::Mul(hn::PromoteTo(shorts, hn::LoadU(bytes, from + i + 1)), far));
      hn::Store(hn::Add(hn::Load(shorts, &recent_[i]), both), shorts, &recent_[i]);
    }
    if (++rows_ % kRecentRows == 0) carry();
  }

  [[nodiscard]] uint32_t rows() const { return rows_; }

  std::array<int, kTaps> profile() {
    carry();
    std::array<uint32_t, kTaps> taps{};
    for (int i = 0; i < pitch_; ++i) {
      for (int tap = 0; tap < kTaps; ++tap) taps[tap] += sums_[tap * pitch_ + i];
    }
    std::array<int, kTaps> means;
    for (int tap = 0; tap < kTaps; ++tap) means[tap] = tap_mean(taps[tap], rows_, pitch_);
    return means;
  }

 private:
  static constexpr size_t kMostPixels = size_t{kTaps} * kMaxPitch;
  static constexpr uint32_t kRecentRows = UINT16_MAX / (UINT8_MAX * kSubpixels);

  [[nodiscard]] int pixels() const { return kTaps * pitch_; }

  void carry() {
    const hn::CappedTag<uint32_t, kTaps> words;
    const hn::Rebind<uint16_t, decltype(words)> shorts;
    for (int i = 0, end = pixels(); i < end; i += static_cast<int>(hn::Lanes(words))) {
      hn::StoreU(hn::Add(hn::LoadU(words, &sums_[i]), hn::PromoteTo(words, hn::Load(shorts, &recent_[i]))),
                 words, &sums_[i]);
      hn::Store(hn::Zero(shorts), shorts, &recent_[i]);
    }
  }

  alignas(64) std::array<uint16_t, kMostPixels> recent_;
  std::array<uint32_t, kMostPixels> sums_;
  int pitch_;
  uint32_t rows_ = 0;
};

Crossing cross(const Job& job, const Line& line, Span stretch) {
  constexpr int kRowsAhead = 12;
  CombSums sums(job.pitch);
  uint32_t row_sum = 0;
  for (int y = stretch.begin; y < stretch.end; ++y) {
    const int position = position_in_row(job, line, y);
    if (position < 0) continue;
    const Comb comb = comb_at(position, job.pitch);
    prefetch(job.luma.row(y + kRowsAhead) + comb.first, ptrdiff_t{kTaps} * (job.pitch + 2));
    sums.add(job.luma.row(y), job.visible[y], comb);
    row_sum += y;
  }
  const std::array<int, kTaps> profile = sums.profile();
  int best = 0;
  for (int gap = 0; gap < kTaps; ++gap)
    best = std::max(best, appeal_of(profile.data(), gap, sign_of(line), job.reach));
  Crossing crossing = crossing_at(profile.data(), gap_of(best), job.pitch);
  crossing.middle_row = middle_row_of(stretch, sums.rows(), row_sum);
  return crossing;
}

using ColumnSums = std::array<uint16_t, kMaxSide>;

// Of every second sampled row, for each of the channel's own columns.
void sum_channel(const Job& job, int stretch, int index, ColumnSums& sums) {
  const Channel& channel = job.colours.channels[index];
  const int count = ((job.columns.end - 1) >> channel.column_shift) + 1;
  std::fill_n(sums.begin(), count, 0);
  for (int sample = index; sample < kRowsPerCell && channel.first != nullptr; sample += 2) {
    const uint8_t* row = channel.row(sampled_row(job, stretch, sample));
    prefetch(channel.row(sampled_row(job, stretch, sample + 2)), ptrdiff_t{count} * channel.step);
    const auto add = [&](ptrdiff_t step) {
      for (int x = 0; x < count; ++x) sums[x] += row[x * step];
    };
    channel.step == 1 ? add(1) : channel.step == 2 ? add(2) : add(channel.step);  // known steps vectorise
  }
}

void shrink_row(const Job& job, int stretch) {
  std::array<ColumnSums, 2> halves;
  std::array<ColumnSums, 2> colours;
  for (int i = 0; i < 2; ++i) {
    std::fill_n(halves[i].begin(), job.columns.end, 0);
    for (int sample = 0; sample < kRowsPerCell / 2; ++sample) {
      const int index = i * kRowsPerCell / 2 + sample;
      const uint8_t* row = job.luma.row(sampled_row(job, stretch, index));
      prefetch(job.luma.row(sampled_row(job, stretch, index + 1)), job.columns.end);
      for (int x = 0, end = job.columns.end; x < end; ++x) halves[i][x] += row[x];
    }
    sum_channel(job, stretch, i, colours[i]);
  }
  const Span in_view = in_view_of_cells(job, stretch);
  const int shift = job.colours.channels[0].column_shift;
  for (int cell = 0; cell < kThumbnailColumns; ++cell) {
    const Span columns = part_of(job.columns, cell, kThumbnailColumns);
    CellSums sums{};
    for (int x = columns.begin; x < columns.end; ++x)
      sums = {sums.upper + halves[0][x], sums.lower + halves[1][x], sums.first + colours[0][x >> shift],
              sums.second + colours[1][x >> shift]};
    job.out->thumbnail[stretch][cell] = cell_of(job, sums, columns, in_view);
  }
}

// Its lines lie close together, so their pixels are read from memory once.
HWY_FLATTEN void read_stretch(const Job& job, int stretch) {
  for (int i = job.lines().begin; i < job.lines().end; ++i) {
    LineReading& out = job.out->lines[i];
    out.stretches[stretch] =
        out.line.votes == 0 ? Crossing{} : cross(job, out.line, part_of(job.rows, stretch, kStretches));
  }
  if (job.reads_thumbnail()) shrink_row(job, stretch);
}

}  // namespace beltvision::probe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beltvision {
namespace probe {
HWY_EXPORT(read_stretch);
}  // namespace probe

void cpu::probe_frame(Device& device, const probe::Job& job) {
  using namespace probe;
  for (int i = job.lines().begin; i < job.lines().end; ++i) job.out->lines[i].line = job.line(i);
  in_parallel(device, kStretches, rows_worth_a_thread(job.luma.height * kTaps),
              [&](Span stretches, int /*worker*/) {
                for (int i = stretches.begin; i < stretches.end; ++i)
                  HWY_DYNAMIC_DISPATCH(read_stretch)(job, i);
              });
}

}  // namespace beltvision
#endif
