// Pushes frames that were rendered beforehand through a chain, on the caller's thread.
#pragma once

#include <vector>

#include "cli/media/pipeline.hpp"
#include "elements/meta/belt_metas.hpp"

namespace beltvision::test {

// Frames of belttestsrc, a quarter of a second apart, with their truth.
struct Clip {
  Ref<GstCaps> caps;
  std::vector<Ref<GstBuffer>> frames;

  // `after` is the part of a description that comes between the source and the place where the frames
  // are taken, and `sink` the rest.
  static Clip render(Size size, int count, const std::string& after, const std::string& sink = "fakesink");

  // Plays the pipeline, and keeps what leaves its element named "end".
  void take_from(cli::Pipeline& pipeline);
};

class DeviceLine {
 public:
  enum class Source { recording, live };

  // `chain` ends in a sink, and has an element named "monitor".
  DeviceLine(const Clip& clip, const std::string& chain, Source source = Source::recording);
  DeviceLine(const DeviceLine&) = delete;
  DeviceLine& operator=(const DeviceLine&) = delete;
  ~DeviceLine();

  // Goes round the clip, at 30 frames a second of stream time, and waits for the last record.
  void push(int frames);

  [[nodiscard]] cli::Pipeline& pipeline() { return pipeline_; }
  // The latest record of each of the clip's frames, and the device that made them.
  [[nodiscard]] const std::vector<std::shared_ptr<const Record>>& records() const { return records_; }
  [[nodiscard]] const Device& device() const { return *device_; }

 private:
  const Clip& clip_;
  std::vector<std::shared_ptr<const Record>> records_;
  DevicePtr device_;
  uint64_t pushed_ = 0;
  cli::Pipeline pipeline_;
  Ref<GstPad> source_;
};

}  // namespace beltvision::test
