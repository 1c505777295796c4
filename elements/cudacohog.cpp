#include "belt/line/model.hpp"
#include "elements/base/numbers.hpp"
#include "elements/base/transform.hpp"
#include "elements/elements.hpp"
#include "kernels/cohog/liblinear.hpp"

namespace beltvision {

template <>
struct EnumProperty<Gradient> {
  static constexpr const char* kName = "BeltvisionGradient";
  static constexpr std::array kValues{
      enum_value(Gradient::prewitt, "prewitt", "Prewitt's 3x3 sums"),
      enum_value(Gradient::central, "central", "Central differences, as in libcohog"), GEnumValue{}};
};

namespace {

class CudaCohog final : public Processor {
 public:
  static constexpr ElementInfo kInfo{
      "cudacohog", "BeltvisionCohog", "CoHOG features and item candidates", "Filter/Analyzer/Video",
      "Finds gradient orientation and strength and, with a model, rotated item candidates"};

  struct Settings : DeviceSettings {
    std::string model, scales;
    Overridable<double> score_threshold{0.5};
    Overridable<Gradient> gradient{Gradient::prewitt};
    int bins = cohog::kBins, min_gradient = cohog::kDefaultMinGradient;
    int block_size = DescriptorLayout{}.block_size, blocks_x = DescriptorLayout{}.blocks.width,
        blocks_y = DescriptorLayout{}.blocks.height;
    int stride_x = WindowSearch{}.stride.width, stride_y = WindowSearch{}.stride.height;
    int min_height = WindowSearch{}.min_height, max_height = WindowSearch{}.max_height;
    double scale_factor = WindowSearch{}.scale_factor;
  };

  static PropertyTable<Settings> properties() {
    constexpr PropertyOptions kPixels{.min = 1, .max = kMaxSide};
    return {
        {"model", "An item model or a LIBLINEAR model (unset: the configuration's, if it names one)",
         &Settings::model},
        {"score-threshold",
         "The least score of a candidate (unset: the configuration's or the model's, or 0 for LIBLINEAR)",
         &Settings::score_threshold,
         {.min = -1e9, .max = 1e9, .live = true}},
        {"scales",
         "The items' sizes to look for, as factors of the taught size (unset: the configuration's or "
         "model's)",
         &Settings::scales,
         {.live = true}},
        {"gradient",
         "The gradient of the features and of a LIBLINEAR model (unset: central with such a model)",
         &Settings::gradient},
        {"bins",
         "The orientations of the features and of a LIBLINEAR model",
         &Settings::bins,
         {.min = Orientations::kMinBins, .max = Orientations::kMaxBins}},
        {"min-gradient",
         "A weaker gradient has no orientation; an item model keeps the value that it was taught with",
         &Settings::min_gradient,
         {.max = 1000, .live = true}},
        {"block-size", "LIBLINEAR: a block's side in pixels", &Settings::block_size, kPixels},
        {"blocks-x", "LIBLINEAR: blocks across the window", &Settings::blocks_x, kPixels},
        {"blocks-y", "LIBLINEAR: blocks down the window", &Settings::blocks_y, kPixels},
        {"stride-x", "LIBLINEAR: pixels between windows, across", &Settings::stride_x, kPixels},
        {"stride-y", "LIBLINEAR: pixels between windows, down", &Settings::stride_y, kPixels},
        {"min-height", "LIBLINEAR: the least height to look for, in pixels", &Settings::min_height, kPixels},
        {"max-height", "LIBLINEAR: the greatest height to look for, in pixels", &Settings::max_height,
         kPixels},
        {"scale-factor",
         "LIBLINEAR: the ratio between the pyramid's levels",
         &Settings::scale_factor,
         {.min = 1.01, .max = 100}},
    };
  }

  explicit CudaCohog(const Settings& settings) : settings_(settings) {
    if (is_network(settings.model))
      throw InputError("{} is a network. Give it to cudainfer, and not to cudacohog.", settings.model);
    if (!settings.model.empty()) use(std::make_shared<ModelFile>(settings.model));
  }

  void configure(const Stream& stream) override {
    const Settings& s = settings_;
    stream_ = &stream;
    const std::shared_ptr<const ModelFile>& hinted = stream.hints->model;
    if (s.model.empty()) use(hinted && is_network(hinted->path()) ? nullptr : hinted);
    gradient_ = {
        {s.gradient.unless(linear_model_ != nullptr ? std::optional(Gradient::central) : std::nullopt),
         s.bins},
        static_cast<double>(s.min_gradient),
        stream.hints->stripes};
    if (model_ != nullptr && model_->taught.belt_width_px && !stream.hinted) {
      throw InputError(
          "The model was taught on a rectified belt, and these frames are not rectified. Put cudawarp "
          "config=... before cudacohog.");
    }
    const Setup setup{
        stream.device(), stream.input.size(), file_, s.min_gradient,
        model_ != nullptr ? model_->scales_for(stream.hints->scale, factors()) : std::vector<double>()};
    if (setup == setup_) return;  // a warp that moves changes the hints with every frame
    setup_ = {};
    features_.clear();
    candidates_.clear();
    items_.reset();
    windows_.reset();
    side_ = file_ ? setup.device->branch(Urgency::usual) : nullptr;
    if (model_ != nullptr) items_.emplace(side_, setup.size, setup.scales, model_->templates);
    if (model_ != nullptr && warned_of_ != file_) {
      if (const std::optional<std::string> warning = model_->shape_warning(stream.hints->scale)) {
        post_warning(stream.element, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, *warning);
        warned_of_ = file_;
      }
    }
    if (linear_model_ != nullptr) {
      const DescriptorLayout layout{
          {gradient_.orientations, gradient_.min_gradient}, s.block_size, {s.blocks_x, s.blocks_y}};
      windows_.emplace(side_, setup.size, layout, filled_up(*linear_model_, layout),
                       WindowSearch{{s.stride_x, s.stride_y}, s.min_height, s.max_height, s.scale_factor});
    }
    setup_ = setup;
  }

  void fill_in(Settings& in_force) const {
    in_force.gradient.value = gradient_.orientations.gradient;
    if (!file_) return;
    in_force.model = file_->path();
    in_force.score_threshold.value = score_threshold();
    if (model_ != nullptr && in_force.scales.empty())
      in_force.scales = listed(factors().empty() ? model_->scales : factors());
  }

  void process(Frame& frame) override {
    const DevicePtr& device = stream_->device();
    const ConstPlane luma = frame.luma();
    const auto features = features_.acquire([&] {
      return Features{{device, luma.size()}, {device, luma.size()}};
    });
    features->made_with = gradient_;
    // The scan's queue parts from the chain's here, so it does not wait for the gradient.
    if (items_) scan(frame, *items_, Crowding::sparse);
    if (windows_) scan(frame, *windows_, Crowding::full);
    orient(frame.queue(), luma, features->made_with, features->bins.luma(), features->strength.luma());
    frame.attach(FeaturesMeta{features});
  }

 private:
  // What the scanners were made for, as far as it can change while playing.
  struct Setup {
    DevicePtr device;
    Size size;
    std::shared_ptr<const ModelFile> model;
    int min_gradient = 0;
    std::vector<double> scales;
    bool operator==(const Setup&) const = default;
  };

  void use(const std::shared_ptr<const ModelFile>& file) {
    if (file == file_) return;
    const Detector* detector = file ? &file->detector() : nullptr;
    file_ = file;
    model_ = file ? detector->templates() : nullptr;
    linear_model_ = file ? detector->linear() : nullptr;
    if (file) classes_ = detector->classes;
  }

  [[nodiscard]] double score_threshold() const {
    return settings_.score_threshold.unless(
        stream_->hints->score_threshold.value_or(model_ != nullptr ? model_->threshold : 0));
  }

  [[nodiscard]] std::vector<double> factors() const {
    return settings_.scales.empty() ? stream_->hints->scales : numbers_in(settings_.scales, "scales");
  }

  template <class Scanner>
  void scan(Frame& frame, Scanner& scanner, Crowding crowding) {
    const auto candidates = candidates_.acquire([&] { return DetectionList(side_, scanner.capacity()); });
    const ConstPlane luma = frame.luma();
    frame.queue_aside(side_);
    scanner.run(luma, static_cast<float>(score_threshold()), *candidates);
    frame.attach(CandidatesMeta{candidates, classes_, crowding});
  }

  const Settings& settings_;
  const Stream* stream_ = nullptr;
  std::shared_ptr<const ModelFile> file_, warned_of_;
  const Model* model_ = nullptr;  // these two point into it
  const LinearModel* linear_model_ = nullptr;
  ItemClasses classes_;
  GradientParams gradient_;
  Setup setup_;
  DevicePtr side_;  // on which the items are found, beside the edges
  std::optional<ItemScanner> items_;
  std::optional<WindowScanner> windows_;
  Recycler<Features> features_;
  Recycler<DetectionList> candidates_;
};

}  // namespace

bool register_cudacohog(GstPlugin* plugin) { return register_processor<CudaCohog>(plugin); }

}  // namespace beltvision
