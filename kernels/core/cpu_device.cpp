#include <hwy/targets.h>
#include <sched.h>

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <new>

#include "kernels/core/error.hpp"
#include "kernels/core/workers.hpp"

namespace beltvision {
namespace {

int automatic_threads() {
  constexpr int kMostThatHelp = 8;
  const char* given = std::getenv("BELTVISION_THREADS");  // NOLINT(concurrency-mt-unsafe): we never set any
  if (const std::string_view text = given != nullptr ? given : ""; !text.empty()) {
    int threads = -1;
    const char* end = std::from_chars(text.begin(), text.end(), threads).ptr;
    if (end != text.end() || threads < 0 || threads > kMaxThreads) {
      throw InputError("BELTVISION_THREADS is \"{}\". Give a whole number from 0 to {}, or unset it.", text,
                       kMaxThreads);
    }
    if (threads > 0) return threads;
  }
  return at_most(usable_cores(), kMostThatHelp);
}

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(int threads) : workers_(threads) {}

  [[nodiscard]] Workers* workers() override { return workers_.count() > 1 ? &workers_ : nullptr; }
  [[nodiscard]] Backend backend() const override { return Backend::cpu; }

  [[nodiscard]] std::string name() const override {
    const auto targets = hwy::SupportedTargets() & HWY_TARGETS;
    return std::string("CPU (") + hwy::TargetName(targets & -targets) + ")";  // the lowest bit is the best
  }

  [[nodiscard]] void* allocate(size_t bytes, Place /*place*/) override {
    return std::memset(::operator new(bytes, kAlignment), 0, bytes);
  }

  void release(void* memory, Place /*place*/) noexcept override { ::operator delete(memory, kAlignment); }

  void copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes,
                 size_t rows) override {
    for (size_t y = 0; y < rows && row_bytes > 0; ++y) {
      std::memcpy(static_cast<std::byte*>(to) + y * to_pitch,
                  static_cast<const std::byte*>(from) + y * from_pitch, row_bytes);
    }
  }

  void clear(void* memory, size_t bytes) override {
    if (bytes > 0) std::memset(memory, 0, bytes);
  }

 private:
  static constexpr std::align_val_t kAlignment{64};
  Workers workers_;
};

}  // namespace

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

DevicePtr open_cpu(int threads) {
  if (threads < 0 || threads > kMaxThreads)
    throw InputError("There cannot be {} threads. Give from 1 to {}, or 0 for a thread a core.", threads,
                     kMaxThreads);
  return std::make_shared<CpuDevice>(threads > 0 ? threads : automatic_threads());
}

}  // namespace beltvision
