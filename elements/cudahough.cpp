#include <algorithm>

#include "elements/base/result_writer.hpp"
#include "elements/base/tensor_input.hpp"
#include "elements/base/transform.hpp"
#include "elements/elements.hpp"
#include "elements/memory/staging.hpp"
#include "kernels/hough/map_lines.hpp"
#include "kernels/hough/tensor_weights.hpp"
#include "network/network.hpp"

namespace beltvision {

enum class VoteSource { automatic, features, luma, tensor, map };

template <>
struct EnumProperty<VoteSource> {
  static constexpr const char* kName = "BeltvisionVoteSource";
  static constexpr std::array kValues{
      enum_value(VoteSource::automatic, "auto",
                 "A Deep Hough network's map, or the tensor if tensor-id is set, or else features"),
      enum_value(VoteSource::features, "features", "Gradients: cudacohog's, or else its own"),
      enum_value(VoteSource::luma, "luma", "An edge picture: each pixel above black gives one vote"),
      enum_value(VoteSource::tensor, "tensor", "A network's feature planes"),
      enum_value(VoteSource::map, "map", "A Deep Hough network's scores of angles and distances"),
      GEnumValue{}};
};

namespace {

// Stripes that hold all of these bands. No bands stand for the whole picture.
Stripes stripes_for(const std::vector<Span>& bands) {
  Stripes stripes{};
  if (bands.empty() || bands.size() > stripes.size()) return kAllColumns;
  std::ranges::copy(bands, stripes.begin());
  return stripes;
}

bool cover(const Stripes& filled, const Stripes& wanted) {
  return std::ranges::all_of(wanted, [&](Span part) {
    return part.begin >= part.end || std::ranges::any_of(filled, [&](Span stripe) {
             return stripe.begin <= std::max(part.begin, 0) && part.end <= stripe.end;
           });
  });
}

class CudaHough final : public Processor {
 public:
  static constexpr ElementInfo kInfo{
      "cudahough", "BeltvisionHough", "Hough line finder", "Filter/Analyzer/Video",
      "Finds straight lines; on a rectified belt, those that may be its edges"};

  struct Settings : DeviceSettings, ResultSettings {
    VoteSource votes_from = VoteSource::automatic;
    std::string tensor_id;
    Overridable<double> angle_min{0}, angle_max{180}, angle_step{1}, rho_step{1};
    Overridable<int> threshold{kDefaultLinePixels * hough::kMaxVote}, max_lines{16};
  };

  static PropertyTable<Settings> properties() {
    return ResultSettings::with_properties<Settings>({
        {"votes-from", "What votes for lines", &Settings::votes_from},
        {"tensor-id", "The tensor to vote from (unset: the frame's only one)", &Settings::tensor_id},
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
         "A line has more votes than this (unset: what 20 pixels give at most, or 250 for a map)",
         &Settings::threshold,
         {.live = true}},
        {"max-lines",
         "How many of the strongest lines to keep; on a belt, for each edge",
         &Settings::max_lines,
         {.min = 1, .max = 4096, .live = true}},
    });
  }

  explicit CudaHough(const Settings& settings)
      : settings_(settings), results_({"hough-lines", "lines", "line"}, settings) {}

  void configure(const Stream& stream) override {
    const Settings& s = settings_;
    stream_ = &stream;
    source_ = s.votes_from;
    if (source_ == VoteSource::automatic)
      source_ = has_seen_map_         ? VoteSource::map
                : s.tensor_id.empty() ? VoteSource::features
                                      : VoteSource::tensor;
    Setup setup{stream.device(), source_, s.threshold.is_set, search_in(*stream.hints)};
    if (source_ == VoteSource::luma) setup.search.voters = {std::nullopt, stream.input.black(), 1};
    if (setup == setup_) return;  // a warp that moves changes the hints with every frame

    // Where the picture's border moves through the view, only the plan changes.
    if (setup.device != setup_.device || setup.search.size != setup_.search.size) {
      own_features_.reset();
      host_lines_ = {};
    }
    setup_ = {};
    weights_.reset();
    map_lines_.reset();
    last_lines_ = nullptr;
    HoughParams params = setup.search;
    if (source_ == VoteSource::features) params.voters.orientations = orientations_;
    plan(params);
    setup_ = std::move(setup);
  }

  void process(Frame& frame) override {
    if (settings_.votes_from == VoteSource::automatic && !has_seen_map_ && has_map(frame)) {
      has_seen_map_ = true;
      configure(*stream_);
      frame.note_new_values();
    }
    if (source_ == VoteSource::map) return from_map(frame);
    const std::optional<Ballots> ballots = source_ == VoteSource::features ? from_features(frame)
                                           : source_ == VoteSource::luma   ? Ballots{{}, frame.luma()}
                                                                           : from_tensor(frame);
    if (!ballots) return skip(frame);
    const auto lines = lines_.acquire([&] { return Array<Line>(stream_->device(), host_lines_.size()); });
    frame.queue();
    hough_->run(ballots->bins, ballots->strength, lines->data());
    attach(frame, lines);
  }

  void start(GstElement* element, std::atomic<bool>& /*action*/) override { results_.open(element); }
  void end_of_stream() override { results_.end_of_stream(); }

  void fill_in(Settings& in_force) const {
    in_force.votes_from = source_;
    in_force.angle_min.value = params_.angle_min;
    in_force.angle_max.value = params_.angle_max;
    in_force.angle_step.value = params_.angle_step;
    in_force.max_lines.value = params_.max_lines;
    in_force.rho_step.value = setup_.search.rho_step;
    if (!in_force.threshold.is_set)
      in_force.threshold.value = static_cast<int>(std::lround(params_.threshold * params_.voters.vote_scale));
  }

 private:
  static constexpr int kDefaultMapVotes = hough::kFullScore / 4;

  struct Ballots {
    ConstPlane bins, strength;
  };

  struct Setup {
    DevicePtr device;
    VoteSource source = VoteSource::automatic;
    bool has_threshold = false;
    HoughParams search;
    bool operator==(const Setup&) const = default;
  };

  // Whatever was not set follows the hint, unless lines of quite another direction are asked for.
  [[nodiscard]] HoughParams search_in(const SearchHints& hints) const {
    const Settings& s = settings_;
    const auto suits = [&](Overridable<double> angle) {
      return !angle.is_set ||
             std::abs(angle.value - (hints.lines->angle_min + hints.lines->angle_max) / 2) <= 45;
    };
    const bool hinted = hints.lines && suits(s.angle_min) && suits(s.angle_max);
    HoughParams params =
        hinted ? *hints.lines
               : HoughParams{.size = hints.scale.size, .visible = hints.visible, .drop_echoes = true};
    const auto apply = [&](const auto& setting, auto& param) {
      if (setting.is_set || !hinted) param = setting.value;
    };
    apply(s.angle_min, params.angle_min);
    apply(s.angle_max, params.angle_max);
    apply(s.angle_step, params.angle_step);
    apply(s.rho_step, params.rho_step);
    apply(s.threshold, params.threshold);
    apply(s.max_lines, params.max_lines);
    if (source_ == VoteSource::features) return params;
    if (!s.threshold.is_set)
      params.threshold = source_ == VoteSource::map ? kDefaultMapVotes : kDefaultLinePixels;
    if (!hinted) params.visible.clear();  // only a gradient sees a false edge at the picture's border
    return params;
  }

  void plan(const HoughParams& params) {
    hough_ = source_ == VoteSource::map ? nullptr : make_hough(stream_->device(), params);
    params_ = params;
    stripes_ = stripes_for(params.bands);
    bands_ = std::max(static_cast<int>(params.bands.size()), 1);
    const size_t places = static_cast<size_t>(bands_) * params.max_lines;
    if (host_lines_.size() == places) return;
    host_lines_ = Array<Line>(stream_->device(), places, Place::host);
    lines_.clear();
  }

  Ballots from_features(Frame& frame) {
    const DevicePtr& device = stream_->device();
    const auto* meta = frame.find<FeaturesMeta>();
    const Features* given = meta != nullptr ? meta->features.get() : nullptr;
    const bool suffice = given != nullptr && cover(given->made_with.stripes, stripes_);
    if (!suffice) {
      const ConstPlane luma = frame.luma();
      if (!own_features_) own_features_ = Features{{device, luma.size()}, {device, luma.size()}};
      own_features_->made_with = given != nullptr ? given->made_with : GradientParams{};
      own_features_->made_with.stripes = stripes_;
      orient(frame.queue(), luma, own_features_->made_with, own_features_->bins.luma(),
             own_features_->strength.luma());
    }
    const Features& features = suffice ? *given : *own_features_;
    if (features.made_with.orientations != orientations_) {
      params_.voters.orientations = orientations_ = features.made_with.orientations;
      plan(params_);
    }
    return {staged_bins_.on(device, features.bins).luma(),
            staged_strength_.on(device, features.strength).luma()};
  }

  std::optional<Ballots> from_tensor(Frame& frame) {
    const Tensor* given = take_tensor(frame, nullptr);
    if (given == nullptr) return std::nullopt;
    const TensorView tensor = without_padding(*given);
    const Size size{tensor.shape[2], tensor.shape[1]};
    if (!weights_ || weights_->tensor_size() != size) {
      check_size(size, "The tensor to vote from");
      HoughParams params = search_of_tensor(search_in(*stream_->hints), size);
      if (!settings_.threshold.is_set)
        params.threshold = kDefaultLinePixels * params.voters.cap;  // of the tensor
      plan(params);
      weights_.emplace(stream_->device(), size, params_.size);
      frame.note_new_values();
    }
    frame.queue();
    return Ballots{{}, weights_->run(tensor)};
  }

  // The part of a network's planes that covers the frame.
  [[nodiscard]] TensorView without_padding(const Tensor& tensor) const {
    TensorView view = tensors_.view();
    if (!tensor.network) return view;
    const Size input = tensor.network->picture.size;
    const Letterbox place = Letterbox::of(stream_->input.size(), input);
    for (const auto& [axis, part, whole] :
         {std::tuple(1, place.rows, input.height), {2, place.columns, input.width}}) {
      const double scale = 1.0 * view.shape[axis] / whole;
      const int first = static_cast<int>(std::lround(part.begin * scale));
      view.shape[axis] = static_cast<int>(std::lround(part.end * scale)) - first;
      view.data = static_cast<const std::byte*>(view.data) + size_of(view.type) * first * view.strides[axis];
    }
    return view;
  }

  static bool is_map(const Tensor& tensor) { return tensor.network && tensor.output->hough; }

  [[nodiscard]] bool has_map(const Frame& frame) const {
    const auto* meta = frame.find<TensorsMeta>();
    return meta != nullptr && std::ranges::any_of(meta->tensors, [&](const Tensor& tensor) {
             return is_map(tensor) && (settings_.tensor_id.empty() || settings_.tensor_id == tensor.id);
           });
  }

  // Null for a frame that the network skipped.
  const Tensor* take_tensor(Frame& frame, TensorInput::Suits suits) {
    const Tensor* tensor = tensors_.take(frame, stream_->device(), settings_.tensor_id, suits);
    if (tensor == nullptr && !tensors_.has_had_one())
      throw InputError("cudahough got frames without a tensor. Attach one, or set votes-from to features.");
    return tensor;
  }

  // A map whose transform we did not see is taken to be of the network's input, or of the frame.
  void from_map(Frame& frame) {
    const Tensor* tensor = take_tensor(frame, has_seen_map_ || has_map(frame) ? is_map : nullptr);
    if (tensor == nullptr) return skip(frame);
    const TensorView& map = tensors_.view();
    if (map.shape[0] != 1)
      throw InputError("A tensor of {} planes is no map of lines. Give one of [1, angles, rhos].",
                       map.shape[0]);
    const Size picture = stream_->input.size();
    const Size input = tensor->network ? tensor->network->picture.size : picture;
    if (!map_lines_ || map.shape != map_shape_) {
      const DeepHoughShape shape =
          is_map(*tensor) ? *tensor->output->hough : DeepHoughShape{input, map.shape[1], map.shape[2]};
      map_lines_.emplace(stream_->device(), MapGeometry::of(shape, input, picture), params_);
      map_shape_ = map.shape;
    }
    const auto lines = lines_.acquire([&] { return Array<Line>(stream_->device(), host_lines_.size()); });
    frame.queue();
    map_lines_->run(map, lines->data());
    attach(frame, lines);
  }

  void attach(Frame& frame, const std::shared_ptr<const Array<Line>>& lines) {
    frame.attach(LinesMeta{lines, bands_});
    if (!params_.bands.empty() && source_ != VoteSource::features) last_lines_ = lines;
    if (results_.start(frame.stream_time())) publish(frame, *lines);
  }

  // A belt's edges are measured in every frame, near the lines, so the last ones serve until there are new
  // ones.
  void skip(Frame& frame) {
    if (!params_.bands.empty()) {
      if (!last_lines_) last_lines_ = std::make_shared<Array<Line>>(stream_->device(), host_lines_.size());
      frame.attach(LinesMeta{last_lines_, bands_});
    }
    results_.skip(frame.stream_time());
  }

  void publish(Frame& frame, const Array<Line>& lines) {
    frame.queue().copy(host_lines_.data(), lines.data(), lines.bytes());
    frame.wait();
    for (const Line& line : std::span(host_lines_.data(), host_lines_.size())) {
      if (line.votes == 0) continue;
      const auto [from, to] = end_points(line, stream_->input.size());
      results_.add({{"rho", line.rho},
                    {"theta", line.theta},
                    {"votes", line.votes},
                    {"x1", from.x},
                    {"y1", from.y},
                    {"x2", to.x},
                    {"y2", to.y}});
    }
    results_.finish(stream_->element);
  }

  const Settings& settings_;
  const Stream* stream_ = nullptr;
  VoteSource source_ = VoteSource::features;
  Setup setup_;
  Orientations orientations_;
  HoughParams params_;
  Stripes stripes_ = kAllColumns;  // of the features that the search reads
  std::unique_ptr<Hough> hough_;
  TensorInput tensors_;
  std::optional<TensorWeights> weights_;
  bool has_seen_map_ = false;
  std::optional<MapLines> map_lines_;
  std::array<int, 3> map_shape_{};
  std::shared_ptr<const Array<Line>> last_lines_;
  int bands_ = 1;
  std::optional<Features> own_features_;
  Staging<ImageBuffer> staged_bins_, staged_strength_;
  Recycler<Array<Line>> lines_;
  Array<Line> host_lines_;
  ResultWriter results_;
};

}  // namespace

bool register_cudahough(GstPlugin* plugin) { return register_processor<CudaHough>(plugin); }

}  // namespace beltvision
