#include "kernels/warp/resample.hpp"

#include <algorithm>
#include <vector>

#include "kernels/core/each.hpp"
#include "kernels/core/error.hpp"
#include "kernels/warp/backends.hpp"
#include "kernels/warp/sampling.hpp"

namespace beltvision::warping {
namespace {

constexpr double kLargestEntry = 1e150;  // so that no coordinate overflows

template <class Real>
Matrix<Real> to_matrix(const Homography& map, int units_per_pixel) {
  const auto& m = map.m;
  // A positive factor changes neither the map nor its horizon, and keeps the depths far from kMinDepth.
  const double largest = std::max({std::abs(m[6]), std::abs(m[7]), std::abs(m[8])});
  Matrix<Real> matrix{};
  for (size_t i = 0; i < matrix.size(); ++i) {
    matrix[i] = static_cast<Real>(m[i] / largest * (i < 6 ? units_per_pixel : 1));
    if (!(std::abs(matrix[i]) < kLargestEntry))
      throw InputError("The warp's matrix is not finite. Give ordinary numbers.");
  }
  return matrix;
}

template <class Real>
constexpr int kUnits = std::is_same_v<Real, float> ? kOne : 1;

template <class Real>
Matrix<Real> first_map(const Homography& map, const std::optional<Lens>& lens) {
  return lens ? to_matrix<Real>(lens->to_rays() * map, 1) : to_matrix<Real>(map, kUnits<Real>);
}

template <class Real>
Setup<Real> setup_for(const Part& part, Sampling sampling) {
  const std::optional<Lens>& lens = part.to_source.lens;
  Setup<Real> setup{part.source,
                    part.target,
                    part.channels,
                    part.source.width == 0 ? Border::constant : sampling.border,
                    part.border_values,
                    sampling.depth,
                    first_map<Real>(part.to_source.homography, lens),
                    lens.has_value()};
  if (lens) {
    std::copy(lens->distortion().k.begin(), lens->distortion().k.end(), setup.distortion.k.begin());
    setup.distortion.fisheye = lens->distortion().fisheye;
    setup.distortion.max_squared = static_cast<Real>(lens->distortion().max_squared);
    setup.to_pixels = to_matrix<Real>(lens->to_pixels(), kUnits<Real>);
    if constexpr (std::is_same_v<Real, float>) setup.table = part.table;
  }
  return setup;
}

bool in_fixed_point(const Part& part, Sampling sampling) {
  return sampling.type == SampleType::uint8 && sampling.method == Method::bilinear &&
         std::max({part.source.width, part.source.height, part.target.width, part.target.height}) <=
             kMaxQuickSide;
}

template <class Real>
void run_warps(Device& device, std::span<const Part> parts, Sampling sampling,
               std::span<const Task<Real>> tasks = {}) {
  std::array<Setup<Real>, kMaxPlanes> setups;
  for (size_t i = 0; i < parts.size(); ++i) setups[i] = setup_for<Real>(parts[i], sampling);
  const Warps<Real> warps{{setups.data(), parts.size()}, tasks, {sampling.type, sampling.method}};
  BV_DISPATCH(device, warp(device, warps));
}

template <class Real>
void run_batch(Device& device, const Part& part, Sampling sampling, std::span<const int> images,
               std::span<const Homography> maps) {
  std::vector<Task<Real>> tasks;
  for (size_t i = 0; i < maps.size(); ++i)
    tasks.push_back({first_map<Real>(maps[i], part.to_source.lens), images[i]});
  run_warps<Real>(device, {&part, 1}, sampling, tasks);
}

template <class Sample, int Taps>
void spread(Device& device, const Part& part, const PreciseJob<Sample, Taps>& forward) {
  each(device, {part.source.width, part.source.height}, SpreadJob<Sample, Taps>{forward, part.source});
}

}  // namespace

void resample(Device& device, std::span<const Part> parts, Sampling sampling) {
  while (!parts.empty()) {
    const bool fixed = in_fixed_point(parts[0], sampling);
    size_t count = 1;
    while (count < at_most<size_t>(parts.size(), kMaxPlanes) &&
           in_fixed_point(parts[count], sampling) == fixed)
      ++count;
    fixed ? run_warps<float>(device, parts.first(count), sampling)
          : run_warps<double>(device, parts.first(count), sampling);
    parts = parts.subspan(count);
  }
}

void fill_table(Device& device, const Mapping& to_source, Table table, int rows) {
  each(device, {table.columns, rows},
       TableJob{setup_for<float>({.to_source = to_source, .table = table}, {})});
}

void resample_batch(Device& device, const Part& part, Sampling sampling, std::span<const int> images,
                    std::span<const Homography> maps) {
  in_fixed_point(part, sampling) ? run_batch<float>(device, part, sampling, images, maps)
                                 : run_batch<double>(device, part, sampling, images, maps);
}

void spread_batch(Device& device, const Part& part, Sampling sampling, std::span<const int> images,
                  std::span<const Homography> maps) {
  for (size_t i = 0; i < maps.size(); ++i) {
    Part one = part;
    one.source.data = part.source.pixel(0, 0, static_cast<int>(i));
    one.target.data = part.target.pixel(0, 0, images[i]);
    // The forward warp reads what this one writes.
    const Samples& sums = one.target;
    const Part forward{{sums.data, sums.width, sums.height, sums.pixel_step, sums.row_step, 0, sums.offsets},
                       sums,
                       part.channels,
                       {},
                       {maps[i], part.to_source.lens}};
    const auto run = [&](const auto& job) { spread(device, one, job); };
    const Filter filter{sampling.type, sampling.method};
    const Setup<double> setup = setup_for<double>(forward, sampling);
    sampling.type == SampleType::float32 ? filter.with_job_for<float>(setup, run)
                                         : filter.with_job_for<double>(setup, run);
  }
}

}  // namespace beltvision::warping
