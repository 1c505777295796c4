#include "kernels/hough/deep_lists.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/core/workers.hpp"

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
  explicit Schedule(std::span<List> lists) : lists_(lists) {
    for (int lane = 0; lane < kBanks; ++lane) {
      for (const uint16_t slot : std::exchange(lists[lane], {})) {
        waiting(lane, slot % kBanks).push_back(slot);
        ++lane_load_[lane];
        ++bank_load_[slot % kBanks];
      }
    }
    while (*std::max_element(lane_load_.begin(), lane_load_.end()) > 0) add_step();
  }

 private:
  using Numbers = std::array<int, kBanks>;

  List& waiting(int lane, int bank) { return waiting_[lane * kBanks + bank]; }

  // Takes the busiest free bank, or else has another lane move over.
  bool seat(int lane, uint32_t& tried) {
    int best = -1;
    for (int bank = 0; bank < kBanks; ++bank) {
      if (owner_[bank] >= 0 || waiting(lane, bank).empty()) continue;
      const auto urgency = [&](int b) { return std::ssize(waiting(lane, b)) + bank_load_[b]; };
      if (best < 0 || urgency(bank) > urgency(best)) best = bank;
    }
    for (int bank = 0; bank < kBanks && best < 0; ++bank) {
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
    std::sort(order.begin(), order.end(),
              [&](int a, int b) { return std::pair(lane_load_[a], a) > std::pair(lane_load_[b], b); });
    owner_.fill(-1);
    Numbers idle{};
    int idle_count = 0;
    for (const int lane : order) {
      if (uint32_t tried = 0; !seat(lane, tried)) idle[idle_count++] = lane;
    }
    for (int bank = 0; bank < kBanks; ++bank) {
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
  std::array<List, size_t{kBanks} * kBanks> waiting_;
  Numbers lane_load_{}, bank_load_{}, owner_{};
};

// The lists of one angle's bins, from the middle one on.
void list_slots(SlotLayout layout, int band, Normal normal, std::span<List> lists) {
  const int half = layout.half_rows();
  for (int row = 0; row < 2 * half; ++row) {
    const int down = layout.down_of(band, row, half);
    if (std::abs(down) > layout.size.height / 2 || (down == 0 && row < half)) continue;
    int slot = kBanks + row * layout.pitch();
    for (int right = -(layout.size.width / 2); right <= layout.size.width / 2; ++right, ++slot) {
      const int bin = bin_from_middle(normal, static_cast<float>(right), static_cast<float>(down));
      if (bin >= 0) lists[bin].push_back(slot);
    }
  }
}

// The first of each run of neighbours, by falling length.
std::vector<int> longest_first(const std::vector<List>& lists, size_t per_band) {
  std::vector<size_t> lengths(per_band / kNeighbours);
  for (size_t i = 0; i < lists.size(); ++i) {
    size_t& length = lengths[i % per_band / kNeighbours];
    length = std::max(length, lists[i].size());
  }
  std::vector<int> order(lengths.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return lengths[a] > lengths[b]; });
  for (int& run : order) run *= kNeighbours;
  return order;
}

void append_steps(std::array<List, kLanes>& lanes, std::vector<PixelLists::Step>& steps) {
  size_t length = 0;
  for (int lane = 0; lane < kLanes; lane += kBanks) {
    const Schedule reordered{std::span(lanes).subspan(lane, kBanks)};
    length = std::max(length, lanes[lane].size());
  }
  for (size_t at = 0; at < length; at += 4) {
    for (int lane = 0; lane < kLanes; ++lane) {
      PixelLists::Step& step = steps.emplace_back();
      for (size_t i = 0; i < 4; ++i)
        step.slots[i] = at + i < lanes[lane].size() ? lanes[lane][at + i] : lane % kBanks;
    }
  }
}

}  // namespace

PixelLists::PixelLists(DeepHoughShape shape, std::span<const Normal> normals, SlotLayout layout) {
  const DevicePtr cpu = open_cpu(0);
  const int per_angle = round_up(shape.rhos / 2 + 1, kNeighbours);
  const size_t per_band = normals.size() * per_angle;
  std::vector<List> lists(layout.bands * per_band);  // [band][angle][bins from the middle one]
  in_parallel(*cpu, layout.bands * shape.angles, 8, [&](Span part, int /*worker*/) {
    for (int i = part.begin; i < part.end; ++i)
      list_slots(layout, i / shape.angles, normals[i % shape.angles],
                 std::span(lists).subspan(static_cast<size_t>(i) * per_angle));
  });
  const std::vector<int> order = longest_first(lists, per_band);
  const auto list_at = [&](size_t place) {
    return order[place / kNeighbours] + static_cast<int>(place % kNeighbours);
  };

  const int tasks = ceil_div(static_cast<int>(per_band), kLanes);
  targets.assign(static_cast<size_t>(tasks) * kLanes, {-1, -1});
  for (size_t place = 0; place < per_band; ++place) {
    const int away = list_at(place) % per_angle;
    const int middle = list_at(place) / per_angle * shape.rhos + shape.rhos / 2;
    if (shape.rhos / 2 + away < shape.rhos) targets[place].bin = middle + away;
    if (away > 0 && away <= shape.rhos / 2) targets[place].opposite = middle - away;
  }

  std::vector<std::vector<Step>> own_steps(static_cast<size_t>(layout.bands) * tasks);
  in_parallel(*cpu, layout.bands * tasks, 4, [&](Span part, int /*worker*/) {
    for (int i = part.begin; i < part.end; ++i) {
      std::array<List, kLanes> lanes;
      const size_t first = static_cast<size_t>(i % tasks) * kLanes;
      for (size_t lane = 0; lane < kLanes && first + lane < per_band; ++lane)
        lanes[lane] = std::move(lists[i / tasks * per_band + list_at(first + lane)]);
      append_steps(lanes, own_steps[i]);
    }
  });
  for (const std::vector<Step>& own : own_steps) {
    steps.insert(steps.end(), own.begin(), own.end());
    starts.push_back(static_cast<int>(steps.size() / kLanes));
  }
  steps.resize(steps.size() + size_t{2} * kLanes);
}

}  // namespace beltvision::deep_hough
