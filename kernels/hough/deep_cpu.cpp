// Planes are interleaved in groups, so that one bin's arithmetic serves a whole vector of them.
#include <algorithm>
#include <vector>

#include "kernels/hough/deep.hpp"

namespace beltvision::cpu {
namespace {

using namespace deep_hough;

template <class Real, int Group>
using Lanes = std::array<Real, Group>;

// Calls add(pixel, bin) for each pixel and angle, by rising angle.
template <class Real, class Add>
void for_each_vote(const Job<Real>& job, Add add) {
  const DeepHoughShape shape = job.shape;
  std::vector<int> bins(shape.size.width);
  for (int angle = 0; angle < shape.angles; ++angle) {
    const Normal normal = job.normals[angle];
    for (int y = 0; y < shape.size.height; ++y) {
      for (int x = 0; x < shape.size.width; ++x) bins[x] = angle * shape.rhos + bin_of(shape, normal, x, y);
      for (int x = 0; x < shape.size.width; ++x) add(y * shape.size.width + x, bins[x]);
    }
  }
}

template <int Group, class Real>
void store_planes(const Job<Real>& job, int first, const std::vector<Lanes<Real, Group>>& sums) {
  for (size_t lane = 0; lane < Group; ++lane) {
    Real* plane = job.to + (first + lane) * sums.size();
    for (size_t i = 0; i < sums.size(); ++i) plane[i] = job.add ? plane[i] + sums[i][lane] : sums[i][lane];
  }
}

// Returns the first plane that is left over.
template <bool Forward, int Group, class Real>
int transform_groups(const Job<Real>& job, int first) {
  if (job.planes - first < Group) return first;
  std::vector<Lanes<Real, Group>> from(Forward ? job.shape.pixels() : job.shape.bins());
  std::vector<Lanes<Real, Group>> to(Forward ? job.shape.bins() : job.shape.pixels());
  for (; first + Group <= job.planes; first += Group) {
    for (size_t lane = 0; lane < Group; ++lane) {
      for (size_t i = 0; i < from.size(); ++i) from[i][lane] = job.from[(first + lane) * from.size() + i];
    }
    std::fill(to.begin(), to.end(), Lanes<Real, Group>{});
    for_each_vote(job, [&](int pixel, int bin) {
      const Lanes<Real, Group> value = from[Forward ? pixel : bin];
      for (int lane = 0; lane < Group; ++lane) to[Forward ? bin : pixel][lane] += value[lane];
    });
    store_planes<Group>(job, first, to);
  }
  return first;
}

template <bool Forward, class Real>
void transform(const Job<Real>& job) {
  transform_groups<Forward, 1>(job, transform_groups<Forward, 8>(job, 0));
}

}  // namespace

template <class Real>
void deep_hough_forward(Device& /*device*/, const Job<Real>& job) {
  transform<true>(job);
}

template <class Real>
void deep_hough_backward(Device& /*device*/, const Job<Real>& job) {
  transform<false>(job);
}

template void deep_hough_forward(Device&, const Job<float>&);
template void deep_hough_forward(Device&, const Job<double>&);
template void deep_hough_backward(Device&, const Job<float>&);
template void deep_hough_backward(Device&, const Job<double>&);

}  // namespace beltvision::cpu
