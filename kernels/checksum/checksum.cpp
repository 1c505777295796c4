#include "kernels/checksum/checksum.hpp"

#include "kernels/core/each.hpp"

namespace beltvision {

TileChecksums::TileChecksums(const DevicePtr& device)
    : shares_(device, size_t{checksum::kTiles} * checksum::kShares),
      parts_(device, size_t{checksum::kTiles} * checksum::kParts, Place::host) {}

std::array<uint32_t, checksum::kTiles> TileChecksums::of(ConstPlane plane) const {
  using namespace checksum;
  constexpr Powers kPowers = powers_of_bytes();
  each(device(), {kShares, 1, kTiles}, ShareJob{plane, shares_.data(), kPowers});
  each(device(), {kParts, 1, kTiles}, JoinJob{shares_.data(), parts_.data()});
  device().wait();
  std::array<uint32_t, kTiles> sums{};
  sums.fill(~0U);
  for (size_t i = 0; i < parts_.size(); ++i) sums[i / kParts] ^= parts_.data()[i];
  return sums;
}

}  // namespace beltvision
