// The boxes that suppression has kept so far, by place, so that a box meets only those near it.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "kernels/core/image.hpp"
#include "kernels/rbox/neighbours.hpp"
#include "kernels/rbox/nms.hpp"

namespace beltvision::cpu {

template <class Real>
class KeptGrid {
 public:
  using Boxes = std::span<const DetectionOf<Real>>;

  // A box, and where to look for its neighbours.
  struct Search {
    rbox::Spot<Real> spot;
    int label;
    bool everywhere;  // that is quicker than in so many cells
    Span buckets;     // among the batch's
  };

  explicit KeptGrid(int capacity) {
    spots_.reserve(capacity);
    newest_.reserve(rbox::buckets_for(capacity));
    buckets_.reserve(kBucketsInABatch + capacity);
  }

  // Empties it, and makes its cells suit these.
  void lay_out(Boxes boxes, const NmsParamsOf<Real>& params) {
    nearness_ = rbox::Nearness(params.iou_threshold);
    class_agnostic_ = params.class_agnostic;
    spots_.clear();
    newest_.assign(rbox::buckets_for(static_cast<int>(boxes.size())), kNone);
    largest_ = {};
    levels_ = 0;
    for (const DetectionOf<Real>& one : boxes) {
      const rbox::Spot<Real> spot = spot_of(one.box);
      if (!spot.can_touch()) continue;
      const float bound = rbox::bound_of(spot.reach);
      const int level = rbox::level_of(bound);
      largest_[level] = at_least(largest_[level], bound);
      levels_ |= 1U << level;
    }
  }

  // The searches of the first few of these. A long list's buckets are not in the cache, so they are all asked
  // for before any is needed. The result holds until the next call.
  std::span<const Search> plan(Boxes boxes) {
    buckets_.clear();
    size_t count = 0;
    for (; count < at_most(boxes.size(), batch_.size()) && buckets_.size() < kBucketsInABatch; ++count)
      batch_[count] = search_for(boxes[count]);
    for (const int bucket : buckets_) __builtin_prefetch(spots_.data() + at_least(newest_[bucket], 0));
    return {batch_.data(), count};
  }

  // Whether test(index, spot) holds for any kept box that the search finds.
  template <class Test>
  [[nodiscard]] bool finds(const Search& search, Test test) const {
    for (int index = 0; search.everywhere && index < std::ssize(spots_); ++index) {
      if (test(index, spots_[index])) return true;
    }
    for (int place = search.buckets.begin; place < search.buckets.end; ++place) {
      for (int index = newest_[buckets_[place]]; index != kNone; index = spots_[index].link) {
        if (test(index, spots_[index])) return true;
      }
    }
    return false;
  }

  // It gets the next index.
  void add(const Search& search) {
    rbox::Spot<Real>& spot = spots_.emplace_back(search.spot);
    if (!spot.can_touch()) return;
    const int home = rbox::home_of(spot, search.label, largest_.data(), static_cast<int>(newest_.size()));
    spot.link = std::exchange(newest_[home], static_cast<int>(spots_.size()) - 1);
  }

 private:
  static constexpr int kNone = -1;
  static constexpr size_t kBucketsInABatch = 256;
  static constexpr size_t kFewKept = 48;  // that are quicker to look through than cells are to find

  [[nodiscard]] rbox::Spot<Real> spot_of(BoxOf<Real> box) const {
    return {box.x, box.y, nearness_.reach_of(box), kNone};
  }

  Search search_for(const DetectionOf<Real>& box) {
    const int first = static_cast<int>(buckets_.size());
    Search search{spot_of(box.box), class_agnostic_ ? 0 : box.label, false, {first, first}};
    if (!search.spot.can_touch()) return search;
    search.everywhere = spots_.size() < kFewKept;
    for (uint32_t levels = search.everywhere ? 0 : levels_; levels != 0; levels &= levels - 1) {
      const int level = std::countr_zero(levels);
      const auto cells = rbox::Cells::to_search(search.spot, nearness_, level, largest_[level]);
      search.everywhere = std::ssize(buckets_) - first + cells.count() > std::ssize(spots_);
      if (search.everywhere) return search;
      for (int row = 0; row < cells.rows; ++row) {
        for (int column = 0; column < cells.columns; ++column) {
          buckets_.push_back(rbox::bucket_of(search.label, level, cells.left + column, cells.top + row,
                                             static_cast<int>(newest_.size())));
          __builtin_prefetch(&newest_[buckets_.back()]);
        }
      }
    }
    search.buckets.end = static_cast<int>(buckets_.size());
    return search;
  }

  rbox::Nearness<Real> nearness_;
  bool class_agnostic_ = false;
  std::array<float, rbox::kLevels> largest_{};
  uint32_t levels_ = 0;                  // a bit for each that has boxes
  std::vector<rbox::Spot<Real>> spots_;  // each links to the one before it in its bucket
  std::vector<int> newest_;              // of each bucket
  std::array<Search, 32> batch_{};
  std::vector<int> buckets_;
};

}  // namespace beltvision::cpu
