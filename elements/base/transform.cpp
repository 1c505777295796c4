#include "elements/base/transform.hpp"

#include "elements/base/origin.hpp"
#include "elements/memory/pinned_pool.hpp"
#include "kernels/core/gpu.hpp"
#include "kernels/sensor/sensor.hpp"

namespace beltvision {
namespace {

GstBaseTransformClass* base_class() {
  return static_cast<GstBaseTransformClass*>(g_type_class_peek(GST_TYPE_BASE_TRANSFORM));
}

GstClockTime stream_time_of(GstBaseTransform* base, GstBuffer* buffer) {
  if (base->segment.format != GST_FORMAT_TIME) return GST_CLOCK_TIME_NONE;
  return gst_segment_to_stream_time(&base->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
}

// A picture's first and last column have no gradient across.
std::shared_ptr<const SearchHints> hints_for(Size picture) {
  const auto hints = std::make_shared<SearchHints>();
  hints->scale = {picture};
  hints->visible.assign(picture.height, picture.width > 2 ? Span{1, picture.width - 1} : Span{});
  return hints;
}

std::string properties_text(GObject* element) {
  guint count = 0;
  const std::unique_ptr<GParamSpec*, void (*)(gpointer)> specs(
      g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count), g_free);
  std::string text;
  for (const GParamSpec* spec : std::span(specs.get(), count)) {
    if (spec->owner_type == G_OBJECT_TYPE(element))
      text += fmt::format("{}={} ", spec->name, property_text(element, spec));
  }
  return text;
}

}  // namespace

// Elements downstream start first, and ask this one for its context before it has started.
void Transform::claim_context() {
  if (prefers_primary_context()) chooser_.prefer_primary_context(device_settings());
}

void Transform::start() {
  std::unique_ptr<Processor> processor = make_processor();
  const int set_depth = device_settings().bit_depth;
  if (set_depth > 0 && set_depth < 8) throw InputError("bit-depth is {}. Give from 8 to 16.", set_depth);
  own_bit_depth_ = set_depth > 0 ? set_depth : processor->default_bit_depth();
  action_ = false;
  processor->start(GST_ELEMENT_CAST(base_), action_);
  claim_context();
  chooser_.start(device_settings());
  processor_ = std::move(processor);
  relinked_ = true;
}

void Transform::stop() {
  flights_.reset();
  pace_.reset();
  publish_settings(nullptr);
  processor_.reset();
  stream_.reset();
  input_ = output_ = {};
  shape_ = {};
  depth_watch_ = {};
  peak_ = {};
  downstream_takes_padding_ = false;
  chooser_.stop();
  stale_ = true;
}

void Transform::configure(const Placement& placement, const HintsMeta* hints) {
  interrupt_flights();
  const DeviceScope scope(*placement.device);
  const bool same_frames = !stale_ && stream_->device() == placement.device;
  stale_ = true;  // until it has worked
  if (!same_frames) {
    stream_ = std::make_unique<Stream>();
    stream_->element = GST_ELEMENT_CAST(base_);
    stream_->input = input_;
    if (input_.has_open_depth() && bit_depth_ < 16) stream_->input.sensor.bits = bit_depth_;
    stream_->output = output_;
    stream_->placement = placement;
  }
  stream_->hinted = hints != nullptr;
  stream_->hints = hints != nullptr ? hints->hints : hints_for(input_.size());
  processor_->configure(*stream_);
  plan_flights();
  stream_->has_new_values = true;
  stale_ = false;
}

void Transform::describe_device(DeviceSettings& in_force) const {
  chooser_.describe(stream_->placement, in_force);
  if (in_force.bit_depth == 0) in_force.bit_depth = stream_->input.sensor.bits;
}

// Two properties cannot be set at once, so a running stream must outlive a moment in which they contradict.
void Transform::take_back_settings(const InputError& error) {
  if (!stream_) throw error;
  post_warning(GST_ELEMENT_CAST(base_), GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
               std::string(error.what()) + " Until then, the earlier settings hold.");
  restore_settings();
}

// Before negotiation, so that a frame never has the new warp and the old size.
void Transform::look_at_settings(GstBuffer* next) {
  if (gst_object_has_active_control_bindings(GST_OBJECT_CAST(base_))) {
    const GstClockTime time = stream_time_of(base_, next);
    if (GST_CLOCK_TIME_IS_VALID(time)) gst_object_sync_values(GST_OBJECT_CAST(base_), time);
  }
  if (!refresh_settings()) return;
  try {
    if (role_ == Role::filter && input_.caps && processor_->output_shape(input_) != shape_)
      gst_base_transform_reconfigure_src(base_);
    settings_changed_ = true;
  } catch (const InputError& error) {
    take_back_settings(error);
  }
}

void Transform::try_new_settings(const Placement& placement, const HintsMeta* hints) {
  try {
    configure(placement, hints);
  } catch (const InputError& error) {
    take_back_settings(error);
    configure(placement, hints);
  }
}

// A filter puts out samples that use all their bits, and on a GPU no longer in a grey format. So a depth that
// only a later element knows would come too late.
void Transform::take_bit_depth(const ChainMeta* upstream) {
  const bool deep = GST_VIDEO_INFO_COMP_DEPTH(&input_.info, 0) == 16;
  if (upstream != nullptr && deep && own_bit_depth_ % 16 != 0 && upstream->bit_depth != own_bit_depth_ &&
      upstream->bit_depth != 16)
    throw InputError(
        "The frames have passed an element that lacks this bit-depth. Set it on the first element.");
  const int depth = upstream != nullptr ? upstream->bit_depth : own_bit_depth_;
  if (std::exchange(bit_depth_, depth) != depth) stale_ = true;
}

void Transform::watch_depth(Frame& frame) {
  if (!depth_watch_.wants_peak(stream_->input.sensor.bits)) return;
  if (peak_.device() != stream_->device()) peak_ = Array<uint32_t>(stream_->device(), 1);
  Device& device = frame.queue();
  find_peak(device, frame.samples(), peak_.data());
  uint32_t peak = 0;
  device.copy(&peak, peak_.data(), sizeof peak);
  frame.wait("the frame's greatest sample");
  depth_watch_.note_peak(peak);
  tell_of_depth();
}

void Transform::tell_of_depth() {
  const std::string warning = depth_watch_.take_warning("bit-depth");
  if (!warning.empty())
    post_warning(GST_ELEMENT_CAST(base_), GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, warning);
}

// Whether a filter's output shows just what its input does, so that all that is known of the one holds.
bool Transform::leaves_pixels(const ChainMeta* upstream) const {
  return shape_.unchanged && input_.size() == output_.size() &&
         (upstream == nullptr || upstream->size == input_.size());
}

bool Transform::needs_no_new_frames() const {
  return input_.cuda_memory == output_.cuda_memory &&
         (role_ == Role::analyser ||
          (leaves_pixels(nullptr) && input_.info.finfo == output_.info.finfo &&
           input_.sensor.mosaic == Mosaic::none &&
           !(input_.has_open_depth() && at_least(own_bit_depth_, bit_depth_) % 16 != 0)));
}

void Transform::look_downstream() {
  interrupt_flights();
  next_ = next_after(base_->srcpad);
  nvcodec_follows_ = role_ == Role::filter && leads_to_nvcodec(base_->srcpad);
  if (nvcodec_follows_)
    LOG_CHOICE(base_, "an nvcodec element follows, so each frame waits for the context's work");
}

// Null if the input itself goes on.
Ref<GstBuffer> Transform::new_frame_for(GstBuffer* input, const ChainMeta* upstream) {
  if (role_ == Role::analyser) return {};
  const Pixels pixels = leaves_pixels(upstream) ? Pixels::same : Pixels::moved;
  if (needs_no_new_frames() && pixels == Pixels::same &&
      (input_.cuda_memory || downstream_takes_padding_ || input_.is_plainly_laid_out(input)))
    return {};
  Ref<GstBuffer> output = stream_->acquire_output();
  // nvcodec's elements let go of a frame while their kernels still read it, on streams that we are not told
  // of.
  if (output_.cuda_memory && nvcodec_follows_) stream_->device()->follow(nullptr);
  copy_metadata(output.get(), input, pixels);
  if (GST_VIDEO_INFO_IS_INTERLACED(&output_.info)) {
    if (shape_.fields == Fields::swapped) GST_BUFFER_FLAGS(output.get()) ^= GST_VIDEO_BUFFER_FLAG_TFF;
  } else {
    GST_BUFFER_FLAG_UNSET(output.get(), GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF |
                                            GST_VIDEO_BUFFER_FLAG_RFF | GST_VIDEO_BUFFER_FLAG_ONEFIELD);
  }
  return output;
}

void Transform::prepare_for(GstBuffer* input) {
  const ChainMeta* upstream = Meta<ChainMeta>::find(input);
  if (role_ == Role::analyser && upstream != nullptr && upstream->size != input_.size()) {
    throw InputError(
        "The frame was resized from {}x{} after it was analysed. Resize it before cudawarp or after "
        "beltoverlay.",
        upstream->size.width, upstream->size.height);
  }
  take_bit_depth(upstream);
  const Placement& placement = chooser_.choose(input, role_ == Role::analyser);
  const HintsMeta* hints = role_ == Role::analyser ? Meta<HintsMeta>::find(input) : nullptr;
  if (std::exchange(settings_changed_, false) && stream_) {
    try_new_settings(placement, hints);
  } else if (stale_ || stream_->device() != placement.device ||
             (hints != nullptr ? stream_->hints != hints->hints : stream_->hinted)) {
    configure(placement, hints);
  }

  if (relinked_.exchange(false)) look_downstream();
}

void Transform::plan_flights() {
  if (flights_ && flights_->device() != stream_->device()) flights_.reset();
  const Overridable<int> wanted = processor_->flight_settings().frames_in_flight;
  const bool suits =
      wanted.is_set || (stream_->placement.context && upstream_is_live(GST_ELEMENT_CAST(base_)) != true);
  frames_in_flight_ = suits ? wanted.value : 0;
  if (!suits || wanted.is_set) {
    pace_.reset();
  } else if (gst_cuda::Context* context = stream_->placement.context.get();
             !pace_ || !pace_->is_in(context)) {
    pace_.emplace(context, G_OBJECT_TYPE(base_), usable_cores());
  }
}

// The next frame then has the element to itself, so a sink's preroll holds up the source at once.
void Transform::interrupt_flights() {
  if (flights_) flights_->land();
  is_steady_ = false;
}

// GstBaseTransform keeps track of discontinuities and lateness only in the frames that it pushes itself.
bool Transform::may_fly(GstBuffer* input) {
  if (frames_in_flight_ == 0) return false;
  const bool pays = !pace_ || pace_->pays(Clock::now());
  if (!pays || !is_steady_ || GST_BUFFER_IS_DISCONT(input) || gst_base_transform_is_qos_enabled(base_))
    return false;
  if (!flights_) {
    LOG_CHOICE(base_, "up to {} frames will be in flight", frames_in_flight());
    flights_.emplace(
        base_, stream_->device(), frames_in_flight(),
        Flights::Steps{stages_, [this](Frame& frame, int stage) { processor_->resume(frame, stage); },
                       [this](Passage& passage) { return conclude(passage); }});
  }
  return true;
}

void Transform::begin(Passage& passage, Ref<GstBuffer> input, int place) {
  const ChainMeta* upstream = Meta<ChainMeta>::find(input.get());
  const bool is_first = upstream == nullptr;
  passage.output = new_frame_for(input.get(), upstream);
  passage.input = passage.output ? std::move(input) : made_writable(std::move(input));
  GstBuffer* in = passage.input.get();
  Frame& frame = passage.frame.emplace(*stream_, in, passage.output ? passage.output.get() : in,
                                       stream_time_of(base_, in), place);
  if (is_first && input_.has_open_depth()) watch_depth(frame);
  processor_->process(frame);
  Meta<ChainMeta>::find(frame.buffer())->bit_depth =
      role_ == Role::filter && bit_depth_ > 0 ? 16 : bit_depth_;
  if (std::exchange(stream_->has_new_values, false)) {
    publish_settings(processor_.get());
    LOG_CHOICE(base_, "in force: {}", properties_text(G_OBJECT(base_)));
  }
}

Ref<GstBuffer> Transform::conclude(Passage& passage) {
  Frame& frame = *passage.frame;
  frame.finish();
  if (!passage.output && input_.cuda_memory && !output_.cuda_memory) passage.output = frame.download();
  if (frame.is_in_flight()) {
    frame.join();
    frame.wait("a frame to pass on");
  }
  passage.frame.reset();
  Ref<GstBuffer> output = std::move(passage.output ? passage.output : passage.input);
  ChainMeta& chain = *Meta<ChainMeta>::find(output.get());
  if (next_ != Next::ours) chain.submit();
  if (next_ == Next::foreign) {
    settle(chain, GST_ELEMENT_CAST(base_), "an element that is not ours");
    chain.luma = nullptr;  // others may change the pixels
  }
  return output;
}

// There is no output if the frame has taken flight.
GstFlowReturn Transform::transform(Ref<GstBuffer> input, Ref<GstBuffer>& output) {
  const TraceRange range(G_OBJECT_TYPE_NAME(base_));
  if (flights_ && flights_->has_trouble()) {
    interrupt_flights();
    if (const GstFlowReturn flow = flights_->take_flow(); ends_the_stream(flow)) return flow;
  }
  prepare_for(input.get());
  const DeviceScope scope(*stream_->device());
  const bool flies = may_fly(input.get());
  if (!flies) interrupt_flights();
  const int place = flies ? flights_->next_place() : 0;
  Passage own;
  std::unique_ptr<Passage, decltype([](Passage* done) { done->clear(); })> passage(
      flies ? &flights_->passage(place) : &own);
  begin(*passage, std::move(input), place);
  const bool deferred = passage->frame->is_deferred();
  if (flies && deferred) {
    flights_->launch(place);
    std::ignore = passage.release();
    return GST_FLOW_OK;
  }
  interrupt_flights();
  is_steady_ = deferred;
  for (int stage = 0; deferred && stage < stages_; ++stage) processor_->resume(*passage->frame, stage);
  output = conclude(*passage);
  return GST_FLOW_OK;
}

// GstBaseTransform negotiates and does QoS. It makes no buffers here: their pool depends on the context of
// each frame.
struct Transform::Callbacks {
  static Transform& self(gpointer instance) { return object_of<Transform>(instance); }

  static gboolean start(GstBaseTransform* base) noexcept {
    return guarded(base, [&] { self(base).start(); });
  }

  static gboolean stop(GstBaseTransform* base) noexcept {
    return guarded(base, [&] { self(base).stop(); });
  }

  static void set_context(GstElement* element, GstContext* context) noexcept {
    guarded(element, [&] {
      self(element).chooser_.offer_context(context, self(element).device_settings().cuda_device_id);
    });
    GST_ELEMENT_CLASS(base_class())->set_context(element, context);
  }

  static gboolean query(GstBaseTransform* base, GstPadDirection direction, GstQuery* query) noexcept {
    if (direction == GST_PAD_SINK && GST_QUERY_IS_SERIALIZED(query)) self(base).interrupt_flights();
    // GstBaseTransform would tell of the last frame that it has pushed itself.
    if (direction == GST_PAD_SRC && GST_QUERY_TYPE(query) == GST_QUERY_POSITION &&
        self(base).frames_in_flight() > 0 && gst_pad_peer_query(base->sinkpad, query))
      return TRUE;
    if (GST_QUERY_TYPE(query) == GST_QUERY_CONTEXT) {
      guarded(base, [&] { self(base).claim_context(); });
      if (self(base).chooser_.answer_query(query)) return TRUE;
    }
    if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS || direction != GST_PAD_SINK ||
        self(base).role_ != Role::filter) {
      return base_class()->query(base, direction, query);
    }
    // GstBaseTransform would offer downstream's own caps first, and a camera would take a display's size.
    GstCaps* filter = nullptr;
    gst_query_parse_caps(query, &filter);
    const Ref downstream(gst_pad_peer_query_caps(base->srcpad, nullptr));
    gst_query_set_caps_result(query, Ref(transform_caps(base, GST_PAD_SRC, downstream.get(), filter)).get());
    return TRUE;
  }

  static gboolean src_event(GstBaseTransform* base, GstEvent* event) noexcept {
    if (GST_EVENT_TYPE(event) == GST_EVENT_RECONFIGURE) self(base).relinked_ = true;
    return base_class()->src_event(base, event);
  }

  static gboolean sink_event(GstBaseTransform* base, GstEvent* event) noexcept {
    if (GST_EVENT_IS_SERIALIZED(event)) {
      self(base).interrupt_flights();
      if (self(base).flights_) self(base).flights_->settle_flow(GST_EVENT_TYPE(event));
    }
    if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT)
      guarded(base, [&] { self(base).processor_->new_segment(); });
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS)
      guarded(base, [&] {
        self(base).depth_watch_.finish();
        self(base).tell_of_depth();
        self(base).processor_->end_of_stream();
      });
    return base_class()->sink_event(base, event);
  }

  static GstCaps* transform_caps(GstBaseTransform* base, GstPadDirection direction, GstCaps* caps,
                                 GstCaps* filter) noexcept {
    Ref<GstCaps> result = opposite_caps(caps, direction, self(base).role_, self(base).chooser_.may_use_gpu());
    return filter == nullptr ? result.release()
                             : gst_caps_intersect_full(filter, result.get(), GST_CAPS_INTERSECT_FIRST);
  }

  static GstCaps* fixate_caps(GstBaseTransform* base, GstPadDirection /*from_sink*/, GstCaps* caps,
                              GstCaps* others) noexcept {
    const Ref allowed(others);
    Ref chosen(gst_caps_new_empty());
    guarded(base, [&] {
      if (gst_caps_is_empty(others)) return;
      const VideoFormat input(caps);
      const Shape shape = self(base).processor_->output_shape(input);
      // Upstream is to ask again who has the say on its frames.
      if (std::exchange(self(base).shape_, shape).unchanged != shape.unchanged && self(base).stream_)
        gst_base_transform_reconfigure_sink(base);
      chosen = choose_output(input, others, shape, shape.may_grow && leads_to_video_encoder(base->srcpad));
    });
    return chosen.release();
  }

  static gboolean set_caps(GstBaseTransform* base, GstCaps* input, GstCaps* output) noexcept {
    return guarded(base, [&] {
      self(base).interrupt_flights();
      LOG_CHOICE(base, "caps: {} in, {} out", take_text(gst_caps_to_string(input)),
                 take_text(gst_caps_to_string(output)));
      self(base).input_ = VideoFormat(input);
      self(base).output_ = VideoFormat(output);
      self(base).stale_ = true;
    });
  }

  static gboolean propose_allocation(GstBaseTransform* base, GstQuery* /*decided*/,
                                     GstQuery* query) noexcept {
    Transform& element = self(base);
    bool answered = true;
    if (element.needs_no_new_frames()) {
      // The same memory goes on, so downstream has the say. But a crop must be done, and not only noted.
      answered = gst_pad_peer_query(base->srcpad, query) != FALSE;
      for (guint i = 0; gst_query_find_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, &i);)
        gst_query_remove_nth_allocation_meta(query, i);
      element.downstream_takes_padding_ =
          answered && gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
    } else {
      gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
    }
    if (element.chooser_.may_use_gpu() && wants_host_pool(query)) {
      guarded(base,
              [&] { answered = offer_pinned_pool(query, element.chooser_.own_gpu().device) || answered; });
    }
    return answered ? TRUE : FALSE;
  }

  static GstFlowReturn submit_input_buffer(GstBaseTransform* base, gboolean discontinuous,
                                           GstBuffer* buffer) noexcept {
    Ref input(buffer);
    if (!guarded(base, [&] { self(base).look_at_settings(buffer); })) return GST_FLOW_ERROR;
    return base_class()->submit_input_buffer(base, discontinuous, input.release());
  }

  static GstFlowReturn generate_output(GstBaseTransform* base, GstBuffer** output) noexcept {
    Ref input(std::exchange(base->queued_buf, nullptr));
    *output = nullptr;
    if (!input) return GST_FLOW_OK;
    if (!self(base).input_.caps) return GST_FLOW_NOT_NEGOTIATED;
    GstFlowReturn flow = GST_FLOW_ERROR;
    Ref<GstBuffer> result;
    guarded(base, [&] { flow = self(base).transform(std::move(input), result); });
    *output = result.release();
    return flow;
  }
};

void Transform::add_action(ParentClass* klass, const char* name) {
  void (*raise)(GstElement*) = [](GstElement* element) noexcept { Callbacks::self(element).action_ = true; };
  g_signal_new_class_handler(name, G_TYPE_FROM_CLASS(klass),
                             static_cast<GSignalFlags>(G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION),
                             G_CALLBACK(raise), nullptr, nullptr, nullptr, G_TYPE_NONE, 0);
}

void Transform::init_class(ParentClass* klass, Role role) {
  auto* element_class = GST_ELEMENT_CLASS(klass);
  g_type_set_qdata(G_TYPE_FROM_CLASS(klass), own_type_mark(), klass);
  add_pad_templates(element_class, role);
  element_class->set_context = Callbacks::set_context;
  klass->start = Callbacks::start;
  klass->stop = Callbacks::stop;
  klass->query = Callbacks::query;
  klass->src_event = Callbacks::src_event;
  klass->sink_event = Callbacks::sink_event;
  klass->transform_caps = Callbacks::transform_caps;
  klass->fixate_caps = Callbacks::fixate_caps;
  klass->set_caps = Callbacks::set_caps;
  klass->propose_allocation = Callbacks::propose_allocation;
  klass->submit_input_buffer = Callbacks::submit_input_buffer;
  klass->generate_output = Callbacks::generate_output;
}

}  // namespace beltvision
