// Warps samples at any strides, by the quickest way that fits. Frames and arrays both come down to this.
#pragma once

#include "kernels/core/samples.hpp"
#include "kernels/warp/geometry.hpp"
#include "kernels/warp/options.hpp"
#include "kernels/warp/sampling.hpp"

namespace beltvision::warping {

// Channels that share their geometry.
struct Part {
  ConstSamples source;  // if it is empty, the target is filled with the border's values
  Samples target;
  int channels = 1;
  std::array<double, kMaxChannels> border_values{};
  Mapping to_source;
  Table table{};  // of that mapping, if one was made
};

struct Sampling {
  SampleType type;
  Method method;
  Border border;
  Depth depth{};
};

// The parts of one picture. It allocates nothing.
void resample(Device& device, std::span<const Part> parts, Sampling sampling);

// Queues the filling of a table for 8-bit bilinear warps.
void fill_table(Device& device, const Mapping& to_source, Table table, int rows);

// Target i shows source images[i] through maps[i], which takes the place of the part's own homography.
void resample_batch(Device& device, const Part& part, Sampling sampling, std::span<const int> images,
                    std::span<const Homography> maps);

// The transpose of resample_batch(), for floats: adds each sample of the part's source, which is a batch of
// warped pictures, to the taps in its target that it was made of.
void spread_batch(Device& device, const Part& part, Sampling sampling, std::span<const int> images,
                  std::span<const Homography> maps);

}  // namespace beltvision::warping
