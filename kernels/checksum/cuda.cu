#include "kernels/checksum/math.hpp"
#include "kernels/core/each.cuh"

BV_EACH_ON_GPU(checksum::ShareJob);
BV_EACH_ON_GPU(checksum::JoinJob);
