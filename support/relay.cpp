#include "support/relay.hpp"

#include "support/clock.hpp"

namespace beltvision {

void Relay::Count::add_one() {
  ++jobs;
  jobs.notify_all();
}

// Waking a thread costs the waker a good part of a job's time, so a thread sleeps only if none comes soon.
void Relay::Count::wait_for(uint32_t least) const {
  constexpr std::chrono::microseconds kStaysAwake(150);
  const auto suffices = [least](uint32_t count) { return static_cast<int32_t>(count - least) >= 0; };
  if (suffices(jobs)) return;
  const Clock::time_point bedtime = Clock::now() + kStaysAwake;
  for (uint32_t count = jobs; !suffices(count); count = jobs)
    Clock::now() < bedtime ? std::this_thread::yield() : jobs.wait(count);
}

Relay::Relay(int stages, int places, Work work)
    : places_(places), work_(std::move(work)), counts_(stages + 1) {
  try {
    for (int stage = 0; stage < stages; ++stage) threads_.emplace_back(&Relay::serve, this, stage);
  } catch (...) {
    stop();
    throw;
  }
}

int Relay::next_place() const {
  counts_.back().wait_for(counts_.front().jobs + 1 - places_);
  return next_place_;
}

void Relay::submit() {
  next_place_ = (next_place_ + 1) % places_;
  counts_.front().add_one();
}

void Relay::drain() const { counts_.back().wait_for(counts_.front().jobs); }

void Relay::serve(int stage) {
  Count& done = counts_[stage + 1];
  for (int place = 0;; place = (place + 1) % places_) {
    counts_[stage].wait_for(done.jobs + 1);
    if (stopping_) return done.add_one();
    work_(stage, place);
    done.add_one();
  }
}

// One last job, with no work, wakes each thread in turn.
void Relay::stop() {
  drain();
  stopping_ = true;
  submit();
  for (std::thread& thread : threads_) thread.join();
}

}  // namespace beltvision
