#include "elements/base/device_chooser.hpp"

#include "elements/base/messages.hpp"
#include "kernels/core/gpu.hpp"
#include "kernels/core/workers.hpp"

namespace beltvision {

// Returns what went wrong, or nothing.
std::string DeviceChooser::find_context() {
  const std::lock_guard lock(context_mutex_);
  if (context_ != nullptr && !allows(context_)) gst_clear_object(&context_);
  if (!gst_cuda::ensure_context(element_, settings_.cuda_device_id, &context_)) {
    return "no CUDA context could be created (the GPU may be full, or reserved by another process)";
  }
  started_with_ = Ref<gst_cuda::Context>::share(context_);
  return "";
}

void DeviceChooser::start(const DeviceSettings& settings) {
  settings_ = settings;
  cpu_ = {open_cpu(settings.threads.value)};
  if (settings.backend != BackendChoice::cpu) {
    const GpuStatus gpu = probe_gpu(std::max(settings.cuda_device_id, 0));
    const std::string obstacle = gpu.usable ? find_context() : gpu.detail;
    if (obstacle.empty()) return;
    if (settings.backend == BackendChoice::cuda) {
      throw InputError(
          "The CUDA back end was asked for, but {}. Choose the back end \"auto\" or \"cpu\" to run without "
          "it.",
          obstacle);
    }
    if (gpu.present) post_warning(element_, "Running on the CPU, because " + obstacle + ".");
  }
  may_use_gpu_ = false;
}

void DeviceChooser::stop() {
  cpu_ = own_ = joined_ = {};
  started_with_ = {};
  may_use_gpu_ = true;
  const std::lock_guard lock(context_mutex_);
  gst_clear_object(&context_);
}

void DeviceChooser::offer_context(GstContext* context, int device_id) {
  const std::lock_guard lock(context_mutex_);
  gst_cuda::accept_context(element_, context, device_id, &context_);
}

bool DeviceChooser::answer_query(GstQuery* query) {
  const std::lock_guard lock(context_mutex_);
  return gst_cuda::answer_context_query(element_, query, context_);
}

bool DeviceChooser::allows(gst_cuda::Context* context) {
  return settings_.cuda_device_id < 0 || context == started_with_.get() ||
         gst_cuda::device_index(context) == settings_.cuda_device_id;
}

const Placement& DeviceChooser::choose(GstBuffer* frame, bool may_follow_to_cpu) {
  gst_cuda::Context* memory = may_use_gpu_ ? gst_cuda::context_of(frame) : nullptr;
  if (const ChainMeta* chain = Meta<ChainMeta>::find(frame)) {
    const auto join = [&]() -> const Placement& {
      if (joined_.device != chain->placement.device) joined_ = chain->placement;
      return joined_;
    };
    gst_cuda::Context* upstream = chain->placement.context.get();
    if (upstream != nullptr && may_use_gpu_ && allows(upstream) && (memory == nullptr || memory == upstream))
      return join();
    if (upstream == nullptr &&
        (!may_use_gpu_ || (may_follow_to_cpu && settings_.backend == BackendChoice::automatic))) {
      const bool alike = worker_count(*cpu_.device) == worker_count(*chain->placement.device);
      return alike || !settings_.threads.is_set ? join() : cpu_;
    }
  }
  if (!may_use_gpu_) return cpu_;
  gst_cuda::Context* context = memory != nullptr && allows(memory) ? memory : started_with_.get();
  if (own_.context.get() != context)
    own_ = {gst_cuda::open_stream(context), Ref<gst_cuda::Context>::share(context)};
  return own_;
}

}  // namespace beltvision
