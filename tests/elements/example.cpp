// A whole element, to copy when adding one.
#include <numeric>

#include "elements/base/transform.hpp"
#include "tests/elements/harness.hpp"

namespace beltvision {
namespace {

class Brightness final : public Processor {
 public:
  static constexpr ElementInfo kInfo{"brightness", "ExampleBrightness", "Brightness meter",
                                     "Filter/Analyzer/Video", "Posts the mean luma of one row"};

  struct Settings : DeviceSettings {
    int row = 0;
  };

  static PropertyTable<Settings> properties() {
    return {{"row", "The row to measure", &Settings::row, {.max = kMaxSide, .live = true}}};
  }

  explicit Brightness(const Settings& settings) : settings_(settings) {}

  void configure(const Stream& stream) override {
    const Size size = stream.input.size();
    if (settings_.row >= size.height)
      throw InputError("There is no row {}. Give a lower one.", settings_.row);
    element_ = stream.element;
    row_ = Array<uint8_t>(stream.device(), size.width, Place::host);
  }

  void process(Frame& frame) override {
    frame.queue().copy(row_.data(), frame.luma().row(settings_.row), row_.bytes());
    frame.wait();
    const double mean = std::accumulate(row_.data(), row_.data() + row_.size(), 0.0) / row_.size();
    StructureArray rows;
    rows.append(gst_structure_new("row", "mean", G_TYPE_DOUBLE, mean, nullptr));
    post_result(element_, rows.as_message("brightness", "rows", frame.stream_time()));
  }

 private:
  const Settings& settings_;
  GstElement* element_ = nullptr;
  Array<uint8_t> row_;
};

}  // namespace

namespace test {
namespace {

TEST_ON_BOTH_BACK_ENDS(AnExample);

TEST_P(AnExample, GetsBackEndsFormatsAndLivePropertiesFromTheBase) {
  ASSERT_TRUE(register_processor<Brightness>(nullptr));
  Harness meter("cudawarp rotate=180 ! " + it("brightness"));
  const auto mean = [&](const char* format) {
    const auto ramp = [](int /*component*/, int /*x*/, int y) { return 10 * y; };
    return number(meter.results_from(meter.frame(format, {16, 8}, ramp), "rows").at(0), "mean");
  };
  EXPECT_EQ(mean("NV12"), 70);
  meter.set("row", "2");
  EXPECT_EQ(mean("RGB"), 50);
  meter.set("row", "8");
  meter.push(meter.frame(Grid{16, 8}));
  EXPECT_NE(meter.complaint().find("There is no row 8"), std::string::npos);
}

}  // namespace
}  // namespace test
}  // namespace beltvision
