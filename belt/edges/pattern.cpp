#include "belt/edges/pattern.hpp"

namespace beltvision {
namespace {

// The cells around a line, column by column, over the stretches that have the line in view.
class Profile {
 public:
  struct Flank {
    Colour colour;
    float spread;  // of its cells around that
    float unrest;  // the mean height of its own steps, clear of the line
  };

  Profile(const Thumbnail& cells, const Borders& borders) {
    for (int i = 0; i < probe::kStretches; ++i) {
      if (mean_of<2 * kStepCells>(cells[i], borders[i] - kStepCells).in_view()) add(cells[i], borders[i]);
    }
  }

  [[nodiscard]] float share_in_view() const { return step_counts_[kReach] / probe::kStretches; }

  // Of the line's own step.
  [[nodiscard]] float height() const {
    constexpr int kOnTheLine = 2;
    float most = 0;
    for (int k = kReach - kOnTheLine; k <= kReach + kOnTheLine; ++k) most = std::max(most, height_at(k));
    return most;
  }

  // `way` is -1 for the left, and 1 for the right.
  [[nodiscard]] Flank flank(int way) const {
    constexpr int kNear = 5;
    Colour sum;
    float energy = 0;
    float cells = 0;
    for (int k = way < 0 ? 0 : kCells / 2, end = k + kCells / 2; k < end; ++k) {
      sum = sum + sums_[k];
      energy += energies_[k];
      cells += cell_counts_[k];
    }
    float heights = 0;
    float borders = 0;
    for (int distance = kNear; distance <= kReach; ++distance) {
      heights += height_at(kReach + way * distance);
      borders += std::min(step_counts_[kReach + way * distance], 1.F);
    }
    const float share = 1 / std::max(cells, 1.F);
    const Colour mean = sum * share;
    return {mean, std::sqrt(positive_part(energy * share - mean.dot(mean))),
            borders > 0 ? heights / borders : INFINITY};
  }

 private:
  static constexpr int kReach = 14, kCells = 2 * (kReach + kStepCells);
  static constexpr int kPaddedBorders = round_up(2 * kReach + 1, 4), kPaddedCells = round_up(kCells, 4);
  using PerCell = std::array<float, kPaddedCells>;

  [[nodiscard]] float height_at(int k) const { return heights_[k] / std::max(step_counts_[k], 1.F); }

  void add(const Thumbnail::value_type& row, int line) {
    const StepRun<kPaddedBorders> steps(row, line - kReach);
    for (int k = 0; k < kPaddedCells; ++k) {
      const Colour colour = steps.cells()[k];
      sums_.set(k, sums_[k] + colour);
      energies_[k] += colour.dot(colour);
      cell_counts_[k] += colour.in_view() ? 1 : 0;
    }
    for (int k = 0; k < kPaddedBorders; ++k) {
      heights_[k] += steps[k].size();
      step_counts_[k] += steps.in_view(k) ? 1 : 0;
    }
  }

  ColourRun<kPaddedCells> sums_{};
  PerCell energies_{}, cell_counts_{};
  std::array<float, kPaddedBorders> heights_{}, step_counts_{};
};

}  // namespace

bool is_mere_pattern(const Candidate& line, const Setting& setting) {
  constexpr float kLeastProminence = 1, kLeastIfUnsteady = 1.75F, kOneSign = 0.6F, kAlike = 0.45F,
                  kMixed = 0.3F, kNoiseInCells = 0.4F;
  const Profile profile(setting.cells, borders_along(setting.belt, line.fit.offset, line.fit.slope));
  const Profile::Flank left = profile.flank(-1);
  const Profile::Flank right = profile.flank(1);
  const float height = profile.height();
  const float parting = (left.colour - right.colour).size();

  // An edge parts two surfaces, or its step is much higher than those of one of them. The less of a line is
  // in view, the more it can show by chance.
  const float unrest = std::max(std::min(left.unrest, right.unrest), kNoiseInCells * line.noise) + 0.01F;
  const float prominence = (parting + height / 2) / unrest - 0.5F;
  const float root = std::sqrt(profile.share_in_view());
  const bool is_steady = line.cues[Cue::one_sign] >= kOneSign;
  if (prominence * root * std::sqrt(root) < (is_steady ? kLeastProminence : kLeastIfUnsteady)) return true;

  // Large squares are calm, but both sides are the same mix of them.
  return !is_steady && std::min(left.spread, right.spread) > kMixed * height &&
         parting + std::abs(left.spread - right.spread) < kAlike * height;
}

}  // namespace beltvision
