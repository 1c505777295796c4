// What the CPU's files and CUDA's each provide.
#pragma once

#include "kernels/rbox/nms.hpp"
#include "kernels/rbox/pairs.hpp"

namespace beltvision {

namespace cpu {
template <class Real>
std::unique_ptr<NmsOf<Real>> make_nms(int capacity);
}
namespace cuda {
template <class Real>
std::unique_ptr<NmsOf<Real>> make_block_nms(const DevicePtr& device, int capacity);
template <class Real>
std::unique_ptr<NmsOf<Real>> make_grid_nms(const DevicePtr& device, int capacity);
template <class Shape>
void pairwise_iou(Device& device, const rbox::IouJob<Shape>& job, int rows);
}  // namespace cuda

}  // namespace beltvision
