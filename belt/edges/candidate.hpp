// A line that may be an edge of the belt, judged on its own.
#pragma once

#include "belt/edges/cues.hpp"
#include "belt/edges/steps.hpp"
#include "belt/edges/survey.hpp"

namespace beltvision {

// Of the length: a piece too short to tell its own direction.
inline constexpr float kShortPiece = 0.4F;

// What a frame's lines are judged by.
struct Setting {
  const BeltFrame& belt;
  const Thumbnail& cells;
  const Survey& survey;
  const Reference* reference = nullptr;
  float sway = 0;  // of the camera, as a fraction of the belt's width
  bool guards = false;
  bool calibrating = false;  // the corners were placed on this very picture
};

struct Candidate {
  Steps steps;
  Fit fit;
  int side = 0;
  float place = 0;    // the offset, but for a short piece that of the piece itself
  float clarity = 0;  // the share of its length in view that shows an unbroken step
  float seen = 0;     // the share of its whole length that shows a step

  // From here on, describe() fills them.
  float inward = 0;               // of its home, as a fraction of the belt's width
  float rise = 0;                 // from -1, if the belt's side is much the darker, to 1
  float contrast = 0, noise = 0;  // as in an Edge
  float cut = 0;                  // from 0 to 1: how much more the outside varies along it than the inside
  Colour surface;                 // of the belt beside it
  Cues cues;
};

// Null for a line that cannot be an edge.
std::optional<Candidate> candidate_from(const BeltFrame& belt, const Steps& steps);

// What candidate_from() makes of each found line. That follows from no earlier frame, so another thread can
// work it out ahead.
using FoundCandidates = std::array<std::optional<Candidate>, probe::kFirstGuess>;
void find_candidates(const BeltFrame& belt, const Readings& readings, FoundCandidates& found);

// This costs more, so it is done only for the lines that stay.
void describe(Candidate& candidate, const Setting& setting);

}  // namespace beltvision
