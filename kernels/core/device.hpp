// Where operations run, and the memory that they work on.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

namespace beltvision {

enum class Backend { cpu, cuda };

enum class Place {
  device,  // where the operations run
  host,    // on the host, and quick to copy to and from the device
};

// A queue of work: the CPU, which does it at once, or one CUDA stream. Work is done in the order of the
// calls. Operations and copies need a DeviceScope on the calling thread; allocating and releasing make their
// own.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] virtual Backend backend() const = 0;
  [[nodiscard]] virtual std::string name() const = 0;

  virtual void enter() {}
  virtual void leave() noexcept {}

  // The memory is zeroed, and aligned to 64 bytes.
  [[nodiscard]] virtual void* allocate(size_t bytes, Place place) = 0;
  virtual void release(void* memory, Place place) noexcept = 0;

  // Either side may be on the host. Ordinary host memory has been read by the time that the call returns.
  virtual void copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes,
                         size_t rows) = 0;
  void copy(void* to, const void* from, size_t bytes) { copy_rows(to, bytes, from, bytes, bytes, 1); }

  virtual void clear(void* memory, size_t bytes) = 0;

  // Later work starts after all that is now queued on another CUDA stream. The host waits only if that stream
  // is of another context.
  virtual void follow(void* /*cuda_stream*/) {}
  virtual void wait() {}
};

using DevicePtr = std::shared_ptr<Device>;

DevicePtr open_cpu();

class DeviceScope {
 public:
  explicit DeviceScope(Device& device) : device_(device) { device_.enter(); }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() { device_.leave(); }

 private:
  Device& device_;
};

// Owns zeroed memory, and keeps its device alive.
template <class T>
class Array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Array() = default;
  Array(const DevicePtr& device, size_t size, Place place = Place::device)
      : data_(static_cast<T*>(device->allocate(size * sizeof(T), place)), Release{device, place}),
        size_(size) {}
  Array(const DevicePtr& device, std::span<const T> values) : Array(device, values.size()) {
    const DeviceScope scope(*device);
    device->copy(data(), values.data(), values.size_bytes());
  }

  [[nodiscard]] T* data() const { return data_.get(); }
  [[nodiscard]] size_t size() const { return data_ ? size_ : 0; }
  [[nodiscard]] size_t bytes() const { return size() * sizeof(T); }
  [[nodiscard]] const DevicePtr& device() const { return data_.get_deleter().device; }

 private:
  struct Release {
    DevicePtr device;
    Place place;
    void operator()(T* memory) const { device->release(memory, place); }
  };
  std::unique_ptr<T, Release> data_{nullptr, Release{nullptr, Place::device}};
  size_t size_ = 0;
};

}  // namespace beltvision
