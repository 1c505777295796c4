// Turns the peaks of a score map into boxes.
#pragma once

#include "kernels/cohog/math.hpp"
#include "kernels/rbox/detections.hpp"

namespace beltvision {

// No two candidates of a class are neighbours, so a list of this capacity never overflows.
constexpr int max_candidates(Size cells, int classes) {
  return ceil_div(cells.width, 2) * ceil_div(cells.height, 2) * classes;
}

// Lists the candidates in any order. `tally` is a zero on the device, and is left so.
void find_candidates(Device& device, const cohog::CandidateJob& job, uint64_t* tally,
                     const DetectionList& list);

}  // namespace beltvision
