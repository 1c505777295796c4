// Dot products between windows' counts: the heavy part of training.
#pragma once

#include <cstdint>
#include <span>

namespace beltvision {

// Each window is cohog::kTemplateWeights counts. Sets gram[i * windows.size() + j] for at least every j <= i,
// on the host.
void window_products(std::span<const uint8_t* const> windows, std::span<int32_t> gram);

}  // namespace beltvision
