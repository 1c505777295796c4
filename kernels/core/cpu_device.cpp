#include <hwy/targets.h>

#include <cstring>
#include <new>

#include "kernels/core/device.hpp"

namespace beltvision {
namespace {

class CpuDevice final : public Device {
 public:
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
};

}  // namespace

DevicePtr open_cpu() { return std::make_shared<CpuDevice>(); }

}  // namespace beltvision
