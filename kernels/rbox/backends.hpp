// What the CPU's files and CUDA's each provide.
#pragma once

#include "kernels/rbox/nms_arrays.hpp"
#include "kernels/rbox/pairs.hpp"

namespace beltvision {

// For more than this, one block is slower than the launches that it saves.
inline constexpr int kFewBoxes = 256;

namespace cpu {
template <class Real>
std::unique_ptr<NmsOf<Real>> make_nms(int capacity);
}
namespace cuda {
template <class Real>
std::unique_ptr<NmsOf<Real>> make_block_nms(const DevicePtr& device, int capacity);
template <class Real>
std::unique_ptr<NmsOf<Real>> make_grid_nms(const DevicePtr& device, int capacity);
template <class Real>
void suppress_few(Device& device, const ScoredBoxes<Real>& boxes, Real iou_threshold, int64_t* kept,
                  const SuppressionScratch& scratch);
template <class Shape>
void pairwise_iou(Device& device, const rbox::IouJob<Shape>& job, int rows);
}  // namespace cuda

}  // namespace beltvision
