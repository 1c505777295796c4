#include "belt/edges/finder/likeness.hpp"

#include <algorithm>

#include "belt/edges/saturated.hpp"

namespace beltvision::finder {
namespace {

// Means along a line. All but `level` are at most 1.
struct EdgeCues {
  double step = 0;
  double rough_inside = 0, rough_outside = 0;  // how much the picture varies along the line
  double rise = 0;                             // from -1, if the inside is much the darker
  double level = 0;                            // of the inside
};

// `inward` is 1 for a left edge, and -1 for a right one.
EdgeCues edge_cues(const Sketch& sketch, const Ray& edge, Interval seen, double inward) {
  constexpr int kSamples = 40;
  constexpr std::array kFlank{4.0, 7.0, 10.0};
  const Point normal = inward * edge.normal();
  EdgeCues cues;
  for (int i = 0; i < kSamples; ++i) {
    const Point at = edge.at(seen.at((i + 0.5) / kSamples));
    double step = 0;
    for (const double shift : {-1.5, 0.0, 1.5}) {
      const Point slope = sketch.slope(at + shift * normal);
      step = std::max(step, std::abs(dot(slope, normal)) - 2 * std::abs(dot(slope, edge.direction)));
    }
    cues.step += saturated(step, 3) / kSamples;
    const auto rough = [&](double distance) {
      return saturated(std::abs(dot(sketch.slope(at + distance * normal), edge.direction)), 1.5) /
             (kSamples * kFlank.size());
    };
    double inside = 0;
    double outside = 0;
    for (const double distance : kFlank) {
      inside += sketch.level.at(at + distance * normal) / kFlank.size();
      outside += sketch.level.at(at - distance * normal) / kFlank.size();
      cues.rough_inside += rough(distance);
      cues.rough_outside += rough(-distance);
    }
    cues.level += inside / kSamples;
    cues.rise += (inside - outside) / (std::abs(inside - outside) + 10) / kSamples;
  }
  return cues;
}

struct Surface {
  double area = 0;  // the share of the picture
  Point centre;
  double roughness = 0;
};

Surface surface_of(const Sketch& sketch, const Strip& strip) {
  constexpr int kAlong = 10, kAcross = 16;
  const auto& [left, right] = strip.edges;
  const Interval all{std::min(strip.seen[0].from, strip.seen[1].from),
                     std::max(strip.seen[0].to, strip.seen[1].to)};
  const double depth = all.length() * length(left.direction + right.direction) / 2;
  Surface sum{1e-6};
  for (int i = 0; i < kAlong; ++i) {
    const double distance = all.at((i + 0.5) / kAlong);
    const double cell = strip.width_at(distance) * depth / (kAlong * kAcross);
    for (int k = 0; k < kAcross; ++k) {
      const double share = (k + 0.5) / kAcross;
      const Point at = (1 - share) * left.at(distance) + share * right.at(distance);
      if (!sketch.level.holds(at)) continue;
      const Point along = (1 - share) * left.direction + share * right.direction;
      sum.area += cell;
      sum.centre = sum.centre + cell * at;
      sum.roughness += cell * saturated(std::abs(dot(sketch.slope(at), along)) / length(along), 1.5);
    }
  }
  return {sum.area / static_cast<double>(sketch.level.values().size()), 1 / sum.area * sum.centre,
          sum.roughness / sum.area};
}

}  // namespace

Likeness::Likeness(const Sketch& sketch, std::span<const Ray> lines) : sketch_(sketch) {
  for (const Ray& line : lines) {
    const Interval seen = in_view(line, sketch.level.size());
    const EdgeCues cues = edge_cues(sketch, line, seen, 1);
    rivals_.push_back(
        {{line.at(seen.at(0.25)), line.at(seen.at(0.75))}, cues.step * cues.step * std::abs(cues.rise)});
  }
}

// A strong line a little inside an edge suggests that the edge is a rail's. This is the sum for both.
double Likeness::rivals_inside(const Strip& strip) const {
  constexpr double kNearest = 0.035, kFarthest = 0.2, kParallel = 0.04;  // of the width
  const auto share_across = [&](Point point) {
    const double left = dot(point - strip.edges[0].origin, strip.edges[0].normal());
    const double right = dot(strip.edges[1].origin - point, strip.edges[1].normal());
    return left + right > 0 ? left / (left + right) : -1;
  };
  std::array<double, 2> strongest{};
  for (const auto& [ends, strength] : rivals_) {
    const double a = share_across(ends[0]);
    const double b = share_across(ends[1]);
    const double inside = std::min(a + b, 2 - a - b) / 2;
    double& side = strongest[a + b < 1 ? 0 : 1];
    if (std::abs(a - b) < kParallel && inside > kNearest && inside <= kFarthest)
      side = std::max(side, strength);
  }
  return strongest[0] + strongest[1];
}

double Likeness::of(const Strip& strip) const {
  // An edge that is out of view is taken to be like the other.
  const auto cues_on = [&](int side) {
    if (strip.edges[side].is_border) side = 1 - side;
    return edge_cues(sketch_, strip.edges[side], strip.seen[side], side == 0 ? 1 : -1);
  };
  const EdgeCues left = cues_on(0);
  const EdgeCues right = cues_on(1);
  const Surface surface = surface_of(sketch_, strip);
  const Size size = sketch_.level.size();
  const double side = std::sqrt(1.0 * size.width * size.height);
  const auto soft_log = [](double value) { return std::log(value + 0.03); };
  const auto both = [&](double EdgeCues::*cue) { return soft_log(left.*cue) + soft_log(right.*cue); };
  // The weights are a logistic fit to labelled belts, which docs/accuracy.md names.
  const double edges = 3.4 * both(&EdgeCues::step) + 3.7 * soft_log(std::min(left.step, right.step)) -
                       4.2 * both(&EdgeCues::rough_inside) + 1.8 * both(&EdgeCues::rough_outside) -
                       3.9 * rivals_inside(strip);
  const double symmetry =
      1.8 * left.rise * right.rise - 3.6 * saturated(std::abs(left.level - right.level), 30);
  const double shape = 1.1 * std::log(strip.seen[0].length() * strip.seen[1].length() / (side * side)) +
                       2.4 * std::log(surface.area) -
                       1.9 * length(surface.centre - Point{size.width / 2.0, size.height / 2.0}) / side;
  return 3.6 + edges + symmetry + shape - 1.8 * surface.roughness - (strip.leaves_picture() ? 6.4 : 0);
}

}  // namespace beltvision::finder
