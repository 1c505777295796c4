// A program's mistakes are exceptions, on either back end, and never a crash or a wrong result.
#include "kernels/cohog/descriptor.hpp"
#include "kernels/cohog/scanner.hpp"
#include "kernels/core/error.hpp"
#include "kernels/hough/deep.hpp"
#include "kernels/hough/hough.hpp"
#include "kernels/rbox/nms.hpp"
#include "tests/kernels/targets.hpp"

namespace beltvision::test {
namespace {

using std::invalid_argument;

TEST_ON_EVERY_TARGET(Arguments);

TEST_P(Arguments, OfAnotherSizeThanWasPreparedForAreRefused) {
  const ImageBuffer small(device, {48, 48});
  const ImageBuffer large(device, {96, 96});
  const std::vector<int8_t> weights(cohog::kTemplateWeights);
  EXPECT_REFUSAL(make_scorer(device, large.size(), weights)->run(small.luma()), invalid_argument, "size");
  const Array<Line> lines(device, 16);
  const auto hough = make_hough(device, {.size = small.size()});
  EXPECT_REFUSAL(hough->run(small.luma(), large.luma(), lines.data()), invalid_argument, "size");
  EXPECT_REFUSAL(hough->run({}, small.luma(), lines.data()), invalid_argument, "size");
  EXPECT_REFUSAL(make_nms(device, 16)->run({device, 17}, {}, {device, 4}), invalid_argument, "longer list");
  EXPECT_REFUSAL(copy_image(*device, large.image(), small.image()), invalid_argument, "size");
  EXPECT_REFUSAL(
      copy_image(*device, ImageBuffer(device, small.size(), PixelFormat::nv12).image(), small.image()),
      invalid_argument, "format");
  EXPECT_REFUSAL(extract_luma(*device, small.image(), large.luma()), invalid_argument, "size");
}

TEST_P(Arguments, ThatDescribeNothingAreRefused) {
  const std::vector<int8_t> weights(cohog::kTemplateWeights);
  EXPECT_REFUSAL(make_scorer(device, {0, 0}, weights), InputError, "each side");
  EXPECT_REFUSAL(make_scorer(device, {kMaxSide, kMaxSide},
                             std::vector<int8_t>(size_t{600} * cohog::kCellCounts), {1, 1}),
                 InputError, "in parts");
  EXPECT_REFUSAL(ItemScanner(device, {96, 96}, 1.0, {10, std::vector<cohog::ClassRule>(2), weights}),
                 invalid_argument, "each class");
  EXPECT_REFUSAL(ImageBuffer(device, {-1, 4}), invalid_argument, "negative");
  EXPECT_REFUSAL(DetectionList(device, -1), invalid_argument, "negative");
  EXPECT_REFUSAL(make_nms(device, -1), invalid_argument, "negative");
  EXPECT_REFUSAL(describe(device, {}, -1, {}, nullptr), invalid_argument, "negative");
  EXPECT_REFUSAL(quad_of(std::array{1.0, 2.0}), invalid_argument, "eight");
  EXPECT_REFUSAL(make_hough(device, {.size = {9, 9}, .angle_step = INFINITY}), InputError, "angle step");
  EXPECT_REFUSAL(make_hough(device, {.size = {9, 9}, .rho_step = 1e5}), InputError, "rho step");
  if (device->backend() == Backend::cuda) {
    EXPECT_REFUSAL(static_cast<void>(DeepHough(open_cpu(), {{9, 9}, 4, 4}).on(device)), invalid_argument,
                   "back end");
  }
}

TEST_P(Arguments, OfTooManyBinsStayWithinTheScorersCounts) {
  const GuardedPlane bins(device, Grid::of(48, 48, [](int x, int y) { return (x + y) % 16; }));
  const auto scorer = make_scorer(device, {48, 48}, std::vector<int8_t>(cohog::kTemplateWeights));
  EXPECT_EQ(fetch(*device, scorer->run(bins.plane()).sums, 64), std::vector<int32_t>(64));
}

}  // namespace
}  // namespace beltvision::test
