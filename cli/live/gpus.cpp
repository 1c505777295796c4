#include "cli/live/gpus.hpp"

#include <algorithm>

#include "cli/media/input.hpp"
#include "kernels/core/gpu.hpp"
#include "support/warning.hpp"

namespace beltvision::cli {
namespace {

constexpr int kMostGpus = 16;

// An element makes one as it starts, and announces it.
Ref<GstContext> make_context(int index) {
  const Pipeline pipeline(
      fmt::format("cudawarp backend=cuda cuda-device-id={} ! fakesink async=false", index));
  gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
  const Ref message(
      gst_bus_pop_filtered(Ref(gst_element_get_bus(pipeline.get())).get(), GST_MESSAGE_HAVE_CONTEXT));
  if (!message) return {};
  GstContext* context = nullptr;
  gst_message_parse_have_context(message.get(), &context);
  return Ref(context);
}

// NVIDIA's decoders for further cards are named like nvh264device1dec. They get the first card's rank.
void rank_decoders_of(int index) {
  for (const char* codec : {"h264", "h265", "vp9", "av1"}) {
    const Ref first(gst_element_factory_find(fmt::format("nv{}dec", codec).c_str()));
    const Ref own(gst_element_factory_find(fmt::format("nv{}device{}dec", codec, index).c_str()));
    if (first && own) {
      gst_plugin_feature_set_rank(GST_PLUGIN_FEATURE(own.get()),
                                  gst_plugin_feature_get_rank(GST_PLUGIN_FEATURE(first.get())));
    }
  }
}

}  // namespace

void Gpu::share_with(GstElement* pipeline) {
  const std::lock_guard lock(mutex_);
  if (!context_) context_ = make_context(index_);
  if (context_) gst_element_set_context(pipeline, context_.get());
}

void Gpu::renew() {
  failing_since_ = std::min(failing_since_.load(), Clock::now());
  const std::lock_guard lock(mutex_);
  context_ = {};
}

bool Gpu::suits(std::string_view decoder) const {
  if (!is_nvdec(decoder)) return true;
  return index_ == 0 ? decoder.find("device") == std::string_view::npos
                     : decoder.find(fmt::format("device{}", index_)) != std::string_view::npos;
}

Gpus::Gpus(const std::string& backend) {
  for (int index = 0; backend != "cpu" && index < kMostGpus; ++index) {
    if (probe_gpu(index).usable) cards_.push_back(std::make_shared<Gpu>(index));
  }
  if (cards_.empty() && backend != "cpu") {
    const GpuStatus gpu = probe_gpu(0);
    if (backend == "cuda")
      throw InputError(
          "The CUDA back end was asked for, but {}. Choose \"auto\" or \"cpu\" to run without it.",
          gpu.detail);
    if (gpu.present) warn("Running on the CPU, because {}.", gpu.detail);
  }
}

void Gpus::rank_decoders() const {
  choose_decoders(!cards_.empty());
  for (const auto& card : cards_) rank_decoders_of(card->index());
}

std::shared_ptr<Gpu> Gpus::take(int index) const {
  if (cards_.empty()) return nullptr;
  if (index < 0) return *std::ranges::min_element(cards_, {}, &std::shared_ptr<Gpu>::use_count);
  const auto found = std::ranges::find(cards_, index, &Gpu::index);
  if (found == cards_.end())
    throw InputError("GPU {} cannot be used: {}. Leave \"gpu\" out, and one is chosen.", index,
                     probe_gpu(index).detail);
  return *found;
}

}  // namespace beltvision::cli
