#pragma once

#include "kernels/build_config.hpp"
#include "kernels/core/device.hpp"

// Calls cuda::call or cpu::call, as the device asks. A build without CUDA never names the first.
#if BELTVISION_WITH_CUDA
#define BV_DISPATCH(device, call) ((device).backend() == Backend::cuda ? cuda::call : cpu::call)
#else
#define BV_DISPATCH(device, call) (static_cast<void>(device), cpu::call)
#endif
