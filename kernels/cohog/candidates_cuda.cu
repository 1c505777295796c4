#include "kernels/cohog/backends.hpp"
#include "kernels/core/cuda_device.cuh"

namespace beltvision::cuda {
namespace {

using namespace cohog;

constexpr int kCandidateColumns = 32, kCandidateRows = 8;  // of a block, with a frame of neighbours

// The tally counts the blocks that are done in its high half, and their candidates in its low half. The last
// block publishes the count and zeroes the tally, which saves a launch.
__global__ void candidates_kernel(const __grid_constant__ CandidateJob job, unsigned long long* tally,
                                  Detection* list, int* count) {
  __shared__ float best[kCandidateRows][kCandidateColumns];
  __shared__ int listed, start;
  begin_kernel();
  const int label = blockIdx.z, column = threadIdx.x, row = threadIdx.y;
  const int left = blockIdx.x * (kCandidateColumns - 2) - 1, top = blockIdx.y * (kCandidateRows - 2) - 1;
  const int x = left + column, y = top + row;
  const int earlier = job.first_index > 0 && column + row == 0 ? *count : 0;
  best[row][column] =
      best_score_at(job, label, clamped(x, 0, job.map.width - 1), clamped(y, 0, job.map.height - 1));
  if (column + row == 0) listed = earlier;
  __syncthreads();

  const bool own = column > 0 && column < kCandidateColumns - 1 && row > 0 && row < kCandidateRows - 1 &&
                   x < job.map.width && y < job.map.height;
  Detection found;
  const auto best_at = [&](int near_x, int near_y) { return best[near_y - top][near_x - left]; };
  const int place = own && find_candidate(job, label, x, y, best_at, found) ? atomicAdd(&listed, 1) : -1;
  __syncthreads();
  if (column + row == 0) {
    const unsigned long long before = atomicAdd(tally, 1ULL << 32 | (listed - earlier));
    start = static_cast<int>(before);
    if ((before >> 32) + 1 == gridDim.x * gridDim.y * gridDim.z) {
      *count = start + listed;
      *tally = 0;
    }
  }
  __syncthreads();
  if (place >= 0) list[start + place] = found;
}

}  // namespace

void find_candidates(Device& device, const CandidateJob& job, uint64_t* tally, const DetectionList& list) {
  const dim3 blocks(ceil_div(job.map.width, kCandidateColumns - 2),
                    ceil_div(job.map.height, kCandidateRows - 2), job.class_count);
  launch(device, candidates_kernel, {blocks, dim3(kCandidateColumns, kCandidateRows)}, job,
         reinterpret_cast<unsigned long long*>(tally), list.items(), list.count());
}

}  // namespace beltvision::cuda
