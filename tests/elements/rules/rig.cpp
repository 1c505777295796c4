#include "tests/elements/rules/rig.hpp"

#include <map>

namespace beltvision::test {
namespace {

constexpr GstClockTime kPatience = 300 * GST_SECOND;

// A CUDA context takes a third of a second to make, so all rigs use the first one, as an application may.
class SharedContext {
 public:
  static void offer_to(GstElement* pipeline) {
    if (GstContext* context = slot()) gst_element_set_context(pipeline, context);
  }
  static void take_from(GstMessage* have_context) {
    GstContext* context = nullptr;
    gst_message_parse_have_context(have_context, &context);
    if (GstContext* none = nullptr; !slot().compare_exchange_strong(none, context))
      gst_context_unref(context);
  }

 private:
  static std::atomic<GstContext*>& slot() {
    static std::atomic<GstContext*> context;
    return context;
  }
};

// Without an answer, beltmonitor would take a slow test for a camera that is lost.
gboolean answer_as_a_file(GstPad* pad, GstObject* parent, GstQuery* query) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY) return gst_pad_query_default(pad, parent, query);
  gst_query_set_latency(query, FALSE, 0, GST_CLOCK_TIME_NONE);
  return TRUE;
}

size_t hash_of(const std::string& bytes) { return std::hash<std::string>()(bytes); }

std::string on_host(Device& device, const uint8_t* data, int pitch, int bytes_a_row, int rows) {
  std::string bytes(static_cast<size_t>(bytes_a_row) * rows, 0);
  const DeviceScope scope(device);
  if (!bytes.empty()) device.copy_rows(bytes.data(), bytes_a_row, data, pitch, bytes_a_row, rows);
  device.wait();
  return bytes;
}

template <class T>
std::vector<T> on_host(Device& device, const T* data, size_t count) {
  std::vector<T> values(count);
  const DeviceScope scope(device);
  if (count > 0) device.copy(values.data(), data, count * sizeof(T));
  device.wait();
  return values;
}

size_t pixels_of(GstBuffer* frame, const VideoFormat& format) {
  const MappedFrame mapped(frame, format, GST_MAP_READ);
  std::string bytes;
  for (int i = 0; i < plane_count(format.pixel_format()); ++i) {
    const Plane plane = mapped.image().planes[i];
    bytes += on_host(*open_cpu(), plane.data, plane.pitch, row_bytes(format.pixel_format(), i, plane.width),
                     plane.height);
  }
  return hash_of(bytes);
}

std::string text_of(const Features& features) {
  std::string bytes;
  for (const ImageBuffer* image : {&features.bins, &features.strength}) {
    const Plane plane = image->luma();
    for (const Span stripe : features.made_with.stripes) {
      const int begin = clamped(stripe.begin, 0, plane.width);
      bytes += on_host(*image->device(), plane.data + begin, plane.pitch,
                       clamped(stripe.end, begin, plane.width) - begin, plane.height);
    }
  }
  return fmt::format("features {:x}\n", hash_of(bytes));
}

std::string text_of(const char* title, const DetectionList& list) {
  const auto count = static_cast<size_t>(on_host(*list.device(), list.count(), 1)[0]);
  std::vector<Detection> boxes = on_host(*list.device(), list.items(), count);
  std::ranges::sort(boxes, {}, &Detection::index);
  std::string text;
  for (const auto& [box, score, label, index] : boxes)
    text += fmt::format("{} {} {} {} {} {} {};", box.x, box.y, box.w, box.h, box.angle, score, label);
  return fmt::format("{} {} {:x}\n", count, title, hash_of(text));
}

void analyse(GstBuffer* frame, Seen& seen) {
  if (const auto* meta = Meta<FeaturesMeta>::find(frame)) seen.analysis += text_of(*meta->features);
  if (const auto* meta = Meta<CandidatesMeta>::find(frame))
    seen.analysis += text_of("candidates", *meta->list);
  if (const auto* meta = Meta<BoxesMeta>::find(frame)) seen.analysis += text_of("boxes", *meta->list);
  if (const auto* meta = Meta<LinesMeta>::find(frame)) {
    seen.lines = on_host(*meta->lines->device(), meta->lines->data(), meta->lines->size());
    std::erase_if(seen.lines, [](const Line& line) { return line.votes == 0; });
    for (const Line& line : seen.lines)
      seen.analysis += fmt::format("line {} {} {}\n", line.rho, line.theta, line.votes);
  }
  if (const guint regions = gst_buffer_get_n_meta(frame, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))
    seen.analysis += fmt::format("{} regions\n", regions);
}

}  // namespace

const Film& Film::of(const std::string& format, Size size, int length) {
  static std::mutex mutex;
  static std::map<std::string, Film> films;
  const std::string description = fmt::format(
      "belttestsrc num-buffers={} ! video/x-raw,format=NV12,width={},height={},framerate=10/1 ! videoconvert "
      "! "
      "video/x-raw,format={} ! identity name=end ! fakesink",
      length, size.width, size.height, format);
  const std::lock_guard lock(mutex);
  Film& film = films[description];
  if (!film.frames.empty()) return film;
  cli::Pipeline pipeline(description);
  pipeline.watch("end", [&](GstBuffer* frame, GstPad* pad) {
    film.caps = take_text(gst_caps_to_string(Ref(gst_pad_get_current_caps(pad)).get()));
    std::string& bytes = film.frames.emplace_back(gst_buffer_get_size(frame), 0);
    gst_buffer_extract(frame, 0, bytes.data(), bytes.size());
    film.truths.push_back(*Meta<TruthMeta>::find(frame)->record);
  });
  pipeline.play();
  return film;
}

VideoFormat Film::format() const { return VideoFormat(Ref(gst_caps_from_string(caps.c_str())).get()); }

Ref<GstBuffer> Film::frame(size_t index) const {
  return Ref(gst_buffer_new_memdup(frames.at(index).data(), frames.at(index).size()));
}

std::string Seen::everything() const {
  std::string text = fmt::format("at {}: {}x{} {:x}\n{}", time, size.width, size.height, pixels, analysis);
  if (record) append_json(text, *record);
  return text;
}

Rig::Rig(const std::string& chain)
    : pipeline_(with_files(chain + " ! identity name=end ! fakesink async=false enable-last-sample=false")) {
  pipeline_.watch("end", [this](GstBuffer* frame, GstPad* pad) { take(frame, pad); });
  SharedContext::offer_to(pipeline_.get());
  const auto on_message = [](GstBus* /*bus*/, GstMessage* message, gpointer messages) {
    if (message->type == GST_MESSAGE_HAVE_CONTEXT) SharedContext::take_from(message);
    if (message->type == GST_MESSAGE_ELEMENT && !gst_message_has_name(message, "item-counted"))
      ++*static_cast<std::atomic<int>*>(messages);
    return GST_BUS_PASS;
  };
  gst_bus_set_sync_handler(Ref(gst_element_get_bus(pipeline_.get())).get(), on_message, &messages_, nullptr);
  if (const Ref head(gst_bin_find_unlinked_pad(GST_BIN(pipeline_.get()), GST_PAD_SINK)); head) {
    source_ = Ref<GstPad>::share(gst_pad_new("src", GST_PAD_SRC));
    gst_pad_set_query_function(source_.get(), answer_as_a_file);
    gst_pad_link(source_.get(), head.get());
  }
}

Rig::~Rig() {
  gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
  if (source_) gst_pad_set_active(source_.get(), FALSE);
}

void Rig::set_state(GstState state) {
  if (gst_element_set_state(pipeline_.get(), state) == GST_STATE_CHANGE_FAILURE) throw_any_error(kPatience);
  if (state >= GST_STATE_PAUSED || !source_) return;
  gst_pad_set_active(source_.get(), FALSE);
  streaming_ = has_segment_ = false;
  caps_.clear();
}

void Rig::start_stream() {
  if (std::exchange(streaming_, true)) return;
  set_state(GST_STATE_PLAYING);
  gst_pad_set_active(source_.get(), TRUE);
  gst_pad_push_event(source_.get(), gst_event_new_stream_start("rig"));
}

void Rig::caps(const std::string& text) {
  start_stream();
  if (std::exchange(caps_, text) != text)
    gst_pad_push_event(source_.get(), gst_event_new_caps(Ref(gst_caps_from_string(text.c_str())).get()));
}

void Rig::segment(GstFormat format) {
  start_stream();
  GstSegment whole;
  gst_segment_init(&whole, format);
  gst_pad_push_event(source_.get(), gst_event_new_segment(&whole));
  has_segment_ = true;
}

void Rig::push(Ref<GstBuffer> frame, GstClockTime time) {
  if (!has_segment_) segment();
  GST_BUFFER_PTS(frame.get()) = time;
  const GstFlowReturn flow = gst_pad_push(source_.get(), frame.release());
  if (flow == GST_FLOW_OK) return;
  throw_any_error(GST_SECOND);
  throw std::runtime_error(fmt::format("a frame was refused without a message: {}", gst_flow_get_name(flow)));
}

void Rig::push(const Film& film, size_t from, size_t to, GstClockTime shift) {
  caps(film.caps);
  for (size_t i = from; i < std::min(to, film.frames.size()); ++i) push(film.frame(i), shift + i * kPeriod);
}

void Rig::flush() {
  start_stream();
  gst_pad_push_event(source_.get(), gst_event_new_flush_start());
  gst_pad_push_event(source_.get(), gst_event_new_flush_stop(TRUE));
  has_segment_ = false;
}

void Rig::drain() { gst_pad_peer_query(source_.get(), Ref(gst_query_new_drain()).get()); }

Seens Rig::end_stream() {
  start_stream();
  gst_pad_push_event(source_.get(), gst_event_new_eos());
  return wait_for_end();
}

Seens Rig::wait_for_end() {
  const Ref bus(gst_element_get_bus(pipeline_.get()));
  const Ref message(gst_bus_timed_pop_filtered(
      bus.get(), kPatience, static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
  if (!message) throw std::runtime_error("the stream did not end");
  if (message->type == GST_MESSAGE_ERROR) throw cli::BusError(message.get());
  const std::lock_guard lock(mutex_);
  return std::exchange(seen_, {});
}

void Rig::throw_any_error(GstClockTime patience) {
  const Ref bus(gst_element_get_bus(pipeline_.get()));
  if (const Ref message(gst_bus_timed_pop_filtered(bus.get(), patience, GST_MESSAGE_ERROR)); message)
    throw cli::BusError(message.get());
}

// The pixels come first: fetching the results waits for the device, and would hide a frame let go too early.
void Rig::take(GstBuffer* frame, GstPad* pad) {
  const VideoFormat format(Ref(gst_pad_get_current_caps(pad)).get());
  Seen seen{GST_BUFFER_PTS(frame), format.size(), pixels_of(frame, format)};
  analyse(frame, seen);
  if (const auto* meta = Meta<RecordMeta>::find(frame)) seen.record = *meta->record;
  seen.messages = messages_.exchange(0);
  const std::lock_guard lock(mutex_);
  seen_.push_back(std::move(seen));
}

Seens play(const std::string& chain, const Film& film) {
  Rig rig(chain);
  rig.push(film);
  return rig.end_stream();
}

const Seens& plain_run(const std::string& chain) {
  static std::map<std::string, Seens> runs;
  if (!runs.contains(chain)) runs[chain] = play(chain);
  return runs[chain];
}

void expect_same(const Seens& found, const Seens& expected) {
  ASSERT_EQ(found.size(), expected.size());
  for (size_t i = 0; i < found.size(); ++i) ASSERT_EQ(found[i].everything(), expected[i].everything());
}

void expect_same_analysis(const Seen& found, const Seen& expected) {
  EXPECT_EQ(found.size, expected.size);
  EXPECT_EQ(found.analysis, expected.analysis);
  EXPECT_EQ(found.record.has_value(), expected.record.has_value());
  EXPECT_TRUE(found.record || found.pixels == expected.pixels);
}

void expect_true(const Seen& found, const Record& truth) {
  if (!found.record || !found.record->alarm) return;
  const Mistakes mistakes = compare(*found.record, truth);
  EXPECT_LT(mistakes.drift_mm, 1) << "at " << found.time;
  EXPECT_EQ(mistakes.missed + mistakes.invented, 0) << "at " << found.time;
}

std::string UnderRules::on_back_end(std::string_view chain) {
  std::string text;
  for (const char letter : chain)
    text += letter != '@' ? std::string(1, letter) : on_gpu() ? "backend=cuda" : "backend=cpu";
  return text;
}

std::string UnderRules::whole_line() {
  return on_back_end("beltvision @ name=belt config={config} model={model} overlay=true");
}

std::string UnderRules::line_with_queues() {
  return on_back_end(
      "cudawarp @ config={config} ! queue ! cudacohog model={model} ! queue ! cudahough ! queue ! "
      "rboxnms ! queue ! beltmonitor frames-in-flight=2 ! queue ! beltoverlay");
}

std::vector<std::string> UnderRules::every_chain() {
  return {on_back_end("cudawarp @ rotate=20"),
          on_back_end("cudacohog @"),
          on_back_end("cudahough @"),
          on_back_end("beltmonitor @ ! beltoverlay"),
          on_back_end("cudawarp @ config={config} ! cudacohog model={model} ! rboxnms"),
          whole_line(),
          whole_line() + " frames-in-flight=3",
          line_with_queues()};
}

}  // namespace beltvision::test
