#include "kernels/rbox/nms.hpp"

#include "kernels/core/dispatch.hpp"

namespace beltvision {

std::unique_ptr<Nms> make_nms(const DevicePtr& device, int capacity) {
  return BV_DISPATCH(*device, make_nms(device, capacity));
}

}  // namespace beltvision
