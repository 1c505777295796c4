#include "elements/base/device_chooser.hpp"

#include "elements/base/logging.hpp"
#include "elements/base/messages.hpp"
#include "kernels/core/error.hpp"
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
  try {
    stream_in(context_);  // which loads a kernel
  } catch (const std::runtime_error& error) {
    gst_clear_object(&context_);
    return error.what();
  }
  started_with_ = Ref<gst_cuda::Context>::share(context_);
  LOG_CHOICE(element_, "the CUDA context is {} at {}, on GPU {}", GST_OBJECT_NAME(context_),
             fmt::ptr(context_), gst_cuda::device_index(context_));
  return "";
}

void DeviceChooser::start(const DeviceSettings& settings) {
  settings_ = settings;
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
    LOG_CHOICE(element_, "the back end is the CPU, because {}", obstacle);
    if (gpu.present)
      post_warning(element_, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_INIT,
                   "Running on the CPU, because " + obstacle + ".");
  } else {
    LOG_CHOICE(element_, "the back end is the CPU, because backend=cpu is set");
  }
  may_use_gpu_ = false;
}

void DeviceChooser::stop() {
  cpu_ = gpu_ = joined_ = {};
  started_with_ = {};
  may_use_gpu_ = true;
  const std::lock_guard lock(context_mutex_);
  gst_clear_object(&context_);
}

void DeviceChooser::prefer_primary_context(const DeviceSettings& settings) {
  const int index = std::max(settings.cuda_device_id, 0);
  const std::lock_guard lock(context_mutex_);
  if (context_ != nullptr || settings.backend == BackendChoice::cpu || !probe_gpu(index).usable) return;
  try {
    context_ = gst_cuda::primary_context(index).release();
  } catch (const std::runtime_error& error) {
    LOG_CHOICE(element_, "the primary context is not taken: {}", error.what());
  }
}

void DeviceChooser::offer_context(GstContext* context, int device_id) {
  const std::lock_guard lock(context_mutex_);
  gst_cuda::accept_context(element_, context, device_id, &context_);
}

bool DeviceChooser::answer_query(GstQuery* query) {
  const std::lock_guard lock(context_mutex_);
  return gst_cuda::answer_context_query(element_, query, context_);
}

bool DeviceChooser::allows(gst_cuda::Context* context) const {
  return settings_.cuda_device_id < 0 || context == started_with_.get() ||
         gst_cuda::device_index(context) == settings_.cuda_device_id;
}

const Placement& DeviceChooser::choose(GstBuffer* frame, bool may_follow_to_cpu) {
  const ChainMeta* chain = Meta<ChainMeta>::find(frame);
  const Placement* upstream = chain != nullptr ? &chain->placement : nullptr;
  const bool from_cpu = upstream != nullptr && !upstream->context;
  const bool follows = from_cpu && may_follow_to_cpu && settings_.backend == BackendChoice::automatic;
  if (follows || !may_use_gpu_) return on_cpu(from_cpu ? upstream : nullptr);
  return on_gpu(from_cpu ? nullptr : upstream, gst_cuda::context_of(frame));
}

void DeviceChooser::describe(const Placement& placement, DeviceSettings& in_force) const {
  const bool on_gpu = static_cast<bool>(placement.context);
  in_force.backend = on_gpu ? BackendChoice::cuda : BackendChoice::cpu;
  if (on_gpu) in_force.cuda_device_id = gst_cuda::device_index(placement.context.get());
  if (!on_gpu) in_force.threads.value = worker_count(*placement.device);
  LOG_CHOICE(element_, "working on {}, {}", placement.device->name(),
             placement.device == joined_.device ? "as the element before does"
             : !on_gpu                          ? "with threads of its own"
             : placement.context.get() == started_with_.get()
                 ? "on a stream of its own in the pipeline's context"
                 : "on a stream of its own in the frames' context");
}

// Shares the threads of the element before, unless another number was asked for.
const Placement& DeviceChooser::on_cpu(const Placement* upstream) {
  if (upstream != nullptr && !settings_.threads.is_set) return join(*upstream);
  if (!cpu_.device) cpu_ = {open_cpu(settings_.threads.value)};
  const bool alike = upstream != nullptr && worker_count(*upstream->device) == worker_count(*cpu_.device);
  return alike ? join(*upstream) : cpu_;
}

// Works where the pixels lie, and there on the stream of the element before.
const Placement& DeviceChooser::on_gpu(const Placement* upstream, gst_cuda::Context* memory) {
  if (upstream != nullptr) {
    const bool pixels_in_reach = memory == nullptr || memory == upstream->context.get();
    if (pixels_in_reach && allows(upstream->context.get())) return join(*upstream);
  }
  return memory != nullptr && allows(memory) ? stream_in(memory) : own_gpu();
}

const Placement& DeviceChooser::stream_in(gst_cuda::Context* context) {
  if (gpu_.context.get() != context)
    gpu_ = {gst_cuda::open_stream(context), Ref<gst_cuda::Context>::share(context)};
  return gpu_;
}

// The frame's own placement may go with its meta, so the result is a copy.
const Placement& DeviceChooser::join(const Placement& upstream) {
  if (joined_.device != upstream.device) joined_ = upstream;
  return joined_;
}

}  // namespace beltvision
