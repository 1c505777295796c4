// Decides where an element works, and takes part in GStreamer's sharing of CUDA contexts.
#pragma once

#include "elements/base/properties.hpp"
#include "elements/meta/metas.hpp"

namespace beltvision {

enum class BackendChoice { automatic, cuda, cpu };

template <>
struct EnumProperty<BackendChoice> {
  static constexpr const char* kName = "BeltvisionBackend";
  static constexpr std::array kValues{
      enum_value(BackendChoice::automatic, "auto", "The GPU if one can be used, or else the CPU"),
      enum_value(BackendChoice::cuda, "cuda", "The GPU, or an error"),
      enum_value(BackendChoice::cpu, "cpu", "The CPU"), GEnumValue{}};
};

struct DeviceSettings {
  BackendChoice backend = BackendChoice::automatic;
  int cuda_device_id = -1;
  Overridable<int> threads;

  template <class Settings>
  static PropertyTable<Settings> with_properties(PropertyTable<Settings> table) {
    table.push_back(
        {"backend", "Where the work is done; the results are the same", &DeviceSettings::backend});
    table.push_back({"cuda-device-id",
                     "The GPU to use (-1: the one that the frames are on, or the first)",
                     &DeviceSettings::cuda_device_id,
                     {.min = -1}});
    table.push_back({"n-threads",
                     "The CPU's threads (0: one a core, up to 8; unset: those of the element before)",
                     &DeviceSettings::threads,
                     {.max = kMaxThreads}});
    return table;
  }
};

class DeviceChooser {
 public:
  explicit DeviceChooser(GstElement* element) : element_(element) {}
  DeviceChooser(const DeviceChooser&) = delete;
  DeviceChooser& operator=(const DeviceChooser&) = delete;
  ~DeviceChooser() { stop(); }

  // Throws an InputError if a GPU is demanded and none can be used.
  void start(const DeviceSettings& settings);
  void stop();
  // Until start(), this is true.
  [[nodiscard]] bool may_use_gpu() const { return may_use_gpu_; }

  // The pipeline's context, between start() and stop(), if a GPU is used.
  [[nodiscard]] gst_cuda::Context* context() const { return started_with_.get(); }

  void offer_context(GstContext* context, int device_id);
  bool answer_query(GstQuery* query);

  // Joins the chain that the frame comes from, or else the context of its memory, as far as the settings
  // allow.
  const Placement& choose(GstBuffer* frame, bool may_follow_to_cpu);

 private:
  [[nodiscard]] std::string find_context();
  bool allows(gst_cuda::Context* context);

  GstElement* element_;
  DeviceSettings settings_;
  std::atomic<bool> may_use_gpu_ = true;
  std::recursive_mutex context_mutex_;  // GStreamer offers a context from inside the call that asks for one
  gst_cuda::Context* context_ = nullptr;
  Ref<gst_cuda::Context> started_with_;
  Placement cpu_, own_, joined_;  // its own threads, its own stream, and those of the element before
};

}  // namespace beltvision
