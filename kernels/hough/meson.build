kernels_sources += files('deep.cpp', 'deep_cpu.cpp', 'hough.cpp', 'map_lines.cpp', 'sweep.cpp', 'tensor_weights.cpp')
highway_sources += files('cpu.cpp')
cuda_sources += files('cuda.cu', 'deep_cuda.cu', 'deep_lists.cu', 'deep_walks.cu', 'votes.cu')
if with_cuda
  kernels_sources += files('deep_lists.cpp', 'deep_walks.cpp')
endif
