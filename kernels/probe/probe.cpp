#include "kernels/probe/probe.hpp"

#include "kernels/core/dispatch.hpp"

namespace beltvision {

void probe_frame(Device& device, const probe::Job& job) { BV_DISPATCH(device, probe_frame(device, job)); }

}  // namespace beltvision
