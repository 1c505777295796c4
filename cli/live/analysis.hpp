// The chain of elements for one camera, driven a frame at a time. It outlasts the camera's connections, and
// so still knows where the camera pointed before one was lost.
#pragma once

#include "cli/live/frames.hpp"
#include "cli/live/gpus.hpp"
#include "cli/live/recipe.hpp"
#include "cli/pipeline.hpp"

namespace beltvision::cli {

class Analysis {
 public:
  // `gpu` is null for the CPU.
  Analysis(const Recipe& recipe, Gpu* gpu, int threads);

  // Throws a BusError if the frame cannot be analysed, and is then of no more use.
  std::shared_ptr<const Record> analyse(const Arrival& frame);
  // Known from the first frame on.
  [[nodiscard]] const std::string& device() const { return device_; }

 private:
  void throw_any_error() const;

  Pipeline pipeline_;
  Ref<GstPad> input_;
  Ref<GstBus> bus_;
  Ref<GstCaps> caps_;
  std::shared_ptr<const Record> record_;
  std::string device_;
};

}  // namespace beltvision::cli
