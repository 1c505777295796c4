#include "kernels/probe/probe.hpp"
#include "tests/simulated_gpu/simulation.hpp"

namespace beltvision::cuda {

using simulation::enqueue;
using simulation::require_on_device;

void probe_frame(Device& device, const probe::Job& job) {
  require_on_device(job.luma.data);
  require_on_device(job.found);
  require_on_device(job.out);
  enqueue([job, &device] { cpu::probe_frame(device, job); });
}

}  // namespace beltvision::cuda
