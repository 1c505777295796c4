// A second decoder or encoder like one in a pipeline, which works through a list of buffers on the caller's
// thread.
#pragma once

#include <optional>
#include <vector>

#include "cli/media/pipeline.hpp"

namespace beltvision::cli {

using Buffers = std::vector<Ref<GstBuffer>>;

class SideCoder {
 public:
  struct Setup {
    // With the caps and the CUDA context that `model` has now, and a segment that clips nothing.
    Setup(GstElement* model, std::string element_description);

    // Null if the model has none.
    [[nodiscard]] GstContext* cuda_context() const;

    std::string description;
    Ref<GstCaps> input, output;
    GstSegment segment{};

   private:
    Ref<GstQuery> context_;
  };

  explicit SideCoder(const Setup& setup);

  // All that the buffers give, with nothing held back. Nothing after a failure, or if the caps are not those
  // of the model.
  std::optional<Buffers> code(const Buffers& input);

 private:
  Buffers made_;
  Ref<GstCaps> output_;
  Pipeline pipeline_;
  Ref<GstPad> sink_, source_;
};

// Makes a decoder put out the pictures that it holds back. It then needs a key frame.
void drain_decoder(GstPad* sink);

}  // namespace beltvision::cli
