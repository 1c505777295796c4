#include <algorithm>
#include <future>
#include <numeric>

#include "tests/kernels/targets.hpp"

namespace beltvision::test {
namespace {

// Each kernel passes a word one place on, so it arrives only if all of them run, and in order.
class HoldingBack : public OnEveryTarget {
 protected:
  static constexpr int kPlaces = 400;

  void SetUp() override {
    OnEveryTarget::SetUp();
    if (IsSkipped()) return;
    std::iota(expected.begin(), expected.end(), 0);
    words = Array<int>(device, expected);
  }

  void pass_on(int first, int places) {
    for (int i = first; i < first + places; ++i) {
      device->deliver({Parcel{words.data() + i + 1, words.data() + i, sizeof(int)}});
      expected[i + 1] = expected[i];
    }
  }

  std::vector<int> expected = std::vector<int>(kPlaces);
  Array<int> words;
};
INSTANTIATE_TEST_SUITE_P(, HoldingBack, testing::Values(Target{"Gpu"}), testing::PrintToStringParamName());

// There are more lengths of list, and more arguments for each, than graphs are kept for.
TEST_P(HoldingBack, ChangesNoResult) {
  for (int round = 0; round < 1000; ++round) {
    const int first = static_cast<int>(random() % (kPlaces - 30));
    device->hold_back();
    pass_on(first, round % 2 == 0 ? 3 : round / 40);
    if (round % 3 == 0) device->submit();
    if (round % 5 != 0) continue;
    ASSERT_EQ(fetch(*device, words.data(), kPlaces), expected) << round;
    std::ranges::shuffle(expected, random);
    device->copy(words.data(), expected.data(), words.bytes());
  }
}

TEST_P(HoldingBack, AnotherThreadsWorkComesAfterWhatIsHeld) {
  device->hold_back();
  pass_on(0, 5);
  const auto from_elsewhere = [&] {
    const DeviceScope scope(*device);
    pass_on(5, 2);
    return fetch(*device, words.data(), kPlaces);
  };
  EXPECT_EQ(std::async(std::launch::async, from_elsewhere).get()[7], 0);
  pass_on(7, 3);
  EXPECT_EQ(fetch(*device, words.data(), kPlaces)[10], 0);
}

TEST_P(HoldingBack, MemoryIsFreedOnlyAfterTheKernelsThatReadIt) {
  Array<int> passing(device, std::vector(1 << 22, 77));
  device->hold_back();
  device->deliver({Parcel{words.data(), passing.data(), sizeof(int)}});
  pass_on(0, 2);
  passing = {};
  EXPECT_EQ(fetch(*device, words.data(), kPlaces)[2], 77);
}

}  // namespace
}  // namespace beltvision::test
