// Takes the place of the kernels' CUDA side, by being loaded before it.
#include <cuda.h>

#include "kernels/cohog/backends.hpp"
#include "kernels/core/gpu.hpp"
#include "kernels/draw/draw.hpp"
#include "kernels/hough/backends.hpp"
#include "kernels/rbox/backends.hpp"
#include "kernels/warp/backends.hpp"
#include "tests/simulated_gpu/simulation.hpp"

namespace beltvision {
namespace {

using simulation::enqueue;
using simulation::require_on_device;

class SimulatedDevice final : public Device {
 public:
  explicit SimulatedDevice(std::shared_ptr<CudaContext> context, DevicePtr trunk = nullptr)
      : context_(std::move(context)), trunk_(std::move(trunk)) {}
  ~SimulatedDevice() override { simulation::drain(); }

  [[nodiscard]] Backend backend() const override { return Backend::cuda; }
  [[nodiscard]] std::string name() const override { return "CUDA (simulated)"; }
  void enter() override { context_->push(); }
  void leave() noexcept override { context_->pop(); }
  [[nodiscard]] void* allocate(size_t bytes, Place /*place*/) override {
    const DeviceScope scope(*this);
    void* memory = simulation::allocate(bytes);
    if (memory == nullptr) throw std::runtime_error("The simulated GPU is out of memory.");
    return memory;
  }
  void release(void* memory, Place /*place*/) noexcept override { simulation::release(memory); }
  void clear(void* memory, size_t bytes) override {
    enqueue([=] { std::memset(memory, 0, bytes); });
  }
  void deliver(const Parcels& parcels) override {
    for (const Parcel& parcel : parcels)
      require_on_device(parcel.to);  // a kernel cannot reach ordinary host memory
    Device::deliver(parcels);
  }
  void wait() override { simulation::drain(); }
  [[nodiscard]] DevicePtr branch(Urgency /*urgency*/) override {
    return std::make_shared<SimulatedDevice>(context_, shared_from_this());
  }
  [[nodiscard]] const Device& trunk() const override { return trunk_ ? trunk_->trunk() : *this; }

  void copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes,
                 size_t rows) override {
    std::vector<char> staged;  // ordinary host memory is read at once
    if (!simulation::is_allocated(from)) {
      staged.assign(static_cast<const char*>(from),
                    static_cast<const char*>(from) + from_pitch * (rows - 1) + row_bytes);
    }
    enqueue([=] {
      open_cpu()->copy_rows(to, to_pitch, staged.empty() ? from : staged.data(), from_pitch, row_bytes, rows);
    });
  }

 private:
  std::shared_ptr<CudaContext> context_;
  DevicePtr trunk_;
};

struct SimulatedScorer final : Scorer {
  explicit SimulatedScorer(std::span<const Size> levels) : Scorer(levels) {}
  void score(std::span<const ConstPlane> levels, std::span<cohog::ScoreMap> maps) override {
    enqueue([all_bins = std::vector(levels.begin(), levels.end()), scorer = real, to = std::span(sums)] {
      const std::span<const cohog::ScoreMap> made = scorer->run(all_bins);
      for (size_t i = 0; i < made.size(); ++i) std::copy_n(made[i].sums, to[i].size(), to[i].data());
    });
    for (size_t i = 0; i < levels.size(); ++i)
      maps[i] = {sums[i].data(), cells_of(levels[i].size()).width, cells_of(levels[i].size()).height};
  }
  std::shared_ptr<Scorer> real;
  std::vector<Array<int32_t>> sums;
};

struct SimulatedHough final : Hough {
  explicit SimulatedHough(const hough::Plan& plan) : Hough(plan.size, plan.oriented()) {}
  void search(ConstPlane bins, ConstPlane strength, Line* lines) override {
    require_on_device(strength.data);
    enqueue([=, hough = real] { hough->run(bins, strength, lines); });
  }
  std::shared_ptr<Hough> real;
};

// A list that is destroyed drains the queue first, so references to lists hold.
struct SimulatedNms final : Nms {
  explicit SimulatedNms(int capacity) : Nms(capacity) {}
  void keep_best(const DetectionList& candidates, const NmsParams& params,
                 const DetectionList& kept) override {
    require_on_device(candidates.items());
    enqueue([&candidates, params, &kept, nms = real] { nms->run(candidates, params, kept); });
  }
  std::shared_ptr<Nms> real;
};

}  // namespace

GpuStatus probe_gpu(int index) {
  return {true, index == 0, index == 0 ? "simulated" : "there is no GPU number " + std::to_string(index)};
}

DevicePtr open_gpu(std::shared_ptr<CudaContext> context, GpuLimits /*limits*/) {
  if (std::getenv("CUDA_DISABLE_PTX_JIT") != nullptr)
    throw std::runtime_error("the simulated GPU cannot load a kernel");
  return std::make_shared<SimulatedDevice>(std::move(context));
}

DevicePtr open_gpu(int /*index*/, GpuLimits limits) {
  struct Primary final : CudaContext {
    void push() override { cuCtxPushCurrent(nullptr); }
    void pop() noexcept override { cuCtxPopCurrent(nullptr); }
  };
  return open_gpu(std::make_shared<Primary>(), limits);
}

namespace cuda {

template <class Real>
void warp(Device& device, const warping::Warps<Real>& warps) {
  require_on_device(warps.parts[0].source.data);
  require_on_device(warps.parts[0].target.data);
  if (warps.parts[0].table.data != nullptr) require_on_device(warps.parts[0].table.data);
  enqueue([&device, parts = std::vector(warps.parts.begin(), warps.parts.end()),
           tasks = std::vector(warps.tasks.begin(), warps.tasks.end()), filter = warps.filter] {
    cpu::warp<Real>(device, {parts, tasks, filter});
  });
}
template void warp(Device&, const warping::Warps<float>&);
template void warp(Device&, const warping::Warps<double>&);

void gradient(Device& device, const cohog::GradientJob& job) {
  require_on_device(job.luma.data);
  enqueue([=, &device] { cpu::gradient(device, job); });
}

void shrink(Device& device, cohog::ShrinkRule rule, ConstPlane input, Plane output) {
  enqueue([=, &device] { cpu::shrink(device, rule, input, output); });
}

void find_candidates(Device& device, const cohog::CandidateJob& job, uint64_t* tally,
                     const DetectionList& list) {
  enqueue([=, &device, &list] { cpu::find_candidates(device, job, tally, list); });
}

void paint(Device& device, std::span<const Stroke> strokes, const Stroke* groups, const Image& image) {
  require_on_device(image.planes[0].data);
  enqueue([=, &device] { cpu::paint(device, strokes, groups, image); });
}

std::unique_ptr<Scorer> make_scorer(const DevicePtr& device, std::span<const Size> levels,
                                    std::span<const int8_t> weights) {
  auto scorer = std::make_unique<SimulatedScorer>(levels);
  scorer->real = cpu::make_scorer(device, levels, weights);
  for (const Size bins : levels)
    scorer->sums.emplace_back(
        device, weights.size() / cohog::kTemplateWeights * cells_of(bins).width * cells_of(bins).height);
  return scorer;
}

std::unique_ptr<Hough> make_hough(const DevicePtr& device, const hough::Plan& plan) {
  auto hough = std::make_unique<SimulatedHough>(plan);
  hough->real = cpu::make_hough(device, plan);
  return hough;
}

template <>
std::unique_ptr<Nms> make_block_nms(const DevicePtr& /*device*/, int capacity) {
  auto nms = std::make_unique<SimulatedNms>(capacity);
  nms->real = cpu::make_nms<float>(capacity);
  return nms;
}

template <>
std::unique_ptr<Nms> make_grid_nms(const DevicePtr& device, int capacity) {
  return make_block_nms<float>(device, capacity);
}

}  // namespace cuda
}  // namespace beltvision
