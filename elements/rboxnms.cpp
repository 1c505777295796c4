#include "elements/base/transform.hpp"
#include "elements/elements.hpp"
#include "elements/memory/staging.hpp"
#include "kernels/rbox/nms.hpp"

namespace beltvision {
namespace {

class RboxNms final : public Processor {
 public:
  static constexpr ElementInfo kInfo{
      "rboxnms", "BeltvisionNms", "Rotated box NMS", "Filter/Analyzer/Video",
      "Removes duplicate rotated boxes by exact greedy non-maximum suppression"};

  struct Settings : DeviceSettings, MessageSettings<false> {
    double iou_threshold = 0.3;
    double score_threshold = 0;
    bool class_agnostic = false;
    int max_boxes = 0;
  };

  static PropertyTable<Settings> properties() {
    return Settings::MessageSettings::with_properties<Settings>({
        {"iou-threshold",
         "A box goes if its IoU with a better one is above this",
         &Settings::iou_threshold,
         {.max = 1, .live = true}},
        {"score-threshold",
         "Boxes with a lower score go first",
         &Settings::score_threshold,
         {.max = 1, .live = true}},
        {"class-agnostic",
         "Boxes of different classes remove each other too",
         &Settings::class_agnostic,
         {.live = true}},
        {"max-boxes", "How many of the best boxes to keep (0: all)", &Settings::max_boxes, {.live = true}},
    });
  }

  explicit RboxNms(const Settings& settings) : settings_(settings) {}

  void configure(const Stream& stream) override {
    stream_ = &stream;
    capacity_ = 0;
  }

  void process(Frame& frame) override {
    const auto* found = frame.find<CandidatesMeta>();
    if (found == nullptr) {
      if (frame.find<FeaturesMeta>() != nullptr) return;  // cudacohog has no model
      throw InputError("rboxnms got frames without candidate boxes. Put cudacohog before it.");
    }
    const DevicePtr& device = stream_->device();
    const DetectionList& candidates = staged_.on(device, *found->list);
    if (candidates.capacity() != capacity_) {
      capacity_ = candidates.capacity();
      nms_ = make_nms(device, capacity_);
      kept_.clear();
    }
    const int room = settings_.max_boxes > 0 ? std::min(settings_.max_boxes, capacity_) : capacity_;
    const auto kept = kept_.acquire([&] { return DetectionList(device, room); });
    frame.queue();
    nms_->run(candidates,
              {static_cast<float>(settings_.iou_threshold), static_cast<float>(settings_.score_threshold),
               settings_.class_agnostic},
              *kept);
    frame.attach(BoxesMeta{kept, found->classes});
    if (settings_.post_messages && timer_.due(frame.stream_time(), settings_.message_interval)) {
      post(frame, *kept, *found->classes.names);
    }
  }

 private:
  void post(Frame& frame, const DetectionList& kept, const std::vector<std::string>& names) {
    reader_.start(frame.queue(), kept);
    frame.wait();
    StructureArray list;
    for (const auto& [box, score, label, index] : reader_.finish(*stream_->device())) {
      list.append(gst_structure_new("box", "class", G_TYPE_STRING, names.at(label).c_str(), "score",
                                    G_TYPE_DOUBLE, score, "cx", G_TYPE_DOUBLE, box.x, "cy", G_TYPE_DOUBLE,
                                    box.y, "w", G_TYPE_DOUBLE, box.w, "h", G_TYPE_DOUBLE, box.h, "angle",
                                    G_TYPE_DOUBLE, box.angle, nullptr));
    }
    post_result(stream_->element, list.as_message("rotated-boxes", "boxes", frame.stream_time()));
  }

  const Settings& settings_;
  const Stream* stream_ = nullptr;
  int capacity_ = 0;
  std::unique_ptr<Nms> nms_;
  Staging<DetectionList> staged_;
  Recycler<DetectionList> kept_;
  DetectionReader reader_;
  MessageTimer timer_;
};

}  // namespace

bool register_rboxnms(GstPlugin* plugin) { return register_processor<RboxNms>(plugin); }

}  // namespace beltvision
