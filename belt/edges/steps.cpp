#include "belt/edges/steps.hpp"

#include <algorithm>

namespace beltvision {
namespace {

using probe::kStretches;

constexpr float kStraightness = 0.015F;  // of the width: a step this far from a line does not support it
constexpr float kMinReachPixels = 2.5, kFinestReachPixels = 1;

constexpr float kCrispMiss = 0.0002F, kCrispMissPixels = 0.12F;
constexpr float kLevel = 1.F / probe::kLumaScale;

// From 0 to 1. A codec leaves steps of a level where there is no noise.
float clarity_of(float rise, float noise) {
  const float share = (std::abs(rise) - noise - 0.75F) / (0.5F * noise + 2);
  return positive_part(share) - positive_part(share - 1);
}

float reach_for(const BeltFrame& belt) {
  return std::max(kStraightness * static_cast<float>(belt.width_px), kMinReachPixels);
}

}  // namespace

Fit fit_of(const BeltFrame& belt, const Line& line) {
  const auto middle = static_cast<float>(belt.origin.y + belt.length_px / 2);
  return {(line.rho - middle * line.sin) / line.cos - static_cast<float>(belt.origin.x),
          -line.sin / line.cos};
}

Steps::Steps(const BeltFrame& belt, const LineReading& reading, const Thumbnail& cells)
    : reach_(reach_for(belt)),
      stretch_length_(static_cast<float>(belt.length_px / kStretches)),
      probed_(fit_of(belt, reading.line)) {
  const auto& at = reading.stretches;
  const auto middle = static_cast<float>(belt.origin.y + belt.length_px / 2);
  in_view_ = each_stretch([&](int i) { return static_cast<float>(at_most<int>(at[i].middle_row, 1)); });

  for (int i = 0; i < kStretches; ++i) {
    y_[i] = 0.5F * static_cast<float>(at[i].middle_row - 1) - middle;
    x_[i] =
        probed_.offset + probed_.slope * y_[i] + static_cast<float>(at[i].shift) * (1.F / probe::kSubpixels);
    rises_[i] = kLevel * static_cast<float>(at[i].rise);
    noises_[i] = kLevel * static_cast<float>(at[i].noise);
  }
  clarity_ = each_stretch([&](int i) { return in_view_[i] * clarity_of(rises_[i], noises_[i]); });
  add_steps_of_cells(belt, cells);
}

Steps::Steps(const BeltFrame& belt, const Edge& line, const Thumbnail& cells)
    : reach_(reach_for(belt)),
      stretch_length_(static_cast<float>(belt.length_px / kStretches)),
      probed_{static_cast<float>(line.offset), static_cast<float>(line.slope)} {
  y_ = each_stretch([&](int i) { return place_of_stretch(belt, i); });
  add_steps_of_cells(belt, cells);
}

void Steps::add_steps_of_cells(const BeltFrame& belt, const Thumbnail& cells) {
  constexpr int kReach = 3, kFlank = 2 * kStepCells;  // columns
  constexpr float kMuchClearer = 0.4F;
  const Borders borders = borders_along(belt, probed_.offset, probed_.slope);
  constexpr int kSteps = round_up(2 * (kReach + kFlank) + 1, 4);
  const auto first_of = [&](int i) { return borders[i] - kReach - kFlank; };
  std::array<int, kStretches> unclear;
  int count = 0;
  for (int i = 0; i < kStretches; ++i) {
    if (clarity_[i] <= 1 - kMuchClearer &&
        mean_of<2 * kStepCells>(cells[i], borders[i] - kStepCells).in_view())
      unclear[count++] = i;
  }
  // In passes, since a vector that is loaded astride two fresh stores must wait for both.
  std::array<StepRun<kSteps>, kStretches> runs;
  std::array<std::array<float, kSteps>, kStretches> all_sizes;
  for (const int i : std::span(unclear).first(count)) std::construct_at(&runs[i], cells[i], first_of(i));
  for (const int i : std::span(unclear).first(count)) {
    for (int k = 0; k < kSteps; ++k) all_sizes[i][k] = runs[i][k].size();
  }
  for (const int i : std::span(unclear).first(count)) {
    in_view_[i] = 1;
    const auto& sizes = all_sizes[i];
    const auto near = std::span(sizes).subspan(kFlank, 2 * kReach + 1);
    const int peak = kFlank + static_cast<int>(std::ranges::max_element(near) - near.begin());
    if (sizes[peak] < std::max(sizes[peak - 1], sizes[peak + 1]))
      continue;  // the slope of a step farther off
    const float noise = std::min(sizes[peak - kFlank], sizes[peak + kFlank]);
    const float clarity = clarity_of(sizes[peak], 2 * noise);
    if (clarity < clarity_[i] + kMuchClearer) continue;
    const float column =
        static_cast<float>(first_of(i) + peak) + peak_offset(sizes[peak - 1], sizes[peak], sizes[peak + 1]);
    x_[i] = share_at(column) * static_cast<float>(belt.width_px);
    y_[i] = place_of_stretch(belt, i);
    rises_[i] = std::copysign(sizes[peak], runs[i][peak].y);
    noises_[i] = noise;
    clarity_[i] = clarity;
  }
}

Steps Steps::merged(std::span<const Share> shares, float most_rise) {
  Steps result = *shares.front().steps;
  for (int i = 0; i < kStretches; ++i) {
    float total = 0;
    std::array<float, 4> sums{};
    for (const auto& [steps, share] : shares) {
      const float rise = std::min(std::abs(steps->rises_[i]), most_rise);
      const float weight = share * steps->clarity_[i] * rise * rise;
      total += weight;
      sums = {sums[0] + weight * steps->x_[i], sums[1] + weight * steps->y_[i], sums[2] + weight * rise,
              sums[3] + weight * steps->clarity_[i]};
    }
    if (total == 0) continue;
    result.x_[i] = sums[0] / total;
    result.y_[i] = sums[1] / total;
    result.rises_[i] = sums[2] / total;
    result.clarity_[i] = sums[3] / total;
  }
  return result;
}

PerStretch Steps::misses(const Fit& fit) const {
  return each_stretch([&](int i) { return x_[i] - fit.offset - fit.slope * y_[i]; });
}

PerStretch Steps::weights(const Fit& fit, const PerStretch& own, float reach) const {
  const PerStretch miss = misses(fit);
  const float scale = 1 / (reach * reach);
  return each_stretch([&](int i) {
    const float closeness = positive_part(1 - miss[i] * miss[i] * scale);
    return own[i] * closeness * closeness;
  });
}

// Weighted least squares. The stiffness keeps steps that lie close together from turning the line.
float Steps::improve(Fit& fit, const PerStretch& weights, float stiffness) const {
  const float total = sum_of(weights);
  if (total < 1e-3F) return 1e3F;
  const float middle = weighted_sum(weights, y_) / total;
  const PerStretch miss = misses(fit);
  const PerStretch arms = each_stretch([&](int i) { return y_[i] - middle; });
  const PerStretch levers = each_stretch([&](int i) { return weights[i] * arms[i]; });
  const float inertia = weighted_sum(levers, arms) + stiffness * stretch_length_ * stretch_length_;
  const float turn = weighted_sum(levers, miss) / inertia;
  fit.offset += weighted_sum(weights, miss) / total - turn * middle;
  fit.slope += turn;
  return 1 / total + middle * middle / inertia;
}

Fit Steps::rough_fit() const {
  Fit fit = probed_;
  for (int i = 0; i < 2; ++i) improve(fit, support(fit), 0.5F);
  return fit;
}

PerStretch Steps::continuity(const Fit& fit) const {
  const PerStretch miss = misses(fit);
  const float half = reach_ * reach_ / 36;
  PerStretch links{};
  for (int i = 1; i < kStretches; ++i) {
    const float jog = miss[i] - miss[i - 1];
    links[i] = clarity_[i] * clarity_[i - 1] * half / (half + jog * jog);
  }
  return links;
}

Steps::Settled Steps::settle(Fit fit, const PerStretch& own, std::optional<float> slope, float reach,
                             int rounds) const {
  constexpr float kRigid = 1e9F, kReachPerMiss = 5;
  Settled result;
  for (int i = 0; i < rounds; ++i) {
    const PerStretch weight = weights(fit, own, reach);
    const float total = std::max(sum_of(weight), 1e-3F);
    if (slope) {
      fit.offset += (fit.slope - *slope) * weighted_sum(weight, y_) / total;
      fit.slope = *slope;
    }
    const float leverage = improve(fit, weight, slope ? kRigid : 0.1F);
    const PerStretch miss = misses(fit);
    const float usual = weighted_sum(weight, each_stretch([&](int k) { return std::abs(miss[k]); })) / total;
    reach = clamped(kReachPerMiss * usual, kFinestReachPixels, 2 * reach_);
    fit.variance = usual * usual * leverage;
    result = {fit, usual};
  }
  return result;
}

Fit Steps::fine_fit(Fit start, std::optional<float> slope) const {
  // Where something lies over an edge, the steps are those of its texture: faint beside the edge's own.
  const PerStretch on_line = support(start);
  const PerStretch heights = each_stretch([&](int i) { return on_line[i] * std::abs(rises_[i]); });
  const float scale = 2 * sum_of(heights) / weighted_sum(heights, heights);
  const PerStretch strong = each_stretch([&](int i) {
    const float share = 1 - positive_part(1 - scale * std::abs(rises_[i]));
    return clarity_[i] * share * share * share;
  });
  const PerStretch links = continuity(start);
  const PerStretch crisp = each_stretch([&](int i) {
    const float link = std::max(links[i], links[std::min(i + 1, kStretches - 1)]);
    return link * link * strong[i];
  });
  // A straight edge is fitted ever more narrowly, which sheds whatever lies across it.
  Settled straight = settle(start, crisp, slope, reach_, 4);
  straight.fit.crisp = straight.miss < std::max(kCrispMissPixels, reach_ * kCrispMiss / kStraightness) &&
                       sum_of(weights(straight.fit, strong, kFinestReachPixels)) >
                           0.55F * sum_of(weights(start, strong, reach_));
  // A ragged or curved one is the mean of all its steps.
  return straight.fit.crisp ? straight.fit : settle(start, clarity_, slope, 2 * reach_, 2).fit;
}

}  // namespace beltvision
