#include "tests/reference/deep_hough.hpp"

#include "kernels/hough/deep.hpp"
#include "tests/bench/bench.hpp"

namespace beltvision::bench {
namespace {

struct DeepWorkload {
  const char* name;
  DeepHoughShape shape;
  int planes;
  bool forward;
  double target, limit = 0;
};

// Small whole numbers add up exactly in any order.
void time_transform(const Bench& bench, const DeepWorkload& load) {
  const DeepHoughShape& shape = load.shape;
  const size_t from = load.forward ? shape.pixels() : shape.bins();
  const size_t to = load.forward ? shape.bins() : shape.pixels();
  const size_t sets = bench.either(load.planes == 1 ? kFrames : 4, 1);
  std::mt19937 random(1);
  std::vector<float> values(from * load.planes);
  for (float& value : values) value = static_cast<float>(random() % 17) - 8;
  std::vector<Array<float>> inputs(sets);
  for (Array<float>& input : inputs) input = Array<float>(bench.device, values);
  const Array<float> results(bench.device, sets * to * load.planes);

  const DeepHough hough(bench.device, shape);
  const double time = bench.time_of([&](int i) {
    float* result = results.data() + i % sets * to * load.planes;
    load.forward ? hough.forward(inputs[i % sets].data(), load.planes, result)
                 : hough.backward(inputs[i % sets].data(), load.planes, result);
  });
  const size_t last = load.planes - 1;
  require(bench.fetch(results.data() + last * to, to) ==
              reference::deep_hough(std::span(values).last(from), load.forward, shape.size.width,
                                    shape.size.height, shape.angles, shape.rhos),
          load.name);
  bench.add({load.name, time, {}, {bench.either(load.target)}, bench.either(load.limit)});
}

}  // namespace

void time_deep_hough(const Bench& bench) {
  constexpr DeepHoughShape kSmall{{100, 100}, 100, 100};
  time_transform(bench, {"Deep Hough forward, 8x128x100x100 to 100x100", kSmall, 8 * 128, true, 260, 120});
  time_transform(bench, {"Deep Hough backward, the same", kSmall, 8 * 128, false, 240, 120});
  if (!bench.on_gpu()) return;
  time_transform(bench, {"Deep Hough forward, 1x128x100x100 to 100x100", kSmall, 128, true, 45, 20});
  time_transform(bench,
                 {"Deep Hough forward, 1x128x50x50 to 100x100", {{50, 50}, 100, 100}, 128, true, 18, 8});
  time_transform(bench,
                 {"Deep Hough forward, 1x128x25x25 to 100x100", {{25, 25}, 100, 100}, 128, true, 10, 4});
  time_transform(bench,
                 {"Deep Hough forward, 1x64x256x256 to 100x100", {{256, 256}, 100, 100}, 64, true, 200, 80});
  time_transform(bench, {"Deep Hough forward, 1080x1920 to 180x2204", {kFullHd, 180, 2204}, 1, true, 200});
}

}  // namespace beltvision::bench
