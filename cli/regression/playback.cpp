#include "cli/regression/playback.hpp"

#include <chrono>
#include <deque>
#include <mutex>

#include "belt/record/text.hpp"
#include "cli/media/encoding.hpp"
#include "elements/coding/coding_watch.hpp"
#include "kernels/checksum/checksum.hpp"
#include "support/clock.hpp"

namespace beltvision::cli::regression {
namespace {

constexpr std::chrono::seconds kLongestStall{120};
constexpr int kShownSide = 960;

std::string decoder_in(const Pipeline& pipeline) {
  std::string name = "none";
  const std::unique_ptr<GstIterator, void (*)(GstIterator*)> elements(
      gst_bin_iterate_recurse(GST_BIN(pipeline.get())), gst_iterator_free);
  const auto look = [](const GValue* value, gpointer found) noexcept {
    GstElementFactory* factory = gst_element_get_factory(GST_ELEMENT(g_value_get_object(value)));
    constexpr auto kMedia = GST_ELEMENT_FACTORY_TYPE_MEDIA_VIDEO | GST_ELEMENT_FACTORY_TYPE_MEDIA_IMAGE;
    if (factory != nullptr &&
        gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_DECODER | kMedia))
      *static_cast<std::string*>(found) = GST_OBJECT_NAME(factory);
  };
  gst_iterator_foreach(elements.get(), look, &name);
  return name;
}

void take_frame(Picture& picture, GstBuffer* frame, GstPad* pad) {
  const Ref caps(gst_pad_get_current_caps(pad));
  if (caps.get() != picture.format.caps.get()) picture.format = VideoFormat(caps.get());
  picture.buffer = Ref<GstBuffer>::share(frame);
}

// The frames between the decoder and their records, each hashed where it lies.
class FramesInFlight {
 public:
  struct Frame {
    Picture picture;
    LumaHash luma;
  };

  void push(GstBuffer* decoded, GstPad* pad) {
    take_frame(latest_, decoded, pad);
    const LumaHash luma = hash_of(decoded, latest_.format);
    const std::lock_guard lock(mutex_);
    frames_.push_back({{std::move(latest_.buffer), latest_.format}, luma});
  }

  Frame pop() {
    const std::lock_guard lock(mutex_);
    if (frames_.empty()) throw std::runtime_error("A record came without its frame.");
    Frame first = std::move(frames_.front());
    frames_.pop_front();
    return first;
  }

  // After playing.
  [[nodiscard]] bool empty() const { return frames_.empty(); }

 private:
  LumaHash hash_of(GstBuffer* frame, const VideoFormat& format) {
    gst_cuda::Context* context = gst_cuda::context_of(frame);
    if (context == nullptr) return LumaHash::of(MappedFrame(frame, format, GST_MAP_READ).image().luma());
    if (std::exchange(context_, context) != context) checksums_.emplace(gst_cuda::open_stream(context));
    const TileChecksums& checksums = checksums_.value();
    const DeviceScope scope(checksums.device());
    const MappedFrame map(frame, format, GST_MAP_READ, true);
    if (void* producer = gst_cuda::busy_stream(frame)) checksums.device().follow(producer);
    return {format.size(), checksums.of(map.image().luma())};
  }

  Picture latest_;
  gst_cuda::Context* context_ = nullptr;  // which the checksums' stream keeps alive
  std::optional<TileChecksums> checksums_;
  std::mutex mutex_;
  std::deque<Frame> frames_;
};

}  // namespace

void analyse(const Path& recording, const AnalysisSettings& analysis, const std::stop_token& stop,
             const std::function<Luma(const AnalysedFrame&)>& visit) {
  Input input(recording);

  AnalysedFrame frame;
  FramesInFlight in_flight;
  std::atomic<Clock::time_point> last_frame = Clock::now();
  std::atomic<bool> needs_one_decoder = false;
  const auto note_damage = [&] { needs_one_decoder = input.intake().has_dealt(); };
  // Hashing, the analysis and the visits each have a thread.
  AnalysisPipeline pipeline(&input, analysis,
                            "queue name=analysed max-size-buffers=4 max-size-bytes=0 ! "
                            "fakesink enable-last-sample=false");
  pipeline.watch("frames", [&](GstBuffer* decoded, GstPad* pad) { in_flight.push(decoded, pad); });
  pipeline.watch("analysed", [&](GstBuffer* analysed, GstPad* /*pad*/) {
    if (frame.backend.empty()) {
      frame.backend = Meta<ChainMeta>::find(analysed)->placement.device->name();
      frame.decoder = input.stills().empty() ? decoder_in(pipeline) : "stills";
    }
    auto [picture, luma] = in_flight.pop();
    frame.picture = std::move(picture);
    frame.luma = luma;
    frame.record = Meta<RecordMeta>::find(analysed)->record;
    frame.json.clear();
    append_json(frame.json, *frame.record);
    if (visit(frame) == Luma::unexpected || is_damaged(frame.picture.buffer.get())) note_damage();
    frame.picture.buffer = {};
    last_frame = Clock::now();
  });
  input.play(pipeline, [&] {
    if (stop.stop_requested()) throw Interrupted();
    if (needs_one_decoder) throw NeedsOneDecoder();
    if (Clock::now() - last_frame.load() > kLongestStall)
      throw std::runtime_error(fmt::format("No frame came for {} s.", kLongestStall.count()));
    return true;
  });
  if (input.lacks_frames()) note_damage();
  if (needs_one_decoder) throw NeedsOneDecoder();
  if (!in_flight.empty()) throw std::runtime_error("A frame was dropped, so the run is not complete.");
  input.report_losses();
}

Picture copy_of(const Picture& picture) {
  const VideoFormat format(Ref(gst_video_info_to_caps(&picture.format.info)).get());
  Picture copy{Ref(gst_buffer_new_allocate(nullptr, format.info.size, nullptr)), format};
  copy_image(*open_cpu(), MappedFrame(copy.buffer.get(), format, GST_MAP_WRITE).image(),
             MappedFrame(picture.buffer.get(), picture.format, GST_MAP_READ).image());
  return copy;
}

void show_picture(Exhibit& exhibit, const Picture& picture) {
  const Size size = picture.format.size();
  exhibit.width = size.width;
  exhibit.height = size.height;
  const int longer = std::max({size.width, size.height, kShownSide});
  try {
    exhibit.jpeg_base64 = base64_jpeg(picture, size.width * kShownSide / longer);
  } catch (const std::runtime_error&) {
    exhibit.jpeg_base64.clear();  // the outlines are drawn without it, and the verdict stands
  }
}

void show_pictures(std::vector<Exhibit>& exhibits, const Path& recording, int bit_depth) {
  if (exhibits.empty()) return;
  choose_decoders(false);
  Input input(recording);
  input.set_bit_depth(bit_depth);
  Picture picture;
  int64_t frames = 0;
  size_t shown = 0;
  Pipeline pipeline(input.description() + " ! fakesink");
  input.connect(pipeline);
  pipeline.watch("frames", [&](GstBuffer* frame, GstPad* pad) {
    for (Exhibit& exhibit : exhibits) {
      if (exhibit.frame != frames) continue;
      take_frame(picture, frame, pad);
      show_picture(exhibit, copy_of(picture));
      if (++shown == exhibits.size()) pipeline.interrupt();
    }
    ++frames;
  });
  input.play(pipeline);
  input.report_losses();  // a still that is left out would shift the rest
  if (shown < exhibits.size()) {
    throw InputError("{} has only {} frames. Give the recording that the results were made from.",
                     recording.string(), frames);
  }
}

}  // namespace beltvision::cli::regression
