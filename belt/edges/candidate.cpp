#include "belt/edges/candidate.hpp"

namespace beltvision {
namespace {

constexpr float kMaxSlope = 0.2F;
constexpr float kMinStretches = 2, kMinClarity = 0.2F;

float square(float value) { return value * value; }
// From 1 at 0, to a half at `half`.
float nearness(float distance, float half) { return 1 / (1 + square(distance / half)); }
float nearness(Colour a, Colour b, float half) { return half * half / (half * half + (a - b).dot(a - b)); }

class Description {
 public:
  Description(Candidate& candidate, const Setting& setting)
      : line_(candidate),
        cues_(candidate.cues),
        setting_(setting),
        borders_(borders_along(setting.belt, candidate.fit.offset, candidate.fit.slope)),
        swaths_(swaths_of(sections_along(setting.cells, borders_, candidate.side))),
        weights_(candidate.steps.support(candidate.fit)) {}

  void fill() {
    describe_steps();
    describe_surfaces();
    describe_place();
    if (setting_.reference != nullptr) compare(*setting_.reference);
  }

 private:
  // Over the stretches that have these two windows in view.
  template <class Term>
  [[nodiscard]] float mean(int first, int second, Term term) const {
    const PerStretch in_view = each_stretch(
        [&](int i) { return at_most(swaths_[first].y[i], swaths_[second].y[i]) > 0 ? 1.F : 0.F; });
    return weighted_sum(in_view, each_stretch(term)) / std::max(sum_of(in_view), 1.F);
  }

  [[nodiscard]] Colour mean_colour(int window) const {
    const auto part = [&](float Colour::*of) {
      return mean(window, window, [&](int i) { return swaths_[window][i].*of; });
    };
    return {part(&Colour::y), part(&Colour::u), part(&Colour::v)};
  }

  [[nodiscard]] Colour step(int i) const { return swaths_[0][i] - swaths_[kJustOutside][i]; }

  void describe_steps() {
    const Steps& steps = line_.steps;
    const float support = sum_of(weights_);
    const float stretches = sum_of(steps.in_view());
    const auto on_line = [&](auto term) { return weighted_sum(weights_, each_stretch(term)) / support; };
    line_.contrast = on_line([&](int i) { return std::abs(steps.rises()[i]); });
    line_.noise = on_line([&](int i) { return steps.noises()[i]; });
    cues_[Cue::line] = 1;
    cues_[Cue::support] = square(support / stretches);
    cues_[Cue::continuity] = 2 * line_.clarity - support / stretches;
    cues_[Cue::in_view] = stretches / probe::kStretches;
    cues_[Cue::contrast] = on_line([&](int i) { return saturated(std::abs(steps.rises()[i]), 30); });
    cues_[Cue::significance] = saturated(line_.contrast / (line_.noise + 0.5F), 6);
    cues_[Cue::over_texture] = saturated(line_.contrast / (setting_.survey.texture + 0.3F), 4);
    cues_[Cue::over_stripes] = saturated(line_.contrast / (setting_.survey.stripes + 0.3F), 1.5F);
    const float pattern = std::max(setting_.survey.stripes, 2 * setting_.survey.texture);
    cues_[Cue::amid_pattern] =
        saturated(pattern, 10) * nearness(square(line_.contrast / (pattern + 0.3F)), 3);
  }

  void describe_surfaces() {
    const Colour near = mean_colour(0);
    const Colour deep = mean_colour(2);
    const Colour across = near - mean_colour(kJustOutside);
    const float height = mean(0, kJustOutside, [&](int i) { return step(i).size(); }) + 1;
    line_.surface = mean_colour(1);
    line_.rise = mean(0, kJustOutside, [&](int i) { return step(i).y / (step(i).size() + 3); });
    cues_[Cue::parting] = saturated(height, 40);
    cues_[Cue::one_sign] = std::min(across.size() / height, 1.F);
    const auto swing = [&](int window, Colour usual) {
      return std::min(
                 mean(window, window, [&](int i) { return (swaths_[window][i] - usual).size(); }) / height,
                 0.5F) *
             2;
    };
    cues_[Cue::chequered] = (1 - cues_[Cue::one_sign]) * swing(0, near) * swing(2, deep);
    cues_[Cue::rough_inside] = saturated(roughness_of(swaths_[0]), 5);
    cues_[Cue::rough_far_inside] = saturated(roughness_of(swaths_[1]), 5);
    cues_[Cue::rough_outside] = saturated(roughness_of(swaths_[kJustOutside]), 5);
    cues_[Cue::rough_far_outside] = saturated(roughness_of(swaths_[kJustOutside + 1]), 5);
    line_.cut = positive_part(cues_[Cue::rough_outside] - cues_[Cue::rough_inside]);
    cues_[Cue::cut] = line_.cut * cues_[Cue::contrast];
    cues_[Cue::narrowness] = square(clamped((near - deep).dot(across) / (across.dot(across) + 25), 0.F, 1.F));
    cues_[Cue::uneven_inside] =
        saturated(((near - line_.surface).size() + (line_.surface - deep).size()) / (height + 2), 0.5F);
    const auto like_middle = [&](int window) {
      return mean(window, window, [&](int i) {
        return nearness(swaths_[window][i], setting_.survey.middle[i], 0.5F * height + 1);
      });
    };
    cues_[Cue::like_middle] = like_middle(0);
    cues_[Cue::outside_like_middle] = like_middle(kJustOutside);
  }

  void describe_place() {
    const BeltFrame& belt = setting_.belt;
    const float share = line_.place / static_cast<float>(belt.width_px) - setting_.sway;
    const float away = std::abs(share) - 0.5F;
    const float lean = std::abs(line_.fit.slope) * static_cast<float>(belt.length_px / belt.width_px);
    line_.inward = setting_.reference != nullptr
                       ? std::abs(setting_.reference->sides[line_.side].home) - std::abs(share)
                       : -away;
    cues_[Cue::lean] = saturated(lean, 0.05F);
    cues_[Cue::away] = square(away / kEdgeBand);
    cues_[Cue::on_corners] = nearness(away, 0.015F);
    if (!setting_.calibrating) return;
    cues_[Cue::on_new_corners] = cues_[Cue::on_corners] * nearness(lean, 0.04F);
    cues_[Cue::near_new_corners] = nearness(away, 0.04F);
  }

  void compare(const Reference& reference) {
    const Reference::Side& then = reference.sides[line_.side];
    const std::array<Swath, kWindows> usual = swaths_of(then.sections);
    const Light& light = setting_.survey.light;
    const float side_gain = setting_.survey.side_gains[line_.side];
    const float contrast = then.contrast * light.gain;
    const auto half = [&](int window) {
      return 2 * then.spread[window] * light.gain + 0.3F * contrast + 2.5F;
    };
    // In today's light, or in this side's shade.
    const auto likeness = [&](int window, int as) {
      return mean(window, window, [&](int i) {
        const Colour was = usual[as][i];
        const float alike = at_least(nearness(swaths_[window][i], light.on(was), half(as)),
                                     nearness(swaths_[window][i], was * side_gain, half(as)));
        return was.in_view() ? alike : 0.5F;
      });
    };
    cues_[Cue::learned] = 1;
    cues_[Cue::like_near] = likeness(0, 0);
    cues_[Cue::like_middle_depth] = likeness(1, 1);
    cues_[Cue::like_deep] = likeness(2, 2);
    cues_[Cue::like_all] =
        std::min({cues_[Cue::like_near], cues_[Cue::like_middle_depth], cues_[Cue::like_deep]});
    cues_[Cue::like_shape] = mean(0, 2, [&](int i) {
      const auto bend = [&](int window) {
        return nearness(swaths_[0][i] - swaths_[window][i], (usual[0][i] - usual[window][i]) * light.gain,
                        0.7F * half(window));
      };
      return bend(1) * bend(2);
    });
    cues_[Cue::like_outside] = likeness(kJustOutside, kJustOutside);
    cues_[Cue::belt_outside] = likeness(kJustOutside, 0);
    cues_[Cue::like_step] = mean(0, kJustOutside, [&](int i) {
      const Colour was = usual[0][i] - usual[kJustOutside][i];
      return step(i).dot(was) / (step(i).size() * was.size() + 4);
    });
    cues_[Cue::like_contrast] =
        (std::min(line_.contrast, contrast) + 1) / (std::max(line_.contrast, contrast) + 1);
    const float rough = (roughness_of(swaths_[1]) + 0.3F) / (then.roughness * light.gain + 0.3F);
    cues_[Cue::plainer] = square(positive_part(1 - rough));
    cues_[Cue::rougher] = square(positive_part(1 - 1 / rough));
    cues_[Cue::at_home] = nearness(line_.inward, 0.012F);
    cues_[Cue::unchanged] = cues_[Cue::at_home] * cues_[Cue::like_all] * cues_[Cue::like_outside];

    const int sway = nearest_whole(setting_.sway * kCellsPerWidth);
    cues_[Cue::old_line] = (1 - nearness(line_.inward, 0.015F)) * mean(0, kJustOutside, [&](int i) {
                             const Colour now = step_at(setting_.cells[i], borders_[i]);
                             const Colour change =
                                 now - step_at(reference.cells[i], borders_[i] - sway) * light.gain;
                             return positive_part(1 - (change.dot(change) + 1) / (now.dot(now) + 1));
                           });
  }

  Candidate& line_;
  Cues& cues_;
  const Setting& setting_;
  Borders borders_;
  std::array<Swath, kWindows> swaths_;
  PerStretch weights_;
};

}  // namespace

std::optional<Candidate> candidate_from(const BeltFrame& belt, const Steps& steps) {
  const float stretches = sum_of(steps.in_view());
  if (stretches < kMinStretches) return std::nullopt;
  const Fit fit = steps.rough_fit();
  const PerStretch weights = steps.support(fit);
  const float support = sum_of(weights);
  const float clarity = (support / stretches + sum_of(steps.continuity(fit)) / (stretches - 1)) / 2;
  const double drift = std::abs(fit.offset) / belt.width_px - 0.5;
  if (support < 1 || clarity < kMinClarity || std::abs(fit.slope) > kMaxSlope || std::abs(drift) > kEdgeBand)
    return std::nullopt;
  const float seen = support / probe::kStretches;
  const float place =
      fit.offset + (seen < kShortPiece ? fit.slope * weighted_sum(weights, steps.places()) / support : 0);
  return Candidate{steps, fit, fit.offset < 0 ? 0 : 1, place, clarity, seen};
}

void find_candidates(const BeltFrame& belt, const Readings& readings, FoundCandidates& found) {
  for (size_t i = 0; i < found.size(); ++i) {
    const LineReading& reading = readings.lines[i];
    found[i] = reading.line.votes != 0 ? candidate_from(belt, Steps(belt, reading, readings.thumbnail))
                                       : std::nullopt;
  }
}

void describe(Candidate& candidate, const Setting& setting) { Description(candidate, setting).fill(); }

}  // namespace beltvision
