#include "belt/model.hpp"
#include "elements/base/transform.hpp"
#include "elements/elements.hpp"

namespace beltvision {
namespace {

class CudaCohog final : public Processor {
 public:
  static constexpr ElementInfo kInfo{
      "cudacohog", "BeltvisionCohog", "CoHOG features and item candidates", "Filter/Analyzer/Video",
      "Finds gradient orientation and strength and, with a model, rotated item candidates"};

  struct Settings : DeviceSettings {
    std::string model;
    Overridable<double> score_threshold{0.5};
    int min_gradient = cohog::kDefaultMinGradient;
  };

  static PropertyTable<Settings> properties() {
    return {
        {"model", "The item model (unset: the configuration's, if it names one)", &Settings::model},
        {"score-threshold",
         "The least score of a candidate (unset: the model's own)",
         &Settings::score_threshold,
         {.max = 1, .live = true}},
        {"min-gradient",
         "A weaker gradient has no orientation; a model keeps the value that it was taught with",
         &Settings::min_gradient,
         {.max = 1000, .live = true}},
    };
  }

  explicit CudaCohog(const Settings& settings) : settings_(settings), named_model_(settings.model) {
    load(named_model_);
  }

  void configure(const Stream& stream) override {
    stream_ = &stream;
    features_.clear();
    candidates_.clear();
    scanner_.reset();
    if (named_model_.empty()) load(stream.geometry.config ? stream.geometry.config->model : Path());
    if (model_)
      scanner_.emplace(stream.device(), stream.input.size(), model_->scale_for(stream.view()),
                       model_->templates);
  }

  void process(Frame& frame) override {
    const DevicePtr& device = stream_->device();
    const ConstPlane luma = frame.luma();
    const auto features = features_.acquire([&] {
      return Features{{device, luma.size()}, {device, luma.size()}};
    });
    gradient(frame.queue(), luma, settings_.min_gradient, features->bins.luma(), features->strength.luma());
    frame.attach(FeaturesMeta{features});
    if (!scanner_) return;

    const auto candidates = candidates_.acquire([&] { return DetectionList(device, scanner_->capacity()); });
    scanner_->run(luma, static_cast<float>(settings_.score_threshold.unless(model_->threshold)), *candidates);
    frame.attach(CandidatesMeta{candidates, classes_});
  }

 private:
  void load(const Path& path) {
    if (path == loaded_) return;
    model_ = path.empty() ? std::nullopt : std::optional(load_model(path));
    loaded_ = path;
    if (!model_) return;
    classes_ = {std::make_shared<std::vector<std::string>>(model_->class_names)};
    for (size_t i = 0; i < model_->class_names.size(); ++i)
      classes_.oriented |= model_->templates.classes[i].oriented ? 1U << i : 0;
  }

  const Settings& settings_;
  const Stream* stream_ = nullptr;
  Path named_model_, loaded_;
  std::optional<Model> model_;
  ItemClasses classes_;
  std::optional<ItemScanner> scanner_;
  Recycler<Features> features_;
  Recycler<DetectionList> candidates_;
};

}  // namespace

bool register_cudacohog(GstPlugin* plugin) { return register_processor<CudaCohog>(plugin); }

}  // namespace beltvision
