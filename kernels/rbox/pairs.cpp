#include "kernels/rbox/pairs.hpp"

#include "kernels/core/each.hpp"
#include "kernels/core/error.hpp"
#include "kernels/rbox/backends.hpp"

namespace beltvision {

template <class Shape>
void iou_of(Device& device, std::span<const Shape> a, std::span<const Shape> b, Pairing pairing,
            decltype(Shape::x)* result) {
  constexpr size_t kMaxCount = 1 << 30;
  const bool matched = pairing == Pairing::matched;
  if (matched && a.size() != b.size())
    throw InputError("{} boxes cannot be matched with {}. Give the same number of each.", a.size(), b.size());
  if (a.size() > kMaxCount || b.size() > kMaxCount)
    throw InputError("There are more than {} boxes. Take them in parts.", kMaxCount);
  if (a.empty() || b.empty()) return;
  const rbox::IouJob<Shape> job{a.data(), b.data(), result, matched ? 0 : b.size()};
#if BELTVISION_WITH_CUDA
  if (!matched && device.backend() == Backend::cuda)
    return cuda::pairwise_iou(device, job, static_cast<int>(a.size()));
#endif
  each(device, {static_cast<int>(b.size()), matched ? 1 : static_cast<int>(a.size())}, job);
}

template void iou_of(Device&, std::span<const BoxOf<float>>, std::span<const BoxOf<float>>, Pairing, float*);
template void iou_of(Device&, std::span<const BoxOf<double>>, std::span<const BoxOf<double>>, Pairing,
                     double*);
template void iou_of(Device&, std::span<const CuboidOf<float>>, std::span<const CuboidOf<float>>, Pairing,
                     float*);
template void iou_of(Device&, std::span<const CuboidOf<double>>, std::span<const CuboidOf<double>>, Pairing,
                     double*);

}  // namespace beltvision
