// Starts lists of launches as CUDA graphs. A graph is kept for each set of arguments, so that a running
// stream has few to update.
#pragma once

#include <memory>

#include "kernels/core/launch_list.cuh"

namespace beltvision::cuda {

// All its calls need the stream's context.
class GraphCache {
 public:
  // Older runtimes cannot link kernels so that they start early.
  static constexpr bool kWorks = CUDART_VERSION >= 13000;

  void launch(LaunchList& launches, cudaStream_t stream, bool starts_kernels_early);
  [[nodiscard]] bool empty() const { return chains_.empty(); }
  void clear() { chains_.clear(); }

 private:
  struct Destroy {
    void operator()(cudaGraph_t graph) const { cudaGraphDestroy(graph); }
    void operator()(cudaGraphExec_t executable) const { cudaGraphExecDestroy(executable); }
  };

  struct Graph {
    Graph(const LaunchList& wanted, bool starts_kernels_early);

    [[nodiscard]] int differences_from(const LaunchList& wanted) const;
    // Earlier launches of it keep their arguments.
    void update(LaunchList& wanted);

    LaunchList launches;
    std::vector<cudaGraphNode_t> nodes;
    std::unique_ptr<CUgraph_st, Destroy> graph;
    std::unique_ptr<CUgraphExec_st, Destroy> executable;
  };
  using Chain = std::vector<Graph>;  // of the same kernels

  const Graph& graph_for(LaunchList& launches, bool starts_kernels_early);

  std::vector<Chain> chains_;
};

}  // namespace beltvision::cuda
