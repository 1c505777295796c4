// Gradient, CoHOG scores and lines.
#include <fmt/core.h>

#include <cstring>
#include <opencv2/imgproc.hpp>

#include "elements/meta/metas.hpp"
#include "kernels/cohog/scanner.hpp"
#include "kernels/hough/hough.hpp"
#include "tests/bench/bench.hpp"
#include "tests/reference/pictures.hpp"
#include "tests/support/device_line.hpp"

namespace beltvision::bench {
namespace {

using namespace cohog;

constexpr int kTaughtMinGradient = 30;  // as in every item model

std::vector<ImageBuffer> upload_all(const Bench& bench, const std::vector<Grid>& pictures) {
  std::vector<ImageBuffer> frames(kFrames);
  for (size_t i = 0; i < frames.size(); ++i) frames[i] = bench.upload(pictures[i % pictures.size()]);
  return frames;
}

void time_gradient(const Bench& bench) {
  const std::vector<ImageBuffer> frames = upload_all(bench, belt_pictures());
  const std::vector<ImageBuffer> bins = upload_all(bench, belt_pictures());
  const std::vector<ImageBuffer> strengths = upload_all(bench, belt_pictures());
  const Row row{"Gradient, 1080p",
                bench.time_of([&](int i) {
                  orient(*bench.device, frames[i % kFrames].luma(), {.min_gradient = 10},
                         bins[i % kFrames].luma(), strengths[i % kFrames].luma());
                }),
                {},
                {bench.either(8.0)},
                bench.either(3.0)};
  const reference::Gradient expected = reference::prewitt(belt_pictures()[0], 10);
  require(
      bench.fetch(bins[0].luma()) == expected.bins && bench.fetch(strengths[0].luma()) == expected.strength,
      row.workload);
  bench.add(row);
}

struct Scoring {
  const char* name;
  int shrink;
  Size window;
  int templates;
  double target, limit = 0;
  bool noise = false;
};

std::vector<Grid> bins_to_score(const Scoring& load) {
  const Size size{kFullHd.width / load.shrink, kFullHd.height / load.shrink};
  std::mt19937 random(1);
  if (load.noise) return {Grid::of(size.width, size.height, [&](int, int) { return random() % kBins; })};
  std::vector<Grid> bins;
  for (const Grid& picture : std::span(belt_pictures()).first(4)) {
    const Grid small = Grid::of(size.width, size.height, [&](int x, int y) {
      return reference::area_mean(picture, (x + 0.5) * load.shrink - 0.5, (y + 0.5) * load.shrink - 0.5,
                                  load.shrink);
    });
    bins.push_back(reference::prewitt(small, kTaughtMinGradient).bins);
  }
  return bins;
}

void time_scores(const Bench& bench, const Scoring& load) {
  const std::vector<Grid> bins = bins_to_score(load);
  const std::vector<ImageBuffer> frames = upload_all(bench, bins);
  const size_t length = size_t{kCellCounts} * load.window.width * load.window.height;
  std::mt19937 random(1);
  std::vector<int8_t> weights(length * load.templates);
  for (int8_t& weight : weights) weight = static_cast<int8_t>(random());
  const auto scorer = make_scorer(bench.device, frames[0].size(), weights, load.window);
  Row row{load.name,
          bench.time_of([&](int i) { scorer->run(frames[i % kFrames].luma()); }),
          {},
          {bench.either(load.target)},
          bench.either(load.limit)};

  const ScoreMap map = scorer->run(frames[0].luma());
  const size_t cells = static_cast<size_t>(map.width) * map.height;
  const std::vector<int32_t> sums = bench.fetch(map.sums, cells * load.templates);
  const double one_window = bench.time_of(
      [&](int /*call*/) {
        const size_t index = random() % sums.size();
        const int cell = static_cast<int>(index % cells);
        require(sums[index] == reference::window_score(bins[0], cell % map.width, cell / map.width,
                                                       std::span(weights).subspan(index / cells * length),
                                                       load.window.width, load.window.height),
                row.workload);
      },
      100);
  if (bench.threads == 1) {
    row.peer = {"reference", one_window * static_cast<double>(sums.size())};
    row.remark = "the reference is timed on a sample of the windows";
    row.target.ratio = load.noise ? 0 : 200;
  }
  bench.add(row);
}

// The strongest line is the one that was drawn, and all of them are those of one CPU thread.
void time_votes(const Bench& bench, const char* name, int percent, double target) {
  constexpr int kColumn = 700;
  std::mt19937 random(1);
  Grid edges = Grid::of(kFullHd.width, kFullHd.height, [&](int x, int /*y*/) {
    return x == kColumn || static_cast<int>(random() % 100) < percent ? 255 : 0;
  });
  const std::vector<ImageBuffer> frames = upload_all(bench, {edges});
  const HoughParams params{.size = kFullHd, .threshold = 650, .voters = {std::nullopt, 0, 1}};
  const auto hough = make_hough(bench.device, params);
  const Array<Line> lines(bench.device, params.max_lines);
  const Row row{name,
                bench.time_of([&](int i) { hough->run({}, frames[i % kFrames].luma(), lines.data()); }),
                {},
                {bench.either(target)}};
  const std::vector<Line> found = bench.fetch(lines.data(), lines.size());
  std::vector<Line> expected(found.size());
  make_hough(open_cpu(), params)
      ->run({}, {edges.bytes.data(), edges.width, edges.height, edges.width}, expected.data());
  require(std::memcmp(found.data(), expected.data(), lines.bytes()) == 0 &&
              (percent > 50 || std::abs(std::abs(found[0].rho) - kColumn) < 1),
          name);
  bench.add(row);
}

// Canny's upper threshold of 150, on Sobel's sums, is about our 112.
std::vector<cv::Vec2f> opencv_lines(int frame, cv::Mat& edges, int pixels) {
  std::vector<cv::Vec2f> lines;
  cv::Canny(cv::Mat(belt_pictures()[frame % kFrames].bytes).reshape(1, kFullHd.height), edges, 50, 150);
  cv::HoughLines(edges, lines, 1, CV_PI / 180, pixels);
  return lines;
}

bool is_among(const Line& best, const std::vector<cv::Vec2f>& lines) {
  return best.votes > 0 && std::ranges::any_of(lines, [&](cv::Vec2f line) {
           return std::abs(line[0] - best.rho) < 12 && std::abs(line[1] - best.theta) < radians(1);
         });
}

// Both look at all 180 angles for lines of 200 pixels.
void time_gradient_and_lines(const Bench& bench) {
  constexpr int kMinGradient = 112, kPixels = 200;
  const std::vector<ImageBuffer> frames = upload_all(bench, belt_pictures());
  const ImageBuffer bins(bench.device, kFullHd);
  const ImageBuffer strength(bench.device, kFullHd);
  const HoughParams params{.size = kFullHd, .threshold = kPixels * hough::kMaxVote};
  const auto hough = make_hough(bench.device, params);
  const Array<Line> lines(bench.device, params.max_lines);
  const auto ours = [&](int i) {
    orient(*bench.device, frames[i % kFrames].luma(), {.min_gradient = kMinGradient}, bins.luma(),
           strength.luma());
    hough->run(bins.luma(), strength.luma(), lines.data());
  };
  cv::Mat edges;
  const auto theirs = [&](int i) { opencv_lines(i, edges, kPixels); };
  Row row = bench.race("Gradient and lines, 1080p, of the belt", ours,
                       bench.either<std::optional<Rival>>({}, Rival{"OpenCV", theirs}));
  row.target.ratio = bench.either(0.0, 5.0);
  ours(0);
  require(is_among(bench.fetch(lines.data(), 1)[0], opencv_lines(0, edges, kPixels)), row.workload);
  bench.add(row);
}

// The element alone, on the caller's thread. Each frame's lines are finished before the next one comes.
class LineFinder {
 public:
  LineFinder(const test::Clip& clip, int threads)
      : clip_(clip),
        pipeline_(
            fmt::format("cudahough name=finder backend={} ! fakesink async=false enable-last-sample=false",
                        threads == 0 ? "cuda" : fmt::format("cpu n-threads={}", threads))),
        source_(Ref<GstPad>::share(gst_pad_new("src", GST_PAD_SRC))) {
    pipeline_.watch("finder", [this](GstBuffer* frame, GstPad* /*pad*/) {
      lines_ = Meta<LinesMeta>::find(frame)->lines;
    });
    gst_pad_link(source_.get(),
                 Ref(gst_element_get_static_pad(pipeline_.element("finder").get(), "sink")).get());
    gst_pad_set_active(source_.get(), TRUE);
    gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    for (GstEvent* event : {gst_event_new_stream_start("clip"), gst_event_new_caps(clip.caps.get()),
                            gst_event_new_segment(&segment)})
      gst_pad_push_event(source_.get(), event);
  }

  void push(int frame) {
    require(gst_pad_push(source_.get(), gst_buffer_ref(clip_.frames[frame % kFrames].get())) == GST_FLOW_OK,
            "cudahough refused a frame");
  }

  std::vector<Line> lines_of(int frame) {
    push(frame);
    Device& device = *lines_->device();
    const DeviceScope scope(device);
    std::vector<Line> lines(lines_->size());
    device.copy(lines.data(), lines_->data(), lines_->bytes());
    device.wait();
    return lines;
  }

 private:
  const test::Clip& clip_;
  std::shared_ptr<const Array<Line>> lines_;
  cli::Pipeline pipeline_;
  Ref<GstPad> source_;
};

// By its defaults, a gradient of 10 votes. So it has many times the voters of its peer.
void time_cudahough(const Bench& bench) {
  constexpr int kPixels = 200;
  const test::Clip on_host = test::Clip::render(kFullHd, kFrames, "identity");
  const test::Clip clip =
      bench.on_gpu() ? test::Clip::render(kFullHd, kFrames, "cudawarp backend=cuda") : test::Clip();
  LineFinder finder(bench.on_gpu() ? clip : on_host, bench.threads);
  cv::Mat edges;
  const Rival opencv{"OpenCV", [&](int i) { opencv_lines(i, edges, kPixels); }};
  Row row = bench.race(
      "cudahough with its defaults, 1080p", [&](int i) { finder.push(i); },
      bench.either<std::optional<Rival>>({}, opencv));
  row.target.time = bench.either(50.0);
  row.limit = bench.either(20.0);
  const std::vector<Line> found = finder.lines_of(0);
  const std::vector<Line> expected = LineFinder(on_host, 1).lines_of(0);
  require(std::memcmp(found.data(), expected.data(), found.size() * sizeof(Line)) == 0 &&
              is_among(found[0], opencv_lines(0, edges, kPixels)),
          row.workload);
  bench.add(row);
}

}  // namespace

void time_features(const Bench& bench) {
  constexpr Size kItem{kWindow, kWindow};
  time_gradient(bench);
  if (bench.on_gpu()) time_scores(bench, {"Scores, 1080p, 3x6 cells, one template", 1, {3, 6}, 1, 50});
  time_scores(bench, {"Scores, 1080p, 7x7 cells, 12 rotations", 1, kItem, kRotations, 220, 75});
  time_scores(bench, {"Scores, 480x270, 7x7 cells, 12 rotations", 4, kItem, kRotations, 20});
  time_scores(bench, {"Scores, 480x270, noise in every pixel", 4, kItem, kRotations, 0, 0, true});
  time_votes(bench, "Lines, 1080p, 180 angles, 10% of pixels voting", 10, 30);
  time_votes(bench, "Lines, 1080p, 180 angles, every pixel voting", 100, 0);
  time_gradient_and_lines(bench);
  time_cudahough(bench);
}

}  // namespace beltvision::bench
