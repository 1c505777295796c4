#include "elements/base/transform.hpp"
#include "elements/elements.hpp"
#include "kernels/warp/warp.hpp"

namespace beltvision {
namespace {

class CudaWarp final : public Processor {
 public:
  static constexpr ElementInfo kInfo{"cudawarp", "BeltvisionWarp", "Belt rectifier", "Filter/Effect/Video",
                                     "Shows the calibrated belt from above, on the GPU or the CPU"};
  static constexpr Role kRole = Role::filter;

  struct Settings : DeviceSettings {
    std::string config;
    int width = 0, height = 0;
  };

  static PropertyTable<Settings> properties() {
    return {
        {"config", "The camera's configuration file, which also serves the elements downstream",
         &Settings::config},
        {"width",
         "The output's width (0: about the camera's resolution)",
         &Settings::width,
         {.max = kMaxSide}},
        {"height", "The output's height (0: in proportion)", &Settings::height, {.max = kMaxSide}},
    };
  }

  explicit CudaWarp(const Settings& settings) : wanted_{settings.width, settings.height} {
    if (!settings.config.empty()) config_ = std::make_shared<Config>(load_config(settings.config));
  }

  [[nodiscard]] Shape output_shape(Size input) const override {
    // Caps may change again before a frame comes, so a picture that does not fit is refused only in
    // configure().
    const bool fits = config_ && same_shape(config_->belt.image_size, input);
    const Size natural = fits ? rectified_size(config_->belt, input) : input;
    Size size = wanted_ == Size{} ? natural : wanted_;
    if (size.width == 0) size.width = even_side(1.0 * natural.width * size.height / natural.height);
    if (size.height == 0) size.height = even_side(1.0 * natural.height * size.width / natural.width);
    return {size, config_ != nullptr};
  }

  void configure(const Stream& stream) override {
    const Size camera = stream.input.size();
    const Size size = stream.output.size();
    view_ = std::make_shared<View>(config_ ? View::rectified(config_->belt, camera, size)
                                           : View::plain(camera, size));
    warp_.emplace(WarpParams{view_->to_camera, stream.input.black(), stream.input.chroma_site()});
  }

  void process(Frame& frame) override {
    warp_->run(frame.queue(), frame.pixels(), frame.output());
    frame.attach(ViewMeta{view_, config_});
  }

 private:
  Size wanted_;
  std::shared_ptr<const Config> config_;
  std::shared_ptr<const View> view_;
  std::optional<Warp> warp_;
};

}  // namespace

bool register_cudawarp(GstPlugin* plugin) { return register_processor<CudaWarp>(plugin); }

}  // namespace beltvision
