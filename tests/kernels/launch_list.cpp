#include "kernels/core/launch_list.cuh"

#include <gtest/gtest.h>

#include <bit>

namespace beltvision::test {
namespace {

// GCC 12's __builtin_clear_padding wipes members of such a struct.
struct Layered {
  struct Layer {
    char first;
    double second;
    std::array<int, 30> rest;
  };
  struct Picture {
    std::array<float, 9> map;
    void *source, *target;
  };
  std::array<int, 4> head;
  std::array<Layer, 3> layers;
  std::array<Picture, 43> pictures;
};

void stand_in_kernel(char /*first*/, Layered /*second*/) {}

Layered without_zeros() {
  std::array<uint8_t, sizeof(Layered)> bytes{};
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<uint8_t>(1 + i % 63);
  return std::bit_cast<Layered>(bytes);
}

TEST(LaunchList, ArgumentsArriveWhole) {
  const Layered given = without_zeros();
  cuda::LaunchList list;
  list.add(stand_in_kernel, {}, 'a', given);
  cuda::LaunchList::Arguments arguments;
  const cudaKernelNodeParams kernel = list.at(0, arguments);
  EXPECT_EQ(*static_cast<const char*>(kernel.kernelParams[0]), 'a');
  Layered held{};
  std::memcpy(&held, kernel.kernelParams[1], sizeof(held));
  EXPECT_EQ(held.head, given.head);
  for (size_t i = 0; i < given.layers.size(); ++i) {
    EXPECT_EQ(held.layers[i].first, given.layers[i].first);
    EXPECT_EQ(held.layers[i].second, given.layers[i].second);
    EXPECT_EQ(held.layers[i].rest, given.layers[i].rest);
  }
  for (size_t i = 0; i < given.pictures.size(); ++i) {
    EXPECT_EQ(held.pictures[i].map, given.pictures[i].map);
    EXPECT_EQ(held.pictures[i].source, given.pictures[i].source);
    EXPECT_EQ(held.pictures[i].target, given.pictures[i].target);
  }
}

TEST(LaunchList, LaunchesDifferByAnyArgument) {
  Layered layered = without_zeros();
  const auto launch_with = [&](char first) {
    cuda::LaunchList list;
    list.add(stand_in_kernel, {}, first, layered);
    return list;
  };
  const cuda::LaunchList before = launch_with('a');
  EXPECT_FALSE(before.differs_at(0, launch_with('a')));
  EXPECT_TRUE(before.differs_at(0, launch_with('b')));
  layered.pictures.back().target = nullptr;
  EXPECT_TRUE(before.differs_at(0, launch_with('a')));
}

}  // namespace
}  // namespace beltvision::test
