kernels_sources += files('cpu.cpp', 'deep.cpp', 'deep_cpu.cpp', 'hough.cpp', 'tensor_weights.cpp')
cuda_sources += files('cuda.cu', 'deep_cuda.cu')
