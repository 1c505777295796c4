#include "kernels/hough/deep_lists.hpp"

#include <algorithm>
#include <numeric>

namespace beltvision::deep_hough {
namespace {

constexpr int kLanes = 32;
constexpr int kNeighbours = 8;  // bins that stay together, so that their stores share a sector

using List = std::vector<uint16_t>;

// Reorders the lists of as many lanes as there are banks, so that no two lanes read one bank in the same
// step. Each step is a matching of lanes to banks, busiest first. A lane that is left over reads a zero from
// a free bank.
class Schedule {
 public:
  explicit Schedule(std::span<List> lists)
      : lists_(lists), count_(static_cast<int>(lists.size())), waiting_(lists.size() * lists.size()) {
    for (int lane = 0; lane < count_; ++lane) {
      for (const uint16_t slot : std::exchange(lists[lane], {})) {
        waiting(lane, slot % count_).push_back(slot);
        ++lane_load_[lane];
        ++bank_load_[slot % count_];
      }
    }
    while (*std::max_element(lane_load_.begin(), lane_load_.end()) > 0) add_step();
  }

 private:
  using Numbers = std::array<int, kLanes>;

  List& waiting(int lane, int bank) { return waiting_[lane * count_ + bank]; }

  // Takes the busiest free bank, or else has another lane move over.
  bool seat(int lane, uint32_t& tried) {
    int best = -1;
    for (int bank = 0; bank < count_; ++bank) {
      if (owner_[bank] >= 0 || waiting(lane, bank).empty()) continue;
      const auto urgency = [&](int b) { return std::ssize(waiting(lane, b)) + bank_load_[b]; };
      if (best < 0 || urgency(bank) > urgency(best)) best = bank;
    }
    for (int bank = 0; bank < count_ && best < 0; ++bank) {
      if (waiting(lane, bank).empty() || (tried >> bank & 1) != 0) continue;
      tried |= 1U << bank;
      if (seat(owner_[bank], tried)) best = bank;
    }
    if (best >= 0) owner_[best] = lane;
    return best >= 0;
  }

  void add_step() {
    Numbers order{};
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.begin() + count_,
              [&](int a, int b) { return std::pair(lane_load_[a], a) > std::pair(lane_load_[b], b); });
    owner_.fill(-1);
    Numbers idle{};
    int idle_count = 0;
    for (const int lane : std::span(order).first(count_)) {
      if (uint32_t tried = 0; !seat(lane, tried)) idle[idle_count++] = lane;
    }
    for (int bank = 0; bank < count_; ++bank) {
      const int lane = owner_[bank];
      if (lane < 0) {
        lists_[idle[--idle_count]].push_back(bank);
        continue;
      }
      lists_[lane].push_back(waiting(lane, bank).back());
      waiting(lane, bank).pop_back();
      --lane_load_[lane];
      --bank_load_[bank];
    }
  }

  std::span<List> lists_;
  int count_;
  std::vector<List> waiting_;
  Numbers lane_load_{}, bank_load_{}, owner_{};
};

// [angle][bins from the middle one].
std::vector<List> list_slots(SlotLayout layout, std::span<const Normal> normals, int per_angle) {
  std::vector<List> lists(normals.size() * per_angle);
  for (size_t angle = 0; angle < normals.size(); ++angle) {
    int slot = layout.banks;
    for (int down = -(layout.size.height / 2); down <= layout.size.height / 2; ++down) {
      for (int right = -(layout.size.width / 2); right <= layout.size.width / 2; ++right, ++slot) {
        const int bin = bin_from_middle(normals[angle], static_cast<float>(right), static_cast<float>(down));
        if (bin >= 0) lists[angle * per_angle + bin].push_back(slot);
      }
    }
  }
  return lists;
}

// The first of each run of neighbours, by falling length.
std::vector<int> longest_first(const std::vector<List>& lists) {
  std::vector<size_t> lengths(lists.size() / kNeighbours);
  for (size_t i = 0; i < lists.size(); ++i)
    lengths[i / kNeighbours] = std::max(lengths[i / kNeighbours], lists[i].size());
  std::vector<int> order(lengths.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return lengths[a] > lengths[b]; });
  for (int& run : order) run *= kNeighbours;
  return order;
}

void append_steps(std::array<List, kLanes>& lanes, int banks, std::vector<PixelLists::Step>& steps) {
  size_t length = 0;
  for (int lane = 0; lane < kLanes; lane += banks) {
    const Schedule reordered{std::span(lanes).subspan(lane, banks)};
    length = std::max(length, lanes[lane].size());
  }
  for (size_t at = 0; at < length; at += 4) {
    for (int lane = 0; lane < kLanes; ++lane) {
      PixelLists::Step& step = steps.emplace_back();
      for (size_t i = 0; i < 4; ++i)
        step.slots[i] = at + i < lanes[lane].size() ? lanes[lane][at + i] : lane % banks;
    }
  }
}

}  // namespace

PixelLists::PixelLists(DeepHoughShape shape, std::span<const Normal> normals, int banks) {
  const int per_angle = round_up(shape.rhos / 2 + 1, kNeighbours);
  std::vector<List> lists = list_slots({shape.size, banks}, normals, per_angle);
  const std::vector<int> order = longest_first(lists);
  for (size_t first = 0; first < lists.size(); first += kLanes) {
    std::array<List, kLanes> lanes;
    for (size_t lane = 0; lane < kLanes; ++lane) {
      Targets& own = targets.emplace_back(Targets{-1, -1});
      if (first + lane >= lists.size()) continue;
      const int index = order[(first + lane) / kNeighbours] + static_cast<int>(lane % kNeighbours);
      const int away = index % per_angle;
      const int middle = index / per_angle * shape.rhos + shape.rhos / 2;
      if (shape.rhos / 2 + away < shape.rhos) own.bin = middle + away;
      if (away > 0 && away <= shape.rhos / 2) own.opposite = middle - away;
      lanes[lane] = std::move(lists[index]);
    }
    append_steps(lanes, banks, steps);
    starts.push_back(static_cast<int>(steps.size() / kLanes));
  }
  steps.resize(steps.size() + kLanes);
}

}  // namespace beltvision::deep_hough
