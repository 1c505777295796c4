#include <algorithm>

#include "belt/record/annotation.hpp"
#include "elements/base/transform.hpp"
#include "elements/elements.hpp"
#include "elements/memory/staging.hpp"
#include "elements/meta/belt_metas.hpp"
#include "kernels/draw/draw.hpp"
#include "kernels/draw/marks.hpp"

namespace beltvision {
namespace {

class BeltOverlay final : public Processor {
 public:
  static constexpr ElementInfo kInfo{"beltoverlay", "BeltvisionOverlay", "Overlay of results",
                                     "Filter/Editor/Video",
                                     "Draws a frame's lines, boxes and belt record on it"};

  static constexpr int kStages = 1;

  struct Settings : DeviceSettings, FlightSettings, AnnotationParts {
    Overridable<bool> lines{true};
  };

  static PropertyTable<Settings> properties() {
    return FlightSettings::with_properties<Settings>({
        {"draw-edges",
         "Draw the edges, and where they were at calibration",
         &Settings::edges,
         {.live = true}},
        {"draw-lines",
         "Draw cudahough's lines (unset: unless the frame has beltmonitor's record)",
         &Settings::lines,
         {.live = true}},
        {"draw-items", "Draw beltmonitor's items, or else rboxnms's boxes", &Settings::items, {.live = true}},
        {"draw-labels", "Write class, id and score above each of those", &Settings::labels, {.live = true}},
        {"draw-text", "Write the state, the drift and the number of items", &Settings::text, {.live = true}},
    });
  }

  explicit BeltOverlay(const Settings& settings) : settings_(settings) {}

  void configure(const Stream& stream) override {
    stream_ = &stream;
    hints_ = WarpHints::from(stream.hints);
  }

  [[nodiscard]] FlightSettings flight_settings() const override { return settings_; }

  void process(Frame& frame) override {
    const auto* record = frame.find<RecordMeta>();
    const auto* lines = frame.find<LinesMeta>();
    const auto* boxes = frame.find<BoxesMeta>();
    // Later frames may have none, since a network may skip some.
    has_had_results_ = has_had_results_ || record != nullptr || lines != nullptr || boxes != nullptr;
    if (!has_had_results_) {
      throw InputError(
          "beltoverlay got frames without results. Put beltmonitor, cudahough or rboxnms before it and after "
          "any "
          "cudawarp.");
    }
    if (std::exchange(has_record_, record != nullptr) != (record != nullptr)) frame.note_new_values();
    auto& [strokes, canvas] = drawings_.at(frame.place());
    strokes.clear();
    if (record != nullptr) annotate(*record->record, hints_->view, settings_, strokes);
    const auto of_record = std::ssize(strokes);
    add_findings(frame, draws_lines() ? lines : nullptr, settings_.items && !has_record_ ? boxes : nullptr,
                 strokes);
    std::rotate(strokes.begin(), strokes.begin() + of_record, strokes.end());  // the record lies on top
    if (strokes.empty()) return;
    canvas = frame.canvas();
    frame.defer();
  }

  void resume(Frame& frame, int /*stage*/) override {
    const auto& [strokes, canvas] = drawings_.at(frame.place());
    if (!canvas.on_device) return host_painter_.paint(strokes, canvas.image);
    std::optional<Painter>& painter = device_painters_[frame.is_in_flight() ? 1 : 0];
    if (const Device& device = frame.queue(); !painter || painter->device().get() != &device)
      painter.emplace(frame.device());
    painter->paint(strokes, canvas.image);
  }

  void fill_in(Settings& in_force) const { in_force.lines.value = draws_lines(); }

 private:
  struct Drawing {
    std::vector<Stroke> strokes;
    Frame::Canvas canvas{};
  };

  // A record's edges and items are what the monitor has made of the lines and boxes.
  [[nodiscard]] bool draws_lines() const { return settings_.lines.unless(!has_record_); }

  // The strokes are made on the host, so both lists come there in one wait. Either may be null.
  void add_findings(Frame& frame, const LinesMeta* lines, const BoxesMeta* boxes,
                    std::vector<Stroke>& strokes) {
    if (lines == nullptr && boxes == nullptr) return;
    const DevicePtr& device = stream_->device();
    Parcels parcels;
    if (lines != nullptr) {
      const Array<Line>& found = staged_lines_.on(device, *lines->lines);
      if (host_lines_.device() != device || host_lines_.size() != found.size())
        host_lines_ = Array<Line>(device, found.size(), Place::host);
      parcels[0] = {host_lines_.data(), found.data(), found.bytes()};
    }
    if (boxes != nullptr) parcels[1] = reader_.start(staged_boxes_.on(device, *boxes->list));
    frame.join();
    frame.queue().deliver(parcels);
    frame.wait();
    if (lines != nullptr) add_lines(strokes, {host_lines_.data(), host_lines_.size()}, stream_->input.size());
    if (boxes != nullptr) add_boxes(reader_.finish(*device), *boxes->classes.names, strokes);
  }

  // The best come first in the list, and are drawn last.
  void add_boxes(std::span<const Detection> boxes, const std::vector<std::string>& names,
                 std::vector<Stroke>& strokes) const {
    const Size size = stream_->input.size();
    for (size_t i = std::min(boxes.size(), kMaxDrawnBoxes); i-- > 0;)
      add_box(strokes, boxes[i].box, boxes[i].label, size);
    for (size_t i = settings_.labels ? std::min(boxes.size(), kMaxLabels) : 0; i-- > 0;) {
      const Detection& found = boxes[i];
      add_label(strokes, found.box, {found.label, names.at(found.label), found.score}, size);
    }
  }

  const Settings& settings_;
  const Stream* stream_ = nullptr;
  bool has_had_results_ = false, has_record_ = false;
  Staging<Array<Line>> staged_lines_;
  Staging<DetectionList> staged_boxes_;
  Array<Line> host_lines_;
  DetectionReader reader_;
  std::shared_ptr<const WarpHints> hints_;
  std::array<Drawing, kMaxFramesInFlight> drawings_;
  std::array<std::optional<Painter>, 2>
      device_painters_;  // on the chain's queue, and on that of frames in flight
  Painter host_painter_{open_cpu()};
};

}  // namespace

bool register_beltoverlay(GstPlugin* plugin) { return register_processor<BeltOverlay>(plugin); }

}  // namespace beltvision
