// Both directions gather, in a fixed order and without atomics. A thread serves a group of planes, which
// share the arithmetic of the bins.
#include "kernels/core/each.cuh"
#include "kernels/hough/deep_ways.hpp"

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
      if (group * Group + i < this->planes) Job<Real>::store((group * Group + i) * length + index, sums[i]);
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

constexpr int kStagedThreads = 512, kStagedRows = 5, kStagedBytes = 40000;

// The same sums as Backward's, from bins in shared memory, some angles at a time. A thread makes a few pixels
// of one column, in four planes.
__global__ void __launch_bounds__(kStagedThreads, 2)
    staged_backward_kernel(const __grid_constant__ Job<float> job, int angles_at_once) {
  extern __shared__ float4 staged[];
  begin_kernel();
  const auto [width, height] = job.shape.size;
  const int rhos = job.shape.rhos, bins = job.shape.bins();
  const int first_plane = blockIdx.x * 4, last = min(3, job.planes - 1 - first_plane);
  const int id = blockIdx.y * kStagedThreads + threadIdx.x, x = id % width, top = id / width * kStagedRows;
  const float right = x - width / 2;
  float down[kStagedRows];
#pragma unroll
  for (int k = 0; k < kStagedRows; ++k) down[k] = min(top + k, height - 1) - height / 2;

  float4 sums[kStagedRows] = {};
  const float* from = job.from + static_cast<size_t>(first_plane) * bins;
  for (int first = 0; first < job.shape.angles; first += angles_at_once, from += angles_at_once * rhos) {
    const int angles = min(angles_at_once, job.shape.angles - first);
    __syncthreads();
#pragma unroll 4
    for (int i = threadIdx.x; i < angles * rhos; i += kStagedThreads)
      staged[i] = {__ldg(from + i), __ldg(from + i + min(1, last) * bins),
                   __ldg(from + i + min(2, last) * bins), __ldg(from + i + last * bins)};
    __syncthreads();
    for (int angle = 0; angle < angles; ++angle) {
      const float4* middle = staged + angle * rhos + rhos / 2;
      const float2 normal = __ldg(reinterpret_cast<const float2*>(job.normals) + first + angle);
#pragma unroll
      for (int k = 0; k < kStagedRows; ++k) {
        const float4 value = middle[bin_from_middle({normal.x, normal.y}, right, down[k])];
        sums[k] = {sums[k].x + value.x, sums[k].y + value.y, sums[k].z + value.z, sums[k].w + value.w};
      }
    }
  }
#pragma unroll
  for (int k = 0; k < kStagedRows; ++k) {
    const float values[]{sums[k].x, sums[k].y, sums[k].z, sums[k].w};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (i <= last && top + k < height)
        job.store(static_cast<size_t>(first_plane + i) * job.shape.pixels() + (top + k) * width + x,
                  values[i]);
    }
  }
}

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

bool staged_deep_hough_backward(Device& device, const Job<float>& job) {
  constexpr int kMostRhos = 640;  // past that, staging a row costs more than the block's pixels gain
  if (job.planes < 4 || job.shape.rhos > kMostRhos) return false;
  const size_t row_bytes = job.shape.rhos * sizeof(float4);
  const int angles_at_once = at_most<int>(kStagedBytes / row_bytes, job.shape.angles);
  const dim3 blocks(
      ceil_div(job.planes, 4),
      ceil_div(job.shape.size.width * ceil_div(job.shape.size.height, kStagedRows), kStagedThreads));
  launch(device, staged_backward_kernel, {blocks, kStagedThreads, angles_at_once * row_bytes}, job,
         angles_at_once);
  return true;
}

template void deep_hough_forward(Device&, const Job<float>&);
template void deep_hough_forward(Device&, const Job<double>&);
template void deep_hough_backward(Device&, const Job<float>&);
template void deep_hough_backward(Device&, const Job<double>&);

}  // namespace beltvision::cuda
