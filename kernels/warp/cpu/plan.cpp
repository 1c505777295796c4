#include <algorithm>
#include <limits>
#include <optional>

#include "kernels/core/each.hpp"
#include "kernels/core/prefetch.hpp"
#include "kernels/warp/backends.hpp"
#include "kernels/warp/cpu/plan.hpp"

namespace beltvision::warping {
namespace {

Shuffle moving(int from, int to, int bytes, bool swapped) {
  constexpr uint8_t kClear = 0x80;
  Shuffle shuffle{};
  shuffle.places.fill(kClear);
  for (int word = 0; word < 16; word += 4) {
    for (int i = 0; i < bytes; ++i)
      shuffle.places[word + to + i] = static_cast<uint8_t>(word + from + (swapped ? bytes - 1 - i : i));
  }
  return shuffle;
}

// Covers the taps with as few words as will do.
void plan_words(Plan& plan, const ConstSamples& source, bool fixed_point) {
  const int taps = plan.taps, count = plan.channels * taps * taps;
  const auto place_of = [&](int i) {
    return static_cast<int>(source.offsets[i / (taps * taps)]) + i / taps % taps * plan.row_step +
           i % taps * plan.pixel_step;
  };
  std::array<std::pair<int, int>, kMostSamples> samples;
  for (int i = 0; i < count; ++i) samples[i] = {place_of(i), i};
  std::sort(samples.begin(), samples.begin() + count);
  for (const auto& [place, i] : std::span(samples).first(count)) {
    if (plan.word_count == 0 || place + plan.sample_bytes > plan.word_offsets[plan.word_count - 1] + 4)
      plan.word_offsets[plan.word_count++] = place;
    plan.word_of[i] = plan.word_count - 1;
    plan.takes[i] = moving(place - plan.word_offsets[plan.word_of[i]], fixed_point ? i % 2 * 2 : 0,
                           plan.sample_bytes, source.big_endian);
  }
  plan.take_first = moving(0, 0, plan.sample_bytes, source.big_endian);
}

Lookahead lookahead_for(const Plan& plan, Slopes slopes) {
  constexpr float kMost = 64, kCrossing = 0.25F;
  const auto pixels_a_line = [&](float slope) {
    return static_cast<int>(
        clamped(kCacheLine / (slope * static_cast<float>(std::abs(plan.pixel_step))) + 0.5F, 1.F, kMost));
  };
  // Rows that cross the source's move along them, one way or the other.
  if (slopes.v_across > kCrossing * slopes.u_across)
    return {{-kCacheLine, kCacheLine}, 2, pixels_a_line(2 * at_least(slopes.u_down, slopes.v_down)), true};
  // A warp that shrinks skips rows, and reads two new ones for each of its own.
  const auto rows = static_cast<int>(clamped(slopes.v_down + 0.5F, 1.F, kMost));
  const ptrdiff_t first = round_up(kRowsAhead, rows);
  return {{first * plan.row_step, (first + 1) * plan.row_step},
          at_most(rows, 2),
          pixels_a_line(slopes.u_across),
          false};
}

// Nothing for doubles, and for a source that is too small for a word or too large for an offset.
template <class Real>
std::optional<Plan> plan_for(const Setup<Real>& setup, Filter filter) {
  constexpr bool kFixedPoint = std::is_same_v<Real, float>;
  constexpr ptrdiff_t kFurthest = 1 << 28;
  const ConstSamples& source = setup.source;
  if (filter.type == SampleType::float64) return std::nullopt;
  Plan plan{filter.taps(), setup.channels,
            filter.type == SampleType::uint8    ? 1
            : filter.type == SampleType::uint16 ? 2
                                                : 4,
            filter.type == SampleType::float32};
  if (source.width > 0) {
    const auto [low, high] =
        std::minmax_element(source.offsets.begin(), source.offsets.begin() + setup.channels);
    const ptrdiff_t across = (source.width - 1) * source.pixel_step,
                    down = (source.height - 1) * source.row_step;
    const ptrdiff_t extent = *high - *low + std::abs(across) + std::abs(down) + plan.sample_bytes;
    if (extent < 4 || extent > kFurthest || at_most(source.width, source.height) < 2) return std::nullopt;
    plan.pixel_step = static_cast<int>(source.pixel_step);
    plan.row_step = static_cast<int>(source.row_step);
    plan.last_word = static_cast<int>(*high + at_least<ptrdiff_t>(across, 0) + at_least<ptrdiff_t>(down, 0)) +
                     plan.sample_bytes - 4;
    plan_words(plan, source, kFixedPoint);
    plan.ahead = lookahead_for(plan, typical_slopes(setup, setup.map));
  }
  const bool merged =
      setup.target.pixel_step <= 4 && is_packed(setup.target, setup.channels, plan.sample_bytes);
  plan.merged_bytes = merged ? static_cast<int>(setup.target.pixel_step) : 0;
  for (int c = 0; c < setup.channels; ++c) {
    plan.puts[c] = moving(kFixedPoint ? 3 : 0, merged ? static_cast<int>(setup.target.offsets[c]) : 0,
                          plan.sample_bytes, setup.target.big_endian);
  }
  return plan;
}

template <class Real>
void make_point_by_point(Device& device, const Setup<Real>& setup, Filter filter) {
  const auto run = [&](const auto& job) {
    cpu::each(device, {setup.target.width, setup.target.height}, job);
  };
  if constexpr (std::is_same_v<Real, float>) {
    run(FixedPointJob{setup});
  } else {
    filter.with_job(setup, run);
  }
}

// The pictures share their strides and sizes, and so a plan. Threads share the rows of them all.
template <class Real, class PictureAt>
void make_pictures(Device& device, int count, PictureAt picture_at, Filter filter) {
  const Setup<Real> first = picture_at(0);
  const int height = first.target.height;
  const auto make_rows = std::get<RowMaker<Real>>(row_makers());
  const std::optional<Plan> plan = make_rows != nullptr ? plan_for(first, filter) : std::nullopt;
  const int at_once = plan ? at_least(std::numeric_limits<int>::max() / height, 1) : 1;
  for (int done = 0; done < count; done += at_most(at_once, count - done)) {
    if (!plan) {
      make_point_by_point(device, picture_at(done), filter);
      continue;
    }
    in_parallel(device, at_most(at_once, count - done) * height, rows_worth_a_thread(first.target.width),
                [&](Span rows, int /*worker*/) {
                  for (int i = rows.begin / height; i <= (rows.end - 1) / height; ++i)
                    make_rows(picture_at(done + i), filter, *plan,
                              {at_least(rows.begin - i * height, 0), at_most(rows.end - i * height, height)});
                });
  }
}

}  // namespace
}  // namespace beltvision::warping

namespace beltvision::cpu {

template <class Real>
void warp(Device& device, const warping::Warps<Real>& warps) {
  if (!warps.tasks.empty()) {
    return warping::make_pictures<Real>(
        device, static_cast<int>(warps.tasks.size()), [&](int i) { return warps.picture(i); }, warps.filter);
  }
  for (const warping::Setup<Real>& part : warps.parts)
    warping::make_pictures<Real>(
        device, 1, [&](int /*index*/) { return part; }, warps.filter);
}
template void warp(Device&, const warping::Warps<float>&);
template void warp(Device&, const warping::Warps<double>&);

}  // namespace beltvision::cpu
