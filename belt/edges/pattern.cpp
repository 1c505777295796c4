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
      sum = sum + Colour{sums_[0][k], sums_[1][k], sums_[2][k]};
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
  static constexpr int kReach = 14, kBorders = 2 * kReach + 1, kCells = 2 * (kReach + kStepCells);
  using PerCell = std::array<float, kCells>;

  [[nodiscard]] float height_at(int k) const { return heights_[k] / std::max(step_counts_[k], 1.F); }

  void add(const Thumbnail::value_type& row, int line) {
    std::array<Cell, kCells> cells{};
    const int first = line - kCells / 2;
    for (int k = at_least(-first, 0); k < at_most(kCells, probe::kThumbnailColumns - first); ++k)
      cells[k] = row[first + k];
    std::array<PerCell, 3> levels;
    PerCell seen;
    for (int k = 0; k < kCells; ++k) {
      seen[k] = at_most<uint8_t>(cells[k].upper, 1);
      const Colour colour =
          Colour{0.5F * static_cast<float>(cells[k].upper + cells[k].lower),
                 static_cast<float>(cells[k].u - 128), static_cast<float>(cells[k].v - 128)} *
          seen[k];
      sums_[0][k] += levels[0][k] = colour.y;
      sums_[1][k] += levels[1][k] = colour.u;
      sums_[2][k] += levels[2][k] = colour.v;
      energies_[k] += colour.dot(colour);
      cell_counts_[k] += seen[k];
    }
    static_assert(kStepCells == 3);
    for (int k = 0; k < kBorders; ++k) {
      const auto rise = [k](const PerCell& of) {
        return of[k + 3] + of[k + 4] + of[k + 5] - of[k] - of[k + 1] - of[k + 2];
      };
      const float in_view = seen[k] * seen[k + 5];
      heights_[k] +=
          in_view * Colour{rise(levels[0]), rise(levels[1]), rise(levels[2])}.size() * (1.F / kStepCells);
      step_counts_[k] += in_view;
    }
  }

  std::array<PerCell, 3> sums_{};
  PerCell energies_{}, cell_counts_{};
  std::array<float, kBorders> heights_{}, step_counts_{};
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
