#include "kernels/hough/sweep.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "kernels/core/prefetch.hpp"

namespace beltvision::hough {

bool Sweep::suits(const Plan& plan) {
  constexpr double kMostPerVote = 1.0 / 12, kMostCrossings = 1 << 22;
  if (plan.fans.size() != 1) return false;
  const std::vector<Fan::Ray>& rays = plan.fans[0].rays;
  double per_pixel = 0;
  for (const Fan::Ray ray : rays) {
    const double per_row = std::ldexp(std::abs(plan.angles[ray.angle].sin), -kFractionBits);
    if (per_row >= 1) return false;  // a column would skip bins
    per_pixel += per_row;
  }
  double pixels = 0;
  for (const Band& band : plan.bands)
    pixels += 1.0 * (band.columns.end - band.columns.begin) * plan.size.height;
  return per_pixel <= kMostPerVote * static_cast<double>(rays.size()) &&
         per_pixel * pixels <= kMostCrossings && rays.size() * plan.space.rhos <= UINT16_MAX &&
         plan.size.width <= UINT16_MAX;
}

// Calls visit(row, crossing).
template <class Visit>
void Sweep::for_each_crossing(Visit visit) const {
  constexpr int kOneBin = 1 << kFractionBits;
  const int rhos = plan_->space.rhos;
  int middle = rhos / 2;
  for (const Fan::Ray ray : plan_->fans[0].rays) {
    const Angle& angle = plan_->angles[ray.angle];
    const int per_row = std::abs(angle.sin);
    for (int x = band_.columns.begin; x < band_.columns.end && per_row > 0; ++x) {
      const int top = (x - band_.centre_x) * angle.cos - band_.centre_y * angle.sin + kOneBin / 2;
      int bin = middle + (top >> kFractionBits);
      // How far rho can move, in its own direction, and still be in the bin.
      int room = angle.sin > 0 ? ~top & (kOneBin - 1) : top & (kOneBin - 1);
      for (; room<(plan_->size.height - 1) * per_row; room += kOneBin, bin += angle.sin> 0 ? 1 : -1)
        visit(room / per_row + 1,
              {static_cast<uint16_t>(x - band_.columns.begin), static_cast<uint16_t>(bin)});
    }
    middle += rhos;
  }
}

Sweep::Sweep(const Plan& plan, const Band& band, int workers)
    : plan_(&plan), band_(band), row_starts_(plan.size.height + 1) {
  for_each_crossing([&](int row, Crossing /*crossing*/) { ++row_starts_[row]; });
  std::partial_sum(row_starts_.begin(), row_starts_.end(), row_starts_.begin());
  crossings_.resize(row_starts_.back());
  for_each_crossing([&](int row, Crossing crossing) { crossings_[--row_starts_[row]] = crossing; });
  const std::vector<uint64_t> bins(plan.fans[0].rays.size() * plan.space.rhos);
  scratch_.assign(workers, {std::vector<Pair>(band.columns.end - band.columns.begin), bins, bins});
}

void Sweep::vote(Span rows, ConstPlane bins, ConstPlane strength, AddRow add_row, int worker,
                 uint32_t* votes) {
  constexpr int kRowsAhead = 4, kCrossingsAhead = 1024;
  Scratch& scratch = scratch_[worker];
  std::ranges::fill(scratch.columns, Pair{});
  std::ranges::fill(scratch.left, 0);
  std::ranges::fill(scratch.stayed, 0);
  Pair* columns = scratch.columns.data();
  uint64_t* left = scratch.left.data();
  for (int y = rows.begin; y < rows.end; ++y) {
    const int begin = at_least(band_.columns.begin, plan_->visible[y].begin);
    const int end = at_most(band_.columns.end, plan_->visible[y].end);
    const std::span crossings = std::span(crossings_).first(row_starts_[y + 1]).subspan(row_starts_[y]);
    prefetch(bins.row(y + kRowsAhead) + begin, end - begin);
    prefetch(strength.row(y + kRowsAhead) + begin, end - begin);
    prefetch(crossings.data() + kCrossingsAhead, std::ssize(std::as_bytes(crossings)));
#pragma GCC unroll 4
    for (const Crossing crossing : crossings)
      left[crossing.bin] += std::bit_cast<uint64_t>(columns[crossing.column]);
    if (begin < end)
      add_row(*plan_, bins.row(y) + begin, strength.row(y) + begin, end - begin,
              columns + (begin - band_.columns.begin));
  }
  settle(rows.end - 1, scratch, votes);
}

// A bin's votes are what the columns had when they left it or ended, less what they had when they came.
void Sweep::settle(int last_row, Scratch& scratch, uint32_t* votes) const {
  const Space& space = plan_->space;
  const uint64_t* left = scratch.left.data();
  uint64_t* stayed = scratch.stayed.data();
  for (const Fan::Ray ray : plan_->fans[0].rays) {
    const Angle angle = plan_->angles[ray.angle];
    int x = band_.columns.begin - band_.centre_x;
    for (const Pair column : scratch.columns)
      stayed[space.rhos / 2 + rho_of(angle, x++, last_row - band_.centre_y)] +=
          std::bit_cast<uint64_t>(column);
    uint32_t* first = votes + index_of(space, {ray.polarity, ray.angle, 0});
    uint32_t* second = votes + index_of(space, {space.polarities - 1 - ray.polarity, ray.angle, 0});
    for (int rho = 0; rho < space.rhos; ++rho) {
      const int before = angle.sin > 0 ? rho - 1 : rho + 1;
      const uint64_t came = before >= 0 && before < space.rhos ? left[before] : 0;
      const auto sums = std::bit_cast<Pair>(left[rho] + stayed[rho] - came);
      first[rho] += sums.first;
      second[rho] += sums.second;
    }
    left += space.rhos;
    stayed += space.rhos;
  }
}

}  // namespace beltvision::hough
