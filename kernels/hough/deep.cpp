#include "kernels/hough/deep.hpp"

#include <algorithm>
#include <mutex>

#include "kernels/core/arguments.hpp"
#include "kernels/core/dispatch.hpp"
#include "kernels/core/error.hpp"
#include "kernels/hough/deep_ways.hpp"

namespace beltvision {
namespace {

std::vector<deep_hough::Normal> normals_of(const DeepHoughShape& shape) {
  constexpr int kMaxAngles = 16384, kMaxRhos = 32768;
  check_size(shape.size, "The plane to transform");
  if (shape.angles < 1 || shape.rhos < 1 || shape.angles > kMaxAngles || shape.rhos > kMaxRhos) {
    throw InputError("There cannot be {} angles and {} rhos. Give from 1 to {} angles and from 1 to {} rhos.",
                     shape.angles, shape.rhos, kMaxAngles, kMaxRhos);
  }
  const float step = deep_hough::rho_step(shape);
  std::vector<deep_hough::Normal> normals;
  float angle = 0;  // it grows by adding, and its rounding errors are part of the definition
  for (int i = 0; i < shape.angles; ++i) {
    normals.push_back({static_cast<float>(std::cos(double{angle})) / step,
                       static_cast<float>(std::sin(double{angle})) / step});
    angle += static_cast<float>(kPi / shape.angles);
  }
  return normals;
}

// The corners have the farthest bins. Only rounding, in a huge plane, can push them out.
bool needs_clamping(const DeepHoughShape& shape, std::span<const deep_hough::Normal> normals) {
  const int right = shape.size.width / 2;
  const int down = shape.size.height / 2;
  return std::any_of(normals.begin(), normals.end(), [&](deep_hough::Normal normal) {
    return deep_hough::bin_from_middle({std::abs(normal.cos), std::abs(normal.sin)},
                                       static_cast<float>(right),
                                       static_cast<float>(down)) > (shape.rhos - 1) / 2;
  });
}

}  // namespace

// Other streams read them, so each is finished before it is handed out.
class deep_hough::Tables {
 public:
  Tables(const DevicePtr& device, DeepHoughShape shape)
      : shape_(shape),
        normals_(normals_of(shape)),
        device_normals_(device, normals_),
        has_shortcuts_(device->backend() == Backend::cuda && shape.rhos > 2 &&
                       !needs_clamping(shape, normals_)) {
    const DeviceScope scope(*device);
    device->wait();
  }

  template <class Real>
  [[nodiscard]] Job<Real> job(const Real* from, int planes, Real* to, DeepHough::Store store) const {
    return {shape_, device_normals_.data(), planes, from, to, store == DeepHough::Store::add};
  }

  [[nodiscard]] Backend backend() const { return device_normals_.device()->backend(); }
  [[nodiscard]] bool has_shortcuts() const { return has_shortcuts_; }

  // Null if there is none, or if it is not worth making for so little work.
  const Shortcut* shortcut([[maybe_unused]] int planes) {
#if BELTVISION_WITH_CUDA
    constexpr int kLargePlane = 1 << 16, kManyPlanes = 32, kManyLargePlanes = 8;
    const bool large = shape_.pixels() >= kLargePlane;
    if (!has_shortcuts_) return nullptr;
    if (planes >= (large ? kManyLargePlanes : kManyPlanes)) {
      if (const Shortcut* lists = made(lists_, cuda::make_pixel_lists)) return lists;
    }
    if (large) return made(walks_, cuda::make_line_walks);
#endif
    return nullptr;
  }

 private:
  struct MadeOnce {
    std::once_flag flag;
    std::unique_ptr<Shortcut> shortcut;
  };

  template <class Make>
  const Shortcut* made(MadeOnce& once, Make make) {
    std::call_once(once.flag, [&] {
      const DevicePtr& device = device_normals_.device();
      const DeviceScope scope(*device);
      once.shortcut = make(device, shape_, normals_);
      device->wait();
    });
    return once.shortcut.get();
  }

  DeepHoughShape shape_;
  std::vector<Normal> normals_;
  Array<Normal> device_normals_;
  bool has_shortcuts_;
  MadeOnce lists_, walks_;
};

DeepHough::DeepHough(const DevicePtr& device, DeepHoughShape shape)
    : DeepHough(device, std::make_shared<deep_hough::Tables>(device, shape)) {}

DeepHough DeepHough::on(DevicePtr device) const {
  check_argument(device->backend() == tables_->backend(),
                 "a transform's tables serve only their own back end");
  return {std::move(device), tables_};
}

template <class Real>
void DeepHough::forward(const Real* pixels, int planes, Real* bins, Store store) const {
  if (planes <= 0) return;
  const auto job = tables_->job(pixels, planes, bins, store);
  if constexpr (std::is_same_v<Real, float>) {
    if (const deep_hough::Shortcut* shortcut = tables_->shortcut(planes)) {
      if (scratch_.size() < shortcut->scratch_length())
        scratch_ = Array<float>(device_, shortcut->scratch_length());
      return shortcut->run(*device_, job, scratch_.data());
    }
  }
  BV_DISPATCH(*device_, deep_hough_forward(*device_, job));
}

template <class Real>
void DeepHough::backward(const Real* bins, int planes, Real* pixels, Store store) const {
  if (planes <= 0) return;
  const auto job = tables_->job(bins, planes, pixels, store);
#if BELTVISION_WITH_CUDA
  if constexpr (std::is_same_v<Real, float>) {
    if (tables_->has_shortcuts() && cuda::staged_deep_hough_backward(*device_, job)) return;
  }
#endif
  BV_DISPATCH(*device_, deep_hough_backward(*device_, job));
}

template void DeepHough::forward(const float*, int, float*, Store) const;
template void DeepHough::forward(const double*, int, double*, Store) const;
template void DeepHough::backward(const float*, int, float*, Store) const;
template void DeepHough::backward(const double*, int, double*, Store) const;

}  // namespace beltvision
