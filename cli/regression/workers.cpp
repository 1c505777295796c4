#include "cli/regression/workers.hpp"

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>
#include <vector>

namespace beltvision::cli::regression {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kProgressInterval{10};

// Holds Ctrl-C and SIGTERM back, also from the threads that start meanwhile, until the first has come.
class HeldSignals {
 public:
  HeldSignals() {
    sigemptyset(&held_);
    sigaddset(&held_, SIGINT);
    sigaddset(&held_, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &held_, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { release(); }

  bool wait_briefly() {
    constexpr timespec kNap{0, 20'000'000};
    if (sigtimedwait(&held_, nullptr, &kNap) < 0) return false;
    release();
    return true;
  }

 private:
  void release() {
    sigemptyset(&held_);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

  sigset_t held_{}, before_{};
};

}  // namespace

void work_through(size_t count, int threads, const std::function<void(size_t, const std::stop_token&)>& work,
                  const std::function<std::string()>& progress) {
  std::stop_source stop;
  HeldSignals signals;
  std::atomic<size_t> next = 0;
  std::atomic<size_t> done = 0;
  std::vector<std::jthread> workers(threads);
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      for (size_t index = next++; index < count; index = next++, ++done) work(index, stop.get_token());
    });
  }
  for (auto due = Clock::now() + kProgressInterval; done < count;) {
    if (signals.wait_briefly()) stop.request_stop();
    if (Clock::now() < due) continue;
    std::fprintf(stderr, "%s\n", progress().c_str());
    due = Clock::now() + kProgressInterval;
  }
}

}  // namespace beltvision::cli::regression
