// Both directions gather, in a fixed order and without atomics. A thread serves a group of planes, which
// share the arithmetic of the bins.
#include "kernels/core/each.cuh"
#include "kernels/hough/deep.hpp"

namespace beltvision::cuda {
namespace {

using namespace deep_hough;

template <class Real, int Group>
struct Gather : Job<Real> {
  using Sums = std::array<Real, Group>;

  // The last group repeats its last plane.
  __device__ void collect(Sums& sums, int group, size_t length, int index) const {
#pragma unroll
    for (int i = 0; i < Group; ++i)
      sums[i] += __ldg(this->from + min(group * Group + i, this->planes - 1) * length + index);
  }

  __device__ void store(const Sums& sums, int group, size_t length, int index) const {
#pragma unroll
    for (int i = 0; i < Group; ++i) {
      Real* place = this->to + (group * Group + i) * length + index;
      if (group * Group + i < this->planes) *place = this->add ? *place + sums[i] : sums[i];
    }
  }
};

// A thread sums one bin. It walks along the axis that the bin's line follows most, and at each step tries the
// few pixels across that can belong to it.
template <class Real, int Group>
struct Forward : Gather<Real, Group> {
  __device__ void operator()(int rho, int angle, int group) const {
    const DeepHoughShape& shape = this->shape;
    const Normal normal = this->normals[angle];
    const bool steep = fabsf(normal.cos) >= fabsf(normal.sin);
    const int along_count = steep ? shape.size.height : shape.size.width;
    const int across_count = steep ? shape.size.width : shape.size.height;
    const float along_step = steep ? normal.sin : normal.cos;
    const float pixels_per_bin = shape.rhos > 1 ? 1 / (steep ? normal.cos : normal.sin) : 2.F * across_count;
    const float reach = 0.5F * fabsf(pixels_per_bin) + 0.05F;  // with room for rounding
    typename Forward::Sums sums{};
    for (int along = 0; along < along_count; ++along) {
      const float middle =
          (rho - shape.rhos / 2 - (along - along_count / 2) * along_step) * pixels_per_bin + across_count / 2;
      const int last = min(__float2int_rd(middle + reach), across_count - 1);
      for (int across = max(__float2int_ru(middle - reach), 0); across <= last; ++across) {
        const int x = steep ? across : along, y = steep ? along : across;
        if (bin_of(shape, normal, x, y) == rho)
          this->collect(sums, group, shape.pixels(), y * shape.size.width + x);
      }
    }
    this->store(sums, group, shape.bins(), angle * shape.rhos + rho);
  }
};

template <class Real, int Group>
struct Backward : Gather<Real, Group> {
  __device__ void operator()(int x, int y, int group) const {
    const DeepHoughShape& shape = this->shape;
    typename Backward::Sums sums{};
    for (int angle = 0; angle < shape.angles; ++angle)
      this->collect(sums, group, shape.bins(),
                    angle * shape.rhos + bin_of(shape, this->normals[angle], x, y));
    this->store(sums, group, shape.pixels(), y * shape.size.width + x);
  }
};

template <template <class, int> class Work, class Real>
void in_groups(Device& device, int across, int down, const Job<Real>& job) {
  if (job.planes < 4) return cuda::each(device, {across, down, job.planes}, Work<Real, 1>{{job}});
  cuda::each(device, {across, down, ceil_div(job.planes, 4)}, Work<Real, 4>{{job}});
}

}  // namespace

template <class Real>
void deep_hough_forward(Device& device, const Job<Real>& job) {
  in_groups<Forward>(device, job.shape.rhos, job.shape.angles, job);
}

template <class Real>
void deep_hough_backward(Device& device, const Job<Real>& job) {
  in_groups<Backward>(device, job.shape.size.width, job.shape.size.height, job);
}

template void deep_hough_forward(Device&, const Job<float>&);
template void deep_hough_forward(Device&, const Job<double>&);
template void deep_hough_backward(Device&, const Job<float>&);
template void deep_hough_backward(Device&, const Job<double>&);

}  // namespace beltvision::cuda
