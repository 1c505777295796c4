#include "belt/edges/candidate.hpp"

#include <algorithm>

namespace beltvision {
namespace {

constexpr float kMaxSlope = 0.2F;
constexpr float kMinStretches = 2, kMinClarity = 0.25F;

// Each is from 0 to 1.
struct Cues {
  float support, continuity, contrast;
  float parting;  // how much the surfaces on its two sides differ
  // How much the picture varies along the line. A belt hardly does, and its surroundings mostly do.
  float rough_inside, rough_outside, rough_far_inside, rough_far_outside;
  float lean;

  [[nodiscard]] float cut() const { return positive_part(rough_outside - rough_inside); }

  // The weights are a logistic fit to labelled belts, rounded and adjusted. docs/accuracy.md names the belts.
  [[nodiscard]] float score() const {
    return -5.2F + 2.3F * parting + 2.8F * support * support + 3 * continuity + (3 + 4 * cut()) * contrast +
           2.6F * rough_outside - 4.5F * rough_far_inside + 1.5F * rough_far_outside - 1.4F * lean;
  }
};

float roughness_along(const PerStretch& flank, const PerStretch& in_view, float stretches) {
  PerStretch changes{};
  for (int i = 1; i < probe::kStretches; ++i)
    changes[i] = in_view[i] * in_view[i - 1] * saturated(std::abs(flank[i] - flank[i - 1]), 10);
  return sum_of(changes) / (stretches - 1);
}

}  // namespace

std::optional<Candidate> candidate_from(const BeltFrame& belt, const LineReading& reading,
                                        const Columns& columns) {
  const Steps steps(belt, reading);
  const float stretches = sum_of(steps.in_view());
  if (stretches < kMinStretches) return std::nullopt;
  const Fit fit = steps.rough_fit();
  const PerStretch weights = steps.support(fit);
  const float support = sum_of(weights);
  const float continuity = sum_of(steps.continuity(fit)) / (stretches - 1);
  const float clarity = (support / stretches + continuity) / 2;
  const auto drift = static_cast<float>(std::abs(fit.offset) / belt.width_px - 0.5);
  if (support < 1 || clarity < kMinClarity || std::abs(fit.slope) > kMaxSlope || std::abs(drift) > kEdgeBand)
    return std::nullopt;

  const auto flank = [&](uint16_t Crossing::*side) {
    return each_stretch(
        [&](int i) { return static_cast<float>(reading.stretches[i].*side) / probe::kLumaScale; });
  };
  const bool is_left = fit.offset < 0;
  const PerStretch inside = flank(is_left ? &Crossing::right : &Crossing::left);
  const PerStretch outside = flank(is_left ? &Crossing::left : &Crossing::right);
  const auto mean = [&](auto term) { return weighted_sum(weights, each_stretch(term)) / support; };
  const auto inward = [&](double share) { return fit.offset + (is_left ? share : -share) * belt.width_px; };
  const float near = mean([&](int i) { return inside[i]; });
  const float step = near - mean([&](int i) { return outside[i]; });
  const Cues cues{support / stretches,
                  continuity,
                  mean([&](int i) { return saturated(std::abs(steps.rises()[i]), 30); }),
                  saturated(std::abs(step), 60),
                  roughness_along(inside, steps.in_view(), stretches),
                  roughness_along(outside, steps.in_view(), stretches),
                  saturated(columns.roughness(inward(0.025), inward(0.06)), 5),
                  saturated(columns.roughness(inward(-0.01), inward(-0.04)), 5),
                  saturated(std::abs(fit.slope) * static_cast<float>(belt.length_px / belt.width_px), 0.05F)};
  const float rise =
      mean([&](int i) { return (inside[i] - outside[i]) / (std::abs(inside[i] - outside[i]) + 10); });

  // A line that cuts nothing off must at least part two surfaces.
  if (cues.cut() < 0.1F && std::abs(rise) < 0.25F) return std::nullopt;

  const float return_share = (near - columns.level(inward(0.05), inward(0.12))) * step / (step * step + 100);
  const float seen = support / probe::kStretches;
  return Candidate{
      .reading = &reading,
      .fit = fit,
      .place =
          fit.offset + (seen < kShortPiece ? fit.slope * weighted_sum(weights, steps.places()) / support : 0),
      .score = cues.score() - 90 * drift * drift,
      .clarity = clarity,
      .seen = seen,
      .rise = rise,
      .step = std::abs(step),
      .contrast = mean([&](int i) { return std::abs(steps.rises()[i]); }) * cues.support,
      .level = columns.level(inward(0.025), inward(0.06)),
      .cut = cues.cut(),
      .narrowness = clamped(return_share, 0.F, 1.F)};
}

}  // namespace beltvision
