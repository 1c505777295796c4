#include "belt/edges/choice.hpp"

#include "belt/edges/pattern.hpp"
#include "belt/edges/weights.hpp"

namespace beltvision {
namespace {

// Scores are logarithms of odds, and distances are fractions of the belt's width.
constexpr float kImpossible = -100;
constexpr float kTrackedEdgeBonus = 1.5F, kLeapPenalty = 3, kWidthChangePenalty = 9, kWidthChange = 0.012F;
constexpr float kSameLine = 0.003F, kSameEdge = 0.035F, kExpectedReach = 0.02F;
constexpr float kNearGuard = 0.02F;
constexpr float kMostMisplaced = 0.08F;  // of corners that were placed on this very picture
constexpr float kMinCertainty = 0.6F;

// Close to exp(score) for a score up to 0, and with the same bits whatever the maths library.
float odds_of(float score) {
  float odds = positive_part(1 + score / 64);
  for (int i = 0; i < 6; ++i) odds *= odds;
  return odds;
}

}  // namespace

Choice::Choice(const Setting& setting, const Readings& readings, const Expectation& expected, Lines lines,
               const FoundCandidates* found)
    : setting_(setting), expected_(expected), per_pixel_(static_cast<float>(1 / setting.belt.width_px)) {
  for (const auto& [cue, base, per_belt, per_ground] : kCueWeights)
    weights_[cue] = base + per_belt * setting.survey.belt_trust + per_ground * setting.survey.ground_trust;
  const auto is_expected = [&](const Fit& fit) {
    const Edge& edge = *expected.edges.on(fit.offset < 0 ? 0 : 1);
    return distance(fit, {static_cast<float>(edge.offset), static_cast<float>(edge.slope)}) < kExpectedReach;
  };
  for (size_t i = 0; i < readings.lines.size(); ++i) {
    const LineReading& reading = readings.lines[i];
    if (reading.line.votes == 0 ||
        (lines == Lines::expected && !is_expected(fit_of(setting.belt, reading.line))))
      continue;
    if (found != nullptr && i < found->size()) {
      add((*found)[i]);
    } else {
      add(candidate_from(setting.belt, Steps(setting.belt, reading, setting.cells)));
    }
  }
  if (lines == Lines::all) add_proposals();
  for (int side = 0; side < probe::kSides; ++side) {
    for (size_t place = 1; place < counts_[side]; ++place) {
      Candidate& line = candidates_[side][place];
      describe(line, setting);
      line_scores_[side][place] = weighed(line.cues, Cue::line, Cue::pair) +
                                  kTrackedEdgeBonus * (2 * continuity(line).value_or(0.5F) - 1);
    }
  }
  for (size_t left = 0; left < counts_[0]; ++left) {
    for (size_t right = 0; right < counts_[1]; ++right) scores_[left][right] = score_of(left, right);
  }
  choose();
}

// Only the winners are tried for being a mere pattern, since that is dear.
void Choice::choose() {
  chosen_ = {};
  for (size_t left = 0; left < counts_[0]; ++left) {
    for (size_t right = 0; right < counts_[1]; ++right) {
      if (scores_[left][right] > scores_[chosen_[0]][chosen_[1]]) chosen_ = {left, right};
    }
  }
  for (int side = 0; side < probe::kSides; ++side) {
    if (chosen_[side] == 0 || !is_mere_pattern(chosen(side), setting_)) continue;
    for (size_t other = 0; other < counts_[1 - side]; ++other)
      (side == 0 ? scores_[chosen_[0]][other] : scores_[other][chosen_[1]]) = kImpossible;
    return choose();
  }
}

// The most that two lines are apart, along the stretch.
float Choice::distance(const Fit& a, const Fit& b) const {
  return (std::abs(a.offset - b.offset) +
          std::abs(a.slope - b.slope) * static_cast<float>(setting_.belt.length_px / 2)) *
         per_pixel_;
}

bool Choice::may_be_guard(const Candidate& line) const {
  return setting_.guards && std::abs(line.inward) < kNearGuard;
}

// The line that has left its guard, if the other one still lies at its own.
const Candidate* Choice::free_one_of(const Candidate& left, const Candidate& right) const {
  const auto [least, most] = std::minmax(left.inward, right.inward);
  if (!setting_.guards || std::abs(least) >= kNearGuard || least + most < kNearGuard) return nullptr;
  return left.inward > right.inward ? &left : &right;
}

// 1 where the edge was, falling to 0 as far away as it can have moved. A guard stays whatever the belt does,
// and so does a line of the surroundings.
std::optional<float> Choice::continuity(const Candidate& candidate) const {
  const std::optional<Edge>& edge = expected_.edges.on(candidate.side);
  if (!edge || may_be_guard(candidate)) return std::nullopt;
  const auto moved = static_cast<float>((candidate.place - edge->offset) / expected_.reach);
  return positive_part(1 - moved * moved) * (1 - candidate.cues[Cue::old_line]);
}

// Several lines often settle on the same steps. The clearest of them stays.
void Choice::add(const std::optional<Candidate>& candidate) {
  if (!candidate) return;
  if (setting_.calibrating && std::abs(std::abs(candidate->place) * per_pixel_ - 0.5F) > kMostMisplaced)
    return;
  auto& list = candidates_[candidate->side];
  size_t& count = counts_[candidate->side];
  const auto twin = std::find_if(list.begin() + 1, list.begin() + count, [&](const Candidate& other) {
    return distance(other.fit, candidate->fit) < kSameLine;
  });
  if (twin == list.end()) return;
  if (twin == list.begin() + count) {
    list[count++] = *candidate;
  } else if (candidate->clarity > twin->clarity) {
    *twin = *candidate;
  }
}

void Choice::add_proposals() {
  constexpr float kCovered = 0.012F;
  for (int side = 0; side < probe::kSides; ++side) {
    for (const std::optional<Edge>& line :
         propose_edges(setting_.belt, setting_.cells, side, setting_.survey)) {
      const auto covers = [&](const Candidate& other) {
        return distance(other.fit, {static_cast<float>(line->offset), static_cast<float>(line->slope)}) <
               kCovered;
      };
      if (line && std::ranges::none_of(candidates(side).subspan(1), covers))
        add(candidate_from(setting_.belt, Steps(setting_.belt, *line, setting_.cells)));
    }
  }
}

void Choice::add_guard_cues(const Candidate& line, Cues& cues) const {
  cues[Cue::free_edge] = 1;
  cues[Cue::free_edge_like] = line.cues[Cue::like_all];
  cues[Cue::free_edge_bed] = line.cues[Cue::rough_outside];
  cues[Cue::free_edge_belt] = line.cues[Cue::belt_outside];
  cues[Cue::free_edge_clear] = line.clarity * line.cues[Cue::one_sign];
  cues[Cue::free_edge_new] = 1 - line.cues[Cue::old_line];
  cues[Cue::free_edge_high] = line.cues[Cue::parting];
  cues[Cue::free_edge_usual] = line.cues[Cue::like_contrast] * line.cues[Cue::like_outside];
  cues[Cue::free_edge_amid] = 1 - line.cues[Cue::over_stripes];
  for (const Candidate& other : candidates(line.side).subspan(1)) {
    if (may_be_guard(other)) cues[Cue::guard_stands] = std::max(cues[Cue::guard_stands], other.clarity);
  }
}

float Choice::clearest_besides(const Candidate& line) const {
  float clearest = 0;
  for (int side = 0; side < probe::kSides; ++side) {
    for (const Candidate& other : candidates(side).subspan(1)) {
      if (std::abs(other.place - line.place) * per_pixel_ > kSameEdge)
        clearest = std::max(clearest, other.clarity);
    }
  }
  return clearest;
}

float Choice::usual_width() const { return setting_.reference != nullptr ? setting_.reference->width() : 1; }

Cues Choice::cues_of_account(size_t left_place, size_t right_place) const {
  Cues cues;
  const Candidate& left = candidates_[0][left_place];
  const Candidate& right = candidates_[1][right_place];
  const float usual = usual_width();
  if (left_place == 0 && right_place == 0) return cues;
  if (left_place == 0 || right_place == 0) {
    const Candidate& line = left_place == 0 ? right : left;
    const int other = nearest_whole(column_at(line.place * per_pixel_ + (line.side == 0 ? usual : -usual)));
    for (const auto& row : setting_.cells)
      cues[Cue::other_hidden] +=
          mean_of<2 * kStepCells>(row, other - kStepCells).in_view() ? 0 : 1.F / probe::kStretches;
    cues[Cue::alone_narrowness] = line.cues[Cue::narrowness];
    // One that was followed there is no farther off than it should be.
    cues[Cue::alone_away] = saturated(std::abs(line.inward), 0.03F) * (1 - continuity(line).value_or(0));
    cues[Cue::alone_cut] = line.cut;
    cues[Cue::alone_old_line] = line.cues[Cue::old_line];
    cues[Cue::alone_unrivalled] = line.clarity * (1 - clearest_besides(line));
    if (!setting_.guards || line.inward < kNearGuard) return cues;
    cues[Cue::free_edge_alone] = 1;
    add_guard_cues(line, cues);
    return cues;
  }
  if (const Candidate* free = free_one_of(left, right)) {
    add_guard_cues(*free, cues);
    return cues;
  }
  // A load troughs a belt, so it may have been learned narrower than its corners, or wider.
  const float width = (right.place - left.place) * per_pixel_;
  const float excess = width - clamped(width, std::min(usual, 1.F), std::max(usual, 1.F));
  const float slack = 0.02F + 2 * (setting_.reference != nullptr ? setting_.reference->wander : kUsualWander);
  const auto misfit = [&](float by) {  // near a logarithm
    return 8 * (std::sqrt(std::sqrt(std::sqrt(1 + by * by / (slack * slack)))) - 1) / 3;
  };
  const float splay = std::abs(left.fit.slope - right.fit.slope) *
                      static_cast<float>(setting_.belt.length_px) * per_pixel_ *
                      std::min(1.F, std::min(left.seen, right.seen) / kShortPiece);
  cues[Cue::pair] = 1;
  cues[excess < 0 ? Cue::narrower : Cue::wider] = misfit(excess);
  cues[Cue::other_width] = misfit(width - usual) - misfit(excess);
  cues[Cue::much_narrower] = clamped((-excess - 0.05F) / 0.04F, 0.F, 1.F);
  cues[Cue::splay] = saturated(splay, 0.05F);
  cues[Cue::other_surface] = saturated((left.surface - right.surface).size(), 30);
  cues[Cue::mirrored] = left.rise * right.rise;
  cues[Cue::one_moved] = cues[Cue::narrower] * std::max(left.cues[Cue::at_home], right.cues[Cue::at_home]);
  if (setting_.guards)
    cues[Cue::guarded_like] = std::min(left.cues[Cue::like_all], right.cues[Cue::like_all]) - 0.5F;
  return cues;
}

float Choice::weighed(const Cues& cues, Cue first, Cue end) const {
  float sum = 0;
  for (auto i = static_cast<size_t>(first); i < static_cast<size_t>(end); ++i)
    sum += weights_.values[i] * cues.values[i];
  return sum;
}

float Choice::score_of(size_t left_place, size_t right_place) const {
  constexpr float kMaxExcess = 0.2F;
  const Candidate& left = candidates_[0][left_place];
  const Candidate& right = candidates_[1][right_place];
  const bool pair = left_place != 0 && right_place != 0;
  const float width = right.place - left.place;
  if (pair && std::abs(width * per_pixel_ - 1) > kMaxExcess) return kImpossible;
  float score = line_scores_[0][left_place] + line_scores_[1][right_place] +
                weighed(cues_of_account(left_place, right_place), Cue::pair, Cue::count);
  // A rail and a shadow can lie a belt's width apart, but a belt does not leap there.
  const auto leapt = [&](const Candidate& line, size_t place) {
    return place == 0 || continuity(line) == 0.F;
  };
  if (left_place + right_place > 0 && leapt(left, left_place) && leapt(right, right_place))
    score -= (pair ? 2 : 1) * kLeapPenalty;
  if (pair && expected_.width && free_one_of(left, right) == nullptr) {
    const float change = std::min(std::abs(width - static_cast<float>(*expected_.width)) * per_pixel_,
                                  std::abs(width * per_pixel_ - usual_width()));
    const float usual = kWidthChange + 4 * static_cast<float>(expected_.width_jitter) * per_pixel_;
    score -= kWidthChangePenalty * saturated(change * change, usual * usual);
  }
  return score;
}

float Choice::score_at(int side, size_t place, size_t other_place) const {
  return side == 0 ? scores_[place][other_place] : scores_[other_place][place];
}

float Choice::lead() const {
  return scores_[chosen_[0]][chosen_[1]] - std::max({scores_[chosen_[0]][0], scores_[0][chosen_[1]], 0.F});
}

std::pair<const Candidate*, float> Choice::rival(int side, float least_distance) const {
  std::pair<const Candidate*, float> best{nullptr, -kImpossible};
  for (size_t place = 1; place < counts_[side]; ++place) {
    const Candidate& line = candidates_[side][place];
    if (std::abs(line.fit.offset - chosen(side).fit.offset) * per_pixel_ < least_distance) continue;
    for (size_t other = 0; other < counts_[1 - side]; ++other) {
      const float behind = scores_[chosen_[0]][chosen_[1]] - score_at(side, place, other);
      if (behind < best.second) best = {&line, behind};
    }
  }
  return best;
}

float Choice::certainty(int side) const { return 1 / (1 + odds_of(-rival(side, kSameEdge).second)); }

Lack Choice::lack(int side) const {
  if (chosen_[side] != 0) return certainty(side) < kMinCertainty ? Lack::rivals : Lack::guard;
  constexpr int kAround = 24;  // columns
  const int first = nearest_whole(column_at(side - 0.5F)) - kAround / 2;
  PerStretch levels = each_stretch([&](int i) { return mean_of<kAround>(setting_.cells[i], first).y; });
  const float level = median_of(levels);
  return level == 0            ? Lack::out_of_view
         : level < kDarkLevel  ? Lack::dark
         : level > kBurntLevel ? Lack::bright
         : counts_[side] == 1  ? Lack::plain
                               : Lack::unlike;
}

// A frayed or curved edge shows as several lines that touch or cross. Their steps are merged.
Fit Choice::blended_fit(int side, float slope) const {
  constexpr float kApart = 0.015F, kMostRise = 3;

  const Candidate& own = chosen(side);
  const std::optional<float> lent = own.seen < kShortPiece ? std::optional(slope) : std::nullopt;
  if (const Fit fit = own.steps.fine_fit(own.fit, lent); fit.crisp) return fit;
  std::array<Steps::Share, kPlaces> shares{};
  size_t count = 0;
  Fit sum;
  float total = 0;
  for (size_t place = 1; place < counts_[side]; ++place) {
    const Candidate& line = candidates_[side][place];
    const float apart = line.fit.offset - own.fit.offset;
    const float gap = positive_part(2 * std::abs(apart) * per_pixel_ - distance(line.fit, own.fit)) / kApart;
    // Frame by frame, a line of the surroundings would drag a followed edge over to itself.
    const bool may_drag = expected_.edges.on(side) && place != chosen_[side];
    const float share = line.clarity * (may_drag ? 1 - line.cues[Cue::old_line] : 1);
    const float weight = (1 - gap * gap) * share * share;
    if (weight <= 0 || distance(line.fit, own.fit) > kSameEdge) continue;
    shares[count++] = {&line.steps, weight};
    sum = {sum.offset + weight * line.fit.offset, sum.slope + weight * line.fit.slope,
           sum.variance + weight * apart * apart};
    total += weight;
  }
  Fit fit = Steps::merged({shares.data(), count}, kMostRise * own.contrast)
                .fine_fit({sum.offset / total, sum.slope / total}, lent);
  fit.variance += sum.variance / total;
  return fit;
}

// A line at home may be the guard and not the belt. It counts only while the belt fills the gap to the other
// one.
void Choice::heed_guards(Edges& edges, Log log) const {
  const bool fills_gap = edges.left && edges.right && free_one_of(chosen(0), chosen(1)) == nullptr;
  const int side = !edges.left || (edges.right && chosen(1).inward < chosen(0).inward) ? 1 : 0;
  if (fills_gap || !edges.on(side) || !may_be_guard(chosen(side))) return;
  log("the {} edge is dropped: it may be the guard", side_name(side));
  edges.on(side).reset();
}

Edges Choice::edges(Log log) const {
  Edges edges;
  // The longer edge goes first, so that it can lend a short one its direction.
  const int first = chosen(0).seen >= chosen(1).seen ? 0 : 1;
  for (const int side : {first, 1 - first}) {
    if (chosen_[side] == 0) {
      log("no {} edge is chosen: none of {} lines scores above having no edge", side_name(side),
          counts_[side] - 1);
      continue;
    }
    const Candidate& line = chosen(side);
    const float sure = certainty(side);
    log("the {} edge at {:+.1f} px is {}: it scores {:.1f}, with a step of {:.1f} against noise of {:.1f}, a "
        "likeness of {:.2f} at a trust of {:.2f}, "
        "and a certainty of {:.2f} among {} lines",
        side_name(side), line.fit.offset, sure < kMinCertainty ? "dropped" : "chosen",
        line_scores_[side][chosen_[side]], line.contrast, line.noise, line.cues[Cue::like_all],
        setting_.survey.light.trust, sure, counts_[side] - 1);
    if (sure < kMinCertainty) continue;
    const auto& other = edges.on(1 - side);
    const Fit fit = blended_fit(side, other ? static_cast<float>(other->slope) : 0);
    edges.on(side) = {fit.offset,   fit.slope,     sure * line.clarity, line.seen,
                      fit.variance, line.contrast, line.noise,          fit.crisp};
  }
  if (setting_.guards) heed_guards(edges, log);
  return edges;
}

}  // namespace beltvision
