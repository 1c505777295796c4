#include "kernels/cohog/window_math.hpp"
#include "kernels/core/each.cuh"

BV_EACH_ON_GPU(cohog::OrientationJob);
BV_EACH_ON_GPU(cohog::DescriptorJob);
BV_EACH_ON_GPU(cohog::ResizeJob);
BV_EACH_ON_GPU(cohog::WindowRowJob);
BV_EACH_ON_GPU(cohog::WindowListJob);
