#include "belt/edges/edges.hpp"
#include "elements/base/transform.hpp"
#include "elements/elements.hpp"
#include "elements/memory/staging.hpp"
#include "kernels/cohog/cohog.hpp"

namespace beltvision {
namespace {

class CudaHough final : public Processor {
 public:
  static constexpr ElementInfo kInfo{
      "cudahough", "BeltvisionHough", "Hough line finder", "Filter/Analyzer/Video",
      "Finds straight lines; on a rectified belt, those that may be its edges"};

  struct Settings : DeviceSettings, MessageSettings<false> {
    Overridable<double> angle_min{0}, angle_max{180}, angle_step{1}, rho_step{1};
    Overridable<int> threshold{2400}, max_lines{16};
  };

  static PropertyTable<Settings> properties() {
    return Settings::MessageSettings::with_properties<Settings>({
        {"angle-min",
         "The first angle of a line's normal, in degrees; 0 is a vertical line",
         &Settings::angle_min,
         {.min = -180, .max = 180, .live = true}},
        {"angle-max",
         "The last angle of a line's normal, in degrees",
         &Settings::angle_max,
         {.min = -180, .max = 180, .live = true}},
        {"angle-step",
         "Degrees between angles",
         &Settings::angle_step,
         {.min = 0.01, .max = 90, .live = true}},
        {"rho-step",
         "Pixels between distances",
         &Settings::rho_step,
         {.min = 0.5, .max = 1000, .live = true}},
        {"threshold",
         "A line has more votes than this; a pixel gives its gradient's strength, up to 120",
         &Settings::threshold,
         {.live = true}},
        {"max-lines",
         "How many of the strongest lines to keep; on a belt, for each edge",
         &Settings::max_lines,
         {.min = 1, .max = 4096, .live = true}},
    });
  }

  explicit CudaHough(const Settings& settings) : settings_(settings) {}

  void configure(const Stream& stream) override {
    stream_ = &stream;
    const HoughParams params = search_in(stream.view());
    hough_ = make_hough(stream.device(), params);
    bands_ = std::max(static_cast<int>(params.bands.size()), 1);
    host_lines_ = Array<Line>(stream.device(), static_cast<size_t>(bands_) * params.max_lines, Place::host);
    lines_.clear();
    own_features_.reset();
  }

  void process(Frame& frame) override {
    const DevicePtr& device = stream_->device();
    const Features& features = features_of(frame);
    const auto lines = lines_.acquire([&] { return Array<Line>(device, host_lines_.size()); });
    frame.queue();
    hough_->run(staged_bins_.on(device, features.bins).luma(),
                staged_strength_.on(device, features.strength).luma(), lines->data());
    frame.attach(LinesMeta{lines, bands_});
    if (settings_.post_messages && timer_.due(frame.stream_time(), settings_.message_interval))
      post(frame, *lines);
  }

 private:
  // On a belt, whatever was not set suits the search for its edges.
  [[nodiscard]] HoughParams search_in(const View& view) const {
    const Settings& s = settings_;
    const auto upright = [](Overridable<double> angle) {
      return !angle.is_set || std::abs(angle.value) <= 45;
    };
    const bool for_edges = view.belt && upright(s.angle_min) && upright(s.angle_max);
    HoughParams params =
        for_edges ? edge_search(view) : HoughParams{.size = view.size, .visible = view.visible};
    const auto apply = [&](const auto& setting, auto& param) {
      if (setting.is_set || !for_edges) param = setting.value;
    };
    apply(s.angle_min, params.angle_min);
    apply(s.angle_max, params.angle_max);
    apply(s.angle_step, params.angle_step);
    apply(s.rho_step, params.rho_step);
    apply(s.threshold, params.threshold);
    apply(s.max_lines, params.max_lines);
    return params;
  }

  const Features& features_of(Frame& frame) {
    if (const auto* meta = frame.find<FeaturesMeta>()) return *meta->features;
    const ConstPlane luma = frame.luma();
    if (!own_features_)
      own_features_ = Features{{stream_->device(), luma.size()}, {stream_->device(), luma.size()}};
    gradient(frame.queue(), luma, cohog::kDefaultMinGradient, own_features_->bins.luma(),
             own_features_->strength.luma());
    return *own_features_;
  }

  void post(Frame& frame, const Array<Line>& lines) {
    frame.queue().copy(host_lines_.data(), lines.data(), lines.bytes());
    frame.wait();
    StructureArray list;
    for (const Line& line : std::span(host_lines_.data(), host_lines_.size())) {
      if (line.votes == 0) continue;
      const auto [from, to] = end_points(line, stream_->input.size());
      list.append(gst_structure_new("line", "rho", G_TYPE_DOUBLE, line.rho, "theta", G_TYPE_DOUBLE,
                                    line.theta, "votes", G_TYPE_UINT, line.votes, "x1", G_TYPE_DOUBLE, from.x,
                                    "y1", G_TYPE_DOUBLE, from.y, "x2", G_TYPE_DOUBLE, to.x, "y2",
                                    G_TYPE_DOUBLE, to.y, nullptr));
    }
    post_result(stream_->element, list.as_message("hough-lines", "lines", frame.stream_time()));
  }

  const Settings& settings_;
  const Stream* stream_ = nullptr;
  std::unique_ptr<Hough> hough_;
  int bands_ = 1;
  std::optional<Features> own_features_;
  Staging<ImageBuffer> staged_bins_, staged_strength_;
  Recycler<Array<Line>> lines_;
  Array<Line> host_lines_;
  MessageTimer timer_;
};

}  // namespace

bool register_cudahough(GstPlugin* plugin) { return register_processor<CudaHough>(plugin); }

}  // namespace beltvision
