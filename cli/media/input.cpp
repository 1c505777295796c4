#include "cli/media/input.hpp"

#include <fcntl.h>
#include <gst/app/gstappsrc.h>
#include <unistd.h>

#include <algorithm>

#include "cli/media/file_kinds.hpp"
#include "cli/media/turn.hpp"
#include "elements/base/bins.hpp"
#include "elements/base/origin.hpp"
#include "elements/meta/belt_metas.hpp"
#include "support/text.hpp"
#include "support/warning.hpp"

namespace beltvision::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kStillsPerSecond = 2;  // in an annotated video

std::string uri_of(const Path& path) {
  return take_text(g_filename_to_uri(fs::absolute(path).c_str(), nullptr, nullptr));
}

std::string without_full_stop(std::string text) {
  if (text.ends_with('.')) text.pop_back();
  return text;
}

bool is_of_the_input(const BusError& error) {
  return error.path.find("GstURIDecodeBin:input") != std::string::npos;
}

}  // namespace

Input::Input(const std::string& name) : name_(name) {
  std::error_code ignored;
  Path path = name;
  if (!fs::exists(path, ignored) && name.find("://") != std::string::npos) {
    uri_ = name;
    name_ = public_name(name);
    path = take_text(g_filename_from_uri(name.c_str(), nullptr, nullptr));
    // It is an open file of this process.
    if (lower_case(name).starts_with("fd://")) path_ = "/proc/self/fd/" + name.substr(5, name.find('?') - 5);
    if (path.empty()) return;
  }
  path_ = path;
  if (access(path.c_str(), R_OK) != 0) throw FileError::reading(path, "input", errno);
  const fs::file_status status = fs::status(path);
  if (fs::is_directory(status)) {
    list_folder(path);
  } else if (fs::is_character_file(status)) {
    uri_ = "v4l2://" + fs::absolute(path).string();
  } else if (is_still(path) && fs::is_regular_file(status)) {
    stills_ = {path};
  } else {
    uri_ = uri_of(path);
    if (fs::is_regular_file(status)) container_ = inspect_container(path);
    if (container_.tag_reader != nullptr) turn_ = turn_of_video(path, container_.tag_reader);
  }
}

Input::Input(const Path& still, const StillHeader& header)
    : name_(still),
      uri_(uri_of(still)),
      path_(still),
      whole_format_(header.whole_format),
      whole_bytes_(header.bytes),
      is_jpeg_still_(header.is_jpeg),
      turn_(header.turn) {}

std::vector<Path> Input::files() const {
  std::vector<Path> all = stills_;
  all.push_back(path_);
  return all;
}

void Input::list_folder(const Path& folder) {
  StillFolder found(folder);
  if (found.stills.empty() && fs::is_directory(folder / "images")) found = StillFolder(folder / "images");
  if (found.stills.empty())
    throw InputError(
        "The folder {} holds no pictures. Give one with JPEG, PNG, BMP or TIFF files, or a video file.",
        name_);
  stills_ = std::move(found.stills);
  other_pictures_ = std::move(found.other_pictures);
}

std::string Input::description() const {
  if (!stills_.empty()) return "appsrc name=input format=time ! identity name=frames";
  // videoflip takes only system memory, so NVDEC downloads such frames. It moves pixels and changes none.
  const std::string turn =
      turn_ == GST_VIDEO_ORIENTATION_IDENTITY
          ? ""
          : fmt::format("videoconvert ! videoflip video-direction={} ! ", static_cast<int>(turn_));
  // Finding a JPEG's decoder would take as long as decoding it. Those of libav need caps with a size, and
  // take the true one from the file.
  const std::string decoder =
      is_jpeg_still_ ? fmt::format("filesrc name=input blocksize={} ! jpegdec", whole_bytes_)
      : whole_format_.empty()
          ? "uridecodebin name=input caps=video/x-raw(ANY) expose-all-streams=false"
          : fmt::format(
                "filesrc name=input blocksize={0} ! image/{1},width=1,height=1,framerate=0/1 ! avdec_{1}",
                whole_bytes_, whole_format_);
  return fmt::format("{} ! {}videoconvert name=frames ! {}", decoder, turn, format_filter());
}

void Input::set_decoders(Decoders decoders) {
  std::error_code ignored;
  const bool is_file = fs::is_regular_file(path_, ignored);
  if (is_file) decoders.file_bytes = fs::file_size(path_);
  if (is_file || !stills_.empty()) intake_.settings.decoders = decoders;
}

void Input::connect(Pipeline& pipeline) {
  if (stills_.empty()) {
    pipeline.play_out_failed_reads();
    intake_.attach(pipeline, "frames");
  }
  pipeline.watch("frames", [this](GstBuffer* frame, GstPad* pad) { note_frame(frame, pad); });
  if (is_jpeg_still_ || !whole_format_.empty()) return pipeline.set("input", "location", path_);
  if (stills_.empty())
    return uri_.starts_with("file:") && !can_be_read_again() ? connect_pipe(pipeline)
                                                             : pipeline.set("input", "uri", uri_);
  GstAppSrcCallbacks callbacks{};
  callbacks.need_data = [](GstAppSrc* source, guint /*bytes*/, gpointer self) noexcept {
    guarded(source, [&] { static_cast<Input*>(self)->push_next_still(GST_ELEMENT(source)); });
  };
  gst_app_src_set_callbacks(GST_APP_SRC(pipeline.element("input").get()), &callbacks, this, nullptr);
}

// filesrc would wait for the writer, and for each read, in a way that nothing can interrupt.
void Input::connect_pipe(Pipeline& pipeline) {
  pipe_ = Descriptor(open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!pipe_) throw FileError::reading(path_, "input", errno);
  pipeline.set("input", "uri", fmt::format("fd://{}", pipe_.get()));
  // The records name their source by this query.
  add_probe(Ref(gst_element_get_static_pad(pipeline.element("frames").get(), "src")).get(),
            GST_PAD_PROBE_TYPE_QUERY_UPSTREAM, [this](GstPad* /*pad*/, GstPadProbeInfo& info) {
              if (GST_QUERY_TYPE(info.data) != GST_QUERY_URI) return GST_PAD_PROBE_OK;
              gst_query_set_uri(GST_PAD_PROBE_INFO_QUERY(&info), uri_.c_str());
              return GST_PAD_PROBE_HANDLED;
            });
}

void Input::note_frame(GstBuffer* frame, GstPad* pad) {
  if (!gave_frames_.exchange(true) && stills_.empty() && turn_ == GST_VIDEO_ORIENTATION_IDENTITY &&
      tagged_turn(pad) != GST_VIDEO_ORIENTATION_IDENTITY) {
    warn("the rotation tag of {} is not applied. To apply it, save the video as an MP4 file first.", name_);
  }
  if (stills_.empty() && uri_.starts_with("file:")) gaps_.add(GST_BUFFER_PTS(frame));
  if (is_damaged(frame) && damaged_frames_++ == 0) first_damaged_ = frames_;
  ++frames_;
}

void Input::report_losses() const {
  if (!other_pictures_.empty()) {
    warn("{} of the pictures, such as {}, are not read. Save them as JPEG or PNG.", other_pictures_.size(),
         other_pictures_.front().string());
  }
  if (complaints_.size() == 1) throw InputError("{}", complaints_.front());
  if (!complaints_.empty())
    throw InputError("{} of the {} stills were left out. The first: {}", complaints_.size(), stills_.size(),
                     complaints_.front());
  if (const auto gap = gaps_.gap())
    warn("{} has no frames from {:.1f} to {:.1f} s. It was paused there, or is damaged.", name_, gap->start_s,
         gap->end_s);
  if (damaged_frames_ > 0) {
    warn(
        "{} has lost a part of its stream. {} of its {} frames are damaged by that, and were not measured. "
        "The first is frame {}.",
        name_, damaged_frames_, frames_, first_damaged_);
  }
  if (container_.cut_short) warn("{} is cut short, and its last frame may be damaged.", name_);
}

std::optional<Picture> Input::next_still() {
  if (!still_queue_) {
    const int count = intake_.settings.decoders.count, shared_by = intake_.settings.decoders.shared_by;
    const int cores = ceil_div(static_cast<int>(g_get_num_processors()), shared_by);
    // Those that are done wait for their turn, so it takes more to keep the cores busy.
    still_queue_.emplace(
        stills_, count > 0 ? count : 2 * cores, kHostBytesAhead / shared_by,
        [this](const Path& path, const StillHeader& header) { return decode_still(path, header); });
  }
  while (stills_pushed_ < stills_.size()) {
    const Path& path = stills_[stills_pushed_++];
    try {
      Picture picture = still_queue_->next();
      if (vet_) vet_(picture.format.size());
      return picture;
    } catch (const InputError& error) {
      const bool named = std::string_view(error.what()).find(path.string()) != std::string_view::npos;
      complaints_.push_back((named ? "" : path.string() + ": ") + error.what());
    }
  }
  return std::nullopt;
}

void Input::push_next_still(GstElement* source) {
  const std::optional<Picture> picture = next_still();
  if (!picture) {
    if (complaints_.size() == stills_.size()) report_losses();
    gst_app_src_end_of_stream(GST_APP_SRC(source));
    return;
  }
  const size_t index = stills_pushed_ - 1;
  const Ref caps(gst_caps_copy(picture->format.caps.get()));
  gst_caps_set_simple(caps.get(), "framerate", GST_TYPE_FRACTION, kStillsPerSecond, 1, nullptr);
  GstBuffer* frame = gst_buffer_copy(picture->buffer.get());
  GST_BUFFER_DURATION(frame) = GST_SECOND / kStillsPerSecond;
  GST_BUFFER_PTS(frame) = GST_BUFFER_DTS(frame) = index * GST_BUFFER_DURATION(frame);
  Meta<StillMeta>::attach(frame, {stills_[index].filename()});
  gst_app_src_set_caps(GST_APP_SRC(source), caps.get());
  gst_app_src_push_buffer(GST_APP_SRC(source), frame);
}

Picture Input::decode_still(const Path& path, const StillHeader& header) const {
  if (!header.whole_format.empty() &&
      !Ref(gst_element_factory_find(fmt::format("avdec_{}", header.whole_format).c_str())))
    throw InputError("{} needs a decoder. Install gstreamer1.0-libav, or save it as PNG.", path.string());
  Input still(path, header);
  still.intake_.depth = intake_.depth;
  return still.first_picture();
}

Picture Input::first_picture() { return first_pictures(1, 0).front(); }

std::vector<Picture> Input::first_stills(size_t count) {
  std::vector<Picture> pictures;
  for (size_t tried = 0; tried < count; ++tried) {
    std::optional<Picture> still = next_still();
    if (still && (pictures.empty() || still->format.size() == pictures.front().format.size()))
      pictures.push_back(std::move(*still));
  }
  if (pictures.empty()) report_losses();
  return pictures;
}

std::vector<Picture> Input::first_pictures(size_t count, double seconds_apart,
                                           const std::function<void(const Picture&, double)>& each_frame) {
  constexpr double kUsualRate = 25;  // for frames that have no times
  if (!stills_.empty()) return first_stills(count);
  std::vector<Picture> pictures;
  Pipeline pipeline(description() + " ! video/x-raw,format={I420,NV12,GRAY8} ! fakesink");
  connect(pipeline);
  int frames = 0;
  double due = 0;
  pipeline.watch("frames", [&](GstBuffer* frame, GstPad* pad) {
    const GstClockTime time = GST_BUFFER_PTS(frame);
    const double seconds =
        GST_CLOCK_TIME_IS_VALID(time) ? static_cast<double>(time) / GST_SECOND : frames / kUsualRate;
    ++frames;
    if (pictures.size() == count || is_damaged(frame)) return;
    const VideoFormat format(Ref(gst_pad_get_current_caps(pad)).get());
    if (!pictures.empty() && format.size() != pictures.front().format.size()) return pipeline.interrupt();
    if (each_frame) each_frame({Ref<GstBuffer>::share(frame), format}, seconds);
    if (seconds < due) return;
    // A camera wants its buffers back.
    pictures.push_back(
        {is_jpeg_still_ ? Ref<GstBuffer>::share(frame) : Ref(gst_buffer_copy_deep(frame)), format});
    due = seconds + seconds_apart;
    if (pictures.size() == count) pipeline.interrupt();
  });
  play(pipeline);
  if (pictures.empty()) throw InputError("Every picture of {} is damaged by a loss. Record it again.", name_);
  return pictures;
}

bool Input::can_be_read_again() const {
  std::error_code ignored;
  return !fs::is_fifo(path_, ignored) && !uri_.starts_with("fd:");
}

void Input::play(Pipeline& pipeline, const std::function<bool()>& tick) {
  try {
    pipeline.play([&] {
      tell_of_depth(false);
      return !tick || tick();
    });
  } catch (const BusError& error) {
    if (error.is_broken_gpu) throw;
    if (error.is_refused_login || !falls_back()) explain(error);
    return play(pipeline, tick);
  }
  if (!gave_frames_) throw InputError("{} gave no frames. Check that it holds video.", name_);
  tell_of_depth(true);
}

void Input::tell_of_depth(bool ended) const {
  if (const std::string warning = intake_.depth->take_warning(ended); !warning.empty()) warn("{}", warning);
}

bool Input::falls_back() {
  Fallbacks& now = intake_.settings.fallbacks;
  const Fallbacks next = intake_.next_fallbacks();
  if (gave_frames_ || !can_be_read_again() || (next.udp <= now.udp && next.cpu_decoder <= now.cpu_decoder))
    return false;
  now = next;
  return true;
}

void Input::explain(const BusError& error) const {
  const std::string reason = without_full_stop(error.what());
  if (!whole_format_.empty()) {
    throw InputError(
        "{} is of a kind that cannot be read, such as one in tiles, in floats or in colour of 16 bits. "
        "Save it as PNG.",
        name_);
  }
  if (!is_of_the_input(error) && !(is_jpeg_still_ && error.domain == GST_STREAM_ERROR)) {
    if (error.domain == GST_RESOURCE_ERROR && error.code != GST_RESOURCE_ERROR_WRITE &&
        error.code != GST_RESOURCE_ERROR_NO_SPACE_LEFT) {
      throw InputError("{}", error.what());
    }
    throw error;
  }
  if (gave_frames_) throw BrokenOff(fmt::format("Reading {} failed partway: {}.", name_, reason));
  if (error.is_refused_login)
    throw InputError("{} refused the login. Check the user and the password.", name_);
  if (const auto foreign = foreign_format(first_bytes(path_)))
    throw InputError("{} is {}, which cannot be read here. {}", name_, foreign->name, foreign->cure());
  if (container_.lacks_index) {
    throw InputError(
        "{} is an MP4 without its index, so none of it can be read. Copy it again. If its recorder was cut "
        "off, record to MKV or MPEG-TS, which survive that.",
        name_);
  }
  if (container_.cut_short) throw InputError("{} is cut short before its first frame. Copy it again.", name_);
  if (error.domain == GST_RESOURCE_ERROR)
    throw InputError("{} cannot be opened: {}. Check the name, and that it can be reached.", name_, reason);
  if (error.domain == GST_CORE_ERROR && error.code == GST_CORE_ERROR_MISSING_PLUGIN && container_.known) {
    throw InputError(
        "{} holds no video, or none that can be decoded here. If a player shows one, convert it to H.264; "
        "\"beltvision doctor\" lists the decoders.",
        name_);
  }
  throw InputError(
      "{} is not a video or a picture that can be read here (GStreamer says: {}). Check the file. If a "
      "player shows it, convert it to H.264 or PNG; \"beltvision doctor\" lists the decoders.",
      name_, reason);
}

std::optional<double> Input::progress(const Pipeline& pipeline) const {
  if (!stills_.empty()) return static_cast<double>(stills_pushed_) / static_cast<double>(stills_.size());
  const Ref<GstElement> frames = pipeline.element("frames");
  gint64 position = 0;
  gint64 duration = 0;
  if (!gst_element_query_position(frames.get(), GST_FORMAT_TIME, &position) ||
      !gst_element_query_duration(frames.get(), GST_FORMAT_TIME, &duration) || duration <= 0) {
    return std::nullopt;
  }
  return std::clamp(static_cast<double>(position) / static_cast<double>(duration), 0.0, 1.0);
}

}  // namespace beltvision::cli
