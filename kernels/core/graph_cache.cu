// A graph is kept for each set of arguments, so that a running stream has none to update.
#include <algorithm>
#include <climits>

#include "kernels/core/cuda_device.cuh"

namespace beltvision::cuda {

#if CUDART_VERSION >= 13000
namespace {

class Graph {
 public:
  Graph(const LaunchList& launches, bool starts_kernels_early)
      : launches_(launches), nodes_(launches.size()) {
    cudaGraph_t graph = nullptr;
    check(cudaGraphCreate(&graph, 0), "create a graph");
    graph_.reset(graph);
    cudaGraphEdgeData edge{};
    if (starts_kernels_early) {
      edge.from_port = cudaGraphKernelNodePortProgrammatic;
      edge.type = cudaGraphDependencyTypeProgrammatic;
    }
    for (size_t i = 0; i < nodes_.size(); ++i) {
      LaunchList::Arguments arguments;
      const cudaKernelNodeParams kernel = launches_.at(i, arguments);
      check(cudaGraphAddKernelNode(&nodes_[i], graph, nullptr, 0, &kernel), "add a kernel to a graph");
      if (i > 0) check(cudaGraphAddDependencies(graph, &nodes_[i - 1], &nodes_[i], &edge, 1), "link a graph");
    }
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph, 0), "prepare a graph");
    executable_.reset(executable);
  }

  [[nodiscard]] bool has_kernels_of(const LaunchList& wanted) const {
    return launches_.has_kernels_of(wanted);
  }

  [[nodiscard]] int differences_from(const LaunchList& wanted) const {
    int count = 0;
    for (size_t i = 0; i < nodes_.size(); ++i) count += launches_.differs_at(i, wanted) ? 1 : 0;
    return count;
  }

  // Earlier launches of it keep their arguments.
  void update(LaunchList& wanted) {
    for (size_t i = 0; i < nodes_.size(); ++i) {
      if (!launches_.differs_at(i, wanted)) continue;
      LaunchList::Arguments arguments;
      const cudaKernelNodeParams kernel = wanted.at(i, arguments);
      check(cudaGraphExecKernelNodeSetParams(executable_.get(), nodes_[i], &kernel), "update a graph");
    }
    launches_ = wanted;
  }

  void launch(cudaStream_t stream) const {
    check(cudaGraphLaunch(executable_.get(), stream), "start a graph");
  }

 private:
  struct Destroy {
    void operator()(cudaGraph_t graph) const { cudaGraphDestroy(graph); }
    void operator()(cudaGraphExec_t executable) const { cudaGraphExecDestroy(executable); }
  };

  LaunchList launches_;
  std::vector<cudaGraphNode_t> nodes_;
  std::unique_ptr<CUgraph_st, Destroy> graph_;
  std::unique_ptr<CUgraphExec_st, Destroy> executable_;
};

class GraphRoutine final : public Routine {
 public:
  explicit GraphRoutine(DevicePtr device) : device_(std::move(device)), gpu_(CudaDevice::from(*device_)) {}
  ~GraphRoutine() override {
    try {
      const DeviceScope scope(gpu_);
      graphs_.clear();
    } catch (const std::exception&) {  // the context is gone, and its graphs with it
    }
  }

 private:
  static constexpr size_t kMaxGraphs = 32;

  void begin() override { gpu_.start_noting(launches_); }

  void end() noexcept override {
    gpu_.stop_noting(launches_);
    launches_.clear();
  }

  void submit() override {
    if (launches_.size() < 2) return gpu_.launch_noted();
    gpu_.stop_noting(launches_);
    graph_for_launches().launch(gpu_.stream());
  }

  const Graph& graph_for_launches() {
    if (!graphs_.empty() && !graphs_[0].has_kernels_of(launches_)) graphs_.clear();
    Graph* nearest = nullptr;
    int fewest = INT_MAX;
    for (Graph& graph : graphs_) {
      const int differences = graph.differences_from(launches_);
      if (differences == 0) return graph;
      if (differences < fewest) nearest = &graph;
      fewest = std::min(fewest, differences);
    }
    if (graphs_.size() < kMaxGraphs) return graphs_.emplace_back(launches_, gpu_.starts_kernels_early());
    nearest->update(launches_);
    return *nearest;
  }

  DevicePtr device_;
  CudaDevice& gpu_;
  LaunchList launches_;
  std::vector<Graph> graphs_;
};

}  // namespace

std::unique_ptr<Routine> CudaDevice::make_routine() {
  return std::make_unique<GraphRoutine>(shared_from_this());
}
#else
std::unique_ptr<Routine> CudaDevice::make_routine() { return Device::make_routine(); }
#endif

void CudaDevice::start_noting(LaunchList& launches) {
  if (std::thread::id nobody; noter_.compare_exchange_strong(nobody, std::this_thread::get_id()))
    notes_ = &launches;
}

void CudaDevice::stop_noting(const LaunchList& launches) noexcept {
  if (notes() == &launches) noter_ = std::thread::id();
}

void CudaDevice::launch_noted() const {
  LaunchList* launches = notes();
  if (launches == nullptr) return;
  for (size_t i = 0; i < launches->size(); ++i) {
    LaunchList::Arguments arguments;
    const cudaKernelNodeParams kernel = launches->at(i, arguments);
    launch_now(kernel.func, {kernel.gridDim, kernel.blockDim, kernel.sharedMemBytes}, arguments.data());
  }
  launches->clear();
}

void CudaDevice::launch_now(const void* kernel, Grid grid, void** arguments) const {
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{grid.blocks, grid.threads, grid.shared_bytes,
                                  stream_,     &early,       starts_kernels_early_ ? 1U : 0U};
  check(cudaLaunchKernelExC(&config, kernel, arguments), "start a kernel");
}

}  // namespace beltvision::cuda
