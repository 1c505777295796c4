// Where operations run, and the memory that they work on.
#pragma once

#include <array>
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

class Device;
class Workers;
using DevicePtr = std::shared_ptr<Device>;

// Whose kernels start first, where several queues have some ready.
enum class Urgency { usual, high };

// A point in one queue's work, for which the host or another queue can wait later on. The CPU has nothing to
// wait for.
class Milestone {
 public:
  Milestone() = default;
  Milestone(const Milestone&) = delete;
  Milestone& operator=(const Milestone&) = delete;
  virtual ~Milestone() = default;

  virtual void set(Device& /*queue*/) {}
  // The queue's later work starts after that point. The host does not wait.
  virtual void await(Device& /*queue*/) {}
  // The host waits for that point, in the queue where it was set.
  virtual void wait(Device& queue);
};

// A few kilobytes of results, in whole 32-bit words, on their way to memory that was allocated as
// Place::host.
struct Parcel {
  void* to = nullptr;
  const void* from = nullptr;
  size_t bytes = 0;
};
using Parcels = std::array<Parcel, 2>;

// A queue of work: the CPU, which does it at once, or one CUDA stream. Work is done in the order of the
// calls. Operations and copies need a DeviceScope on the calling thread; allocating and releasing make their
// own.
class Device : public std::enable_shared_from_this<Device> {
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

  // Like copy(), but quicker for several small parts. Some may be empty.
  virtual void deliver(const Parcels& parcels) {
    for (const Parcel& parcel : parcels) {
      if (parcel.bytes > 0) copy(parcel.to, parcel.from, parcel.bytes);
    }
  }

  virtual void clear(void* memory, size_t bytes) = 0;

  // Later work starts after all that is now queued on another CUDA stream. The host waits only if that stream
  // is of another context. Null is the default stream, which stands for every blocking stream of the context.
  virtual void follow(void* /*cuda_stream*/) {}
  virtual void wait() {}

  // Another queue with the same memory, whose work may run beside this one's. The CPU is its own branch.
  [[nodiscard]] virtual DevicePtr branch(Urgency /*urgency*/) { return shared_from_this(); }
  // What it is a branch of, or else itself.
  [[nodiscard]] virtual const Device& trunk() const { return *this; }
  // As follow(), for a queue of the same trunk.
  virtual void follow_queue(Device& /*other*/) {}
  // For the queues of this trunk.
  [[nodiscard]] virtual std::unique_ptr<Milestone> make_milestone() { return std::make_unique<Milestone>(); }

  // Launching a small kernel takes longer than running it. From here on a GPU holds this thread's kernels
  // back, and starts them as one CUDA graph at submit(), or when anything else is asked of the queue. Memory
  // that is not this queue's own must last until then.
  virtual void hold_back() {}
  // Starts what is held back, and holds no more back.
  virtual void submit() {}

  // The CPU's threads, if it has more than one.
  [[nodiscard]] virtual Workers* workers() { return nullptr; }
};

inline void Milestone::wait(Device& queue) { queue.wait(); }

inline constexpr int kMaxThreads = 256;

// Those that this process may run on.
int usable_cores();

// Each operation uses up to this many threads, the caller's among them, and gives the same bits with any
// number. 0: BELTVISION_THREADS if that is set, or else the cores that the process may use, up to 8.
DevicePtr open_cpu(int threads = 1);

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
