// The chain of elements for one camera, driven a frame at a time. It outlasts the camera's connections, and
// so still knows where the camera pointed before one was lost.
#pragma once

#include "belt/config.hpp"
#include "belt/record.hpp"
#include "cli/live/frames.hpp"
#include "cli/live/gpus.hpp"
#include "cli/pipeline.hpp"

namespace beltvision::cli {

// A configuration that was found to be usable, with what follows from it.
struct Recipe {
  // Throws an InputError if the configuration or its model is bad. An empty path gives a recipe for nothing.
  static std::shared_ptr<const Recipe> load(const Path& path);

  Path path;
  std::shared_ptr<const Config> config;
  std::optional<AlarmRules> rules;
  ClassNames classes;  // null without a model
  size_t digest = 0;   // of the files, to tell whether they have changed
};

class Analysis {
 public:
  // `gpu` is null for the CPU.
  Analysis(const Path& config, Gpu* gpu, int threads);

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
