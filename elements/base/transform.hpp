// The base of every element that has frames pass through it. To add one, write a Processor and register it.
#pragma once

#include <gst/base/gstbasetransform.h>

#include "elements/base/caps.hpp"
#include "elements/base/depth_watch.hpp"
#include "elements/base/device_chooser.hpp"
#include "elements/base/downstream.hpp"
#include "elements/base/flights.hpp"
#include "elements/base/object.hpp"
#include "elements/base/pace.hpp"
#include "kernels/core/error.hpp"

namespace beltvision {

// An element's own work. It lives from the stream's start to its stop, and is constructed from a reference to
// its settings, which change only between frames. Any function may throw, which stops the stream with that
// message. A subclass also has kInfo, a Settings that derives from DeviceSettings, and properties().
// It may have kAction, the name of an action signal, and fill_in(Settings&), which puts in the values that it
// has chosen for properties that were not set. A static prefers_primary_context(const Settings&) asks for
// that CUDA context.
class Processor {
 public:
  static constexpr Role kRole = Role::analyser;
  static constexpr int kStages = 0;

  Processor() = default;
  Processor(const Processor&) = delete;
  Processor& operator=(const Processor&) = delete;
  virtual ~Processor() = default;

  // Once, before all else. The action signal sets the flag, from any thread.
  virtual void start(GstElement* /*element*/, std::atomic<bool>& /*action*/) {}
  // What a filter would like to put out. Downstream may decide otherwise. It is asked again whenever a
  // setting changes.
  [[nodiscard]] virtual Shape output_shape(const VideoFormat& input) const {
    return {.size = input.size(), .fields = Fields::kept};
  }
  // What stands for the property bit-depth if that is 0.
  [[nodiscard]] virtual int default_bit_depth() const { return 0; }
  // Before the first frame, and after each change. This is where to allocate. The stream holds until the next
  // call.
  virtual void configure(const Stream& stream) = 0;
  virtual void process(Frame& frame) = 0;
  // For each of its kStages in turn, after process() has deferred the frame. With frames in flight, each
  // stage has a thread of its own, and must not read the settings. No other function but process() runs
  // beside them.
  virtual void resume(Frame& /*frame*/, int /*stage*/) {}
  [[nodiscard]] virtual FlightSettings flight_settings() const { return {{0, true}}; }
  // Before the first frame and after each seek or flush: the next frame need not follow from the last.
  virtual void new_segment() {}
  virtual void end_of_stream() {}
};

// Owns negotiation, the device, pools and waiting.
class Transform : public Object {
 public:
  using Parent = GstBaseTransform;
  using ParentClass = GstBaseTransformClass;
  static GType parent_type() { return GST_TYPE_BASE_TRANSFORM; }
  static void init_class(ParentClass* klass, Role role);

  Transform(GstBaseTransform* base, Role role, int stages)
      : base_(base), role_(role), stages_(stages), chooser_(GST_ELEMENT_CAST(base)) {}

 protected:
  static void add_action(ParentClass* klass, const char* name);

  [[nodiscard]] virtual DeviceSettings device_settings() const = 0;
  [[nodiscard]] virtual bool prefers_primary_context() const = 0;
  virtual std::unique_ptr<Processor> make_processor() = 0;
  // Returns whether the settings changed.
  virtual bool refresh_settings() = 0;
  // Goes back to those before the last change.
  virtual void restore_settings() = 0;
  // Lets the properties read back what the processor works with. Null at the end of a run.
  virtual void publish_settings(const Processor* processor) = 0;
  void describe_device(DeviceSettings& in_force) const;
  [[nodiscard]] int frames_in_flight() const { return frames_in_flight_; }

 private:
  struct Callbacks;

  void claim_context();
  void start();
  void stop();
  void configure(const Placement& placement, const HintsMeta* hints);
  void look_at_settings(GstBuffer* next);
  void take_back_settings(const InputError& error);
  void try_new_settings(const Placement& placement, const HintsMeta* hints);
  void take_bit_depth(const ChainMeta* upstream);
  void watch_depth(Frame& frame);
  void tell_of_depth();
  [[nodiscard]] bool leaves_pixels(const ChainMeta* upstream) const;
  [[nodiscard]] bool needs_no_new_frames() const;
  void look_downstream();
  Ref<GstBuffer> new_frame_for(GstBuffer* input, const ChainMeta* upstream);
  void prepare_for(GstBuffer* input);
  void plan_flights();
  [[nodiscard]] bool may_fly(GstBuffer* input);
  void interrupt_flights();
  void begin(Passage& passage, Ref<GstBuffer> input, int place);
  Ref<GstBuffer> conclude(Passage& passage);
  GstFlowReturn transform(Ref<GstBuffer> input, Ref<GstBuffer>& output);

  GstBaseTransform* base_;
  Role role_;
  int stages_;
  DeviceChooser chooser_;
  VideoFormat input_, output_;
  std::unique_ptr<Stream> stream_;
  std::atomic<bool> action_ = false;
  std::unique_ptr<Processor> processor_;
  Shape shape_;  // that was last asked of downstream
  bool stale_ = true, settings_changed_ = false;

  int own_bit_depth_ = 0, bit_depth_ = 0;  // as set or configured, and in force
  DepthWatch depth_watch_;
  Array<uint32_t> peak_;

  std::atomic<bool> relinked_ = true;
  Next next_ = Next::foreign;
  bool nvcodec_follows_ = false;
  bool downstream_takes_padding_ = false;

  std::atomic<int> frames_in_flight_ = 0;  // at most
  bool is_steady_ = false;                 // the last frame was deferred, and nothing has come between
  std::optional<Pace> pace_;               // none if frames fly at any pace, or never
  std::optional<Flights> flights_;
};

template <class Work>
class TransformOf final : public Transform {
 public:
  using Settings = typename Work::Settings;
  static constexpr ElementInfo kInfo = Work::kInfo;
  static PropertyTable<Settings> properties() { return DeviceSettings::with_properties(Work::properties()); }

  static void init_class(ParentClass* klass) {
    Transform::init_class(klass, Work::kRole);
    if constexpr (requires { Work::kAction; }) add_action(klass, Work::kAction);
  }

  explicit TransformOf(GstBaseTransform* base) : Transform(base, Work::kRole, Work::kStages) {}

  SharedSettings<Settings> shared_settings;

 private:
  [[nodiscard]] DeviceSettings device_settings() const override { return shared_settings.snapshot(); }
  [[nodiscard]] bool prefers_primary_context() const override {
    if constexpr (requires { &Work::prefers_primary_context; })
      return Work::prefers_primary_context(shared_settings.snapshot());
    return false;
  }
  std::unique_ptr<Processor> make_processor() override {
    settings_ = shared_settings.start_run();
    return std::make_unique<Work>(settings_);
  }
  bool refresh_settings() override {
    std::optional<Settings> changed = shared_settings.take_change();
    if (changed) earlier_settings_ = std::exchange(settings_, std::move(*changed));
    return changed.has_value();
  }
  void restore_settings() override { settings_ = earlier_settings_; }
  void publish_settings(const Processor* processor) override {
    if (processor == nullptr) return shared_settings.publish(std::nullopt);
    Settings in_force = settings_;
    describe_device(in_force);
    if constexpr (Work::kStages > 0) in_force.frames_in_flight.value = frames_in_flight();
    if constexpr (requires { &Work::fill_in; }) static_cast<const Work*>(processor)->fill_in(in_force);
    shared_settings.publish(std::move(in_force));
  }

  Settings settings_, earlier_settings_;
};

template <class Work>
bool register_processor(GstPlugin* plugin) {
  return ElementType<TransformOf<Work>>::register_in(plugin);
}

}  // namespace beltvision
