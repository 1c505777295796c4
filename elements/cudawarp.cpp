#include "elements/base/numbers.hpp"
#include "elements/base/transform.hpp"
#include "elements/elements.hpp"
#include "elements/meta/belt_metas.hpp"
#include "kernels/sensor/sensor.hpp"
#include "kernels/warp/warp.hpp"

namespace beltvision {

template <>
struct EnumProperty<Method> {
  static constexpr const char* kName = "BeltvisionMethod";
  static constexpr std::array kValues{
      enum_value(Method::nearest, "nearest", "The nearest pixel; halves round up"),
      enum_value(Method::lower, "lower", "The pixel at or before the point"),
      enum_value(Method::bilinear, "bilinear", "A blend of 2x2 pixels"),
      enum_value(Method::bicubic, "bicubic", "A blend of 4x4 pixels"), GEnumValue{}};
};

template <>
struct EnumProperty<Border> {
  static constexpr const char* kName = "BeltvisionBorder";
  static constexpr std::array kValues{
      enum_value(Border::constant, "constant", "The border's colour, blended with the picture's edge"),
      enum_value(Border::replicate, "replicate", "The nearest pixel of the picture"),
      enum_value(Border::cut, "cut", "The border's colour, with a hard edge"), GEnumValue{}};
};

namespace {

bool is_identity(const Homography& map) {
  const double one = map.m[8];
  return map.m == std::array{one, 0.0, 0.0, 0.0, one, 0.0, 0.0, 0.0, one};
}

// Fields last only if each row is one whole row of the input, and they follow each other up or down.
Fields fields_through(const Homography& map) {
  const auto& m = map.m;
  const double first_row = m[5] / m[8];
  if (m[3] != 0 || m[6] != 0 || m[7] != 0 || std::abs(m[4] / m[8]) != 1 || first_row != std::floor(first_row))
    return Fields::mixed;
  return std::fmod(first_row, 2) == 0 ? Fields::kept : Fields::swapped;
}

class CudaWarp final : public Processor {
 public:
  static constexpr ElementInfo kInfo{
      "cudawarp", "BeltvisionWarp", "Warp and belt rectifier", "Filter/Effect/Video",
      "Affine, perspective and rotation warps with lens correction, or the calibrated belt from above"};
  static constexpr Role kRole = Role::filter;

  struct Settings : DeviceSettings {
    std::string config, lens, matrix, corners;
    bool inverse = false, expand = false;
    Overridable<double> rotate;
    int width = 0, height = 0;
    Method method = Method::bilinear;
    Border border = Border::constant;
    guint border_color = WarpParams{}.border_color;
    std::shared_ptr<const BeltLine> line;
    std::string model;
  };

  static PropertyTable<Settings> properties() {
    return {
        {"config", "The camera's configuration file, which also serves the elements downstream",
         &Settings::config},
        {"lens", "An OpenCV calibration file, for the lens to correct (unset: the configuration's)",
         &Settings::lens},
        {"matrix",
         "6 or 9 numbers, row by row, that map input to output pixels",
         &Settings::matrix,
         {.live = true}},
        {"inverse", "The matrix maps output to input pixels", &Settings::inverse, {.live = true}},
        {"corners",
         "x and y of four points that become the output's corners, clockwise from the top left",
         &Settings::corners,
         {.live = true}},
        {"rotate",
         "Degrees to turn the picture, clockwise",
         &Settings::rotate,
         {.min = -1e9, .max = 1e9, .live = true}},
        {"expand",
         "Make the output large enough for the whole turned picture",
         &Settings::expand,
         {.live = true}},
        {"width",
         "The output's width (0: what suits the warp)",
         &Settings::width,
         {.max = kMaxSide, .live = true}},
        {"height",
         "The output's height (0: in proportion)",
         &Settings::height,
         {.max = kMaxSide, .live = true}},
        {"method", "How a point between pixels is read", &Settings::method, {.live = true}},
        {"border", "What lies outside the picture", &Settings::border, {.live = true}},
        {"border-color", "The border's colour, as 0xAARRGGBB", &Settings::border_color, {.live = true}},
    };
  }

  explicit CudaWarp(const Settings& settings)
      : settings_(settings),
        line_(settings.line ? *settings.line : BeltLine::load(settings.config, settings.model)) {
    if (!settings.lens.empty()) lens_ = load_lens(settings.lens);
    static_cast<void>(request());
  }

  [[nodiscard]] Shape output_shape(const VideoFormat& format) const override {
    const Request asked = request();
    const Size input = format.size();
    const double degrees = settings_.rotate.value;
    Size natural = settings_.expand ? rotated_size(degrees, input, format.pixel_aspect()) : input;
    if (asked.corners) natural = size_between(*asked.corners);
    // Caps may change again before a frame comes, so a picture that does not fit is refused only in
    // configure().
    if (asked.belt)
      natural = same_shape(asked.belt->image_size, input) ? rectified_size(*asked.belt, input) : input;
    Size size{settings_.width, settings_.height};
    const bool own_size = size == Size{};
    if (own_size) size = natural;
    if (size.width == 0) size.width = even_side(1.0 * natural.width * size.height / natural.height);
    if (size.height == 0) size.height = even_side(1.0 * natural.height * size.width / natural.width);
    check_size(size, "The warped picture");
    Shape shape{.size = size,
                .square_pixels = asked.belt || asked.corners,
                .may_grow = own_size && !asked.belt && (asked.corners || (settings_.expand && degrees != 0)),
                .stretchable = own_size && degrees != 0};
    if (asked.belt) return shape;
    const Homography map = map_for(asked, input, size, 1, 1);
    shape.turned = !asked.corners && map.m[0] == 0 && map.m[4] == 0;
    if (lens_) return shape;
    shape.fields = fields_through(map);
    shape.unchanged = size == input && is_identity(map);
    return shape;
  }

  [[nodiscard]] int default_bit_depth() const override { return line_.bit_depth(); }

  void configure(const Stream& stream) override {
    const VideoFormat& input = stream.input;
    hints_ = std::make_shared<WarpHints>(view_for(input, stream.output), line_);
    const Mapping& map = hints_->view.to_camera;
    only_demosaics_ = input.sensor.mosaic != Mosaic::none && input.size() == stream.output.size() &&
                      !map.lens && is_identity(map.homography);
    warp_.emplace(WarpParams{hints_->view.to_camera, input.black(), input.chroma_site(), settings_.method,
                             settings_.border, settings_.border_color, input.luma_weights()},
                  stream.output.pixel_format());
    warp_->prepare(stream.device(), stream.output.size());
  }

  void process(Frame& frame) override {
    if (only_demosaics_) {
      demosaic(frame.queue(), frame.samples(), frame.output());
    } else if (!frame.passes_through()) {
      warp_->run(frame.queue(), frame.pixels(), frame.output());
    }
    frame.attach(HintsMeta{hints_});
  }

  void fill_in(Settings& in_force) const {
    in_force.width = hints_->view.size.width;
    in_force.height = hints_->view.size.height;
    if (!lens_ && line_.config && line_.config->belt.lens) in_force.lens = line_.config->belt.lens->path;
  }

 private:
  // At most one is set.
  struct Request {
    std::optional<Homography> matrix;
    std::optional<Quad> corners;
    std::optional<Calibration> belt;
  };

  // Throws an InputError if the properties make no warp.
  [[nodiscard]] Request request() const {
    const Settings& s = settings_;
    if (int{!s.matrix.empty()} + int{s.rotate.value != 0} + int{!s.corners.empty() || line_.config} > 1)
      throw InputError(
          "cudawarp has more than one of matrix, rotate, and corners or config. Set one, or chain two "
          "elements.");
    Request asked;
    if (!s.matrix.empty()) {
      asked.matrix = Homography::from_numbers(numbers_in(s.matrix, "matrix"));
      static_cast<void>(matrix_map(*asked.matrix, s.inverse, {1, 1}, {1, 1}));
    }
    if (!s.corners.empty()) {
      const std::vector<double> numbers = numbers_in(s.corners, "corners");
      if (numbers.size() != 8)
        throw InputError("The corners have {} numbers. Give 8: x and y of each.", numbers.size());
      asked.corners = quad_of(numbers);
      static_cast<void>(corners_map(*asked.corners, {1, 1}));
    }
    if (!line_.config) return asked;
    Calibration belt = line_.config->belt;
    belt.corners = asked.corners.value_or(belt.corners);
    if (lens_) belt.lens = lens_;
    belt.check();
    return {.belt = belt};
  }

  // For all but a belt, and without a lens. An aspect is a pixel's width over its height.
  [[nodiscard]] Homography map_for(const Request& asked, Size camera, Size size, double camera_aspect,
                                   double aspect) const {
    if (asked.matrix) return matrix_map(*asked.matrix, settings_.inverse, camera, size);
    if (asked.corners) return corners_map(*asked.corners, size);
    if (settings_.rotate.is_set)
      return rotation_map(settings_.rotate.value, camera, size, camera_aspect, aspect);
    return Homography::resizing(1.0 * camera.width / size.width, 1.0 * camera.height / size.height);
  }

  [[nodiscard]] View view_for(const VideoFormat& input, const VideoFormat& output) const {
    Request asked = request();
    const Size camera = input.size();
    if (asked.belt) return View::rectified(*asked.belt, camera, output.size());
    const std::optional<Lens> lens = lens_ ? std::optional(lens_->for_picture(camera)) : std::nullopt;
    if (asked.corners) asked.corners = corrected(*asked.corners, lens);
    return View::through(
        {map_for(asked, camera, output.size(), input.pixel_aspect(), output.pixel_aspect()), lens}, camera,
        output.size());
  }

  const Settings& settings_;
  const BeltLine line_;
  std::optional<LensFile> lens_;
  std::shared_ptr<const WarpHints> hints_;
  std::optional<Warp> warp_;
  bool only_demosaics_ = false;
};

}  // namespace

void give_line(GstElement* cudawarp, std::shared_ptr<const BeltLine> line) {
  object_of<TransformOf<CudaWarp>>(cudawarp).shared_settings.hand_in(&CudaWarp::Settings::line,
                                                                     std::move(line));
}

void give_model(GstElement* cudawarp, std::string model) {
  object_of<TransformOf<CudaWarp>>(cudawarp).shared_settings.hand_in(&CudaWarp::Settings::model,
                                                                     std::move(model));
}

bool register_cudawarp(GstPlugin* plugin) { return register_processor<CudaWarp>(plugin); }

}  // namespace beltvision
