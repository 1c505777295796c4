// What the CPU's files and CUDA's each provide.
#pragma once

#include "kernels/cohog/orientation.hpp"
#include "kernels/cohog/scorer.hpp"
#include "kernels/rbox/detections.hpp"

namespace beltvision {
namespace cohog {

// The quick way for the commonest gradient. The stripes lie within the picture.
struct GradientJob {
  ConstPlane luma;
  Plane bins, strength;
  int min_squared;  // at most 255 squared
  Stripes stripes;
  Overlap overlap;
};

}  // namespace cohog

namespace cpu {
void gradient(Device& device, const cohog::GradientJob& job);
void shrink(Device& device, cohog::ShrinkRule rule, ConstPlane input, Plane output);
std::unique_ptr<Scorer> make_scorer(const DevicePtr& device, std::span<const Size> levels,
                                    std::span<const int8_t> weights);
void find_candidates(Device& device, const cohog::CandidateJob& job, uint64_t* tally,
                     const DetectionList& list);
}  // namespace cpu

namespace cuda {
void gradient(Device& device, const cohog::GradientJob& job);
void shrink(Device& device, cohog::ShrinkRule rule, ConstPlane input, Plane output);
std::unique_ptr<Scorer> make_scorer(const DevicePtr& device, std::span<const Size> levels,
                                    std::span<const int8_t> weights);
void find_candidates(Device& device, const cohog::CandidateJob& job, uint64_t* tally,
                     const DetectionList& list);
}  // namespace cuda

}  // namespace beltvision
