// Boils two frames down to the few hundred numbers from which the host reads how far the belt has moved.
#pragma once

#include "kernels/motion/math.hpp"

namespace beltvision {

// Spreads lanes over a rectangle of the picture. There are none if it is too small.
motion::Layout motion_layout(Span columns, Span rows);

void match_motion(Device& device, const motion::Job& job);

namespace cpu {
void match_motion(Device& device, const motion::Job& job);
}
namespace cuda {
void match_motion(Device& device, const motion::Job& job);
}

}  // namespace beltvision
