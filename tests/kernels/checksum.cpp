#include "kernels/checksum/checksum.hpp"

#include "tests/kernels/targets.hpp"

namespace beltvision::test {
namespace {

TEST_ON_EVERY_TARGET(Checksums);

// By long division, with the bits in the order that they are sent.
uint32_t plain_crc32(const std::vector<uint8_t>& bytes) {
  uint32_t remainder = ~0U;
  for (size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    const bool divides = (remainder >> 31) != (bytes[bit / 8] >> bit % 8 & 1U);
    remainder = remainder << 1 ^ (divides ? 0x04c11db7 : 0);
  }
  uint32_t mirrored = 0;
  for (int bit = 0; bit < 32; ++bit) mirrored |= (~remainder >> bit & 1) << (31 - bit);
  return mirrored;
}

TEST_P(Checksums, EachTileHasItsCrc32AtAnySize) {
  ASSERT_EQ(plain_crc32({'1', '2', '3', '4', '5', '6', '7', '8', '9'}), 0xcbf43926);
  const TileChecksums checksums(device);
  std::vector<Size> sizes{{1, 1}, {3, 70}, {256, 128}, {641, 361}, {16384, 5}};
  if (device->backend() == Backend::cuda) sizes.insert(sizes.end(), {{1920, 1080}, {4095, 2161}});
  for (const auto [width, height] : sizes) {
    const Grid pixels = noise(width, height);
    std::array<uint32_t, 16> expected{};
    for (int tile = 0; tile < 16; ++tile) {
      std::vector<uint8_t> bytes;
      for (int y = tile / 4 * height / 4; y < (tile / 4 + 1) * height / 4; ++y) {
        for (int x = tile % 4 * width / 4; x < (tile % 4 + 1) * width / 4; ++x)
          bytes.push_back(pixels.at(x, y));
      }
      expected.at(tile) = plain_crc32(bytes);
    }
    EXPECT_EQ(checksums.of(GuardedPlane(device, pixels).plane()), expected) << width << "x" << height;
  }
}

}  // namespace
}  // namespace beltvision::test
