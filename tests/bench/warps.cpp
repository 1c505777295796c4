#include <fmt/core.h>

#include <opencv2/imgproc.hpp>

#include "kernels/warp/warp.hpp"
#include "tests/bench/bench.hpp"
#include "tests/bench/nvidia.hpp"
#include "tests/reference/pictures.hpp"

namespace beltvision::bench {
namespace {

struct Workload {
  const char* name;
  Size size;
  int channels;
  double gpu_ratio, cpu_ratio, limit;
};

// The mean error, in grey levels, at points that lie inside the source.
double error_of(const Grid& result, const Grid& source, int channels, const Homography& to_source) {
  std::mt19937 random(1);
  double sum = 0;
  constexpr int kSamples = 5000;
  for (int count = 0; count < kSamples;) {
    const int byte = static_cast<int>(random() % result.width);
    const int y = static_cast<int>(random() % result.height);
    const int x = byte / channels;
    const auto [u, v] = to_source(Point{static_cast<double>(x), static_cast<double>(y)});
    if (u < 1 || v < 1 || (u + 2) * channels > source.width || v + 2 > source.height) continue;
    sum += std::abs(result.at(byte, y) - reference::bilinear(source, channels, byte % channels, u, v, 0));
    ++count;
  }
  return sum / kSamples;
}

// The time does not depend on the picture, and noise is the hardest to get right.
void time_warp(const Bench& bench, const Workload& load) {
  const double k = 1.0 * load.size.width / kFullHd.width;
  const Homography forward{{1.12, 0.11, -110 * k, 0.02, 1.2, -60 * k, 1e-5 / k, 1e-4 / k, 1}};
  const PixelFormat format = load.channels == 1 ? PixelFormat::gray8 : PixelFormat::rgba;
  std::mt19937 random(1);
  const Grid noise =
      Grid::of(load.size.width * load.channels, load.size.height, [&](int, int) { return random(); });
  const int frames = bench.on_gpu() || load.size == kFullHd ? kFrames : 4;
  std::vector<ImageBuffer> sources;
  std::vector<ImageBuffer> targets;
  for (int i = 0; i < frames; ++i) {
    sources.push_back(bench.upload(noise, format));
    targets.emplace_back(bench.device, load.size, format);
  }
  const auto source = [&](int i) { return sources[i % frames].luma(); };
  const auto target = [&](int i) { return targets[i % frames].luma(); };
  const auto matrix_of = [&](Plane plane) {
    return cv::Mat(plane.height, plane.width, CV_8UC(load.channels), plane.data, plane.pitch);
  };
  const Warp warp({.to_source = forward.inverse()});
  const Call ours = [&](int i) { warp.run(*bench.device, {format, {source(i)}}, {format, {target(i)}}); };
  std::optional<Rival> rival;
  if (!bench.on_gpu()) {
    rival = {"OpenCV", [&](int i) {
               cv::warpPerspective(matrix_of(source(i)), matrix_of(target(i)), cv::Matx33d(forward.m.data()),
                                   {load.size.width, load.size.height});
             }};
  } else if (const NppWarp npp = load_npp_warp(load.channels)) {
    constexpr int kBatch = 256;  // it has another stream, so each call here waits for a batch of its own
    rival = {"NPP",
             [&, npp](int /*call*/) {
               for (int i = 0; i < kBatch; ++i) npp(source(i), target(i), forward);
               wait_for_all_streams();
             },
             kBatch};
  }
  Row row = bench.race(load.name, ours, rival);
  const auto check = [&](const Call& call, const std::string& whose, double most) {
    bench.device->clear(target(0).data, static_cast<size_t>(target(0).pitch) * load.size.height);
    call(0);
    require(error_of(bench.fetch(target(0), load.channels), noise, load.channels, forward.inverse()) < most,
            load.name + whose);
  };
  check(ours, "", 0.3);
  if (rival) check(rival->call, ", by " + rival->name, 2);
  row.target.ratio = bench.either(load.gpu_ratio, load.cpu_ratio);
  row.limit = bench.either(load.limit);
  bench.add(row);
}

}  // namespace

void time_warps(const Bench& bench) {
  time_warp(bench, {"Warp, 1080p, grey", kFullHd, 1, 2, 3, 3});
  time_warp(bench, {"Warp, 4K, grey", kUltraHd, 1, 3, 0, 9});
  time_warp(bench, {"Warp, 4K, RGBA", kUltraHd, 4, 2.5, 0, 25});
}

}  // namespace beltvision::bench
