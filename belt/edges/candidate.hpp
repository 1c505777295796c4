// A line that may be an edge of the belt, judged on its own.
#pragma once

#include "belt/edges/columns.hpp"
#include "belt/edges/steps.hpp"

namespace beltvision {

// Of the length: a piece too short to tell its own direction.
inline constexpr float kShortPiece = 0.4F;

struct Candidate {
  const LineReading* reading = nullptr;
  Fit fit;
  float place = 0;       // the offset, but for a short piece that of the piece itself
  float score = 0;       // the logarithm of the odds that it is an edge
  float clarity = 0;     // the share of its length in view that shows an unbroken step
  float seen = 0;        // the share of its whole length that shows a step
  float rise = 0;        // from -1, if the belt's side is much the darker, to 1
  float step = 0;        // the same in grey levels, without its sign
  float contrast = 0;    // as in an Edge
  float level = 0;       // the brightness of the belt beside it
  float cut = 0;         // from 0 to 1: how much more the outside varies along it than the inside
  float narrowness = 0;  // 1 if the brightness of the outside soon returns inside, as it does beyond a rail
};

// Null for a line that cannot be an edge. The reading must outlive the result.
std::optional<Candidate> candidate_from(const BeltFrame& belt, const LineReading& reading,
                                        const Columns& columns);

}  // namespace beltvision
