#include "belt/line/model.hpp"
#include "elements/base/caps.hpp"
#include "elements/base/device_chooser.hpp"
#include "elements/base/flights.hpp"
#include "elements/base/object.hpp"
#include "elements/elements.hpp"

namespace beltvision {
namespace {

class BeltvisionBin final : public Object {
 public:
  using Parent = GstBin;
  using ParentClass = GstBinClass;
  static GType parent_type() { return GST_TYPE_BIN; }
  static constexpr ElementInfo kInfo{
      "beltvision", "BeltvisionBin", "Belt vision", "Filter/Analyzer/Video",
      "The whole chain: cudawarp, cudainfer, cudacohog, cudahough, rboxnms, beltmonitor and beltoverlay"};

  struct Settings : DeviceSettings, FlightSettings {
    std::string config, model, location;
    bool overlay = false;
  };

  static PropertyTable<Settings> properties() {
    return DeviceSettings::with_properties(FlightSettings::with_properties<Settings>({
        {"config", "The camera's configuration file", &Settings::config},
        {"model", "The item model or ONNX network (unset: the configuration's, if it names one)",
         &Settings::model},
        {"location", "The file for the records: CSV if it ends in .csv, or else JSON Lines",
         &Settings::location},
        {"overlay", "Draw the results on the frames", &Settings::overlay, {.live = true}},
    }));
  }

  static void init_class(ParentClass* klass) {
    add_pad_templates(GST_ELEMENT_CLASS(klass), Role::filter);
    g_signal_new_class_handler("reset-trip", G_TYPE_FROM_CLASS(klass),
                               static_cast<GSignalFlags>(G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION),
                               G_CALLBACK(reset_trip), nullptr, nullptr, nullptr, G_TYPE_NONE, 0);
  }

  explicit BeltvisionBin(GstBin* bin) {
    for (size_t i = 0; i < kChain.size(); ++i) {
      chain_[i] = gst_element_factory_make(kChain[i], kChain[i]);
      gst_bin_add(bin, chain_[i]);
      if (i > 0)
        gst_element_link_pads_full(chain_[i - 1], "src", chain_[i], "sink", GST_PAD_LINK_CHECK_NOTHING);
    }
    for (const auto& [element, name] : {std::pair(chain_.front(), "sink"), std::pair(chain_.back(), "src")}) {
      gst_element_add_pad(GST_ELEMENT(bin),
                          gst_ghost_pad_new(name, Ref(gst_element_get_static_pad(element, name)).get()));
    }
    draw(FALSE);
  }

  void property_changed(const GParamSpec* spec, const GValue* value) override {
    const std::string_view name = spec->name;
    if (name == "overlay") return draw(g_value_get_boolean(value));
    if (name == "model") return use_model(g_value_get_string(value));
    for (GstElement* element : chain_) {
      if (!has(element, spec)) continue;
      g_object_set_property(G_OBJECT(element), spec->name, value);
      if (name == "config" || name == "bit-depth") return;  // cudawarp passes it on
    }
  }

  // The value in force is that of the first element that has the property, or of the one that has the model.
  void property_read(const GParamSpec* spec, GValue* value) const override {
    for (GstElement* element : chain_) {
      if (!has(element, spec)) continue;
      g_object_get_property(G_OBJECT(element), spec->name, value);
      if (std::string_view(spec->name) != "model" || !text_in(g_value_get_string(value)).empty()) return;
    }
  }

  SharedSettings<Settings> shared_settings;

 private:
  static constexpr std::array kChain{"cudawarp", "cudainfer",   "cudacohog",  "cudahough",
                                     "rboxnms",  "beltmonitor", "beltoverlay"};

  static bool has(GstElement* element, const GParamSpec* spec) {
    if (std::string_view(spec->name) == "location")
      return std::string_view(GST_OBJECT_NAME(element)) == "beltmonitor";
    return g_object_class_find_property(G_OBJECT_GET_CLASS(element), spec->name) != nullptr;
  }

  static void reset_trip(GstBin* bin) noexcept {
    g_signal_emit_by_name(Ref(gst_bin_get_by_name(bin, "beltmonitor")).get(), "reset-trip");
  }

  static std::string text_in(const char* text) { return text != nullptr ? text : ""; }

  // The element that does not get it must not fall back on the configuration's.
  void use_model(const char* path) {
    const bool network = is_network(text_in(path));
    give_model(chain_[0], text_in(path));
    g_object_set(chain_[1], "model", network ? path : nullptr, nullptr);
    g_object_set(chain_[2], "model", network ? nullptr : path, nullptr);
  }

  void draw(gboolean wanted) {
    g_object_set(chain_.back(), "draw-edges", wanted, "draw-items", wanted, "draw-text", wanted, nullptr);
  }

  std::array<GstElement*, kChain.size()> chain_{};  // owned by the bin
};

}  // namespace

bool register_beltvision(GstPlugin* plugin) { return ElementType<BeltvisionBin>::register_in(plugin); }

}  // namespace beltvision
