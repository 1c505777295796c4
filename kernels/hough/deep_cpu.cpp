// Planes are interleaved in groups, so that one bin's arithmetic serves a whole vector of them.
#include <algorithm>
#include <vector>

#include "kernels/core/workers.hpp"
#include "kernels/hough/deep_ways.hpp"

namespace beltvision::cpu {
namespace {

using namespace deep_hough;

template <class Real, int Group>
using Lanes = std::array<Real, Group>;

// Calls add(pixel, bin) for each pixel of some rows at some angles, by rising angle.
template <class Real, class Add>
void for_each_vote(const Job<Real>& job, Span angles, Span rows, Add add) {
  const DeepHoughShape shape = job.shape;
  std::array<int, kMaxSide> bins;
  for (int angle = angles.begin; angle < angles.end; ++angle) {
    const Normal normal = job.normals[angle];
    for (int y = rows.begin; y < rows.end; ++y) {
      for (int x = 0; x < shape.size.width; ++x) bins[x] = angle * shape.rhos + bin_of(shape, normal, x, y);
      for (int x = 0; x < shape.size.width; ++x) add(y * shape.size.width + x, bins[x]);
    }
  }
}

// Threads take rows of the result, so each sum keeps its order. Returns the first plane that is left over.
template <bool Forward, int Group, class Real>
int transform_groups(Device& device, const Job<Real>& job, int first) {
  if (job.planes - first < Group) return first;
  const DeepHoughShape& shape = job.shape;
  std::vector<Lanes<Real, Group>> from(Forward ? shape.pixels() : shape.bins());
  std::vector<Lanes<Real, Group>> to(Forward ? shape.bins() : shape.pixels());
  const auto add = [&](int pixel, int bin) {
    const Lanes<Real, Group> value = from[Forward ? pixel : bin];
    for (int lane = 0; lane < Group; ++lane) to[Forward ? bin : pixel][lane] += value[lane];
  };
  const Size result = Forward ? Size{shape.rhos, shape.angles} : shape.size;
  const int grain = rows_worth_a_thread(Forward ? shape.pixels() : shape.size.width * shape.angles);
  for (; first + Group <= job.planes; first += Group) {
    for (size_t lane = 0; lane < Group; ++lane) {
      for (size_t i = 0; i < from.size(); ++i) from[i][lane] = job.from[(first + lane) * from.size() + i];
    }
    in_parallel(device, result.height, grain, [&](Span rows, int /*worker*/) {
      const Span own{rows.begin * result.width, rows.end * result.width};
      std::fill(to.begin() + own.begin, to.begin() + own.end, Lanes<Real, Group>{});
      for_each_vote(job, Forward ? rows : Span{0, shape.angles}, Forward ? Span{0, shape.size.height} : rows,
                    add);
      for (size_t lane = 0; lane < Group; ++lane) {
        for (int i = own.begin; i < own.end; ++i) job.store((first + lane) * to.size() + i, to[i][lane]);
      }
    });
  }
  return first;
}

template <bool Forward, class Real>
void transform(Device& device, const Job<Real>& job) {
  transform_groups<Forward, 1>(device, job, transform_groups<Forward, 8>(device, job, 0));
}

}  // namespace

template <class Real>
void deep_hough_forward(Device& device, const Job<Real>& job) {
  transform<true>(device, job);
}

template <class Real>
void deep_hough_backward(Device& device, const Job<Real>& job) {
  transform<false>(device, job);
}

template void deep_hough_forward(Device&, const Job<float>&);
template void deep_hough_forward(Device&, const Job<double>&);
template void deep_hough_backward(Device&, const Job<float>&);
template void deep_hough_backward(Device&, const Job<double>&);

}  // namespace beltvision::cpu
