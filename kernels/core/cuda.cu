#include "kernels/core/each.cuh"
#include "kernels/core/luma.hpp"

BV_EACH_ON_GPU(LumaJob);
