#include "kernels/probe/probe.hpp"

#include "kernels/core/dispatch.hpp"

namespace beltvision {

void probe_lines(Device& device, const probe::Job& job) { BV_DISPATCH(device, probe_lines(device, job)); }

}  // namespace beltvision
