#include "kernels/rbox/nms_arrays.hpp"

#include "kernels/build_config.hpp"
#include "kernels/core/each.hpp"
#include "kernels/core/error.hpp"
#include "kernels/rbox/backends.hpp"

namespace beltvision {
namespace {

int kept_count_of(rbox::NmsOutcome outcome) {
  if (outcome.label_too_large != 0)
    throw InputError("A label does not fit 32 signed bits. Number the classes from 0.");
  return outcome.kept;
}

}  // namespace

// Three lists, and their counts.
SuppressionScratch::SuppressionScratch(const DevicePtr& gpu)
    : lists(gpu, 3 * kFewBoxes + 2), outcome(gpu, 1, Place::host) {
  const DeviceScope scope(*gpu);
  gpu->wait();
}

template <class Real>
int suppress(const DevicePtr& device, const ScoredBoxes<Real>& boxes, double iou_threshold, int64_t* kept,
             [[maybe_unused]] const SuppressionScratch* scratch) {
  if (!(iou_threshold >= 0 && iou_threshold <= 1))
    throw InputError("The IoU threshold is {}. Give a number from 0 to 1.", iou_threshold);
  if (boxes.count == 0) return 0;
#if BELTVISION_WITH_CUDA
  if (scratch != nullptr && boxes.count <= kFewBoxes && device->backend() == Backend::cuda) {
    *scratch->outcome.data() = {};
    cuda::suppress_few(*device, boxes, static_cast<Real>(iou_threshold), kept, *scratch);
    device->wait();
    return kept_count_of(*scratch->outcome.data());
  }
#endif
  const int count = static_cast<int>(at_most<size_t>(boxes.count, kMaxBoxes + 1));
  const auto nms = make_nms<Real>(device, count);
  const DetectionListOf<Real> candidates(device, count);
  const DetectionListOf<Real> survivors(device, count);
  const Array<rbox::NmsOutcome> outcome(device, 1);
  each(*device, {count}, rbox::ListJob<Real>{boxes, candidates.items(), candidates.count(), outcome.data()});
  nms->run(candidates, {static_cast<Real>(iou_threshold)}, survivors);
  each(*device, {count}, rbox::IndexJob<Real>{survivors.items(), survivors.count(), kept, outcome.data()});
  rbox::NmsOutcome on_host{};
  device->copy(&on_host, outcome.data(), sizeof on_host);
  device->wait();
  return kept_count_of(on_host);
}

void spread_by_index(Device& device, const DetectionList& list, Box* boxes, float* scores) {
  each(device, {list.capacity()}, rbox::SpreadJob{list.items(), list.count(), boxes, scores});
}

template int suppress(const DevicePtr&, const ScoredBoxes<float>&, double, int64_t*,
                      const SuppressionScratch*);
template int suppress(const DevicePtr&, const ScoredBoxes<double>&, double, int64_t*,
                      const SuppressionScratch*);

}  // namespace beltvision
