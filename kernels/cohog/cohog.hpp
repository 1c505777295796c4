// The steps from a picture to item candidates. ItemScanner chains them.
#pragma once

#include <span>

#include "kernels/cohog/orientation.hpp"
#include "kernels/rbox/detections.hpp"

namespace beltvision {

// orient(), with the Prewitt gradient and the 8 bins that our own templates see.
void gradient(Device& device, ConstPlane luma, int min_gradient, Plane bins, Plane strength);

// Resamples by area. Output pixel i is centred on input (i + 0.5) * scale - 0.5; the edge pixels are
// repeated.
class Shrink {
 public:
  static constexpr double kMinScale = 0.25, kMaxScale = 128;

  // `scale` is input pixels per output pixel.
  Shrink(const DevicePtr& device, Size input, double scale);

  [[nodiscard]] Size output_size() const { return output_; }
  void run(ConstPlane input, Plane output) const;

 private:
  DevicePtr device_;
  cohog::ShrinkRule rule_{};
  Size input_, output_;
};

// Multiplies the co-occurrence counts of every window with every template.
// Pairs are counted across a window's edge, and what lies outside the picture counts nothing.
class Scorer {
 public:
  virtual ~Scorer() = default;

  // The map lies on the device, and holds until the next run.
  virtual cohog::ScoreMap run(ConstPlane bins) = 0;
};

// `weights` is [template][cell y][cell x][count]; a model's templates run by class and rotation. A window has
// up to 7x7 cells, and its score stands at its cell (width / 2, height / 2).
std::unique_ptr<Scorer> make_scorer(const DevicePtr& device, Size bins, std::span<const int8_t> weights,
                                    Size window = {cohog::kWindow, cohog::kWindow});

constexpr Size cells_of(Size bins) {
  return {ceil_div(bins.width, cohog::kCell), ceil_div(bins.height, cohog::kCell)};
}

// No two candidates of a class are neighbours, so a list of this capacity never overflows.
constexpr int max_candidates(Size cells, int classes) {
  return ceil_div(cells.width, 2) * ceil_div(cells.height, 2) * classes;
}

// Lists the candidates in any order. `tally` is a zero on the device, and is left so.
void find_candidates(Device& device, const cohog::CandidateJob& job, uint64_t* tally,
                     const DetectionList& list);

namespace cohog {

// The quick way for the commonest gradient. The stripes lie within the picture.
struct GradientJob {
  ConstPlane luma;
  Plane bins, strength;
  int min_squared;  // at most 255 squared
  Stripes stripes;
  Overlap overlap;
};

}  // namespace cohog

namespace cpu {
void gradient(Device& device, const cohog::GradientJob& job);
void shrink(Device& device, cohog::ShrinkRule rule, ConstPlane input, Plane output);
std::unique_ptr<Scorer> make_scorer(const DevicePtr& device, Size bins, std::span<const int8_t> weights);
void find_candidates(Device& device, const cohog::CandidateJob& job, uint64_t* tally,
                     const DetectionList& list);
}  // namespace cpu

namespace cuda {
void gradient(Device& device, const cohog::GradientJob& job);
void shrink(Device& device, cohog::ShrinkRule rule, ConstPlane input, Plane output);
std::unique_ptr<Scorer> make_scorer(const DevicePtr& device, Size bins, std::span<const int8_t> weights);
void find_candidates(Device& device, const cohog::CandidateJob& job, uint64_t* tally,
                     const DetectionList& list);
}  // namespace cuda

}  // namespace beltvision
