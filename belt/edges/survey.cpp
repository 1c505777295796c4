#include "belt/edges/survey.hpp"

namespace beltvision {
namespace {

using probe::kStretches;

// Places of the reference, and of today's picture.
class Pairs {
 public:
  void add(const Thumbnail& now, const Reference& reference, Span columns, int pitch, int sway) {
    for (int column = columns.begin; column < columns.end; column += pitch) {
      for (int row = column / pitch % 2; row < kStretches && count_ < now_.size(); row += 2) {
        now_[count_] = mean_of<2>(now[row], column + sway);
        then_[count_] = mean_of<2>(reference.cells[row], column);
        count_ += now_[count_].in_view() && then_[count_].in_view() ? 1 : 0;
      }
    }
  }

  [[nodiscard]] float gain() const {
    constexpr float kBlack = 8;  // keeps the ratio of two dark places near 1
    return count_ == 0 ? 1 : median([&](size_t i) { return (now_[i].y + kBlack) / (then_[i].y + kBlack); });
  }

  // By medians, so that items and shadows do not count.
  [[nodiscard]] Light light() const {
    constexpr float kStaleLevels = 2, kStaleShare = 0.08F, kBlack = 12;
    constexpr size_t kFewest = 12;
    if (count_ < kFewest) return {};
    Light light{gain()};
    const auto miss = [&](size_t i) { return now_[i] - light.on(then_[i]); };
    light.offset = {median([&](size_t i) { return miss(i).y; }), median([&](size_t i) { return miss(i).u; }),
                    median([&](size_t i) { return miss(i).v; })};
    const float stale =
        kStaleLevels + kStaleShare * std::max(median([&](size_t i) { return now_[i].y; }) - kBlack, 0.F);
    const float rest = median([&](size_t i) { return miss(i).size(); }) / stale;
    light.trust = 1 / (1 + rest * rest);
    return light;
  }

 private:
  template <class Term>
  [[nodiscard]] float median(Term term) const {
    std::array<float, kMost> values;
    for (size_t i = 0; i < count_; ++i) values[i] = term(i);
    return median_of({values.data(), count_});
  }

  static constexpr size_t kMost = 96;
  std::array<Colour, kMost> now_, then_;
  size_t count_ = 0;
};

Span columns_between(float from, float to) {
  return {nearest_whole(column_at(from)), nearest_whole(column_at(to))};
}

// A load can hide the belt, and a lamp can leave its surroundings dark. So whichever fits better tells the
// light.
void fit_light(const Thumbnail& cells, const Reference& reference, int sway, Survey& survey) {
  Pairs belt;
  belt.add(cells, reference, columns_between(-0.42F, 0.42F), 14, sway);
  Pairs ground;
  for (int side = 0; side < probe::kSides; ++side) {
    const float home = reference.sides[side].home;
    const Span beside =
        side == 0 ? columns_between(-0.69F, home - 0.03F) : columns_between(home + 0.03F, 0.69F);
    Pairs own;
    own.add(cells, reference, beside, 6, sway);
    ground.add(cells, reference, beside, 6, sway);
    survey.side_gains[side] = own.gain();
  }
  const std::array lights{belt.light(), ground.light()};
  survey.light = std::ranges::max(lights, {}, &Light::trust);
  survey.belt_trust = lights[0].trust;
  survey.ground_trust = lights[1].trust;
}

}  // namespace

Survey survey_of(const Thumbnail& cells, const Reference* reference, int sway) {
  Survey survey;
  if (reference != nullptr) fit_light(cells, *reference, sway, survey);
  constexpr int kPitch = 3, kPlaces = 37, kFirst = probe::kThumbnailColumns / 2 - kPitch * (kPlaces / 2);
  std::array<float, kPlaces> means{};
  std::array<float, kPlaces> weakest{};
  for (int place = 0; place < kPlaces; ++place) {
    std::array<float, kStretches / 2> steps;
    for (size_t i = 0; i < steps.size(); ++i) {
      steps[i] = step_at(cells[2 * i + place % 2], kFirst + kPitch * place).size();
      means[place] += steps[i] / static_cast<float>(steps.size());
    }
    weakest[place] = median_of(steps);
  }
  survey.texture = median_of(means);
  std::ranges::nth_element(weakest, weakest.begin() + 3, std::greater());
  survey.stripes = weakest[3];  // each shows at one or two places
  for (int row = 0; row < kStretches; ++row)
    survey.middle[row] = mean_of<24>(cells[row], probe::kThumbnailColumns / 2 - 12);
  return survey;
}

Proposals propose_edges(const BeltFrame& belt, const Thumbnail& cells, int side, const Survey& survey) {
  constexpr int kReach = static_cast<int>(kEdgeBand * kCellsPerWidth), kPlaces = 2 * kReach + 1;
  constexpr int kTilts = 3, kTiltCells = 2;  // at the stretch's ends
  constexpr int kMargin = kTilts * kTiltCells + 1, kApart = 4;
  const int first = nearest_whole(column_at(side - 0.5F)) - kReach;
  const float need = std::max(2 * survey.texture, 1.5F);

  // From 0 to 1: a step above the texture, with none stronger next to it.
  std::array<std::array<float, kPlaces + 2 * kMargin>, kStretches> crisp{};
  for (int row = 0; row < kStretches; ++row) {
    std::array<float, round_up(kPlaces + 2, 4)> sizes;
    const StepRun<sizes.size()> steps(cells[row], first - 1);
    for (int i = 0; i < std::ssize(sizes); ++i) sizes[i] = steps[i].dot(steps[i]);
    for (int i = 0; i < kPlaces; ++i) {
      const float share =
          sizes[i + 1] / (at_least(at_least(sizes[i], sizes[i + 2]), sizes[i + 1]) + need * need);
      crisp[row][kMargin + i] = share * share;
    }
  }
  std::array<float, kPlaces> best{};
  std::array<int, kPlaces> tilts{};
  for (int tilt = -kTilts; tilt <= kTilts; ++tilt) {
    std::array<const float*, kStretches> rows;
    for (int row = 0; row < kStretches; ++row) {
      const int lean = tilt * kTiltCells * (2 * row + 1 - kStretches);
      rows[row] = &crisp[row][kMargin + nearest_whole(static_cast<float>(lean) / kStretches)];
    }
    // With the rows as the outer loop, GCC would not vectorise it.
    std::array<float, kPlaces> sums;
    for (int i = 0; i < kPlaces; ++i) {
      float sum = 0;
      BV_UNROLL
      for (const float* row : rows) sum += row[i];
      sums[i] = sum;
    }
    for (int i = 0; i < kPlaces; ++i) {
      tilts[i] = sums[i] > best[i] ? tilt : tilts[i];
      best[i] = at_least(best[i], sums[i]);
    }
  }
  Proposals proposals;
  for (std::optional<Edge>& proposal : proposals) {
    const auto place = static_cast<int>(std::ranges::max_element(best) - best.begin());
    if (best[place] < kStretches / 8.F) break;
    const double cell = belt.width_px / kCellsPerWidth;
    proposal = Edge{share_at(static_cast<float>(first + place)) * belt.width_px,
                    2 * tilts[place] * kTiltCells * cell / belt.length_px};
    std::fill(best.begin() + std::max(place - kApart, 0),
              best.begin() + std::min(place + kApart + 1, kPlaces), 0.F);
  }
  return proposals;
}

}  // namespace beltvision
