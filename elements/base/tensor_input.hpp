// Finds a frame's tensor, and brings it to where the element works.
#pragma once

#include "elements/base/frame.hpp"
#include "elements/meta/tensors.hpp"

namespace beltvision {

class TensorInput {
 public:
  // An empty id takes the frame's only tensor. The view holds until the next call. A network may skip frames,
  // so a missing tensor gives nothing; but it is an InputError if the frame has others, and none has had this
  // one.
  std::optional<TensorView> take(Frame& frame, const DevicePtr& device, const std::string& id);

  [[nodiscard]] bool has_had_one() const { return has_had_one_; }

 private:
  TensorView bring(Frame& frame, const DevicePtr& device, const Tensor& tensor);

  std::vector<std::string_view> ids_;
  bool has_had_one_ = false;
  Array<uint8_t> copy_;
  DevicePtr downloader_;  // for an element on the CPU
};

}  // namespace beltvision
