// Chooses the belt's two edges among the lines of one frame.
#pragma once

#include "belt/edges/candidate.hpp"
#include "belt/record/record.hpp"
#include "support/log.hpp"

namespace beltvision {

// What earlier frames lead to expect. It sways the choice, but a clear edge elsewhere still wins.
struct Expectation {
  Edges edges;
  double reach = 0;  // how far an edge may have moved, in pixels
  std::optional<double> width;
  double width_jitter = 0;  // how far it usually is from that
};

class Choice {
 public:
  // Judging every line costs several times as much as judging those where both edges are expected.
  enum class Lines { all, expected };

  // The setting and the expectation must outlive it. `found` only saves time.
  Choice(const Setting& setting, const Readings& readings, const Expectation& expected, Lines lines,
         const FoundCandidates* found = nullptr);

  [[nodiscard]] Edges edges(Log log = {}) const;
  // Why a side has no edge, if it has none.
  [[nodiscard]] Lack lack(int side) const;
  // By how much the chosen account's score leads those with fewer edges.
  [[nodiscard]] float lead() const;

  // An account names a place in each side's list. Place 0 stands for no edge.
  [[nodiscard]] std::span<const Candidate> candidates(int side) const {
    return {candidates_[side].data(), counts_[side]};
  }
  // Without the cues of its lines.
  [[nodiscard]] Cues cues_of_account(size_t left, size_t right) const;
  // The best line on a side that is not the chosen edge, and by how much it trails.
  [[nodiscard]] std::pair<const Candidate*, float> rival(int side, float least_distance) const;

 private:
  static constexpr size_t kPlaces = 1 + probe::kLines + kProposals;

  [[nodiscard]] const Candidate& chosen(int side) const { return candidates_[side][chosen_[side]]; }
  [[nodiscard]] float distance(const Fit& a, const Fit& b) const;
  [[nodiscard]] bool may_be_guard(const Candidate& line) const;
  [[nodiscard]] const Candidate* free_one_of(const Candidate& left, const Candidate& right) const;
  [[nodiscard]] std::optional<float> continuity(const Candidate& candidate) const;
  void add(const std::optional<Candidate>& candidate);
  void add_proposals();
  void choose();
  void add_guard_cues(const Candidate& line, Cues& cues) const;
  [[nodiscard]] float weighed(const Cues& cues, Cue first, Cue end) const;
  [[nodiscard]] float score_of(size_t left, size_t right) const;
  [[nodiscard]] float score_at(int side, size_t place, size_t other_place) const;
  [[nodiscard]] float clearest_besides(const Candidate& line) const;
  [[nodiscard]] float usual_width() const;
  [[nodiscard]] float certainty(int side) const;
  [[nodiscard]] Fit blended_fit(int side, float slope) const;
  void heed_guards(Edges& edges, Log log) const;

  const Setting& setting_;
  const Expectation& expected_;
  float per_pixel_;
  Cues weights_;
  std::array<std::array<Candidate, kPlaces>, probe::kSides> candidates_;
  std::array<std::array<float, kPlaces>, probe::kSides> line_scores_{};
  std::array<size_t, probe::kSides> counts_{1, 1}, chosen_{};
  std::array<std::array<float, kPlaces>, kPlaces> scores_{};
};

}  // namespace beltvision
