// The one builder of the analysis pipeline, for run, record, check, serve and setup.
#pragma once

#include "cli/media/input.hpp"
#include "elements/elements.hpp"
#include "elements/meta/belt_metas.hpp"

namespace beltvision::cli {

struct AnalysisSettings {
  std::shared_ptr<const BeltLine> line;
  std::string backend = "auto";
  int threads = 0, gpu = -1;  // as the properties n-threads and cuda-device-id
  Path records;               // may be empty
  bool overlay = false;
  std::shared_ptr<Monitor> monitor;  // null: one that ends with the stream
  std::optional<double> fps;         // of an input that states no rate
  int bit_depth = 0;                 // of an input's 16-bit samples; 0: as the configuration says
  Decoders decoders{.count = 0};
  std::function<void(GstElement*)> share_context;  // may give the pipeline a CUDA context
};

// Frames enter by the element "belt", and come from the queue "decoded" if there is an input.
class AnalysisPipeline : public Pipeline {
 public:
  // The input must outlive it. `sink` is the end of a pipeline's description.
  AnalysisPipeline(Input* input, const AnalysisSettings& settings, const std::string& sink = "fakesink");
  ~AnalysisPipeline() { stop(); }  // the watchers use the members

  // The watcher sees each finished frame, on the streaming thread.
  void watch_records(std::function<void(const Record&, GstBuffer*, GstPad*)> watcher);
  // Where the frames are analysed. For a watcher, or after playing.
  [[nodiscard]] const std::string& device() const { return device_; }

 private:
  std::string device_;
};

}  // namespace beltvision::cli
