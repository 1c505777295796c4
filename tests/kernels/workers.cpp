#include "kernels/core/workers.hpp"

#include <future>
#include <latch>
#include <set>

#include "kernels/core/error.hpp"
#include "tests/support/environment.hpp"

namespace beltvision::test {
namespace {

bool covers_once(Device& device, int count) {
  std::vector<std::atomic<int>> visits(count);
  in_parallel(device, count, 3, [&](Span part, int /*worker*/) {
    for (int i = part.begin; i < part.end; ++i) ++visits[i];
  });
  return std::ranges::all_of(visits, [](const auto& times) { return times == 1; });
}

TEST(Threads, DoEachPartOnceEvenForTwoCallersAtOnce) {
  const DevicePtr device = open_cpu(4);
  const auto many_rounds = [&] {
    int wrong = 0;
    for (int count = 0; count < 500; ++count) wrong += covers_once(*device, count) ? 0 : 1;
    return wrong;
  };
  auto other = std::async(std::launch::async, many_rounds);
  EXPECT_EQ(many_rounds(), 0);
  EXPECT_EQ(other.get(), 0);
}

TEST(Threads, AllWorkAtOnceUnderNumbersOfTheirOwn) {
  std::latch all_there(3);
  std::array<int, 3> workers{};
  in_parallel(*open_cpu(3), 3, 1, [&](Span part, int worker) {
    workers.at(part.begin) = worker;
    all_there.arrive_and_wait();
  });
  EXPECT_EQ(std::set(workers.begin(), workers.end()), std::set({0, 1, 2}));
}

TEST(Threads, PassAFailureOnAndServeAgain) {
  const DevicePtr device = open_cpu(3);
  EXPECT_THROW(in_parallel(*device, 99, 1, [](Span /*part*/, int /*worker*/) { throw std::bad_alloc(); }),
               std::bad_alloc);
  EXPECT_TRUE(covers_once(*device, 99));
}

TEST(Threads, AreCountedFromTheEnvironment) {
  setenv("BELTVISION_THREADS", "5", 1);
  EXPECT_EQ(worker_count(*open_cpu(0)), 5);
  EXPECT_EQ(worker_count(*open_cpu(2)), 2);
  setenv("BELTVISION_THREADS", "many", 1);
  EXPECT_REFUSAL(open_cpu(0), InputError, "BELTVISION_THREADS");
  unsetenv("BELTVISION_THREADS");
  EXPECT_REFUSAL(open_cpu(-1), InputError, "from 1 to 256");
}

}  // namespace
}  // namespace beltvision::test
