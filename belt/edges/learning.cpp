#include "belt/edges/learning.hpp"

#include "belt/edges/surroundings.hpp"

namespace beltvision {
namespace {

constexpr BeltFrame kUnitBelt{{}, 1, 1};
constexpr std::array kParts{&Colour::y, &Colour::u, &Colour::v};

// Of the terms that are there.
template <class Things, class Term>
float median_over(const Things& things, Term term) {
  std::vector<float> values;
  values.reserve(things.size());
  for (const auto& thing : things) {
    if (const std::optional<float> value = term(thing)) values.push_back(*value);
  }
  return median_of(values);
}

std::optional<float> if_so(bool known, double value) {
  return known ? std::optional(static_cast<float>(value)) : std::nullopt;
}

// By at most one level.
void follow(CrossSection& usual, const CrossSection& now) {
  if (!std::ranges::all_of(usual, &Colour::in_view) || !std::ranges::all_of(now, &Colour::in_view)) return;
  for (const auto part : kParts) {
    const auto change = [&](int window) {
      return clamped(now[window].*part - usual[window].*part, -1.F, 1.F);
    };
    // Light and wear change all of the inside, and a bed only its rim.
    const auto [least, most] = std::minmax({change(0), change(1), change(2)});
    const float shared = clamped(0.F, least, most);
    for (int window = 0; window < kWindows; ++window)
      usual[window].*part += window < kInsideWindows ? shared : change(window);
  }
}

}  // namespace

std::array<float, 8> stretch_of(const View& view) {
  const BeltFrame& belt = view.belt.value();
  std::array<float, 8> corners{};
  for (size_t i = 0; const Point side : Quad{{{-0.5, 0}, {0.5, 0}, {0.5, 1}, {-0.5, 1}}}) {
    const Point seen = view.to_camera(belt.origin + Point{side.x * belt.width_px, side.y * belt.length_px});
    corners[i++] = static_cast<float>((seen.x + 0.5) / view.camera.width);
    corners[i++] = static_cast<float>((seen.y + 0.5) / view.camera.height);
  }
  return corners;
}

bool is_same_stretch(const std::array<float, 8>& a, const std::array<float, 8>& b) {
  constexpr float kRounding = 1e-3F;
  return std::ranges::equal(a, b, [](float x, float y) { return std::abs(x - y) < kRounding; });
}

void Learner::add(const BeltFrame& belt, const Thumbnail& cells, const Edges& edges) {
  Sample& sample = samples_.emplace_back(Sample{cells, edges});
  for (int side = 0; side < probe::kSides; ++side) {
    if (std::optional<Edge>& edge = sample.edges.on(side)) {
      edge->offset /= belt.width_px;
      edge->slope *= belt.length_px / belt.width_px;
    }
  }
}

Reference::Side Learner::learn_side(int side) const {
  const auto mostly_has = [&](int which) {
    return 2 * std::ranges::count_if(samples_,
                                     [&](const Sample& s) { return s.edges.on(which).has_value(); }) >=
           std::ssize(samples_);
  };
  const bool seen = mostly_has(side);
  const bool by_other = !seen && mostly_has(1 - side);
  std::vector<Edge> edges;
  std::vector<CrossSections> frames;
  for (const Sample& sample : samples_) {
    const std::optional<Edge>& other = sample.edges.on(1 - side);
    if (seen ? !sample.edges.on(side) : by_other && !other) continue;
    const Edge& edge = edges.emplace_back(seen       ? *sample.edges.on(side)
                                          : by_other ? Edge{other->offset + 2 * side - 1, other->slope}
                                                     : Edge{side - 0.5});
    frames.push_back(sections_along(sample.cells, borders_along(kUnitBelt, edge.offset, edge.slope), side));
  }
  const auto of_edges = [&](double Edge::*part) {
    return median_over(edges, [&](const Edge& edge) { return if_so(true, edge.*part); });
  };
  Reference::Side learned{of_edges(&Edge::offset), of_edges(&Edge::contrast), of_edges(&Edge::noise),
                          median_over(frames, [](const CrossSections& frame) {
                            return if_so(true, roughness_of(swaths_of(frame)[1]));
                          })};
  for (int window = 0; window < kWindows; ++window) {
    std::vector<float> misses;
    for (int i = 0; i < probe::kStretches; ++i) {
      Colour& usual = learned.sections[i][window];
      for (const auto part : kParts)
        usual.*part = median_over(frames, [&](const CrossSections& frame) {
          return if_so(frame[i][window].in_view(), frame[i][window].*part);
        });
      for (const CrossSections& frame : frames) {
        if (frame[i][window].in_view()) misses.push_back((frame[i][window] - usual).size());
      }
    }
    learned.spread[window] = median_of(misses);
  }
  return learned;
}

Reference Learner::reference(const View& view) const {
  Reference reference{.corners = stretch_of(view), .sides = {learn_side(0), learn_side(1)}};
  std::vector<float> levels(samples_.size());
  for (int row = 0; row < probe::kStretches; ++row) {
    for (int column = 0; column < probe::kThumbnailColumns; ++column) {
      for (const auto part : {&Cell::upper, &Cell::lower, &Cell::u, &Cell::v}) {
        std::ranges::transform(samples_, levels.begin(),
                               [&](const Sample& s) { return s.cells[row][column].*part; });
        reference.cells[row][column].*part = static_cast<uint8_t>(median_of(levels));
      }
    }
  }
  reference.wander = median_over(samples_, [&](const Sample& s) {
    const auto& [left, right] = s.edges;
    return left && right ? if_so(true, std::abs(right->offset - left->offset - reference.width()))
                         : std::nullopt;
  });
  if (samples_.size() < 3) reference.wander = kUsualWander;
  const Surroundings usual(reference.cells, {reference.sides[0].home, reference.sides[1].home});
  std::vector<float> shifts;
  for (const Sample& sample : samples_) {
    if (const auto match = Surroundings(sample.cells, usual.belt()).match_near(usual, 0);
        match && match->is_clear())
      shifts.push_back(std::abs(match->across));
  }
  reference.sway = shifts.empty() ? 0 : std::ranges::max(shifts);
  return reference;
}

void follow_slowly(Reference& reference, const BeltFrame& belt, const Thumbnail& cells, const Edges& edges) {
  constexpr float kNearHome = 0.025F, kMiddle = 0.28F, kRate = 0.02F;
  for (int side = 0; side < probe::kSides; ++side) {
    if (!edges.on(side) || std::abs(edges.on(side)->offset / belt.width_px - reference.sides[side].home) >
                               kNearHome + reference.wander)
      return;
  }
  for (int side = 0; side < probe::kSides; ++side) {
    const Edge& edge = *edges.on(side);
    Reference::Side& usual = reference.sides[side];
    const CrossSections now = sections_along(cells, borders_along(belt, edge.offset, edge.slope), side);
    for (int i = 0; i < probe::kStretches; ++i) follow(usual.sections[i], now[i]);
    usual.contrast += kRate * (static_cast<float>(edge.contrast) - usual.contrast);
    usual.roughness += kRate * (roughness_of(swaths_of(now)[1]) - usual.roughness);
  }
  for (int column = 0; column < probe::kThumbnailColumns; ++column) {
    const float share = share_at(static_cast<float>(column));
    if (std::abs(share) > kMiddle && share > reference.sides[0].home - kNearHome &&
        share < reference.sides[1].home + kNearHome)
      continue;
    for (int row = 0; row < probe::kStretches; ++row) {
      for (const auto part : {&Cell::upper, &Cell::lower, &Cell::u, &Cell::v}) {
        uint8_t& level = reference.cells[row][column].*part;
        level += clamped(cells[row][column].*part - level, -1, 1);
      }
    }
  }
}

}  // namespace beltvision
