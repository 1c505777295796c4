// Voting on the GPU. Votes are [band][polarity][rho][angle].
#pragma once

#include "kernels/core/cuda_device.cuh"
#include "kernels/hough/hough.hpp"

namespace beltvision::cuda {

class Voting {
 public:
  struct Job {
    ConstPlane bins, strength;
    hough::Space space;
    const hough::Angle* angles;
    const hough::Band* bands;
    const Span* visible;
    int floor, cap;
    Size tile;
    int ring;    // a tile's histogram is indexed by rho modulo this power of two, which exceeds its diagonal
    int groups;  // of directions: the blocks that share a tile
    uint32_t* votes;
  };

  Voting(const DevicePtr& device, const hough::Plan& plan);

  [[nodiscard]] const hough::Band* bands() const { return bands_.data(); }
  // Adds to the votes.
  void run(ConstPlane bins, ConstPlane strength, uint32_t* votes);

 private:
  Array<hough::Angle> angles_;
  Array<hough::Band> bands_;
  Array<Span> visible_;
  Job job_{};
  void (*kernel_)(Job) = nullptr;
  Grid grid_;
};

}  // namespace beltvision::cuda
