// What the workloads share: devices, timing, checking, and the table.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <vector>

#include "kernels/core/image.hpp"
#include "tests/reference/grid.hpp"

namespace beltvision::bench {

using reference::Grid;

inline constexpr Size kFullHd{1920, 1080}, kUltraHd{3840, 2160};
inline constexpr int kFrames = 32;  // inputs that take turns, so that none is still in the cache

// Times are in microseconds.
struct Peer {
  std::string name;
  double time;
};

// Either a time to stay within, or a least ratio to the peer.
struct Target {
  double time = 0, ratio = 0;
};

struct Row {
  std::string workload;
  double time;
  std::optional<Peer> peer;
  Target target;
  double limit = 0;  // what the hardware allows, roughly
  std::string remark;
};

// Prints each row as it comes. Times and limits are targets only on the card that they were set for.
class Table {
 public:
  void start_section(std::string device);
  void add(Row row);
  [[nodiscard]] std::string json() const;

 private:
  std::string device_;
  std::vector<std::pair<std::string, Row>> rows_;
};

using Call = std::function<void(int number)>;

// A peer that is yet to be timed.
struct Rival {
  std::string name;
  Call call;
  int batch = 1;  // how often one call does the work
};

struct Bench {
  DevicePtr device;
  int threads;  // of the CPU; 0 on the GPU
  Table& table;
  std::map<std::string, Peer> torch;  // by workload, where PyTorch is installed

  [[nodiscard]] bool on_gpu() const { return threads == 0; }
  // The figure that holds for this kind of device.
  template <class T>
  [[nodiscard]] T either(T gpu, T cpu = {}) const {
    return on_gpu() ? gpu : cpu;
  }

  // Microseconds a call by the wall clock, with a wait at the end: the median of five runs, after others that
  // warm up and find how many calls fill a run. Calls are numbered on and on.

  [[nodiscard]] double time_of(const Call& call, int least_calls = 1) const {
    return times_of({call}, least_calls)[0];
  }
  // The runs of the two take turns, so that a machine whose speed varies slows both alike.
  [[nodiscard]] Row race(std::string workload, const Call& ours, const std::optional<Rival>& rival,
                         int least_calls = 1) const;
  [[nodiscard]] std::vector<double> times_of(const std::vector<Call>& calls, int least_calls) const;

  // Without a peer of its own, a row gets PyTorch.
  void add(Row row) const;

  template <class T>
  std::vector<T> fetch(const T* data, size_t count) const {
    std::vector<T> values(count);
    device->copy(values.data(), data, count * sizeof(T));
    device->wait();
    return values;
  }
  [[nodiscard]] Grid fetch(ConstPlane plane, int channels = 1) const;
  [[nodiscard]] ImageBuffer upload(const Grid& pixels, PixelFormat format = PixelFormat::gray8) const;
};

// A wrong result ends the run.
void require(bool right, const std::string& workload);

// Frames of the rendered belt, as its camera sees it.
const std::vector<Grid>& belt_pictures();

void time_line(const Bench& bench);
void time_cameras(const Bench& bench);
void time_command(const Bench& bench);
void time_warps(const Bench& bench);
void time_features(const Bench& bench);
void time_deep_hough(const Bench& bench);
void time_boxes(const Bench& bench);

}  // namespace beltvision::bench
