// Boils a frame down to the few kilobytes from which the host judges the belt's edges.
#pragma once

#include "kernels/probe/math.hpp"

namespace beltvision {

void probe_frame(Device& device, const probe::Job& job);

namespace cpu {
void probe_frame(Device& device, const probe::Job& job);
}
namespace cuda {
void probe_frame(Device& device, const probe::Job& job);
}

}  // namespace beltvision
