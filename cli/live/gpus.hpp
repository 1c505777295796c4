// Spreads cameras over the GPUs. Those on one card share its CUDA context, which takes hundreds of megabytes.
#pragma once

#include <gst/gst.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "cli/live/clock.hpp"
#include "elements/base/ref.hpp"

namespace beltvision::cli {

class Gpu {
 public:
  explicit Gpu(int index) : index_(index) {}

  [[nodiscard]] int index() const { return index_; }
  // Gives the pipeline this card's context, if one can be made.
  void share_with(GstElement* pipeline);
  // After a fault of CUDA a context stays broken, so the next pipeline gets a new one.
  void renew();
  void note_success() { failing_since_ = Clock::time_point::max(); }
  // The first renewal since any camera last had a frame analysed on it. Some faults need a new process.
  [[nodiscard]] Clock::time_point failing_since() const { return failing_since_; }
  // False for an NVIDIA decoder of another card.
  [[nodiscard]] bool suits(std::string_view decoder) const;

 private:
  int index_;
  std::atomic<Clock::time_point> failing_since_{Clock::time_point::max()};
  std::mutex mutex_;
  Ref<GstContext> context_;
};

class Gpus {
 public:
  // Throws an InputError if the back end is "cuda" and no GPU can be used.
  explicit Gpus(const std::string& backend);

  // Makes GStreamer choose the decoders that suit these cards, or the CPU.
  void rank_decoders() const;
  // The card of this index or, for -1, the one that the fewest hold. Null on the CPU.
  [[nodiscard]] std::shared_ptr<Gpu> take(int index) const;

 private:
  std::vector<std::shared_ptr<Gpu>> cards_;
};

}  // namespace beltvision::cli
