// What tests need of the machine: a GPU, the shared footage, and a folder to write in.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

#include "kernels/core/gpu.hpp"
#include "tests/support/gpu_required.hpp"
#include "tests/support/scratch.hpp"

namespace beltvision::test {

// Holds data/ and cases/. By default, the folder shared/ beside the checkout.
inline std::filesystem::path shared_folder() {
  if (const char* folder = std::getenv("BELTVISION_TEST_DATA")) return std::filesystem::absolute(folder);
  const char* source = std::getenv("BELTVISION_SOURCE");
  return std::filesystem::absolute(source != nullptr ? source : ".") / "../shared";
}

}  // namespace beltvision::test

// Skips the test for want of a GPU, or fails it if one is required.
#define NEEDS_GPU_FEATURE(available, why_not)                       \
  if (!(available)) {                                               \
    if (::beltvision::test::gpu_is_required()) FAIL() << (why_not); \
    GTEST_SKIP() << (why_not);                                      \
  }

#define NEEDS_GPU() NEEDS_GPU_FEATURE(::beltvision::probe_gpu(0).usable, ::beltvision::probe_gpu(0).detail)

#define NEEDS_FULL_RUN()                                                                              \
  if (const char* full = std::getenv("BELTVISION_FULL"); full == nullptr || std::string(full) != "1") \
  GTEST_SKIP() << "it takes minutes; set BELTVISION_FULL=1"

#define NEEDS_FILE(path) \
  if (!std::filesystem::exists(path)) GTEST_SKIP() << (path) << " is absent; set BELTVISION_TEST_DATA"

// Expects an exception of this type whose message holds this text.
#define EXPECT_REFUSAL(statement, Exception, text)                                          \
  try {                                                                                     \
    statement;                                                                              \
    ADD_FAILURE() << "nothing was thrown; expected: " << (text);                            \
  } catch (const Exception& refusal) {                                                      \
    EXPECT_NE(std::string(refusal.what()).find(text), std::string::npos) << refusal.what(); \
  }
