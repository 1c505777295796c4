// Brings results to an element that was told to use another back end or GPU than the one that made them.
#pragma once

#include "kernels/core/image.hpp"
#include "kernels/rbox/detections.hpp"

namespace beltvision {

template <class T>
class Staging {
 public:
  // Returns `data` itself if `device` can read it, and otherwise a copy that holds until the next call.
  // What lies on a side queue can be read only after Frame::join().
  const T& on(const DevicePtr& device, const T& data) {
    const DevicePtr& home = data.device();
    if (&home->trunk() == &device->trunk() ||
        (home->backend() == Backend::cpu && device->backend() == Backend::cpu))
      return data;
    Device& mover = home->backend() == Backend::cuda ? *home : *device;
    device->wait();  // it may still be reading the last copy
    const DeviceScope scope(mover);
    copy(device, mover, data, copy_);
    mover.wait();
    return copy_;
  }

 private:
  // Fresh memory is cleared on its own device's queue, which the mover does not follow.
  static void renew(T& to, T fresh) {
    to = std::move(fresh);
    const DeviceScope scope(*to.device());
    to.device()->wait();
  }

  static void copy(const DevicePtr& device, Device& mover, const ImageBuffer& from, ImageBuffer& to) {
    if (to.device() != device || to.size() != from.size()) renew(to, ImageBuffer(device, from.size()));
    copy_image(mover, to.image(), from.image());
  }

  static void copy(const DevicePtr& device, Device& mover, const DetectionList& from, DetectionList& to) {
    if (to.device() != device || to.capacity() != from.capacity())
      renew(to, DetectionList(device, from.capacity()));
    to.copy_from(mover, from, from.capacity());
  }

  template <class Element>
  static void copy(const DevicePtr& device, Device& mover, const Array<Element>& from, Array<Element>& to) {
    if (to.device() != device || to.size() != from.size()) renew(to, Array<Element>(device, from.size()));
    mover.copy(to.data(), from.data(), from.bytes());
  }

  T copy_;
};

}  // namespace beltvision
