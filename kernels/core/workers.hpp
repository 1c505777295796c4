// Shares an operation's rows, or other parts, among the CPU's threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "kernels/core/image.hpp"

namespace beltvision {

// Threads start when they are first needed, and sleep between operations.
class Workers {
 public:
  using Work = std::function<void(int part, int worker)>;

  explicit Workers(int count) : count_(count) {}
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  [[nodiscard]] int count() const { return count_; }

  // Returns when every part is done. The caller is worker 0, and works alone if the others are taken.
  void run(int parts, const Work& work);

 private:
  struct Round {
    const Work& work;
    int parts;
    std::atomic<int> next = 0;
    std::exception_ptr failure;
  };

  void take_parts(Round& round, int worker);
  void serve(int worker);

  int count_;
  std::atomic_flag taken_;
  std::mutex mutex_;
  std::condition_variable opened_, left_;
  Round* round_ = nullptr;
  int seats_ = 0, busy_ = 0;  // helpers that may still join the round, and that are in it
  bool stopping_ = false;
  std::vector<std::thread> helpers_;
};

// Work that needs scratch memory keeps this many sets.
inline int worker_count(Device& device) {
  return device.workers() != nullptr ? device.workers()->count() : 1;
}

// Calls work(stretch, worker) for stretches that cover 0 to `count`. Less than `grain` is not worth a thread.
template <class Work>
void in_parallel(Device& device, int count, int grain, const Work& work) {
  constexpr int kPartsEach = 4;  // so that a slow thread holds up little
  const int parts = at_most(count / at_least(grain, 1), kPartsEach * worker_count(device));
  if (parts < 2 || device.workers() == nullptr) return work(Span{0, count}, 0);
  const auto start_of = [&](int part) { return static_cast<int>(int64_t{count} * part / parts); };
  const auto one_part = [&](int part, int worker) { work(Span{start_of(part), start_of(part + 1)}, worker); };
  device.workers()->run(parts, std::cref(one_part));  // a reference, so that nothing is allocated
}

// Whole numbers that each worker adds up on its own, and that are joined at the end.
template <class Sum>
class Tallies {
 public:
  // If the device's threads would need more than `most` sums in all, there is only one worker.
  Tallies(Device& device, size_t length, size_t most)
      : sums_(length * worker_count(device) <= most ? worker_count(device) : 1), in_use_(sums_.size()) {
    for (std::vector<Sum>& sums : sums_) sums.resize(length);
  }

  [[nodiscard]] int workers() const { return static_cast<int>(sums_.size()); }

  // They are zero when a worker first asks for them after a join.
  Sum* of(int worker) {
    if (std::exchange(in_use_[worker], 1) == 0) std::fill(sums_[worker].begin(), sums_[worker].end(), 0);
    return sums_[worker].data();
  }

  // The result holds until the next call of either function.
  const Sum* join(Device& device) {
    Sum* total = of(0);
    in_parallel(device, static_cast<int>(sums_[0].size()), 1 << 15, [&](Span part, int /*worker*/) {
      for (size_t other = 1; other < sums_.size(); ++other) {
        const Sum* more = sums_[other].data();
        if (in_use_[other] != 0)
          std::transform(total + part.begin, total + part.end, more + part.begin, total + part.begin,
                         std::plus<>());
      }
    });
    std::fill(in_use_.begin(), in_use_.end(), 0);
    return total;
  }

 private:
  std::vector<std::vector<Sum>> sums_;
  std::vector<uint8_t> in_use_;
};

// The grain for rows of simple work on each pixel.
inline int rows_worth_a_thread(int width) { return (1 << 15) / at_least(width, 1); }

}  // namespace beltvision
