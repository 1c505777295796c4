// Voting on the GPU. Votes are [band][rho][angle][polarity].
#pragma once

#include "kernels/core/cuda_device.cuh"
#include "kernels/hough/backends.hpp"

namespace beltvision::cuda {

class Voting {
 public:
  // What a lane votes for in one slot. All is zero for a lane that has no angle.
  struct alignas(16) Heading {
    int32_t cos, sin;
    int index;     // of its middle rho, among a band's [rho][angle]
    int polarity;  // of the fan's first orientation
  };

  // The blocks of one band, for some of one fan's angles.
  struct alignas(16) Layer {
    hough::Band band;
    uint4 voting;  // a byte for each orientation, whose top bit says if it is one of the fan's
    int second;    // orientation
    int first_heading, first_vote;
    int has_tail;
  };

  struct Job {
    ConstPlane bins, strength;
    const Layer* layers;
    const Heading* headings;
    const Span* visible;
    int angles, floor, cap;
    Size tile;
    uint32_t row_of_run;  // a run's index times this has its row in the high half
    int rows;             // of a histogram: the most rhos that a tile meets at one angle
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
