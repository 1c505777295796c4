// Voting for nearly vertical lines on the CPU. A column's pixels then stay in one bin for dozens of rows, so
// they are summed down the column, and the sum is looked at only where the column crosses into the next bin.
// The cost does not depend on the picture.
#pragma once

#include <vector>

#include "kernels/hough/backends.hpp"

namespace beltvision::hough {

class Sweep {
 public:
  // The weights of a fan's two orientations.
  struct Pair {
    uint32_t first, second;
  };
  using AddRow = void (*)(const Plan& plan, const uint8_t* orientations, const uint8_t* strengths, int count,
                          Pair* sums);

  // Whether it is quicker than a vote for each voter, on a picture with some texture.
  static bool suits(const Plan& plan);

  // The plan must outlast it.
  Sweep(const Plan& plan, const Band& band, int workers);

  // Adds to votes that are [polarity][angle][rho].
  void vote(Span rows, ConstPlane bins, ConstPlane strength, AddRow add_row, int worker, uint32_t* votes);

 private:
  struct Crossing {
    uint16_t column;  // in the band
    uint16_t bin;     // that it leaves, among [ray][rho]
  };
  // Its words are pairs. A carry between their halves has cancelled by the time that they are parted.
  struct Scratch {
    std::vector<Pair> columns;
    std::vector<uint64_t> left,
        stayed;  // [ray][rho]: the sums of the columns that left a bin, or ended in it
  };

  template <class Visit>
  void for_each_crossing(Visit visit) const;
  void settle(int last_row, Scratch& scratch, uint32_t* votes) const;

  const Plan* plan_;
  Band band_;
  std::vector<Crossing> crossings_;  // by the first row of the new bin
  std::vector<int> row_starts_;
  std::vector<Scratch> scratch_;  // for each worker
};

}  // namespace beltvision::hough
