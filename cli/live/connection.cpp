#include "cli/live/connection.hpp"

#include "cli/media/decoders.hpp"
#include "elements/base/bins.hpp"

namespace beltvision::cli {
namespace {

// A camera may take this long from one key frame to the next.
constexpr Duration kLongestWithoutFrame = 12s;
constexpr Duration kUsualFrameTime = 40ms;

bool decodes_video(GstElement* element) {
  return !GST_IS_BIN(element) && has_class(element, "Decoder") &&
         (has_class(element, "Video") || has_class(element, "Image"));
}

std::string explain(const BusError& error) {
  if (error.is_broken_gpu) return error.what();
  if (error.is_refused_login) return "The camera refused the login. Check the user and the password.";
  if (error.domain == GST_RESOURCE_ERROR)
    return fmt::format("The source cannot be read. Check its name, power and cable. GStreamer says: {}",
                       error.what());
  return fmt::format("The source gives no video that can be decoded. GStreamer says: {}", error.what());
}

}  // namespace

Connection::Ending Connection::play(const std::stop_token& stop, const std::function<Duration()>& patience) {
  stop_ = stop;
  try {
    run(patience);
    if (live_ || !gave_frames_) return {"The source ended its stream.", gave_frames_};
    rest(stop, next_due_ - Clock::now());
    return {"", true};
  } catch (const BusError& error) {
    return {source_.without_secrets(explain(error)), gave_frames_, error.is_refused_login};
  } catch (const std::exception& error) {
    return {source_.without_secrets(error.what()), gave_frames_};
  }
}

Fallbacks Connection::next_fallbacks(const Ending& ending) const {
  if (ending.problem.empty() || ending.login_refused) return fallbacks_;
  return gave_frames_ ? Fallbacks{} : intake().next_fallbacks();
}

void Connection::run(const std::function<Duration()>& patience) {
  input_ = source_.open();
  intake().settings = {source_.fps(), fallbacks_, !input_};
  SampleDepth& depth = *intake().depth;
  depth.bits = receiver_.bit_depth();
  Pipeline pipeline(
      source_.description(input_.get(), depth.bits) +
      " ! identity name=camera-frames ! fakesink sync=false async=false enable-last-sample=false");
  if (gpu_ != nullptr) gpu_->share_with(pipeline.get());
  input_ ? input_->connect(pipeline) : launch_line_->attach(pipeline, Source::kConverter);
  pipeline.watch("camera-frames", [this](GstBuffer* frame, GstPad* pad) { on_frame(frame, pad); });
  for_each_element_ever(pipeline.get(), [this](GstElement* element) { adopt(element); });

  const std::stop_callback on_stop(stop_, [&] { pipeline.interrupt(); });
  pipeline.play(
      [&] {
        check_progress(patience());
        if (std::string warning = depth.take_warning(false); !warning.empty())
          receiver_.advice(std::move(warning));
        if (receiver_.bit_depth() != depth.bits)
          throw std::runtime_error("It is opened again, for another bit depth.");
        return !stop_.stop_requested();
      },
      Pipeline::Warnings::hidden);  // they may hold a password, and printing may block
}

void Connection::adopt(GstElement* element) {
  source_.prepare(element);
  const std::string_view name = factory_name(element);
  // A clip may start at any key frame, so each needs the stream's parameters.
  if (name == "h264parse" || name == "h265parse") g_object_set(element, "config-interval", -1, nullptr);
  if (name == "decodebin" && gpu_ != nullptr)
    skip_decoders(element, [this](std::string_view decoder) { return !gpu_->suits(decoder); });
  if (const Ref sink(decodes_video(element) ? gst_element_get_static_pad(element, "sink") : nullptr); sink) {
    add_probe(sink.get(), GST_PAD_PROBE_TYPE_BUFFER, [this](GstPad* pad, GstPadProbeInfo& info) {
      return on_packet(GST_PAD_PROBE_INFO_BUFFER(&info), pad) ? GST_PAD_PROBE_OK : GST_PAD_PROBE_DROP;
    });
  }
}

bool Connection::on_packet(GstBuffer* packet, GstPad* pad) {
  GstElement* first = nullptr;
  if (!decoder_.compare_exchange_strong(first, GST_PAD_PARENT(pad)) && first != GST_PAD_PARENT(pad))
    return true;
  const Clock::time_point now = Clock::now();
  last_packet_ = now;
  if (receiver_.packet)
    receiver_.packet({Ref<GstBuffer>::share(packet), Ref(gst_pad_get_current_caps(pad)), now, number_});
  const GstClockTime stamp = GST_BUFFER_DTS_OR_PTS(packet);
  if (!live_ || !GST_CLOCK_TIME_IS_VALID(stamp) ||
      gate_.admits(Duration(stamp), now.time_since_epoch(),
                   !GST_BUFFER_FLAG_IS_SET(packet, GST_BUFFER_FLAG_DELTA_UNIT))) {
    return true;
  }
  receiver_.dropped();
  return false;
}

void Connection::on_frame(GstBuffer* frame, GstPad* pad) {
  Ref caps(gst_pad_get_current_caps(pad));
  if (!caps) return;  // the pipeline is being stopped
  if (!gave_frames_.exchange(true)) {
    const Ref sink(gst_element_get_static_pad(GST_PAD_PARENT(pad), "sink"));
    live_ = says_it_is_live(sink.get()) || intake().time_basis() == FrameTimer::Basis::arrival ||
            (source_.is_streamed() && !has_length(sink.get()));
  }
  if (!live_) keep_pace(frame);
  last_frame_ = Clock::now();
  receiver_.frame({Ref<GstBuffer>::share(frame), std::move(caps), last_frame_, number_});
}

void Connection::keep_pace(GstBuffer* frame) {
  const Clock::time_point now = Clock::now();
  Clock::time_point due = next_due_;
  if (GST_BUFFER_PTS_IS_VALID(frame)) {
    const Duration stamp(GST_BUFFER_PTS(frame));
    // A gap in the recording is not waited out, and time that was lost is not made up for.
    if (!time_zero_ || std::chrono::abs(*time_zero_ + stamp - std::max(now, next_due_)) > 500ms)
      time_zero_ = std::max(now, next_due_) - stamp;
    due = *time_zero_ + stamp;
  }
  rest(stop_, due - now);
  next_due_ = std::max(due, now) +
              (GST_BUFFER_DURATION_IS_VALID(frame) ? Duration(GST_BUFFER_DURATION(frame)) : kUsualFrameTime);
}

void Connection::check_progress(Duration patience) const {
  const Clock::time_point now = Clock::now();
  const Duration without_frame = now - last_frame_.load();
  if (gave_frames_ && std::min<Duration>(without_frame, now - last_packet_.load()) > patience)
    throw std::runtime_error("The source has stalled. Check the camera and the network.");
  if (std::min<Duration>(without_frame, now - intake().last_request()) >
      std::max(kLongestWithoutFrame, patience))
    throw std::runtime_error(
        "The source gives no pictures. Check that the camera streams, with a key frame every few seconds.");
}

}  // namespace beltvision::cli
