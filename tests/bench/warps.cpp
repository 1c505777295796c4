#include <fmt/core.h>

#include <opencv2/imgproc.hpp>

#include "kernels/sensor/sensor.hpp"
#include "kernels/warp/arrays.hpp"
#include "kernels/warp/warp.hpp"
#include "tests/bench/bench.hpp"
#include "tests/bench/nvidia.hpp"
#include "tests/reference/pictures.hpp"

namespace beltvision::bench {
namespace {

Homography tilt_for(Size size) {
  const double k = 1.0 * size.width / kFullHd.width;
  return Homography{{1.12, 0.11, -110 * k, 0.02, 1.2, -60 * k, 1e-5 / k, 1e-4 / k, 1}}.inverse();
}

struct WarpLoad {
  std::string name;
  Target gpu;
  double limit = 0;
  PixelFormat format = PixelFormat::gray8;
  Size from = kFullHd, to = from;
  Mapping map = tilt_for(to);
  Method method = Method::bilinear;
  Border border = Border::constant;
  int batch = 0;  // the pictures of an array; 0 for a frame
  bool floats = false, mosaic = false;
  double cpu_ratio = map.lens ? 1.3 : 2;

  [[nodiscard]] int sample_bytes() const { return floats ? 4 : layout_of(format).sample_bytes(); }
  // Of the first plane.
  [[nodiscard]] int channels() const {
    return layout_of(format).components[0].step / layout_of(format).sample_bytes();
  }
};

// Frames or arrays of noise, which is the hardest to get right. They take turns.
class Noise {
 public:
  Noise(const Bench& bench, const WarpLoad& load, Size size)
      : bench_(bench), load_(load), layout_{load.format} {
    for (int i = 0; i < plane_count(load.format); ++i) {
      const Size plane = plane_size(size, i, load.format);
      const int row = row_bytes(load.format, i, plane.width) * (load.floats ? 4 : 1);
      layout_.planes[i] = {nullptr, plane.width, plane.height, load.batch > 0 ? row : round_up(row, 64)};
      starts_[i] = bytes_;
      bytes_ += static_cast<size_t>(layout_.planes[i].pitch) * plane.height;
    }
    std::mt19937 random(1);
    const PixelLayout layout = layout_of(load.format);
    const uint32_t bits = layout.low_bits ? ((1U << layout.bits) - 1) * 0x10001 : ~0U;
    std::vector<uint32_t> words(bytes_ / 4 + 1);
    for (uint32_t& word : words)
      word = load.floats ? bits_of(static_cast<float>(random() % 256)) : random() & bits;
    const size_t pictures = at_least(load.batch, 1);
    turns_ = load.batch > 1 ? bench.either(4, 1) : bench.on_gpu() || bytes_ < (4 << 20) ? kFrames : 4;
    memory_ = Array<uint8_t>(bench.device, turns_ * pictures * bytes_);
    for (size_t i = 0; i < turns_ * pictures; ++i)
      bench.device->copy(memory_.data() + i * bytes_, words.data(), bytes_);
  }

  [[nodiscard]] int turns() const { return turns_; }

  [[nodiscard]] Image image(int turn, int picture = 0) const {
    Image image = layout_;
    uint8_t* first = memory_.data() + (turn % turns_ * at_least(load_.batch, 1) + picture) * bytes_;
    for (int i = 0; i < plane_count(image.format); ++i) image.planes[i].data = first + starts_[i];
    return image;
  }

  template <class Void>
  [[nodiscard]] ImageArrayOf<Void> array(int turn) const {
    const Plane plane = image(turn).luma();
    const ptrdiff_t sample = load_.sample_bytes();
    return {plane.data,
            load_.floats ? SampleType::float32 : SampleType::uint8,
            {load_.batch, plane.height, plane.width, load_.channels()},
            {static_cast<ptrdiff_t>(bytes_), plane.pitch, load_.channels() * sample, sample}};
  }

  [[nodiscard]] cv::Mat matrix(int turn, int picture = 0) const {
    const Plane plane = image(turn, picture).luma();
    const int depth = load_.floats ? CV_32F : load_.sample_bytes() == 2 ? CV_16U : CV_8U;
    return {plane.height, plane.width, CV_MAKETYPE(depth, load_.channels()), plane.data,
            static_cast<size_t>(plane.pitch)};
  }

  // The last picture of the first turn.
  [[nodiscard]] std::vector<uint8_t> fetch() const {
    return bench_.fetch(image(0, at_least(load_.batch - 1, 0)).luma().data, bytes_);
  }

  // Of a fetched picture's first component, from 0 to 255.
  [[nodiscard]] double level(const std::vector<uint8_t>& picture, int x, int y) const {
    const PixelLayout layout = layout_of(load_.format);
    const uint8_t* at = &picture[y * layout_.planes[0].pitch + x * load_.channels() * load_.sample_bytes() +
                                 layout.components[0].offset];
    uint32_t word = 0;
    std::memcpy(&word, at, load_.sample_bytes());
    return load_.floats ? float_of(word) : word * 255.0 / (((1 << layout.bits) - 1) << layout.shift());
  }

 private:
  const Bench& bench_;
  const WarpLoad& load_;
  Image layout_;
  std::array<size_t, kMaxPlanes> starts_{};
  size_t bytes_ = 0;
  int turns_ = 0;
  Array<uint8_t> memory_;
};

struct Buffers {
  Buffers(const Bench& bench, WarpLoad work)
      : load(std::move(work)), sources(bench, load, load.from), targets(bench, load, load.to) {
    if (load.mosaic) raw.emplace(bench, raw_load, load.from);
  }

  // The mean, in grey levels, at points that lie inside the source.
  [[nodiscard]] double error() const {
    constexpr int kSamples = 5000;
    const std::vector<uint8_t> source = sources.fetch(), target = targets.fetch();
    const int taps = load.method == Method::bicubic ? 4 : load.method == Method::bilinear ? 2 : 1;
    std::mt19937 random(1);
    double sum = 0;
    for (int count = 0; count < kSamples;) {
      const int x = static_cast<int>(random() % load.to.width),
                y = static_cast<int>(random() % load.to.height);
      const auto [u, v] = load.map(Point{static_cast<double>(x), static_cast<double>(y)});
      if (!(u > 2 && v > 2 && u + 3 < load.from.width && v + 3 < load.from.height)) continue;
      const double expected =
          reference::interpolated([&](int i, int j) { return sources.level(source, i, j); }, taps, u, v);
      sum += std::abs(targets.level(target, x, y) - clamped(expected, 0.0, 255.0));
      ++count;
    }
    return sum / kSamples;
  }

  const WarpLoad load, raw_load{};
  Noise sources, targets;
  std::optional<Noise> raw;  // a mosaic, of which each call makes its source
};

Call our_call(const Bench& bench, const Buffers& buffers) {
  const WarpLoad& load = buffers.load;
  if (load.batch > 0) {
    ArrayWarp how{.to_source = std::vector(load.batch, load.map.homography)};
    for (int i = 0; i < load.batch; ++i) how.images.push_back(i);
    return [&, how](int i) {
      warp_arrays(bench.device, buffers.sources.array<const void>(i), buffers.targets.array<void>(i), how);
    };
  }
  Warp warp({.to_source = load.map, .method = load.method, .border = load.border}, load.format);
  warp.prepare(bench.device, load.to);
  return [&, warp](int i) {
    if (load.mosaic)
      demosaic(*bench.device, {PixelFormat::gray8, {buffers.raw->image(i).luma()}, {Mosaic::rggb}},
               buffers.sources.image(i));
    warp.run(*bench.device, buffers.sources.image(i), buffers.targets.image(i));
  };
}

// The source's coordinates for each pixel of the target.
std::array<std::vector<float>, 2> ready_maps(const WarpLoad& load) {
  std::array<std::vector<float>, 2> maps;
  for (int y = 0; y < load.to.height; ++y) {
    for (int x = 0; x < load.to.width; ++x) {
      const Point seen = load.map(Point{static_cast<double>(x), static_cast<double>(y)});
      maps[0].push_back(static_cast<float>(seen.x));
      maps[1].push_back(static_cast<float>(seen.y));
    }
  }
  return maps;
}

Call opencv_call(const Buffers& buffers) {
  const WarpLoad& load = buffers.load;
  if (load.map.lens) {
    auto [us, vs] = ready_maps(load);
    cv::Mat wholes, fractions;  // its quickest kind
    cv::convertMaps(cv::Mat(us).reshape(1, load.to.height), cv::Mat(vs).reshape(1, load.to.height), wholes,
                    fractions, CV_16SC2);
    return [&, wholes, fractions](int i) {
      cv::remap(buffers.sources.matrix(i), buffers.targets.matrix(i), wholes, fractions, cv::INTER_LINEAR);
    };
  }
  const int filter = load.method == Method::bicubic    ? cv::INTER_CUBIC
                     : load.method == Method::bilinear ? cv::INTER_LINEAR
                                                       : cv::INTER_NEAREST;
  return [&, filter](int i) {
    if (load.mosaic) cv::cvtColor(buffers.raw->matrix(i), buffers.sources.matrix(i), cv::COLOR_BayerBG2RGBA);
    for (int picture = 0; picture < at_least(load.batch, 1); ++picture) {
      cv::warpPerspective(buffers.sources.matrix(i, picture), buffers.targets.matrix(i, picture),
                          cv::Matx33d(load.map.homography.m.data()), {load.to.width, load.to.height},
                          filter | cv::WARP_INVERSE_MAP,
                          load.border == Border::replicate ? cv::BORDER_REPLICATE : cv::BORDER_CONSTANT);
    }
  };
}

Call npp_batch_call(const Bench& bench, const Buffers& buffers, const Npp& npp) {
  const WarpLoad& load = buffers.load;
  const auto forward = std::make_shared<Array<double>>(bench.device, load.map.homography.inverse().m);
  std::vector<Npp::Picture> pictures;
  for (int i = 0; i < buffers.sources.turns() * load.batch; ++i) {
    const Plane source = buffers.sources.image(i / load.batch, i % load.batch).luma();
    const Plane target = buffers.targets.image(i / load.batch, i % load.batch).luma();
    pictures.push_back({source.data, source.pitch, target.data, target.pitch, forward->data()});
  }
  const auto list = std::make_shared<Array<Npp::Picture>>(bench.device, pictures);
  return [&, npp, forward, list](int i) {
    npp.warp_batch(load.from, load.to,
                   list->data() + static_cast<ptrdiff_t>(i % buffers.sources.turns()) * load.batch,
                   load.batch);
  };
}

// Null without NPP. It has no borders, so it leaves what lies outside as it is. A mosaic is not its job here.
Call npp_call(const Bench& bench, const Buffers& buffers) {
  const WarpLoad& load = buffers.load;
  const auto npp =
      Npp::load(fmt::format("{}{}_C{}", 8 * load.sample_bytes(), load.floats ? 'f' : 'u', load.channels()),
                load.method);
  if (!npp || load.mosaic) return nullptr;
  if (load.batch > 1) return npp_batch_call(bench, buffers, *npp);
  if (!load.map.lens) {
    return [&, npp, forward = load.map.homography.inverse()](int i) {
      npp->warp(buffers.sources.image(i).luma(), buffers.targets.image(i).luma(), forward);
    };
  }
  const auto maps = ready_maps(load);
  return [&, npp, us = std::make_shared<Array<float>>(bench.device, maps[0]),
          vs = std::make_shared<Array<float>>(bench.device, maps[1])](int i) {
    npp->remap(buffers.sources.image(i).luma(), buffers.targets.image(i).luma(), us->data(), vs->data());
  };
}

// The peers know no YUV, so they get its components ready in planes. OpenCV takes 8-bit chroma in pairs.
std::vector<WarpLoad> planes_for_peer(const Bench& bench, const WarpLoad& load) {
  const PixelLayout layout = layout_of(load.format);
  if (layout.rgb || layout.count == 1) return {load};
  WarpLoad luma = load;
  luma.format = layout.bits > 8 ? PixelFormat::gray16 : PixelFormat::gray8;
  WarpLoad chroma = luma;
  chroma.from = plane_size(load.from, 1, load.format);
  chroma.to = plane_size(load.to, 1, load.format);
  const Homography to_luma = Homography::scaling(layout.chroma_columns, layout.chroma_rows);
  chroma.map = {to_luma.inverse() * load.map.homography * to_luma,
                load.map.lens ? std::optional(load.map.lens->after(to_luma.inverse())) : std::nullopt};
  if (bench.on_gpu() || layout.bits > 8) return {luma, chroma, chroma};
  chroma.format = PixelFormat::yuy2;  // stands for two channels
  return {luma, chroma};
}

void time_warp(const Bench& bench, const WarpLoad& load) {
  const Buffers buffers(bench, load);
  std::vector<std::unique_ptr<Buffers>> planes;
  std::vector<Call> calls;
  for (const WarpLoad& plane : planes_for_peer(bench, load)) {
    const Buffers& theirs = *planes.emplace_back(std::make_unique<Buffers>(bench, plane));
    calls.push_back(bench.on_gpu() ? npp_call(bench, theirs) : opencv_call(theirs));
  }
  bench.device->wait();
  const int repeats =
      bench.either(load.batch > 1 ? 16 : 256, 1);  // NPP has another stream, so each call here waits for many
  const Call theirs = [&](int call) {
    for (int i = 0; i < repeats; ++i) {
      for (const Call& plane : calls) plane(call * repeats + i);
    }
    if (bench.on_gpu()) wait_for_all_streams();
  };
  const std::optional<Rival> rival =
      calls[0] ? std::optional(Rival{bench.on_gpu() ? "NPP" : "OpenCV", theirs, repeats}) : std::nullopt;
  Row row = bench.race(load.name, our_call(bench, buffers), rival);

  require(buffers.error() < 0.3, load.name);
  if (bench.threads != 1) {
    const Bench cpu{open_cpu(), 1, bench.table};
    const Buffers again(cpu, load);
    our_call(cpu, again)(0);
    require(again.targets.fetch() == buffers.targets.fetch(), load.name + ", against the CPU's");
  }
  // Noise gives an error of 80. The peers' cubics and roundings are not quite ours.
  for (size_t i = 0; rival && i < planes.size(); ++i)
    require(planes[i]->error() < (load.method == Method::bilinear ? 2 : 15),
            load.name + ", by " + rival->name);
  row.target = bench.either(load.gpu, {0, load.cpu_ratio});
  row.limit = bench.either(load.limit);
  bench.add(row);
}

}  // namespace

void time_warps(const Bench& bench) {
  using enum PixelFormat;
  const Homography camera{{1400, 0, 960, 0, 1400, 540, 0, 0, 1}};
  const Mapping pinhole(tilt_for(kFullHd),
                        Lens(camera, std::array{-0.25, 0.08, 0.001, -0.0005, 0.0}, LensModel::pinhole));
  const Mapping fisheye(tilt_for(kFullHd),
                        Lens(camera, std::array{-0.03, 0.01, 0.0, 0.0}, LensModel::fisheye));
  const auto turned = [](double degrees) { return rotation_map(degrees, kFullHd, kFullHd); };
  const std::vector<WarpLoad> loads{
      {.name = "Warp, 1080p, grey", .gpu = {0, 2}, .limit = 3, .cpu_ratio = 3},
      {"Warp, 4K, grey", {0, 3}, 9, gray8, kUltraHd},
      {"Warp, 4K, RGBA", {0, 2.5}, 25, rgba, kUltraHd},
      {"Warp, NV12", {}, 0, nv12},
      {.name = "Warp, pinhole lens", .gpu = {8.5}, .limit = 7, .map = pinhole},
      {.name = "Warp, fisheye lens", .gpu = {8.5}, .limit = 7, .map = fisheye},
      {.name = "Warp, NV12 with a lens", .gpu = {13}, .limit = 10, .format = nv12, .map = pinhole},
      {"Warp, RGB", {11}, 6, rgb},
      {.name = "Warp, nearest", .gpu = {6}, .limit = 4, .method = Method::nearest},
      {.name = "Warp, bicubic", .gpu = {22}, .limit = 15, .method = Method::bicubic},
      {.name = "Warp, replicated border", .gpu = {7}, .limit = 5, .border = Border::replicate},
      {"Warp, 16 bits", {12}, 5, gray16},
      {.name = "Warp, floats", .gpu = {12}, .limit = 7, .batch = 1, .floats = true},
      {"Warp, YUY2", {12}, 0, yuy2},
      {"Warp, UYVY", {12}, 0, uyvy},
      {"Warp, planar 4:2:2", {}, 0, y42b},
      {"Warp, planar 4:4:4", {}, 0, y444},
      {"Warp, P010", {16}, 0, p010},
      {"Warp, planar 4:2:2 of 10 bits", {}, 0, i422_10},
      {.name = "Warp, Bayer, with demosaicing", .format = rgbx, .mosaic = true},
      {.name = "Warp, an array 1918 wide", .gpu = {8}, .limit = 5, .from = {1918, 1080}, .batch = 1},
      {.name = "Warp, turned by 44 degrees", .gpu = {8}, .limit = 5, .map = turned(44)},
      {.name = "Warp, turned by 63 degrees", .gpu = {8}, .limit = 5, .map = turned(63)},
      {.name = "Warp, turned by 80 degrees", .gpu = {8}, .limit = 5, .map = turned(80)},
      {"Warp, 4K to 640x360", {4}, 3, gray8, kUltraHd, {640, 360}, Homography::resizing(6, 6)},
      {.name = "Warp, 32 pictures of 720p", .gpu = {90}, .limit = 50, .from = {1280, 720}, .batch = 32},
      {.name = "Warp, 256 pictures of 224x224, RGB",
       .gpu = {80},
       .limit = 35,
       .format = rgb,
       .from = {224, 224},
       .batch = 256},
  };
  for (const WarpLoad& load : loads) time_warp(bench, load);
}

}  // namespace beltvision::bench
