// System memory that the GPU reads by itself. An upload from it is quicker, and does not hold the host up.
#pragma once

#include "elements/memory/gst_cuda.hpp"

namespace beltvision {

// Adds a pool and its allocator to an allocation query for system memory, unless it has either. Returns
// whether it did.
bool offer_pinned_pool(GstQuery* query, gst_cuda::Context* context);

}  // namespace beltvision
