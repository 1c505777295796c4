#include "kernels/hough/deep_walks.hpp"

#include <algorithm>

namespace beltvision::deep_hough {
namespace {

constexpr int kStretch = 184;  // longer ones leave too few warps, and shorter ones too many sums to collect

int walks_across(Size size) {
  return round_up(at_least(size.width, size.height) + kStretch + 4, kWalksPerWarp);
}

}  // namespace

int64_t WalkPlan::walk_count(DeepHoughShape shape) {
  const int stretches = ceil_div(at_least(shape.size.width, shape.size.height) / 2 + 1, kStretch);
  return int64_t{shape.angles} * stretches * at_least(walks_across(shape.size), shape.rhos);
}

WalkPlan::WalkPlan(DeepHoughShape shape, std::span<const Normal> normals)
    : walks_per_strip(walks_across(shape.size)), reach(shape.rhos / 2 + 8), angles(shape.angles) {
  add_strips(shape, normals, false);
  add_strips(shape, normals, true);
  for (const Strip& strip : strips) find_bins(strip);
}

void WalkPlan::add_strips(DeepHoughShape shape, std::span<const Normal> normals, bool along_x) {
  const int half_across = (along_x ? shape.size.height : shape.size.width) / 2;
  const int rows = (along_x ? shape.size.width : shape.size.height) / 2 + 1;
  const int half_pitch = half_across + kStretch + kWalksPerWarp + 4;
  const Fold fold = folds[along_x ? 1 : 0] = {folded_length + half_pitch, 2 * half_pitch};
  folded_length += rows * fold.pitch;

  std::vector<int> own;
  for (int angle = 0; angle < shape.angles; ++angle) {
    if ((std::abs(normals[angle].sin) > std::abs(normals[angle].cos)) == along_x) own.push_back(angle);
  }
  // Neighbouring strips are neighbouring angles, which read the same pixels.
  const int parts = ceil_div(rows, kStretch);
  for (int part = 0; part < parts; ++part) {
    const Span stretch{rows * part / parts, rows * (part + 1) / parts};
    const int half_length = (stretch.end - stretch.begin) / 2;
    for (const int angle : own) {
      const float per_u = along_x ? normals[angle].sin : normals[angle].cos;
      const float per_v = along_x ? normals[angle].cos : normals[angle].sin;
      const float slope = -per_v / per_u;
      const int half_width =
          half_across + static_cast<int>(std::abs(slope) * static_cast<float>(half_length) + 1);
      if (part == 0)
        angles[angle] = {static_cast<int>(strips.size()), static_cast<int>(own.size()), parts,
                         per_u < 0 ? -1 : 1};
      strips.push_back({std::abs(per_u), per_u < 0 ? -per_v : per_v, slope, stretch, -half_width,
                        2 * half_width + 1, fold});
    }
  }
}

void WalkPlan::find_bins(const Strip& strip) {
  const int count = strip.walks;
  std::vector<float> least(count, INFINITY);
  std::vector<float> most(count, -INFINITY);
  for (int v = strip.stretch.begin; v < strip.stretch.end; ++v) {
    const int first_u =
        strip.first_u + static_cast<int>(strip.shift_at(static_cast<float>(v - strip.middle())) - kRounder);
    const float per_u = strip.per_u;
    const float along = static_cast<float>(v) * strip.per_v;
    for (int walk = 0; walk < count; ++walk) {
      const float rho = static_cast<float>(first_u + walk) * per_u + along;
      least[walk] = at_most(least[walk], rho);
      most[walk] = at_least(most[walk], rho);
    }
  }
  lowest_bins.resize(lowest_bins.size() + walks_per_strip);
  const std::span lowest = std::span(lowest_bins).last(walks_per_strip).first(count);
  for (int walk = 0; walk < count; ++walk) {
    lowest[walk] = static_cast<int16_t>(clamped(rounded(least[walk]), INT16_MIN, INT16_MAX));
    bins_met = at_least(bins_met, rounded(most[walk]) - lowest[walk] + 1);
  }
  for (int bin = -reach; bin <= reach; ++bin)
    first_walks.push_back(
        static_cast<int16_t>(std::lower_bound(lowest.begin(), lowest.end(), bin) - lowest.begin()));
}

}  // namespace beltvision::deep_hough
