// Drives a chain of elements as a source and an application would, and notes all that each frame brings out.
#pragma once

#include <mutex>

#include "tests/elements/harness.hpp"
#include "tests/elements/launch.hpp"

namespace beltvision::test {

inline constexpr GstClockTime kPeriod = GST_SECOND / 10;

// Frames of belttestsrc as plain bytes, so that they can be kept past GStreamer's count of leaks.
struct Film {
  std::string caps;
  std::vector<std::string> frames;
  std::vector<Record> truths;

  // Each is rendered once.
  static const Film& of(const std::string& format = "NV12", Size size = kSmallCamera, int length = 8);

  [[nodiscard]] VideoFormat format() const;
  [[nodiscard]] Ref<GstBuffer> frame(size_t index) const;
};

struct Seen {
  GstClockTime time = GST_CLOCK_TIME_NONE;
  Size size;
  size_t pixels = 0;     // a hash
  std::string analysis;  // features, lines, boxes and regions: what does not depend on earlier frames
  std::optional<Record> record;
  std::vector<Line> lines;
  int messages = 0;  // posted since the frame before, without those of counted items

  [[nodiscard]] std::string everything() const;
};
using Seens = std::vector<Seen>;

class Rig {
 public:
  // The chain may have a source of its own. If not, this is its source.
  explicit Rig(const std::string& chain);
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig();

  [[nodiscard]] cli::Pipeline& pipeline() { return pipeline_; }
  void set_state(GstState state);

  // Each of these starts the stream first if it has to. They throw the error that an element posts.
  void caps(const std::string& text);
  void segment(GstFormat format = GST_FORMAT_TIME);
  void push(Ref<GstBuffer> frame, GstClockTime time);
  // At their own times, plus `shift`.
  void push(const Film& film, size_t from = 0, size_t to = SIZE_MAX, GstClockTime shift = 0);
  void flush();
  // Waits until no frame is left in a queue.
  void drain();

  // Both return the frames that came out since the last call.
  Seens end_stream();
  Seens wait_for_end();

 private:
  void start_stream();
  void throw_any_error(GstClockTime patience);
  void take(GstBuffer* frame, GstPad* pad);

  std::mutex mutex_;
  Seens seen_;
  std::atomic<int> messages_ = 0;
  std::string caps_;
  bool streaming_ = false, has_segment_ = false;
  Ref<GstPad> source_;
  cli::Pipeline pipeline_;
};

// The film from its start to its end.
Seens play(const std::string& chain, const Film& film = Film::of());
// The same for the usual film, played once for all tests.
const Seens& plain_run(const std::string& chain);

// Frame by frame, with all that they hold.
void expect_same(const Seens& found, const Seens& expected);
// Only what does not depend on earlier frames, as a drawn record does.
void expect_same_analysis(const Seen& found, const Seen& expected);
// Nothing is expected of a frame that has no record of a belt.
void expect_true(const Seen& found, const Record& truth);

class UnderRules : public OnBothBackEnds {
 protected:
  // In the text, @ stands for the back end.
  static std::string on_back_end(std::string_view chain);
  // Every element at the head of a chain and at its end, and the whole line with and without threads and
  // frames in flight.
  static std::vector<std::string> every_chain();
  static std::string whole_line();
  static std::string line_with_queues();
};

#define TEST_UNDER_RULES(Suite)                                        \
  class Suite : public UnderRules {};                                  \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("OnCpu", "OnGpu"), \
                           [](const auto& run) { return run.param; })

}  // namespace beltvision::test
