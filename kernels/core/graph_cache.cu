#include <algorithm>
#include <climits>

#include "kernels/core/cuda_device.cuh"

namespace beltvision::cuda {

GraphCache::Graph::Graph(const LaunchList& wanted, [[maybe_unused]] bool starts_kernels_early)
    : launches(wanted), nodes(wanted.size()) {
  cudaGraph_t created = nullptr;
  check(cudaGraphCreate(&created, 0), "create a graph");
  graph.reset(created);
  for (size_t i = 0; i < nodes.size(); ++i) {
    LaunchList::Arguments arguments;
    const cudaKernelNodeParams kernel = launches.at(i, arguments);
    check(cudaGraphAddKernelNode(&nodes[i], created, nullptr, 0, &kernel), "add a kernel to a graph");
  }
#if CUDART_VERSION >= 13000
  cudaGraphEdgeData edge{};
  if (starts_kernels_early) {
    edge.from_port = cudaGraphKernelNodePortProgrammatic;
    edge.type = cudaGraphDependencyTypeProgrammatic;
  }
  for (size_t i = 1; i < nodes.size(); ++i)
    check(cudaGraphAddDependencies(created, &nodes[i - 1], &nodes[i], &edge, 1), "link a graph");
#endif
  cudaGraphExec_t prepared = nullptr;
  check(cudaGraphInstantiateWithFlags(&prepared, created, 0), "prepare a graph");
  executable.reset(prepared);
}

int GraphCache::Graph::differences_from(const LaunchList& wanted) const {
  int count = 0;
  for (size_t i = 0; i < nodes.size(); ++i) count += launches.differs_at(i, wanted) ? 1 : 0;
  return count;
}

void GraphCache::Graph::update(LaunchList& wanted) {
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (!launches.differs_at(i, wanted)) continue;
    LaunchList::Arguments arguments;
    const cudaKernelNodeParams kernel = wanted.at(i, arguments);
    check(cudaGraphExecKernelNodeSetParams(executable.get(), nodes[i], &kernel), "update a graph");
  }
  launches = wanted;
}

const GraphCache::Graph& GraphCache::graph_for(LaunchList& launches, bool starts_kernels_early) {
  constexpr size_t kMaxChains = 16, kMaxGraphs = 32;
  const auto known = std::ranges::find_if(
      chains_, [&](const Chain& chain) { return chain.front().launches.has_kernels_of(launches); });
  if (known == chains_.end()) {
    if (chains_.size() == kMaxChains) chains_.erase(chains_.begin());
    Chain chain;
    chain.emplace_back(launches, starts_kernels_early);
    return chains_.emplace_back(std::move(chain)).front();
  }
  Graph* nearest = nullptr;
  int fewest = INT_MAX;
  for (Graph& graph : *known) {
    const int differences = graph.differences_from(launches);
    if (differences == 0) return graph;
    if (differences < fewest) nearest = &graph;
    fewest = std::min(fewest, differences);
  }
  if (known->size() < kMaxGraphs) return known->emplace_back(launches, starts_kernels_early);
  nearest->update(launches);
  return *nearest;
}

void GraphCache::launch(LaunchList& launches, cudaStream_t stream, bool starts_kernels_early) {
  check(cudaGraphLaunch(graph_for(launches, starts_kernels_early).executable.get(), stream), "start a graph");
}

}  // namespace beltvision::cuda
