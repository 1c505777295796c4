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

// A group of planes, and their transform.
template <bool Forward, int Group, class Real>
class Interleaved {
 public:
  explicit Interleaved(const Job<Real>& job)
      : job_(job),
        result_(Forward ? Size{job.shape.rhos, job.shape.angles} : job.shape.size),
        from_(Forward ? job.shape.pixels() : job.shape.bins()),
        to_(Forward ? job.shape.bins() : job.shape.pixels()) {}

  // Threads take rows of the result, so each sum keeps its order.
  void transform(Device& device, int first_plane) {
    for (size_t lane = 0; lane < Group; ++lane) {
      for (size_t i = 0; i < from_.size(); ++i)
        from_[i][lane] = job_.from[(first_plane + lane) * from_.size() + i];
    }
    const int votes_per_row = Forward ? job_.shape.pixels() : job_.shape.size.width * job_.shape.angles;
    in_parallel(device, result_.height, rows_worth_a_thread(votes_per_row),
                [&](Span rows, int /*worker*/) { make_rows(first_plane, rows); });
  }

 private:
  void make_rows(int first_plane, Span rows) {
    const Span own{rows.begin * result_.width, rows.end * result_.width};
    std::fill(to_.begin() + own.begin, to_.begin() + own.end, Lanes<Real, Group>{});
    const auto add = [from = from_.data(), to = to_.data()](int pixel, int bin) {
      const Lanes<Real, Group> value = from[Forward ? pixel : bin];
      for (int lane = 0; lane < Group; ++lane) to[Forward ? bin : pixel][lane] += value[lane];
    };
    for_each_vote(job_, Forward ? rows : Span{0, job_.shape.angles},
                  Forward ? Span{0, job_.shape.size.height} : rows, add);
    for (size_t lane = 0; lane < Group; ++lane) {
      for (int i = own.begin; i < own.end; ++i)
        job_.store((first_plane + lane) * to_.size() + i, to_[i][lane]);
    }
  }

  const Job<Real>& job_;
  Size result_;
  std::vector<Lanes<Real, Group>> from_, to_;
};

// Returns the first plane that is left over.
template <bool Forward, int Group, class Real>
int transform_groups(Device& device, const Job<Real>& job, int first) {
  if (job.planes - first < Group) return first;
  Interleaved<Forward, Group, Real> group(job);
  for (; first + Group <= job.planes; first += Group) group.transform(device, first);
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
