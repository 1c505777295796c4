// The CRC-32, as zlib's, of each of a plane's 4×4 tiles, whose bytes are taken row by row. It is for planes
// on a GPU: on the CPU zlib is quicker.
#pragma once

#include "kernels/checksum/math.hpp"

namespace beltvision {

class TileChecksums {
 public:
  explicit TileChecksums(const DevicePtr& device);

  // Needs a DeviceScope, and waits for the device. The plane need not be aligned.
  [[nodiscard]] std::array<uint32_t, checksum::kTiles> of(ConstPlane plane) const;
  [[nodiscard]] Device& device() const { return *shares_.device(); }

 private:
  Array<uint32_t> shares_, parts_;
};

}  // namespace beltvision
