#include "kernels/rbox/nms.hpp"

#include "kernels/build_config.hpp"
#include "kernels/core/error.hpp"
#include "kernels/rbox/backends.hpp"

namespace beltvision {

template <class Real>
std::unique_ptr<NmsOf<Real>> make_nms([[maybe_unused]] const DevicePtr& device, int capacity,
                                      [[maybe_unused]] Crowding crowding) {
  check_argument(capacity >= 0, "a capacity is negative");
  if (capacity > kMaxBoxes)
    throw InputError("There are more than {} boxes. Drop those with low scores first.", kMaxBoxes);
#if BELTVISION_WITH_CUDA
  if (device->backend() == Backend::cuda) {
    // One block saves launches, but its time grows with the square of the count.
    return capacity <= (crowding == Crowding::sparse ? 8192 : kFewBoxes)
               ? cuda::make_block_nms<Real>(device, capacity)
               : cuda::make_grid_nms<Real>(device, capacity);
  }
#endif
  return cpu::make_nms<Real>(capacity);
}

template std::unique_ptr<NmsOf<float>> make_nms(const DevicePtr&, int, Crowding);
template std::unique_ptr<NmsOf<double>> make_nms(const DevicePtr&, int, Crowding);

}  // namespace beltvision
