kernels_sources += files('cohog.cpp', 'cpu.cpp', 'gram.cpp', 'scanner.cpp', 'scores_cpu.cpp', 'sparse.cpp')
cuda_sources += files('cuda.cu', 'scores_cuda.cu')
