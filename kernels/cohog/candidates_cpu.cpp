// Compiled for each target, so that fmaf() is an instruction.
#include "kernels/cohog/backends.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cohog/candidates_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace beltvision::cohog::HWY_NAMESPACE {

HWY_FLATTEN void list_candidates(const CandidateJob& job, const DetectionList& list) {
  int count = job.first_index > 0 ? *list.count() : 0;
  for (int label = 0; label < job.class_count; ++label) {
    const auto best_at = [&](int x, int y) { return best_score_at(job, label, x, y); };
    for (int cell = 0; cell < job.map.width * job.map.height; ++cell) {
      Detection found{};
      if (find_candidate(job, label, cell % job.map.width, cell / job.map.width, best_at, found))
        list.items()[count++] = found;
    }
  }
  *list.count() = count;
}

}  // namespace beltvision::cohog::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beltvision {
namespace cohog {
HWY_EXPORT(list_candidates);
}  // namespace cohog

namespace cpu {
using namespace cohog;

void find_candidates(Device& /*device*/, const CandidateJob& job, uint64_t* /*tally*/,
                     const DetectionList& list) {
  HWY_DYNAMIC_DISPATCH(list_candidates)(job, list);
}

}  // namespace cpu
}  // namespace beltvision
#endif
