#include "belt/line/labels.hpp"
#include "belt/line/model.hpp"
#include "elements/base/result_writer.hpp"
#include "elements/base/tensor_input.hpp"
#include "elements/base/transform.hpp"
#include "elements/elements.hpp"
#include "elements/memory/staging.hpp"
#include "elements/meta/standard_metas.hpp"
#include "kernels/rbox/yolo.hpp"
#include "network/network.hpp"
#include "support/text.hpp"

namespace beltvision {

template <>
struct EnumProperty<YoloLayout> {
  static constexpr const char* kName = "BeltvisionTensorLayout";
  static constexpr std::array kValues{
      enum_value(YoloLayout::automatic, "auto", "Told from the tensor's shape"),
      enum_value(YoloLayout::channels_first, "channels-first",
                 "YOLO v8 and 11: [1, 4 + classes + 1, anchors]"),
      enum_value(YoloLayout::channels_last, "channels-last",
                 "The same, transposed: [1, anchors, 4 + classes + 1]"),
      enum_value(YoloLayout::end_to_end, "end-to-end", "YOLO26: [1, boxes, 7]"), GEnumValue{}};
};

template <>
struct EnumProperty<YoloTask> {
  static constexpr const char* kName = "BeltvisionTensorTask";
  static constexpr std::array kValues{
      enum_value(YoloTask::automatic, "auto",
                 "Told from the network's metadata, the labels or the tensor's shape"),
      enum_value(YoloTask::obb, "obb", "Rotated boxes, with the angle last"),
      enum_value(YoloTask::detect, "detect", "Upright boxes"), GEnumValue{}};
};

namespace {

class RboxNms final : public Processor {
 public:
  static constexpr ElementInfo kInfo{
      "rboxnms", "BeltvisionNms", "Rotated box NMS", "Filter/Analyzer/Video",
      "Removes duplicate rotated boxes by exact greedy non-maximum suppression"};

  struct Settings : DeviceSettings, ResultSettings {
    Overridable<double> iou_threshold{0.3}, score_threshold{0.25};
    bool class_agnostic = false, export_metas = false;
    int max_boxes = 0, input_width = 0, input_height = 0;
    std::string tensor_id, labels;
    YoloLayout tensor_layout = YoloLayout::automatic;
    YoloTask task = YoloTask::automatic;
  };

  static PropertyTable<Settings> properties() {
    return ResultSettings::with_properties<Settings>({
        {"iou-threshold",
         "A box goes if its IoU with a better one is above this (unset: 0.45 for a tensor, 1 if end to end)",
         &Settings::iou_threshold,
         {.max = 1, .live = true}},
        {"score-threshold",
         "Boxes with a lower score go first (unset: all of cudacohog's stay)",
         &Settings::score_threshold,
         {.min = kLowestScore, .max = 1e9, .live = true}},
        {"class-agnostic",
         "Boxes of different classes remove each other too",
         &Settings::class_agnostic,
         {.live = true}},
        {"max-boxes", "How many of the best boxes to keep (0: all)", &Settings::max_boxes, {.live = true}},
        {"tensor-id", "The YOLO tensor to decode (unset: cudacohog's boxes, or the only tensor)",
         &Settings::tensor_id},
        {"tensor-layout", "How the tensor is laid out", &Settings::tensor_layout},
        {"task", "Whether the tensor's boxes are rotated or upright", &Settings::task},
        {"labels",
         "The tensor's class names, with commas between them, or a file with one a line (unset: the "
         "network's)",
         &Settings::labels},
        {"input-width",
         "The width into which the frame was fitted for the network (0: cudainfer's, or the frame's)",
         &Settings::input_width,
         {.max = kMaxSide}},
        {"input-height",
         "The height into which the frame was fitted for the network (0: cudainfer's, or the frame's)",
         &Settings::input_height,
         {.max = kMaxSide}},
        {"export-metas",
         "Also publish the boxes as ROI metas and GstAnalytics detections",
         &Settings::export_metas,
         {.live = true}},
    });
  }

  explicit RboxNms(const Settings& settings)
      : settings_(settings),
        labels_(labels_in(settings.labels)),
        results_({"rotated-boxes", "boxes", "box"}, settings) {
    refuse_same_file(settings.location, settings.labels);
  }

  void configure(const Stream& stream) override {
    if ((settings_.input_width == 0) != (settings_.input_height == 0))
      throw InputError("rboxnms has only one of input-width and input-height. Set both, or neither.");
    stream_ = &stream;
  }

  void process(Frame& frame) override {
    const std::optional<Candidates> candidates = candidates_of(frame);
    if (!candidates) return results_.skip(frame.stream_time());
    // It stays on the side queue that the candidates come from.
    const DevicePtr& home = candidates->list->device();
    const Setup setup{&home->trunk() == stream_->device().get() ? home : stream_->device(),
                      candidates->list->capacity(), settings_.max_boxes};
    if (setup != setup_) {
      nms_ = make_nms(setup.device, setup.capacity, candidates->crowding);
      kept_.clear();
      setup_ = setup;
    }
    const int room = setup.max_boxes > 0 ? std::min(setup.max_boxes, setup.capacity) : setup.capacity;
    const auto kept = kept_.acquire([&] { return DetectionList(setup.device, room); });
    frame.queue_aside(setup.device);
    const SearchHints& hints = *stream_->hints;
    const Thresholds thresholds{
        settings_.iou_threshold.unless(hints.iou_threshold ? hints.iou_threshold : candidates->iou_threshold),
        settings_.score_threshold.unless(candidates->score_threshold)};
    if (std::exchange(thresholds_, thresholds) != thresholds) frame.note_new_values();
    nms_->run(*candidates->list,
              {static_cast<float>(thresholds.iou),
               static_cast<float>(settings_.score_threshold.unless(-INFINITY)), settings_.class_agnostic},
              *kept);
    frame.attach(BoxesMeta{kept, *candidates->classes});
    publish(frame, *kept, *candidates->classes->names);
  }

  void start(GstElement* element, std::atomic<bool>& /*action*/) override { results_.open(element); }
  void end_of_stream() override { results_.end_of_stream(); }

  void fill_in(Settings& in_force) const {
    if (!thresholds_) return;
    in_force.iou_threshold.value = settings_.iou_threshold.unless(thresholds_->iou);
    in_force.score_threshold.value = settings_.score_threshold.unless(thresholds_->score);
  }

 private:
  static constexpr double kLowestScore = -1e9;

  struct Thresholds {
    double iou, score;
    bool operator==(const Thresholds&) const = default;
  };
  struct Candidates {
    const DetectionList* list;
    const ItemClasses* classes;
    Crowding crowding;
    std::optional<double> iou_threshold, score_threshold;  // that suit their source
  };

  struct Setup {
    DevicePtr device;
    int capacity = 0, max_boxes = 0;
    bool operator==(const Setup&) const = default;
  };

  static std::vector<std::string> labels_in(const std::string& text) {
    std::error_code ignored;
    const bool is_file =
        std::filesystem::is_regular_file(text, ignored) ||
        (text.find_first_of(",;") == std::string::npos && text.find_first_of("./") != std::string::npos);
    std::vector<std::string> labels = is_file ? load_class_names(text) : split(text, ",;");
    if (is_file && (labels.empty() || text.ends_with(".yaml") || text.ends_with(".yml")))
      throw InputError("{} is no list of labels. Give a text file with one class name a line.", text);
    return labels;
  }

  std::optional<Candidates> candidates_of(Frame& frame) {
    const DevicePtr& device = stream_->device();
    const auto* found = frame.find<CandidatesMeta>();
    if (found != nullptr && settings_.tensor_id.empty())
      return Candidates{&staged_.on(device, *found->list), &found->classes, found->crowding, std::nullopt,
                        kLowestScore};
    const auto may_hold_boxes = [](const Tensor& tensor) {
      return !tensor.network || tensor.output->holds_boxes;
    };
    if (const Tensor* tensor = tensors_.take(frame, device, settings_.tensor_id, may_hold_boxes))
      return decode(frame, *tensor);
    if (!tensors_.has_had_one() && !has_had_network_) require_a_source(frame);
    return std::nullopt;
  }

  // A chain may have no model at all, or a network that finds only lines.
  void require_a_source(const Frame& frame) {
    if (const auto* meta = frame.find<TensorsMeta>()) {
      for (const Tensor& tensor : meta->tensors) tensor.network->require_known_output();
      has_had_network_ = true;
    } else if (const auto& model = stream_->hints->model; model && is_network(model->path())) {
      throw InputError("The model {} is a network. Put cudainfer before rboxnms, and after cudawarp.",
                       model->path().string());
    } else if (!settings_.tensor_id.empty() || frame.find<FeaturesMeta>() == nullptr) {
      throw InputError(
          "rboxnms got frames without candidate boxes. Put cudacohog or cudainfer before it and after any "
          "cudawarp, or attach a YOLO tensor.");
    }
  }

  Candidates decode(Frame& frame, const Tensor& tensor) {
    const Network* network = tensor.network.get();
    const bool ready_made = tensor.classes.names != nullptr;
    const ClassNames& own_names = network != nullptr ? network->classes : tensor.classes.names;
    const std::vector<std::string>& names = own_names && labels_.empty() ? *own_names : labels_;
    const YoloTask task =
        settings_.task == YoloTask::automatic && network != nullptr ? network->yolo_task() : settings_.task;
    const YoloOutput output = ready_made ? YoloOutput(tensors_.view(), YoloLayout::end_to_end)
                                         : YoloOutput(tensors_.view(), settings_.tensor_layout, task,
                                                      static_cast<int>(names.size()));
    name_classes(output, names, own_names);
    tensor_classes_.upright = output.upright() ? ~0U : tensor.classes.upright;
    if (output.task_is_a_guess() && !std::exchange(told_of_guess_, true)) {
      post_warning(
          stream_->element, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
          "Nothing says whether the tensor's boxes are rotated, so its last channel is read as an angle. "
          "Set task to obb or detect, or set labels.");
    }

    const Size picture = stream_->input.size();
    const Size input = settings_.input_width > 0 ? Size{settings_.input_width, settings_.input_height}
                       : network != nullptr      ? network->picture.size
                                                 : picture;
    if (decoded_.device() != stream_->device() || decoded_.capacity() < output.anchors())
      decoded_ = DetectionList(stream_->device(), output.anchors());
    const double threshold = settings_.score_threshold.unless(stream_->hints->score_threshold.value_or(
        ready_made ? kLowestScore : settings_.score_threshold.value));
    output.decode(frame.queue(), static_cast<float>(threshold), input, picture, decoded_,
                  static_cast<int>(tensor_classes_.names->size()) - 1, true);
    return {&decoded_, &tensor_classes_, Crowding::full, output.usual_iou_threshold(), threshold};
  }

  // Without names, classes go by number. An end-to-end tensor does not tell how many it has, so any that lie
  // past the labels share one more.
  void name_classes(const YoloOutput& output, const std::vector<std::string>& given, const ClassNames& own) {
    const bool open_ended = output.end_to_end() && !labels_.empty();
    const size_t count = output.end_to_end() && !given.empty() ? given.size() + (open_ended ? 1 : 0)
                                                               : static_cast<size_t>(output.classes());
    if (!given.empty() && !output.end_to_end() && given.size() != count) {
      throw InputError(
          "There are {} labels, and the tensor has {} classes. Give one for each, or set tensor-layout and "
          "task.",
          given.size(), count);
    }
    const bool same_names = own == named_by_ || (own && named_by_ && *own == *named_by_);
    if (same_names && tensor_classes_.names && tensor_classes_.names->size() == count) return;
    std::vector<std::string> names;
    names.reserve(count);
    for (const std::string& name : given)
      names.emplace_back(g_strstrip(Owned<char>(g_utf8_make_valid(name.c_str(), -1)).get()));
    while (names.size() < count) names.push_back(open_ended ? "unlabelled" : std::to_string(names.size()));
    tensor_classes_ = {std::make_shared<std::vector<std::string>>(std::move(names))};
    named_by_ = own;
  }

  void publish(Frame& frame, const DetectionList& kept, const std::vector<std::string>& names) {
    const bool wanted = results_.start(frame.stream_time());
    if (!wanted && !settings_.export_metas) return;
    kept.device()->deliver({reader_.start(kept)});
    frame.wait();
    const std::span<const Detection> boxes = reader_.finish(*stream_->device());
    if (settings_.export_metas) {
      for (const Detection& found : boxes)
        exporter_.add({found.box, found.score, names.at(found.label).c_str()});
      exporter_.publish(frame.buffer(), stream_->input.size());
    }
    if (!wanted) return;
    for (const auto& [box, score, label, index] : boxes) {
      results_.add({{"class", names.at(label).c_str()},
                    {"score", score},
                    {"cx", box.x},
                    {"cy", box.y},
                    {"w", box.w},
                    {"h", box.h},
                    {"angle", box.angle}});
    }
    results_.finish(stream_->element);
  }

  const Settings& settings_;
  const Stream* stream_ = nullptr;
  std::vector<std::string> labels_;
  ClassNames named_by_;  // the tensor's own names, of which tensor_classes_ were made
  bool told_of_guess_ = false, has_had_network_ = false;
  TensorInput tensors_;
  DetectionList decoded_;
  ItemClasses tensor_classes_;
  Staging<DetectionList> staged_;
  Setup setup_;
  std::optional<Thresholds> thresholds_;
  std::unique_ptr<Nms> nms_;
  Recycler<DetectionList> kept_;
  DetectionReader reader_;
  MetaExporter exporter_;
  ResultWriter results_;
};

}  // namespace

bool register_rboxnms(GstPlugin* plugin) { return register_processor<RboxNms>(plugin); }

}  // namespace beltvision
