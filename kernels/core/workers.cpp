#include "kernels/core/workers.hpp"

namespace beltvision {

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  opened_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void Workers::take_parts(Round& round, int worker) {
  try {
    for (int part = round.next++; part < round.parts; part = round.next++) round.work(part, worker);
  } catch (...) {
    const std::lock_guard lock(mutex_);
    round.failure = std::current_exception();
  }
}

void Workers::serve(int worker) {
  std::unique_lock lock(mutex_);
  while (true) {
    opened_.wait(lock, [this] { return stopping_ || seats_ > 0; });
    if (stopping_) return;
    Round& round = *round_;
    --seats_;
    ++busy_;
    lock.unlock();
    take_parts(round, worker);
    lock.lock();
    seats_ = 0;
    if (--busy_ == 0) left_.notify_one();
  }
}

void Workers::run(int parts, const Work& work) {
  Round round{work, parts};
  if (taken_.test_and_set(std::memory_order_acquire)) {
    take_parts(round, 0);
  } else {
    const int wanted = at_most(parts, count_) - 1;
    try {
      while (std::ssize(helpers_) < wanted) helpers_.emplace_back(&Workers::serve, this, helpers_.size() + 1);
    } catch (const std::exception&) {  // the system has no more threads, so those that there are do the work
    }
    std::unique_lock lock(mutex_);
    round_ = &round;
    seats_ = wanted;
    lock.unlock();
    opened_.notify_all();
    take_parts(round, 0);
    lock.lock();
    seats_ = 0;
    left_.wait(lock, [this] { return busy_ == 0; });
    taken_.clear(std::memory_order_release);
  }
  if (round.failure) std::rethrow_exception(round.failure);
}

}  // namespace beltvision
