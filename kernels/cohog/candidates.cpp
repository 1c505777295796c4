#include "kernels/cohog/candidates.hpp"

#include "kernels/cohog/backends.hpp"
#include "kernels/core/dispatch.hpp"

namespace beltvision {

void find_candidates(Device& device, const cohog::CandidateJob& job, uint64_t* tally,
                     const DetectionList& list) {
  check_argument(list.capacity() >= max_candidates({job.map.width, job.map.height}, job.class_count),
                 "the list is too short for the candidates that may be found");
  BV_DISPATCH(device, find_candidates(device, job, tally, list));
}

}  // namespace beltvision
