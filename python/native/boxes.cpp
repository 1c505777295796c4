#include "kernels/core/gpu.hpp"
#include "kernels/rbox/nms_arrays.hpp"
#include "kernels/rbox/pairs.hpp"
#include "python/native/module.hpp"

namespace beltvision::python {
namespace {

constexpr size_t kFlatColumns = 5;

template <class Shape>
void iou_of_rows(Device& device, const Input& a, const Input& b, const Output& result) {
  iou_of<Shape>(device, {data_of<const Shape>(a), a.shape(0)}, {data_of<const Shape>(b), b.shape(0)},
                result.ndim() == 1 ? Pairing::matched : Pairing::pairwise,
                data_of<decltype(Shape::x)>(result));
}

void box_iou(const Queue& queue, const Input& a, const Input& b, const Output& result) {
  with_real(queue, a, [&]<class Real>(Real /*zero*/) {
    if (a.shape(1) == kFlatColumns) return iou_of_rows<BoxOf<Real>>(*queue.device, a, b, result);
    iou_of_rows<CuboidOf<Real>>(*queue.device, a, b, result);
  });
}

// `labels` may be None.
int nms(const Queue& queue, const Input& boxes, const Input& scores, const Input& labels, double threshold,
        bool upright, const Output& kept) {
  const BoxColumns columns = boxes.shape(1) == kFlatColumns ? BoxColumns::flat
                             : upright                      ? BoxColumns::upright_cuboid
                                                            : BoxColumns::cuboid;
  // A thread that finds it taken does without, rather than wait for another's stream.
  std::unique_lock<std::mutex> turn;
  if (queue.kept) turn = {queue.kept->in_use, std::try_to_lock};
  const SuppressionScratch* scratch = nullptr;
  if (turn) {
    std::optional<SuppressionScratch>& own = queue.kept->scratch;
    scratch = own ? &*own : &own.emplace(visit_gpu(queue.kept->gpu));
  }
  return with_real(queue, boxes, [&]<class Real>(Real /*zero*/) {
    return suppress<Real>(queue.device,
                          {data_of<const Real>(boxes), columns, data_of<const Real>(scores),
                           labels.is_valid() ? data_of<const int64_t>(labels) : nullptr, boxes.shape(0)},
                          threshold, data_of<int64_t>(kept), scratch);
  });
}

}  // namespace

void bind_boxes(nb::module_& module) {
  module.def("box_iou", box_iou, WithoutGil());
  module.def("nms", nms, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
             WithoutGil());
}

}  // namespace beltvision::python
