// Passes jobs through some stages, each on a thread of its own. Every stage takes them in the order given.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

namespace beltvision {

// For one feeding thread at a time. A job is only a place in the owner's list, and each is used in turn.
class Relay {
 public:
  using Work = std::function<void(int stage, int place)>;  // which must not throw

  Relay(int stages, int places, Work work);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay() { stop(); }

  // Waits until the next job's place is free.
  [[nodiscard]] int next_place() const;
  // Starts that job.
  void submit();
  // Waits until every job is through.
  void drain() const;

 private:
  struct alignas(64) Count {
    std::atomic<uint32_t> jobs = 0;  // it wraps

    void add_one();
    void wait_for(uint32_t least) const;
  };

  void serve(int stage);
  void stop();

  const int places_;
  const Work work_;
  int next_place_ = 0;
  std::vector<Count> counts_;  // submitted, and through each stage
  std::atomic<bool> stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace beltvision
