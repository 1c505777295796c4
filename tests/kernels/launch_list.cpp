#include "kernels/core/launch_list.cuh"

#include <gtest/gtest.h>

namespace beltvision::test {
namespace {

struct PaddedArgument {
  char first;
  double second;
  bool third;
};

void stand_in_kernel(PaddedArgument /*argument*/) {}

cuda::LaunchList launch_with(double second, int padding) {
  PaddedArgument argument{};
  std::memset(&argument, padding, sizeof(argument));
  argument.first = 'a';
  argument.second = second;
  argument.third = true;
  cuda::LaunchList list;
  list.add(stand_in_kernel, {}, argument);
  return list;
}

TEST(LaunchList, LaunchesDifferByTheirArgumentsAndNotByThePadding) {
#if CUDART_VERSION < 13000 || !__has_builtin(__builtin_clear_padding)
  GTEST_SKIP() << "it needs CUDA 13 and GCC";
#endif
  EXPECT_FALSE(launch_with(1, 0x11).differs_at(0, launch_with(1, 0xee)));
  EXPECT_TRUE(launch_with(1, 0x11).differs_at(0, launch_with(2, 0x11)));
}

}  // namespace
}  // namespace beltvision::test
