// Launches that are held back, and not yet given to a stream.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

namespace beltvision::cuda {

struct Grid {
  dim3 blocks, threads;
  size_t shared_bytes = 0;
};

// Its memory is kept when it is cleared.
class LaunchList {
 public:
  static constexpr size_t kMaxArguments = 16;
  using Arguments = std::array<void*, kMaxArguments>;

  template <class... Params>
  void add(void (*kernel)(Params...), Grid grid, const std::type_identity_t<Params>&... arguments) {
    static_assert(sizeof...(Params) <= kMaxArguments);
    Launch& launch = launches_.emplace_back(Launch{reinterpret_cast<void*>(kernel), grid});
    size_t count = 0;
    ((launch.offsets[count++] = append(&arguments, sizeof(Params))), ...);
    launch.end = bytes_.size();
  }

  void clear() {
    launches_.clear();
    bytes_.clear();
  }
  [[nodiscard]] size_t size() const { return launches_.size(); }

  // The result points into `arguments`.
  [[nodiscard]] cudaKernelNodeParams at(size_t index, Arguments& arguments) {
    const Launch& launch = launches_[index];
    for (size_t i = 0; i < kMaxArguments; ++i) arguments[i] = bytes_.data() + launch.offsets[i];
    return {launch.kernel,       launch.grid.blocks,
            launch.grid.threads, static_cast<unsigned>(launch.grid.shared_bytes),
            arguments.data(),    nullptr};
  }

  [[nodiscard]] bool has_kernels_of(const LaunchList& other) const {
    return std::equal(launches_.begin(), launches_.end(), other.launches_.begin(), other.launches_.end(),
                      [](const Launch& a, const Launch& b) { return a.kernel == b.kernel; });
  }

  // For lists of the same kernels. Padding counts too, which at worst costs an update.
  [[nodiscard]] bool differs_at(size_t index, const LaunchList& other) const {
    const Launch& launch = launches_[index];
    const size_t begin = launch.offsets[0];
    return std::memcmp(&launch.grid, &other.launches_[index].grid, sizeof(Grid)) != 0 ||
           std::memcmp(bytes_.data() + begin, other.bytes_.data() + begin, launch.end - begin) != 0;
  }

 private:
  struct Launch {
    void* kernel;
    Grid grid;
    std::array<size_t, kMaxArguments> offsets{};
    size_t end = 0;
  };

  size_t append(const void* argument, size_t size) {
    const size_t offset = bytes_.size();
    bytes_.insert(bytes_.end(), static_cast<const char*>(argument),
                  static_cast<const char*>(argument) + size);
    return offset;
  }

  std::vector<Launch> launches_;
  std::vector<char> bytes_;  // the driver only copies them, so they need no alignment
};

}  // namespace beltvision::cuda
