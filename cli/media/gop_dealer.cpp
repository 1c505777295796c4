#include "cli/media/gop_dealer.hpp"

#include <gst/video/video.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <future>
#include <memory>

#include "cli/media/decoders.hpp"
#include "cli/media/gop_syntax.hpp"
#include "cli/media/nvdec_card.hpp"
#include "elements/base/bins.hpp"
#include "elements/coding/coding_watch.hpp"
#include "elements/memory/video_frames.hpp"

namespace beltvision::cli {
namespace {

// In pictures. Short GOPs are joined, since a decoder stalls at the end of each run.
constexpr size_t kShortestRun = 16, kLongestRun = 1000;
// These hold finished runs, while the others keep the engines busy.
constexpr int kSpareDecoders = 3;
// NVDEC decodes so many pixels in the 60 ms that its driver takes to start and to stop a decoder.
constexpr double kPixelsADecoderCosts = 1e8;
constexpr int kMostRunsWasted = 8;  // in a row

GstDebugCategory* dealer_category() {
  static GstDebugCategory* const kCategory = [] {
    GstDebugCategory* category = nullptr;
    GST_DEBUG_CATEGORY_INIT(category, "beltdecoders", 0, "How a recording is dealt out to decoders");
    return category;
  }();
  return kCategory;
}

bool has_pts(const Ref<GstBuffer>& buffer) { return GST_BUFFER_PTS_IS_VALID(buffer.get()); }

// Packets from one IDR picture up to another, and what a side decoder made of them.
struct Run {
  Buffers packets;
  bool is_counted = false;  // the stream states no times of showing, so a decoder adds up the durations
  std::unique_ptr<SideCoder> decoder;
  Buffers pictures;  // one for each packet, or none
  std::future<void> work;

  void decode(const GopSyntax& syntax, const SideCoder::Setup& setup) {
    const std::optional<Buffers> input = syntax.standing_alone(packets);
    if (!input) return;
    if (!decoder) decoder = std::make_unique<SideCoder>(setup);
    pictures = decoder->code(*input).value_or(Buffers());
    const auto out_of_order = [&](const auto& a, const auto& b) {
      return !is_counted && (!has_pts(b) || GST_BUFFER_PTS(b.get()) <= GST_BUFFER_PTS(a.get()));
    };
    if (pictures.size() == packets.size() &&
        std::ranges::none_of(pictures, is_damaged, &Ref<GstBuffer>::get) &&
        std::ranges::adjacent_find(pictures, out_of_order) == pictures.end())
      return;
    pictures.clear();
    decoder.reset();
  }

  // Waits for the work. If that threw, the pipeline's own decoder will meet the cause.
  [[nodiscard]] bool is_decoded() const {
    if (work.valid()) work.wait();
    return !pictures.empty();
  }

  [[nodiscard]] bool starts_after(GstClockTime time) const {
    return is_counted || GST_BUFFER_PTS(pictures.front().get()) > time;
  }
};

class GopDealer {
 public:
  GopDealer(GstElement* decoder, Decoders wanted, std::atomic<bool>& has_dealt)
      : decoder_(decoder), wanted_(wanted), has_dealt_(has_dealt) {}

  GstPadProbeReturn on_input(GstPadProbeInfo& info) {
    if (feeding_) return GST_PAD_PROBE_OK;
    flow_ = GST_FLOW_OK;
    if (GST_IS_EVENT(info.data)) {
      follow(GST_PAD_PROBE_INFO_EVENT(&info));
      return GST_PAD_PROBE_OK;
    }
    take(Ref<GstBuffer>::share(GST_PAD_PROBE_INFO_BUFFER(&info)));
    gst_buffer_unref(GST_PAD_PROBE_INFO_BUFFER(&info));
    GST_PAD_PROBE_INFO_FLOW_RETURN(&info) = flow_;
    return GST_PAD_PROBE_HANDLED;
  }

  // Each decoder counts only its own pictures' durations, so their times are moved to join on.
  void on_output(GstPadProbeInfo& info) {
    GstBuffer* picture = GST_PAD_PROBE_INFO_BUFFER(&info);
    if (!is_side_turn_) --pictures_owed_;
    if (!GST_BUFFER_PTS_IS_VALID(picture)) return;
    if (std::exchange(joins_on_, false) && GST_BUFFER_DURATION_IS_VALID(picture))
      shift_ = latest_ + GST_BUFFER_DURATION(picture) - GST_BUFFER_PTS(picture);
    latest_ = GST_BUFFER_PTS(picture) + shift_;
    if (shift_ != 0) GST_BUFFER_PTS(writable_buffer(info)) = latest_;
  }

 private:
  // What holds from one event to the next.
  struct Plan {
    SideCoder::Setup setup;
    size_t decoders, pictures_ahead;
    double pixels;  // of a picture
    size_t longest_run = 1;
    size_t worth = 0;  // never falls, or a varying bit rate would stop and start decoders
  };

  [[nodiscard]] GstPad* sink() const { return GST_VIDEO_DECODER_SINK_PAD(decoder_); }
  [[nodiscard]] bool flows() const { return flow_ == GST_FLOW_OK || flow_ == GST_FLOW_EOS; }
  void log(GstDebugLevel level, const std::string& text) const {
    GST_CAT_LEVEL_LOG(dealer_category(), level, decoder_, "%s", text.c_str());
  }

  // Tags come all the time, and may overtake pictures.
  void follow(GstEvent* event) {
    if (!GST_EVENT_IS_SERIALIZED(event) || GST_EVENT_TYPE(event) == GST_EVENT_TAG) return;
    pass_all(GST_EVENT_TYPE(event) == GST_EVENT_EOS);
    if (flow_ < GST_FLOW_EOS) GST_ELEMENT_FLOW_ERROR(decoder_, flow_);  // an event cannot take it upstream
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS) return;
    if (GstCaps* caps = nullptr; GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
      gst_event_parse_caps(event, &caps);
      syntax_ = GopSyntax::of(caps);
    }
    plan_.reset();
    idle_.clear();
  }

  void take(Ref<GstBuffer> packet) {
    had_pts_ |= has_pts(packet);
    ++packets_read_;
    bytes_read_ += gst_buffer_get_size(packet.get());
    const GopSyntax::Packet facts =
        syntax_ && !is_given_up_ ? syntax_->read(packet.get()) : GopSyntax::Packet();
    // The main decoder must see each change, and the open run must not get the new parameters.
    if (facts.changes_parameters) open_may_go_ = false;
    if (plan_ && facts.is_idr && (open_.size() >= kShortestRun || !open_may_go_)) {
      close_run(open_may_go_);
      open_may_go_ = !facts.changes_parameters;
      is_too_long_ = false;
    }
    if (!plan_ || is_given_up_ || is_too_long_) {
      pass_all(false);
      const int64_t owed = pictures_owed_;
      feed(std::move(packet));
      if (!plan_ && !is_given_up_ && pictures_owed_ <= owed && flow_ == GST_FLOW_OK) make_plan();
      return;
    }
    open_.push_back(std::move(packet));
    is_too_long_ = open_.size() >= std::min(kLongestRun, plan_->pictures_ahead / 2);
    if (is_too_long_) open_may_go_ = false;
  }

  // Once a picture has come, the decoder has settled its caps.
  void make_plan() {
    SideCoder::Setup setup(decoder_, std::string(factory_name(decoder_)));
    setup.segment = GST_VIDEO_DECODER_INPUT_SEGMENT(decoder_);
    const bool on_card = is_nvdec(setup.description) && setup.cuda_context() != nullptr;
    const NvdecCard card = on_card ? NvdecCard::of(setup.cuda_context()) : NvdecCard();
    const int engines = ceil_div(card.engines, wanted_.shared_by);
    const size_t decoders = wanted_.count > 0 ? wanted_.count : engines > 1 ? engines + kSpareDecoders : 1;
    is_given_up_ = !syntax_ || decoders < 2;
    if (is_given_up_) return log(GST_LEVEL_INFO, "one decoder does all");
    const VideoFormat format(setup.output.get());
    const size_t bytes =
        format.cuda_memory ? std::min(kCardBytesAhead, card.free_bytes / 4) : kHostBytesAhead;
    plan_ = {std::move(setup), decoders, bytes / wanted_.shared_by / format.info.size,
             1.0 * format.info.width * format.info.height};
    log(GST_LEVEL_INFO, fmt::format("up to {} side decoders for {} engines, and {} pictures ahead", decoders,
                                    card.engines, plan_->pictures_ahead));
  }

  // With n decoders a file takes its decoding time over n, and their cost times n.
  [[nodiscard]] size_t decoders_worth_starting() const {
    if (wanted_.count > 0) return plan_->decoders;
    const double pictures = static_cast<double>(wanted_.file_bytes) / static_cast<double>(bytes_read_) *
                            static_cast<double>(packets_read_);
    return std::min(plan_->decoders,
                    static_cast<size_t>(std::sqrt(pictures * plan_->pixels / kPixelsADecoderCosts)));
  }

  void close_run(bool may_deal) {
    if (open_.empty()) return;
    Buffers packets = std::exchange(open_, {});
    // A decoder takes missing times from the last key frame that had one, which a side decoder has not seen.
    const bool is_counted = !had_pts_;
    may_deal &= is_counted || has_pts(packets.front());
    const size_t worth = plan_->worth = std::max(plan_->worth, decoders_worth_starting());
    may_deal &= wanted_.count > 0 || worth >= kSpareDecoders;
    // A decoder's pool keeps the memory of its longest run.
    if (may_deal) plan_->longest_run = std::max(plan_->longest_run, packets.size());
    const size_t decoders = std::max<size_t>(std::min(plan_->pictures_ahead / plan_->longest_run, worth), 2);
    while (runs_.size() >= decoders) pass_run(false);
    idle_.resize(std::min(idle_.size(), decoders - runs_.size()));

    Run& run = runs_.emplace_back(Run{std::move(packets), is_counted});
    if (!may_deal || !flows()) return;
    if (!idle_.empty()) {
      run.decoder = std::move(idle_.back());
      idle_.pop_back();
    }
    run.work = std::async(std::launch::async,
                          [&run, syntax = *syntax_, &setup = plan_->setup] { run.decode(syntax, setup); });
  }

  // The last picture of a file may be cut short, and is then patched from the one before.
  void pass_all(bool is_end) {
    close_run(is_end && open_may_go_ && open_.size() > 1);
    open_may_go_ = false;
    while (!runs_.empty()) pass_run(is_end);
  }

  void pass_run(bool is_end) {
    Run& run = runs_.front();
    const bool is_decoded = run.is_decoded();
    const bool is_used = is_decoded && flows() && ends_well(is_end) && can_take_over(run);
    if (is_used || is_side_turn_) {
      shift_ = 0;
      joins_on_ = run.is_counted;
    }
    is_side_turn_ = is_used;
    if (is_used) has_dealt_ = true;
    log(GST_LEVEL_DEBUG,
        fmt::format("{} pictures by {} decoder", run.packets.size(), is_used ? "a side" : "the main"));
    for (Ref<GstBuffer>& buffer : is_used ? run.pictures : run.packets) {
      if (!is_used) {
        feed(std::move(buffer));
      } else if (flows()) {
        flow_ = gst_pad_push(GST_VIDEO_DECODER_SRC_PAD(decoder_), buffer.release());
      }
    }
    if (is_used) runs_wasted_ = 0;
    if (!is_used && run.work.valid() && ++runs_wasted_ == kMostRunsWasted) is_given_up_ = true;
    if (run.decoder) idle_.push_back(std::move(run.decoder));
    runs_.pop_front();
  }

  // Whether what follows the first run needs nothing of it, not even to paint over a loss.
  [[nodiscard]] bool ends_well(bool is_end) const {
    if (runs_.size() == 1) return is_end;
    const Run& run = runs_[0];
    const Run& next = runs_[1];
    return next.is_decoded() && next.is_counted == run.is_counted &&
           next.starts_after(GST_BUFFER_PTS(run.pictures.back().get()));
  }

  // A picture that the main decoder has dropped, or still holds, has a say in the times of the next.
  bool can_take_over(const Run& run) {
    if (!is_side_turn_) {
      drain_decoder(sink());
      GstVideoCodecFrame* held = gst_video_decoder_get_oldest_frame(GST_VIDEO_DECODER(decoder_));
      if (held != nullptr) gst_video_codec_frame_unref(held);
      if (std::exchange(pictures_owed_, 0) != 0 || held != nullptr) return false;
    }
    const Ref caps(gst_pad_get_current_caps(GST_VIDEO_DECODER_SRC_PAD(decoder_)));
    return caps && gst_caps_is_equal(caps.get(), plan_->setup.output.get()) && run.starts_after(latest_);
  }

  void feed(Ref<GstBuffer> packet) {
    if (!flows()) return;
    if (has_pts(packet)) shift_ = 0;
    ++pictures_owed_;
    feeding_ = true;
    flow_ = gst_pad_chain(sink(), packet.release());
    feeding_ = false;
  }

  GstElement* decoder_;
  Decoders wanted_;
  std::atomic<bool>& has_dealt_;
  std::optional<GopSyntax> syntax_;
  std::optional<Plan> plan_;
  std::vector<std::unique_ptr<SideCoder>> idle_;
  std::deque<Run> runs_;  // after the plan, which their work reads
  Buffers open_;          // the run that is being read
  bool open_may_go_ = false, is_too_long_ = false, is_given_up_ = false, had_pts_ = false;
  bool feeding_ = false, is_side_turn_ = false, joins_on_ = false;
  int runs_wasted_ = 0;
  size_t packets_read_ = 0, bytes_read_ = 1;
  int64_t pictures_owed_ = 0;  // by the main decoder
  GstClockTime latest_ = 0, shift_ = 0;
  GstFlowReturn flow_ = GST_FLOW_OK;
};

}  // namespace

void deal_out(GstElement* element, Decoders wanted, std::atomic<bool>& has_dealt) {
  // The CPU's decoders use all cores by themselves.
  const bool is_wanted = wanted.count > 1 || (wanted.count == 0 && is_nvdec(factory_name(element)));
  if (!is_wanted || !GST_IS_VIDEO_DECODER(element)) return;
  const auto dealer = std::make_shared<GopDealer>(element, wanted, has_dealt);
  add_probe(GST_VIDEO_DECODER_SINK_PAD(element),
            static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM),
            [dealer](GstPad* /*pad*/, GstPadProbeInfo& info) { return dealer->on_input(info); });
  add_probe(GST_VIDEO_DECODER_SRC_PAD(element), GST_PAD_PROBE_TYPE_BUFFER,
            [dealer](GstPad* /*pad*/, GstPadProbeInfo& info) { dealer->on_output(info); });
}

}  // namespace beltvision::cli
