// A list of detections whose length, like its content, is known only to the device.
#pragma once

#include "kernels/core/arguments.hpp"
#include "kernels/core/device.hpp"
#include "kernels/rbox/math.hpp"

namespace beltvision {

inline constexpr int kMaxBoxes = 1 << 22;

// The count takes the place of a first detection, so that one copy brings both to the host.
template <class Real>
class DetectionListOf {
 public:
  DetectionListOf() = default;
  DetectionListOf(const DevicePtr& device, int capacity, Place place = Place::device) {
    check_argument(capacity >= 0, "a capacity is negative");
    memory_ = {device, static_cast<size_t>(capacity) + 1, place};
  }

  [[nodiscard]] int capacity() const { return static_cast<int>(memory_.size()) - 1; }
  [[nodiscard]] int32_t* count() const { return &memory_.data()->index; }
  [[nodiscard]] DetectionOf<Real>* items() const { return memory_.data() + 1; }
  [[nodiscard]] const DevicePtr& device() const { return memory_.device(); }

  // Only for a list on the host.
  [[nodiscard]] std::span<const DetectionOf<Real>> span() const {
    return {items(), static_cast<size_t>(*count())};
  }

  // The count and the first `length` places of another list, on their way here.
  [[nodiscard]] Parcel parcel_from(const DetectionListOf& other, int length) const {
    return {memory_.data(), other.memory_.data(),
            (static_cast<size_t>(length) + 1) * sizeof(DetectionOf<Real>)};
  }

  // Queues a copy of those.
  void copy_from(Device& device, const DetectionListOf& other, int length) const {
    const Parcel parcel = parcel_from(other, length);
    device.copy(parcel.to, parcel.from, parcel.bytes);
  }

 private:
  Array<DetectionOf<Real>> memory_;
};
using DetectionList = DetectionListOf<float>;

// Brings lists to the host. Their lengths are not known beforehand, so it takes a little more than the last
// had: a round number, so that a graph seldom needs an update.
class DetectionReader {
 public:
  // Returns what the device is to deliver. The list must hold until finish().
  [[nodiscard]] Parcel start(const DetectionList& list) {
    if (host_.device() != list.device() || host_.capacity() < list.capacity()) {
      host_ = DetectionList(list.device(), list.capacity(), Place::host);
    }
    list_ = &list;
    taken_ = at_most(round_up(*host_.count() + kSpare, kSpare), list.capacity());
    return host_.parcel_from(list, taken_);
  }

  // After the device was waited for. Waits again only if the list has suddenly grown.
  std::span<const Detection> finish(Device& device) {
    if (*host_.count() > taken_) {
      host_.copy_from(device, *list_, *host_.count());
      device.wait();
    }
    return host_.span();
  }

 private:
  static constexpr int kSpare = 32;
  DetectionList host_;
  const DetectionList* list_ = nullptr;
  int taken_ = 0;
};

}  // namespace beltvision
