#pragma once

namespace beltvision {

// `previous` lets a GPU run an operation beside the one that this thread queued just before it. That one must
// be an operation without overlap, and neither may write what the other uses.
enum class Overlap { none, previous };

}  // namespace beltvision
