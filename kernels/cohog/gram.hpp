// Sums over windows' counts: the heavy parts of training. They run only on the CPU.
// Each window is cohog::kTemplateWeights counts.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/core/device.hpp"

namespace beltvision {

// The dot products of every window with each of the last `fresh` ones, as products[window][fresh window].
// They are quickest if `fresh` is a multiple of cohog::kColumns.
void window_products(Device& cpu, std::span<const uint8_t* const> windows, size_t fresh,
                     std::span<int32_t> products);

// sums[count][column] is the sum over the windows of that count times coefficients[window][column].
// There must be a multiple of cohog::kRotations columns.
void weigh_windows(Device& cpu, std::span<const uint8_t* const> windows, std::span<const float> coefficients,
                   std::span<float> sums);

}  // namespace beltvision
