// Voting on the GPU. Votes are [band][polarity][rho][angle].
#pragma once

#include "kernels/core/cuda_device.cuh"
#include "kernels/hough/backends.hpp"

namespace beltvision::cuda {

class Voting {
 public:
  // What a lane votes for in one slot.
  struct alignas(16) Heading {
    int32_t cos, sin;
    uint32_t bins;  // of this polarity alone; none for a lane past the last angle
    int index;      // of its middle bin, among a band's votes
  };

  // The blocks of one band and one group of slots.
  struct alignas(16) Layer {
    hough::Band band;
    uint4 voting;  // a byte for each orientation, whose top bit says if it votes in any of the slots
    int first_heading, first_vote;
  };

  struct Job {
    ConstPlane bins, strength;
    const Layer* layers;
    const Heading* headings;
    const Span* visible;
    int angles, floor, cap;
    Size tile;
    uint32_t row_of_run;  // a run's index times this has its row in the high half
    int turns;            // in which a block lists all its runs
    int ring;  // a tile's histogram is indexed by rho modulo this power of two, which exceeds its diagonal
    uint32_t* votes;
  };

  Voting(const DevicePtr& device, const hough::Plan& plan);

  // Adds to the votes.
  void run(ConstPlane bins, ConstPlane strength, uint32_t* votes);

 private:
  Array<Layer> layers_;
  Array<Heading> headings_;
  Array<Span> visible_;
  Job job_{};
  void (*kernel_)(Job) = nullptr;
  Grid grid_;
};

}  // namespace beltvision::cuda
