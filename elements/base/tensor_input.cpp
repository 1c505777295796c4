#include "elements/base/tensor_input.hpp"

#include <algorithm>

#include "elements/meta/analytics.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/gpu.hpp"
#include "support/text.hpp"

namespace beltvision {

const Tensor* TensorInput::take(Frame& frame, const DevicePtr& device, const std::string& id, Suits suits) {
  ours_.clear();
  ids_.clear();
  const auto* meta = frame.find<TensorsMeta>();
  for (const Tensor& tensor : meta != nullptr ? std::span(meta->tensors) : std::span<const Tensor>()) {
    if (id.empty() && suits != nullptr && !suits(tensor)) continue;
    ours_.push_back(&tensor);
    ids_.emplace_back(tensor.id);
  }
  analytics::list_tensors(frame.buffer(), ids_);

  const auto chosen = id.empty() && ids_.size() == 1 ? ids_.begin() : std::ranges::find(ids_, id);
  if (chosen == ids_.end()) {
    if (ids_.empty() || (has_had_one_ && !id.empty())) return nullptr;
    throw InputError("The frame's tensors are: {}. Set tensor-id to one of them.", listed(ids_));
  }
  has_had_one_ = true;
  const auto index = static_cast<size_t>(chosen - ids_.begin());
  if (index >= ours_.size()) {
    foreign_ = analytics::map_tensor(frame.buffer(), *chosen, device->backend() == Backend::cuda);
    frame.keep(std::move(foreign_.owner));
  }
  const Tensor& tensor = index < ours_.size() ? *ours_[index] : foreign_;
  view_ = bring(frame, device, tensor);
  return &tensor;
}

// Another's tensor on a GPU is copied too: it may belong to another context, in which our kernels must not
// read.
TensorView TensorInput::bring(Frame& frame, const DevicePtr& device, const Tensor& tensor) {
  const bool on_cpu = device->backend() == Backend::cpu;
  if ((on_cpu && !tensor.on_gpu) || tensor.home == device.get()) return tensor.view;
  if (copy_.device() != device || copy_.size() < tensor.bytes())
    copy_ = Array<uint8_t>(device, tensor.bytes());
  if (on_cpu && !downloader_) downloader_ = open_gpu(0);
  Device& mover = on_cpu ? *downloader_ : frame.queue();
  const DeviceScope scope(mover);
  if (tensor.cuda_stream != nullptr) mover.follow(tensor.cuda_stream);
  mover.copy(copy_.data(), tensor.view.data, tensor.bytes());
  if (on_cpu) mover.wait();
  TensorView view = tensor.view;
  view.data = copy_.data();
  return view;
}

}  // namespace beltvision
